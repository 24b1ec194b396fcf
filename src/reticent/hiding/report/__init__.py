"""What `rules` and `hide` tell the owner."""
