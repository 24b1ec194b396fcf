"""What `verify` counts, and `release` too before it lets a folder appear."""
