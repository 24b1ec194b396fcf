"""A whole protection, as small as one can be: a plan's [round]. CONTRIBUTING.md walks through it."""
