"""The promises of `anonymize`, tested on the cells as they read back. Nothing here knows the search."""
