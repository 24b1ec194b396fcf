"""The rules that a table holds: seeing them."""
