"""The result that users hold, and the one way out for a table: write, read back, check, commit."""
