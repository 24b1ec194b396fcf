"""Move all of a person's dates by one keyed number of days."""
