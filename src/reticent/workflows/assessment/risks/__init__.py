"""What an outsider can do with a release: single out, link, infer, and tell who is in it."""
