"""What only the owner can check of released events: that they are the original's, and each with its own person."""

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.findings import Check, none_allowed
from reticent.core.keys import open_key
from reticent.outcome.readback import Cells
from reticent.people.events.rare import parents_of
from reticent.plans.context import PlanContext
from reticent.plans.options import EventsSection
from reticent.plans.records import Evidence
from reticent.plans.tables import PlannedTable
from reticent.tables.cells import ANY
from reticent.tables.related import rows_of_people
from reticent.tables.spellings import plain
from reticent.tables.tokens import tokens

_LEAST_ROWS_TO_TELL = 50


def check_events(context: PlanContext, evidence: Evidence) -> list[Check]:
    lost = changed = in_order = 0
    for name, (rows, cells) in evidence.events.items():
        events, options = context.events[name], context.plan.events[name].options
        lost += _miscounted_rows(context, events, options, rows, evidence)
        changed += _changed_cells(context, events, options, rows, cells)
        ids = evidence.share.table.text(evidence.share.manifest["person"]) if evidence.share.table else pl.Series()
        owners = evidence.originals[rows_of_people(cells[options.person], ids)]
        changed += int((owners != context.people_of(name)[rows]).sum())
        in_order += len(rows) >= _LEAST_ROWS_TO_TELL and abs((np.diff(rows) > 0).mean() - 0.5) > 0.3
    return [
        none_allowed(
            "all_events", lost, "Every event of a released person is there once, unless the plan leaves it out"
        ),
        none_allowed("true_events", changed, "Each event is with its own person, and its cells are as the plan says"),
        none_allowed("events_shuffled", int(in_order), "No table of events has the order of its source"),
    ]


def _miscounted_rows(
    context: PlanContext, events: PlannedTable, options: EventsSection, rows: Ints, evidence: Evidence
) -> int:
    people, count = context.people_of(events.name), len(context.original)
    is_due = np.isin(people, evidence.originals) & ~events.left_out.get("trimmed", np.False_)
    is_there = np.zeros(len(is_due), bool)
    is_there[rows] = True
    due = np.minimum(np.bincount(people[is_due], minlength=count), options.max_rows or len(is_due))
    there = np.bincount(people[is_due & is_there], minlength=count)
    return int(abs(there - due).sum() + len(rows) - there.sum())


def _changed_cells(context: PlanContext, events: PlannedTable, options: EventsSection, rows: Ints, cells: Cells) -> int:
    own = events.own_columns
    wrong = len(set(cells) ^ {*own, *events.copied})
    for name in (name for name in own if name in cells):
        if events.columns[name] == "pseudonymize":
            true_tokens = tokens(events.current.column(name), open_key(context.plan["tokens"]["key"]))
            wrong += int((cells[name] != true_tokens.gather(rows)).sum())
            continue
        pairs = pl.DataFrame({"true": events.current.text(name).gather(rows), "shown": cells[name]})
        pairs = pairs.filter(pl.col("true") != pl.col("shown")).group_by("true", "shown").len()
        if not pairs.height:
            continue
        column = events.current.column(name)
        marks = ["", "?", *(gap for known in cells.table.declared.values() for gap in known.gaps)]
        is_gap = (column.codes_of(pairs["true"]) < 0) & pairs["shown"].is_in(marks).to_numpy()
        pairs = pairs.filter((plain(pairs["true"]) != plain(pairs["shown"])) & ~pl.Series(is_gap))
        if name in (options.rare or ()):
            parents = parents_of(column, context.plan["anonymize"].get("hierarchies"))
            wrong += sum(
                count for true, shown, count in pairs.iter_rows() if shown not in (ANY, *parents.get(true, ()))
            )
        else:
            wrong += int(pairs["len"].sum())
    return wrong
