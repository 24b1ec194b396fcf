"""The sizes of equivalence classes, and the sensitive values within them."""
