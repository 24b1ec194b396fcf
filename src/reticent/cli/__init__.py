"""The command line: parse, call, print. Nothing heavy is imported until a verb runs."""

import sys


def main() -> None:
    try:
        from reticent.cli.app import main as start
    except KeyboardInterrupt:
        sys.exit(130)
    start()
