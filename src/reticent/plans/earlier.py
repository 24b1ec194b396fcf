"""A release that a later one continues, as the protections of that one get it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reticent.tables.table import Table


@dataclass(frozen=True)
class EarlierRelease:
    """Its files have their hashes."""

    folder: Path
    manifest: dict[str, Any]
    table: Table  # as its recipient reads it
    names: list[str]  # ours for its columns, which its format may have changed

    def columns_having(self, role: str) -> list[str]:
        """In the order of our own names for them, which an export with its columns in another order keeps too."""
        shared = dict(zip(self.names, self.manifest["columns"], strict=True))
        return [shared[name]["name"] for name in sorted(shared) if shared[name]["role"] == role]
