"""Find a ledger's people in a table, whether it holds their ids or their tokens."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from reticent.core import InputError, Message, Option, quoted
from reticent.core.arrays import Mask
from reticent.erasure.hashing import hashes, with_hashes
from reticent.erasure.ledger import Ledger
from reticent.erasure.prefixes import renamed_ids
from reticent.tables import names
from reticent.tables.cells import holds_published_cells
from reticent.tables.ids import column_ids, exact_ids, normal_ids, unpadded
from reticent.tables.interpret import GAPS
from reticent.tables.options import Kind
from reticent.tables.persons import repeating_people
from reticent.tables.table import Table

ROUNDED = r"^[0-9][.,][0-9]+e\+[0-9]+$"  # as a spreadsheet shows a long number
_BARE = names.vocabulary("id no nr number key code")  # in another table, such a column may number other things


@dataclass(frozen=True)
class LedgerMatches:
    """Where a ledger's people are in a table, and the ids that come close."""

    ids: pl.Series  # of each row, in their normal form
    people: pl.DataFrame  # each distinct `id` with its `hash`, the `likeness` of its loose form, and if it `is_erased`
    rows: Mask  # those of erased people
    near: list[str]  # ids that stay, though they are much like an erased one
    renamed: list[str]  # ids that stay, though only a prefix tells them from an erased one
    # In the ledger's other columns. `rows` includes the `others`, but not the `unsure`, which may match by chance.
    others: dict[str, "LedgerMatches"] = field(default_factory=dict)
    unsure: dict[str, "LedgerMatches"] = field(default_factory=dict)
    unsearched: list[Message] = field(default_factory=list)  # why some of those could not be searched

    @property
    def erased(self) -> pl.Series:
        return self.people.filter("is_erased")["id"]

    @property
    def count(self) -> int:
        """The people found. One who is found by two ids counts once."""
        count, seen = len(self.erased), self.ids.is_in(self.erased.implode()).to_numpy()
        for other in self.others.values():
            count += len(other.erased) - other.ids.filter(other.rows & seen).n_unique()
            seen = seen | other.rows
        return count

    @property
    def has_no_id(self) -> pl.Series:
        return self.ids.is_in([gap.lower() for gap in GAPS])

    def doubts(self, ledger: Ledger, column: str) -> list[Message]:
        """Why someone in the ledger may not have been found."""
        doubts, searched = list(self.unsearched), [self, *self.others.values()]
        for name, other in self.unsure.items():
            if rows := int((other.rows & ~self.rows).sum()):
                doubts.append(Message("ids_may_match_by_chance", column=name, rows=rows, option=Option("id", name)))
        if near := [one for matches in searched for one in matches.near]:
            doubts.append(Message("ids_nearly_erased", ids=near))
        if renamed := [one for matches in searched for one in matches.renamed]:
            doubts.append(Message("ids_with_other_prefix", ids=renamed))
        if nameless := int(self.has_no_id.sum()):
            doubts.append(Message("rows_without_id", rows=nameless))
        earlier, is_nobody = sorted({batch.column for batch in ledger.batches}), not self.rows.any()
        if is_nobody and earlier and not ledger.of_column(column).batches:
            doubts.append(Message("ledger_of_other_column", earlier=earlier, column=column))
        if is_nobody and self.ids.head(100).str.contains("^[0-9a-f]{32,}$").all():
            doubts.append(Message("ids_look_hashed"))
        return doubts


def ids_of(table: Table, column: str, texts: pl.Series | None = None) -> pl.Series:
    """In their normal form. Where SPSS or Stata shows a label for each id, the id is the code beneath."""
    texts, known = table.text(column) if texts is None else texts, table.declared_for(column)
    if known.labels and known.kind is Kind.CATEGORY:
        texts = texts.replace({label: str(code) for code, label in known.labels.items()})
    return normal_ids(texts) if table.cells(column).dtype.is_numeric() else exact_ids(texts)


def _need_comparable(table: Table, column: str, ids: pl.Series, subject: str) -> None:
    cells = table.cells(column)
    if cells.dtype.is_nested() or ids.str.contains(r"""^(?:\[['"].*\]|\{['"].*\})$""").any():
        raise InputError("ids_are_nested", subject=subject)
    is_rounded = cells.dtype.is_float() and (cells.abs() > 2 ** (24 if cells.dtype == pl.Float32 else 53)).any()
    if is_rounded or ids.str.contains(ROUNDED).any():
        raise InputError("ids_are_rounded", subject=subject)
    if holds_published_cells(ids.filter(~ids.str.ends_with("*"))):
        raise InputError("ids_are_generalised", subject=subject)
    if stray := next((warning for warning in table.origin.warnings if warning.id == "stray_quote"), None):
        raise InputError("ids_inside_quoted_cell", warning=stray)


def find(table: Table, column: str, ledger: Ledger) -> LedgerMatches:
    """The whole ledger in `column`, and each entry also in the column that it came from, if the table has that."""
    own, others, unsure, unsearched = _in_column(table, column, ledger), {}, {}, []
    sources = {names.key(batch.column) for batch in ledger.batches}
    for name in (name for name in table.names if name != column and names.key(name) in sources):
        try:
            found = _in_column(table, name, ledger.of_column(name))
        except InputError as error:
            unsearched.append(Message("id_column_not_searched", column=name, cause=error.message))
            continue
        if not names.words(name) <= _BARE or not found.ids.filter(found.rows).str.contains("^[0-9]+$").all():
            others[name] = found
        elif len(sources) > 1 or not own.rows.any():  # or else the ledger's one kind of id is that of `column`
            unsure[name] = found
    rows = np.logical_or.reduce([one.rows for one in (own, *others.values())])
    return replace(own, rows=rows, others=others, unsure=unsure, unsearched=unsearched)


def _in_column(table: Table, column: str, ledger: Ledger) -> LedgerMatches:
    ids, subject = ids_of(table, column), f"{quoted(column)} of {table.origin.name}"
    distinct = ids.filter(ids != "").unique()
    _need_comparable(table, column, distinct, subject)
    people, recorded = with_hashes(distinct, ledger.key, subject), pl.Series(ledger.people, dtype=pl.String).implode()
    if table.declared_for(column).is_zero_padded:  # an entry may hold the number alone
        bare = hashes(unpadded(distinct), ledger.key, subject)
        is_held_bare = bare.is_in(recorded) & ~people["hash"].is_in(recorded)
        people = people.with_columns(hash=bare.zip_with(is_held_bare, people["hash"]))
    people = people.with_columns(is_erased=pl.col("hash").is_in(recorded))
    is_near = people["likeness"].is_in(pl.Series(ledger.likenesses, dtype=pl.String).implode())
    if distinct.str.contains(r"\.000$").all():  # these are decimals after all, unless every id is a whole thousand
        is_near |= hashes(normal_ids(distinct), ledger.key, subject).is_in(recorded)
    near = people.filter(is_near & ~people["is_erased"])["id"].sort().to_list()
    rows = ids.is_in(people.filter("is_erased")["id"].implode()).to_numpy()
    own = ledger.of_column(column)
    return LedgerMatches(ids, people, rows, near, renamed_ids(people, own if own.batches else ledger))


def rows_left_behind(table: Table, column: str, found: LedgerMatches) -> Message | None:
    """An export may give the id on a person's first row alone. Says so if erasing that row would leave the others."""
    is_nameless = found.has_no_id.to_numpy() & ~found.rows
    if not is_nameless.any() or not found.rows.any():
        return None
    for name in repeating_people(table, [name for name in table.names if name != column]):
        owners = column_ids(table.column(name))
        left = owners.filter(is_nameless).drop_nulls()
        if len(left := left.filter(left.is_in(owners.filter(found.rows).implode()))):
            values, option = left.unique(maintain_order=True).to_list(), Option("id", name)
            return Message("rows_left_behind", rows=len(left), column=column, other=name, values=values, option=option)
    return None
