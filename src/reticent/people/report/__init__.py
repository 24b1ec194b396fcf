"""What `risk` and `anonymize` tell the owner."""
