"""The tables of a share folder, joined as its recipient would join them, and what can be counted there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from reticent.core import progress
from reticent.core.arrays import Ints
from reticent.core.findings import Check, none_allowed
from reticent.people.events.risk import KnownEvents, joined_risk
from reticent.people.measures.exposure import combine, text_codes
from reticent.plans.records import Share
from reticent.tables.cells import ANY
from reticent.tables.related import rows_of_people
from reticent.tables.spellings import plain
from reticent.tables.table import Table

NUMBER_WORDS = {1: "one", 2: "two", 3: "three"}


@dataclass(frozen=True)
class SharedEvents:
    told: dict[str, Any]  # its entry in the manifest
    table: Table
    people: Ints  # each row's place in the table of people, or -1

    def having(self, *roles: str) -> list[str]:
        return [column["name"] for column in self.told["columns"] if column["role"] in roles]

    @property
    def knowable(self) -> list[str]:
        """Where the plan names no quasi-identifier of an event, the outsider knows all of it."""
        return self.having("quasi") or self.having("other")

    def known_by(self, columns: Sequence[str]) -> KnownEvents:
        codes = (text_codes(self.table.text(name)) for name in columns)
        kinds = combine(codes) if columns else np.zeros(len(self.table), np.int64)
        return KnownEvents(self.people, kinds)


def joined_tables(share: Share, people: Table) -> tuple[Ints, list[SharedEvents]]:
    """Also gives each person's group."""
    manifest, found = share.manifest, []
    quasi = [column["name"] for column in manifest["columns"] if column["role"] == "quasi"]
    groups = combine(text_codes(people.text(name)) for name in quasi) if quasi else np.zeros(len(people), np.int64)
    ids = people.text(manifest["person"])
    if ids.n_unique() < len(ids):
        raise ValueError("an id repeats")
    for told in manifest["events"]:
        table = share.events[told["name"]]
        found.append(SharedEvents(told, table, rows_of_people(table.text(told["person"]), ids)))
    return groups, found


def count_joined(share: Share, people: Table) -> list[Check]:
    groups, tables = joined_tables(share, people)
    orphans = sum(int((each.people < 0).sum()) for each in tables)
    checks = [none_allowed("joins", orphans, "Every event joins with one row of the table of people")]
    if orphans:
        return checks
    promised = share.manifest["joined"]
    if repeated := [(each, name, source) for each in tables for name, source in each.told["repeated"].items()]:
        wrong = sum(
            _differing(e.table.text(name), people.text(source).gather(e.people)) for e, name, source in repeated
        )
        checks.append(none_allowed("repeated_columns", wrong, "What events repeat of a person is as in that table"))
    for each in tables:
        name, limit = each.told["name"], each.told["max_rows"]
        if limit:
            most = int(np.bincount(each.people).max())
            checks.append(
                Check(f"max_rows:{name}", limit, most, most <= limit, f"Nobody has over {limit:,} rows in {name}")
            )
        if each.told["rare"]:
            k, fewest = share.manifest["promises"]["k"], min(_fewest_holders(each, c) for c in each.told["rare"])
            promise = (
                f"Each value that is left in {', '.join(each.told['rare'])} of {name} is that of {k} people or more"
            )
            checks.append(Check(f"rare_values:{name}", k, fewest, fewest >= k, promise))
    progress.current().step("Counting who is unique after the join")
    risk = joined_risk(groups, [each.known_by(each.knowable) for each in tables])
    share.figures |= {"joined_unique_people": risk.unique[0], "joined": risk.figures()}
    if (limit := promised["max_unique_people"]) is not None:
        unique, events = risk.unique[promised["known_events"] - 1], NUMBER_WORDS[promised["known_events"]]
        promise = f"At most {limit:,} people are unique by their quasi-identifiers and {events} of their events"
        checks.append(Check("joined_unique_people", limit, unique, unique <= limit, promise))
    return checks


def _differing(ours: pl.Series, theirs: pl.Series) -> int:
    """Two files may spell a number or a gap in different ways."""
    unequal = ours != theirs
    return int((plain(ours.filter(unequal)) != plain(theirs.filter(unequal))).sum())


def _fewest_holders(each: SharedEvents, name: str) -> int:
    text = each.table.text(name)
    pairs = pl.DataFrame({"text": text, "person": each.people})
    holders = (
        pairs.filter(each.table.column(name).values.is_not_null() & (text != ANY)).unique()["text"].unique_counts()
    )
    return int(holders.to_numpy().min(initial=each.people.max() + 1))
