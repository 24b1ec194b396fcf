"""The version, apart from the package's own module so that any floor can import it."""

VERSION = "0.1.0"
