"""The level "score": hiding a rule from the models that an analyst trains today."""
