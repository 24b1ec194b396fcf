"""What a writer hands back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from reticent.tables.options import Reading


@dataclass(frozen=True)
class Written:
    content: bytes
    warnings: Sequence[str] = ()
    reading: Reading = field(default_factory=Reading)  # the options that read it back, where it can't say itself
    cells: pl.DataFrame | None = None  # the text that it should read back as, where the writer changed some on purpose
