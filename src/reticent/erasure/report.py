"""What `erase` tells its user."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from reticent.core.findings import Findings, Grid, Section, Tile
from reticent.core.words import counted, joined, listed, quoted
from reticent.erasure.finding import Found
from reticent.erasure.ledger import Ledger
from reticent.tables.account import how_it_was_read
from reticent.tables.identifying import is_named_like_an_id
from reticent.tables.ids import unpadded
from reticent.tables.nested import leaves
from reticent.tables.table import Table, Taken

_LISTED = 50
_REMINDERS = (
    "Models trained earlier still hold these people: train them again. Removing rows from a k-anonymous release can "
    "break k: make it again from the erased original."
)
_LIMITS = [
    "The input still holds them, and so may backups and copies. Replace or delete those, and apply the ledger to any "
    "table that is restored.",
    "People are found by their id alone. Another id of theirs, or their name in someone else's row, stays.",
    "Whoever has both the ledger and its key can test whether a given id was erased.",
]


@dataclass
class Receipt:
    table: Table
    column: str
    before: Ledger
    ledger: Ledger
    found: Found
    subjects: pl.DataFrame  # as `Found.people`, without `is_erased`
    is_check: bool

    def findings(self) -> Findings:
        rows, people, recorded = int(self.found.rows.sum()), self.found.count, len(self.ledger.people)
        added = 0 if self.is_check else recorded - len(self.before.people)
        figures: dict[str, Any] = {
            "rows": len(self.table) - rows * (not self.is_check),
            "found_rows": rows,
            "found_people": people,
            "subjects": self.subjects.height,
            "unmatched": self.unmatched,
            "near_misses": self.found.near,
            "recorded": added,
            "ledger_people": len(self.before.people) + added,
        }
        grid = Grid(["Id", "Note"], [[one["id"], one["hint"] or ""] for one in self.unmatched[:_LISTED]])
        sections = [Section("Ids that matched nothing", [grid])] * bool(self.unmatched)
        tiles = {
            "Rows found" if self.is_check else "Rows removed": rows,
            "People found": people,
            "People in the ledger": figures["ledger_people"],
        } | ({"Newly recorded": added} if self.subjects.height and not self.is_check else {})
        is_clear = not self.unmatched and not self.found.doubts(self.before, self.column)
        return Findings(
            "erase",
            "Erasure check" if self.is_check else "Erasure receipt",
            self.table.origin.name,
            self._verdict(rows, people),
            "bad" if rows and self.is_check else "good" if is_clear else "neutral",
            self._details(rows),
            [Tile(label, f"{count:,}") for label, count in tiles.items()],
            checking="The figure counts the rows, cells or people that break the promise.",
            figures=figures,
            warnings=[*self.table.origin.warnings, *self._warnings()],
            reading=how_it_was_read(self.table, with_types=False),
            limits=_LIMITS[self.is_check or not rows :],
            summary=sections,
            sections=lambda: [*sections, self._history()],
        )

    def _verdict(self, rows: int, people: int) -> str:
        theirs = f"{counted(rows, 'row')} of {counted(people, 'erased person', 'erased people')}"
        near = f", but {counted(len(self.found.near), 'id is', 'ids are')} much like an erased one" * bool(
            self.found.near
        )
        if not rows:
            return f"No id in {quoted(self.column)} is an erased person's{near}."
        return f"The table still has {theirs}." if self.is_check else f"Removed {theirs}{near}."

    def _details(self, rows: int) -> list[str]:
        also = [
            f"{counted(int(other.rows.sum()), 'row')} matched the ledger's entries from {quoted(name)}."
            for name, other in self.found.others.items()
            if other.rows.any()
        ]
        if self.is_check:
            places = [self.table.origin.place(row) for row in self.found.rows.nonzero()[0][:8]]
            more = [f"{rows - len(places):,} more"] * (rows > len(places))
            return [
                f"They are at {joined(places + more)}. Run again without --check, and with -o, to remove them."
            ] * bool(rows) + also
        return [
            *also,
            f"{counted(len(self.table) - rows, 'row')} stay, in their order.",
            _REMINDERS,
        ]

    @cached_property
    def unmatched(self) -> list[dict[str, Any]]:
        people = self.found.people
        missed = self.subjects.filter(~pl.col("hash").is_in(people["hash"].implode()))
        if (known := self.table.declared.get(self.column)) and known.is_zero_padded:
            missed = missed.filter(~unpadded(missed["id"]).is_in(unpadded(people["id"]).implode()))
        alike = people.filter(~pl.col("is_erased") & pl.col("likeness").is_in(missed["likeness"].implode()))
        near, earlier = dict(alike.select("likeness", "id").rows()), set(self.before.people)
        elsewhere = {one: name for name, ids in self._in_other_columns(missed["id"]).items() for one in ids}

        def hint(one: str, hashed: str, likeness: str) -> str | None:
            if likeness in near:
                what = "leading zeros" if one.lstrip("0") == near[likeness].lstrip("0") else "zeros or punctuation"
                return f"The table has {quoted(near[likeness])}, which differs in {what}"
            if one in elsewhere:
                return f"It is in the column {quoted(elsewhere[one])}"
            return "It was in the ledger already" if hashed in earlier else None

        return [{"id": row[0], "near": near.get(row[2]), "hint": hint(*row)} for row in missed.iter_rows()]

    def _in_other_columns(self, ids: pl.Series, rows: Any = None) -> dict[str, list[str]]:
        """A short number can stand anywhere by chance, so it counts only in a column of ids."""
        long, found = ids.filter(~ids.str.contains("^[0-9.]{0,6}$")), {}
        for name in self.table.names:
            wanted = ids if is_named_like_an_id(name) else long
            if name != self.column and len(wanted):
                texts = (self.table.text(name) if rows is None else self.table.text(name).filter(rows)).unique()
                if texts.str.contains(r"^[\[{(]").any():
                    texts = pl.concat([texts, *self._inside(name, rows)]).unique()
                texts = texts.str.strip_chars().str.to_lowercase()
                found[name] = texts.filter(texts.is_in(wanted.implode())).to_list()
        return {name: some for name, some in found.items() if some}

    def _inside(self, name: str, rows: Any) -> list[pl.Series]:
        """The values in a column's lists, structs or JSON."""
        places = np.arange(len(self.table)) if rows is None else np.flatnonzero(rows)
        part = self.table.rebuilt({name: Taken(places)})
        series = None if part.pandas is None else part.pandas.series[name]
        return list(leaves(part.cells(name), part.text(name).unique(), series).values())

    def _warnings(self) -> list[str]:
        warnings = self.found.doubts(self.before, self.column)
        if self.unmatched and not self.is_check:
            warnings.append(
                f"{len(self.unmatched):,} of {self.subjects.height:,} ids matched nothing, but are in the ledger."
            )
        removed = pl.DataFrame({"id": self.found.ids, "text": self.table.text(self.column)}).filter(self.found.rows)
        if (twins := removed.unique().filter(pl.len().over("id") > 1).sort("id", "text")).height:
            warnings.append(
                f"{listed(twins['text'].to_list(), most=6)} differ only in case, spaces or a final .0, and each "
                "such set counted as one person. If they are different people, the ledger removes them all."
            )
        if mentions := self._in_other_columns(self.found.erased, ~self.found.rows):
            warnings.append(f"Erased ids also stand in {listed(list(mentions))} of other rows, and were left there.")
        if self.before.is_new and not self.is_check:
            key = f" Back it up with {self.ledger.key.path}, without which it finds nobody."
            warnings.append(f"{self.ledger.path} is a new ledger.{key}")
        return warnings

    def _history(self) -> Section:
        batches = (self.before if self.is_check else self.ledger).batches[-_LISTED:]
        rows = [[batch.date.replace("T", " ")[:-4], batch.column, f"{len(batch.people):,}"] for batch in batches]
        return Section("The ledger's latest entries", [Grid(["Recorded (UTC)", "Ids from", "People"], rows, (2,))])
