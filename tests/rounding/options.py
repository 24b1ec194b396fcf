from reticent.core.forms import Column, Whole
from reticent.core.options import Options, option


class RoundSection(Options):
    column: Column = option("The column of numbers to round.")
    step: Whole = option("Each value becomes the nearest multiple of this.", 10, ge=2)
