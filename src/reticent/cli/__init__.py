"""The command line: parse, call, print. Nothing heavy is imported until a verb runs."""

from reticent.cli.app import main

__all__ = ["main"]
