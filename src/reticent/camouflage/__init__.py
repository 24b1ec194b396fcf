"""`disguise` and `restore`: false clusters for a reader without keys, and the way back for one with them."""
