"""What we need of a database system. Each connection is one transaction, which ends with it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence

import polars as pl

from reticent.core import Message
from reticent.core.addresses import Address

SqlTypes = Mapping[str, str]  # each column's type, in the words of its own system


class Database(ABC):
    def __init__(self, address: Address) -> None:
        self.address = address

    @abstractmethod
    def read(self, table: str) -> tuple[pl.DataFrame, SqlTypes]: ...

    @abstractmethod
    def identity(self, table: str) -> Hashable | None:
        """The same for a table under any of its addresses. None if there is no such table."""

    def foundations(self, table: str) -> set[Hashable]:
        """The identities of the tables that can't be replaced without harm to this one."""
        return {self.identity(table)}

    def warnings_on_writing(self, tables: Sequence[str]) -> list[Message]:
        return []

    @abstractmethod
    def write(self, table: str, frame: pl.DataFrame, types: SqlTypes) -> None:
        """In place of any table of that name. A column that is not in `types` gets the type that suits its cells."""

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Whatever was not committed is undone."""


def identifier(name: str) -> str:
    """A name as SQL quotes it, whatever it holds."""
    return '"' + name.replace('"', '""') + '"'
