from reticent.core.options import Column, Options, Whole, option


class RoundSection(Options):
    column: Column = option("The column of numbers to round.")
    step: Whole = option("Each value becomes the nearest multiple of this.", 10, ge=2)
