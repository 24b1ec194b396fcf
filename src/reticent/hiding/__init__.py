"""The rules that a table holds: seeing them, hiding them, and what that costs."""
