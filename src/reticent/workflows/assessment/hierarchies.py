"""The hierarchy files that explain a release's labels."""

from collections.abc import Callable
from pathlib import Path

from reticent.tables.column import Column
from reticent.tables.hierarchies import Hierarchy, hierarchy_files, read_hierarchy
from reticent.tables.table import Table


def hierarchies_in(folder: Path | None, original: Table) -> Callable[[Column], Hierarchy | None]:
    """A value that its file lacks is under no label."""
    files = hierarchy_files(folder, original.names) if folder else {}

    def hierarchy_of(column: Column) -> Hierarchy | None:
        if column.name not in files:
            return None
        return read_hierarchy(
            files[column.name], column, original.reading.encoding, column.spell(column.known).to_list()
        )

    return hierarchy_of
