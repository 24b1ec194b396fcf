"""The address of a table in a database. Its password is kept apart, so that no text made of an address holds one."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote, unquote

from reticent.core.errors import InputError

_SCHEME = re.compile(r"(?:jdbc:)?([A-Za-z][A-Za-z0-9]+)(?:\+\w+)?://(.*)", re.DOTALL)
# People paste passwords that hold @, / or #. The longest match wins, so that no part of one is taken for a host.
_SERVER = re.compile(
    r"(?:(?P<user>[^:/#]*)(?::(?P<password>.*))?@)?(?P<place>[^@/?#]*(?:/[^@?#]*)?)(?:\?(?P<settings>[^#]*))?"
    r"(?:#(?P<table>.*))?",
    re.DOTALL,
)
_SECRET_SETTINGS = ("password", "sslpassword")


@dataclass(frozen=True)
class Address:
    system: str  # "postgresql" or "sqlite"
    database: str  # libpq's address without any password, or the path of SQLite's file
    table: str = ""
    secrets: tuple[tuple[str, str], ...] = field(default=(), repr=False, compare=False)  # as settings of libpq
    schema: str = ""  # if it is named apart. Otherwise the table's name may start with one

    def __reduce__(self) -> tuple[type["Address"], tuple[object, ...]]:
        """A pickle has no password."""
        return Address, (self.system, self.database, self.table, (), self.schema)

    def __str__(self) -> str:
        database = f"sqlite:///{_escaped(self.database)}" if self.system == "sqlite" else self.database
        table = f"{self.schema}.{self.table}" if self.schema else self.table
        return f"{database}#{_escaped(table)}" if table else database

    @property
    def file(self) -> Path | None:
        return Path(self.database) if self.system == "sqlite" else None

    def with_file(self, path: Path) -> "Address":
        return replace(self, database=path.as_posix())

    def with_table(self, table: str) -> "Address":
        return replace(self, table=table)


Place = Path | Address  # where a table is kept


def is_address(given: object) -> bool:
    return isinstance(given, Address) or (isinstance(given, str) and bool(_SCHEME.match(given.strip())))


def as_address(given: object, folder: Path = Path()) -> Address:
    """For anything of which `is_address` holds. It may lack its table. SQLite's path counts from `folder`."""
    if isinstance(given, Address):
        return given
    found = _SCHEME.match(str(given).strip())
    assert found
    scheme, rest = found[1].lower(), found[2]
    if scheme == "sqlite":
        path, _, table = rest.partition("#")
        if not path.startswith("/") or path == "/" or "\0" in unquote(rest):
            raise InputError("invalid_sqlite_address", address=given)
        return Address("sqlite", _located(unquote(path[1:]), folder), unquote(table))
    if scheme not in ("postgresql", "postgres"):
        raise InputError("unknown_database_system", scheme=scheme)
    if not (parts := _SERVER.fullmatch(rest)) or "\0" in unquote(rest):
        raise InputError("invalid_postgresql_address", address=str(given))
    settings = [pair.partition("=") for pair in (parts["settings"] or "").split("&") if pair]
    secrets = [(key, unquote(value)) for key, _, value in settings if key in _SECRET_SETTINGS]
    if parts["password"]:
        secrets.append(("password", unquote(parts["password"])))
    user = f"{quote(unquote(parts['user']), safe='')}@" if parts["user"] else ""
    query = "&".join("".join(setting) for setting in settings if setting[0] not in _SECRET_SETTINGS)
    database = f"postgresql://{user}{parts['place']}" + (f"?{query}" if query else "")
    return Address("postgresql", database, unquote(parts["table"] or ""), tuple(secrets))


def _located(path: str, folder: Path) -> str:
    """After three slashes, some programs mean a path from here, and others one from the root."""
    near, from_root = folder / os.path.expanduser(path), Path("/", path)  # noqa: PTH111 - as in `as_path`
    is_from_root = not os.path.isdir(near.parent) and os.path.isdir(from_root.parent)  # noqa: PTH112 - it never raises
    return (from_root if is_from_root else near).as_posix()


def _escaped(text: str) -> str:
    """Only what would change the meaning of an address, or could not be seen in one."""
    return re.sub(r"[%#@\x00-\x1f]|\s$", lambda found: quote(found[0], safe=""), text)
