"""Errors, plain result data, keys, files, randomness and compilation: what every floor may use."""
