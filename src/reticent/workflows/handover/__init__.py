"""One plan, one checked release: `init`, `release` and `verify`."""
