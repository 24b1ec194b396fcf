"""The ledger: who was erased and when, as keyed hashes. It is only ever replaced whole, under a lock."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from reticent.core import InputError, Option, Pending, check_targets, read_bytes
from reticent.core.keys import Key, open_key
from reticent.tables import names

_FORMAT, _KIND = 1, "reticent-ledger"


@dataclass(frozen=True)
class Batch:
    """The people whom one run recorded."""

    date: str
    column: str
    people: list[str]
    likenesses: list[str]  # the hashes of their loose forms and of their tails, to warn of near misses


@dataclass(frozen=True)
class Ledger:
    path: Path
    key: Key
    batches: Sequence[Batch] = ()
    is_new: bool = False

    @property
    def people(self) -> list[str]:
        return list(dict.fromkeys(person for batch in self.batches for person in batch.people))

    @property
    def likenesses(self) -> list[str]:
        return [likeness for batch in self.batches for likeness in batch.likenesses]

    def of_column(self, name: str) -> "Ledger":
        return replace(self, batches=[batch for batch in self.batches if names.key(batch.column) == names.key(name)])

    def with_batch(self, column: str, people: list[str], likenesses: list[str]) -> "Ledger":
        """Sorted, so that the order tells nothing of the list that they came in.

        An id that came from another column is recorded again, so that it is looked for in this one too.
        """
        own = self.of_column(column)
        new, like = sorted(set(people) - set(own.people)), sorted(set(likenesses) - set(own.likenesses))
        batch = Batch(datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), column, new, like)
        return replace(self, batches=[*self.batches, batch]) if new else self

    def as_file(self) -> Pending:
        stored = {"format": _FORMAT, "kind": _KIND, "key": _fingerprint(self.key), "seal": _seal(self)}
        content = json.dumps(stored | {"batches": list(map(vars, self.batches))}, indent=1) + "\n"
        return Pending(Path(os.path.realpath(self.path)), content.encode(), private=True, replaces=True)


def _fingerprint(key: Key) -> str:
    return key.digests("fingerprint", [""])[0][:8].hex()


def _seal(ledger: Ledger) -> str:
    lines = (" ".join([b.date, json.dumps(b.column), *b.people, "/", *b.likenesses]) for b in ledger.batches)
    return ledger.key.digests("ledger", ["\n".join(lines)])[0].hex()


def open_ledger(path: Path, key_path: Path, may_be_new: bool) -> Ledger:
    if not os.path.lexists(path):
        if not may_be_new:
            raise InputError("no_ledger", path=path)
        if (key := open_key(key_path)).is_new:
            check_targets({Option("key"): key.path}, [], overwrite=False)
        return Ledger(path, key, is_new=True)
    if not key_path.exists():
        raise InputError("no_ledger_key", key=key_path, path=path)
    return parsed(read_bytes(path), path, open_key(key_path))


def parsed(content: bytes, path: Path, key: Key) -> Ledger:
    try:
        stored = json.loads(content)
        if stored["kind"] != _KIND:
            raise KeyError("kind")
        if stored["format"] > _FORMAT:
            raise InputError("newer_format", path=path, kind="ledger", version=stored["format"])
        ledger = Ledger(path, key, [Batch(**batch) for batch in stored["batches"]])
        is_ours, is_whole = stored["key"] == _fingerprint(key), stored["seal"] == _seal(ledger)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError("not_a_ledger", path=path) from None
    if not is_ours:
        raise InputError("wrong_ledger_key", key=key.path, path=path)
    if not is_whole:
        raise InputError("ledger_edited", path=path)
    return ledger
