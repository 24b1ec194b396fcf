"""From a table of events and the finished table of people to the events as they are released."""

from dataclasses import replace

import numpy as np
import polars as pl

from reticent.core import InputError
from reticent.core.arrays import Ints
from reticent.core.keys import open_key
from reticent.core.randomness import secret_order
from reticent.people.events.rare import without_rare_values
from reticent.plans.context import PlanContext
from reticent.plans.options import EventsSection
from reticent.plans.records import Draft, DraftEvents
from reticent.plans.tables import PlannedTable, without_its_file
from reticent.tables.table import Table, Taken
from reticent.tables.tokens import tokens
from reticent.tables.typed import typed_frame


def copies_in(context: PlanContext, events: PlannedTable, repeated: dict[str, str], draft: Draft) -> dict[str, str]:
    """Of the `repeated` columns, those to take from the released person, with their names there."""
    copies = {str(events.options.person): str(context.plan.table.person)}
    for name, source in repeated.items():
        if source in draft.table.names:
            is_changed = not draft.table.text(source).equals(context.table.text(source).gather(draft.sources))
            if is_changed or context.plan.columns[source] == "quasi":
                copies[name] = source
        elif f"{source}_min" in draft.table.names and context.plan.columns[source] == "quasi":
            copies |= {name + end: source + end for end in ("_min", "_max")}
        else:
            raise InputError("event_column_repeats_hidden", column=name, table=events.name, hidden=source)
    return copies


def published_events(context: PlanContext, events: PlannedTable, options: EventsSection, draft: Draft) -> DraftEvents:
    places = np.full(len(context.original) + 1, -1)  # of each person in the release. The last is for no person
    places[context.rows[draft.sources]] = np.arange(len(draft.sources))
    owners = places[context.people_of(events.name)]
    rows = _shuffled(np.flatnonzero((owners >= 0) & ~events.is_left_out), context, events)
    eligible = len(rows)
    if options.max_rows:
        rows = _capped(rows, owners[rows], options.max_rows)
        rows = _shuffled(rows, context, events)  # or else the people with many rows would come first
    if not len(rows):
        raise InputError("no_events_left", table=events.name)
    source, parts, replaced = events.current, dict[str, Taken | pl.Series](), {}
    for name, role in events.columns.items():
        if role == "drop" or name in events.copied or f"{name}_min" in events.copied:
            continue
        if role == "pseudonymize":
            parts[name] = tokens(source.column(name), open_key(context.plan["tokens"]["key"])).gather(rows)
            continue
        parts[name] = Taken(rows, whole=len(rows) == len(source))
        if name in (options.rare or ()):
            folder = context.plan["anonymize"].get("hierarchies")
            text = without_rare_values(source.column(name), rows, owners[rows], context.k, folder)
            replaced[name] = int((text != source.text(name).gather(rows)).sum())
            if replaced[name]:
                parts[name] = text
    table = _with_copies(without_its_file(replace(source, pandas=None).rebuilt(parts)), events, draft, owners[rows])
    return DraftEvents(table, rows, eligible - len(rows), replaced)


def _shuffled(rows: Ints, context: PlanContext, events: PlannedTable) -> Ints:
    rng = np.random.default_rng(context.plan.seed_for(f"order of {events.name}"))
    choices = repr([events.name, events.columns, events.options.model_dump(exclude={"path"}), len(rows)]).encode()
    secret = "".join(events.original.text(name).head(10_000).str.join("").item() for name in events.columns).encode()
    return rows[secret_order(len(rows), rng, secret + choices)]


def _capped(rows: Ints, owners: Ints, most: int) -> Ints:
    """The rows come shuffled, so each person keeps a random few."""
    place = pl.DataFrame({"owner": owners}).select(pl.int_range(pl.len()).over("owner")).to_series()
    return rows[place.to_numpy() < most]


def _with_copies(own: Table, events: PlannedTable, draft: Draft, owners: Ints) -> Table:
    people = replace(draft.table, pandas=None)
    copies = people.rebuilt({name: Taken(owners, source=source) for name, source in events.copied.items()})
    if own.origin.is_typed and not people.origin.is_typed:
        copies = replace(copies, frame=typed_frame(copies))
    cells = {name: table.cells(name) for table in (own, copies) for name in table.names}
    order = [new for name in events.columns for new in (name, f"{name}_min", f"{name}_max") if new in cells]
    frame = pl.DataFrame({name: cells[name] for name in dict.fromkeys(order)})
    reading = replace(own.reading, kinds={**own.reading.kinds, **copies.reading.kinds})
    return Table(frame, own.origin, reading, {**own.declared, **copies.declared})
