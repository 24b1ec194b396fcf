"""The promises for a sample, tested on the cells as they read back."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from reticent.core import Message, quoted
from reticent.core.arrays import Floats, Ints
from reticent.core.findings import Check, none_allowed
from reticent.core.words import small_percent
from reticent.outcome.readback import Cells
from reticent.people.checks.cells import plain_values
from reticent.people.checks.covered import presence_in
from reticent.people.measures.exposure import Exposure, combine, text_codes
from reticent.people.surveys.design import Design, design_of, first_places
from reticent.people.surveys.individual import sample_risk
from reticent.people.surveys.pram import transition_matrix
from reticent.people.task import Task
from reticent.plans.records import Share
from reticent.tables.table import Table

_ROUNDING = 1e-9
_STANDARD_DEVIATIONS = 7  # an honest draw is that far off less than once in a billion runs


def verify_survey(task: Task, sources: Ints, cells: Cells, groups: Ints) -> Iterator[Check]:
    """`groups` is equal for the rows with the same cells."""
    options, design = task.options, task.design.of_rows(sources)
    if options.max_risk:
        yield risk_check(options.max_risk, groups, design)
    if options.max_presence:
        highest = float(presence_in(task, cells, Exposure(groups, design.people)).by_group.max())
        promise = (
            f"At most {small_percent(options.max_presence)} of the population's people with a row's cells are in it"
        )
        yield Check("max_presence", options.max_presence, highest, highest <= options.max_presence + _ROUNDING, promise)
    if design.households is not None and task.of_households:
        yield household_check(design.households, [cells[name] for name in task.of_households if name in cells])
    if options.max_household:
        yield largest_household_check(options.max_household, design)
    if options.mean_weights:
        yield _mean_weights(task, design, cells, groups)
    for name, keep in task.roles.randomised.items():
        yield _randomisation(task, name, keep, sources, cells[name])


def risk_check(limit: float, groups: Ints, design: Design) -> Check:
    highest, whose = sample_risk(groups, design).highest, "person" if design.households is None else "household"
    promise = f"No {whose}'s risk, by the sampling weights, is above {small_percent(limit)}"
    return Check("max_risk", limit, highest, highest <= limit * (1 + _ROUNDING), promise)


def household_check(households: Ints, columns: list[pl.Series]) -> Check:
    variants = combine([households, *map(text_codes, columns)])
    promise = "The members of a household still agree in the columns that they shared"
    return none_allowed("households", int(variants.max() - households.max()), promise)


def _mean_weights(task: Task, design: Design, cells: Cells, groups: Ints) -> Check:
    """All rows with one published weight must have that as their true mean, and one group must have one weight."""
    text = cells[str(task.roles.sampling_weight)]
    shown = text.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
    alike = np.unique(shown, return_inverse=True)[1]
    is_off = ~np.isclose(np.bincount(alike, shown), np.bincount(alike, design.weights), rtol=_ROUNDING, atol=0)
    faults = int(is_off.sum() + combine([groups, alike]).max() - groups.max())
    return none_allowed("mean_weights", faults, "Rows that look alike have one weight, and the totals are kept")


def _randomisation(task: Task, name: str, keep: float, sources: Ints, cells: pl.Series) -> Check:
    """About as many cells must have changed as the matrix says. Rows that were drawn together count as one."""
    column, design = task.table.column(name), task.design.of_rows(sources)
    true, shown = column.codes[sources], column.codes_of(cells)
    faults = int((~plain_values(cells, column)[1].to_numpy() | ((true < 0) != (shown < 0))).sum())
    is_shared = design.households is not None and name in task.of_households
    units = design.households if is_shared and design.households is not None else design.people
    rows = first_places(combine([units, true]))
    rows = rows[true[rows] >= 0]
    chances: Floats = 1 - transition_matrix(column, keep).diagonal()[true[rows]]
    allowed = _STANDARD_DEVIATIONS * (np.sqrt((chances * (1 - chances)).sum()) + 1)
    faults += int(abs((true != shown)[rows].sum() - chances.sum()) > allowed)
    return none_allowed(f"pram:{name}", faults, f"{quoted(name)} is randomised as its transition matrix says")


def count_survey_in_share(share: Share, table: Table, groups: Ints, owners: Ints | None) -> list[Check]:
    """What a recipient can count. Risk takes the true weights, and the households if the limit is for those."""
    told: dict[str, Any] = share.manifest["survey"]
    promises, checks, unchecked = share.manifest["promises"], [], []
    is_countable = share.manifest["counts"] == "rows" or owners is not None
    design = design_of(table, told["sampling_weight"], told["household"], owners)
    if limit := promises.get("max_risk"):
        if is_countable and told["is_risk_countable"]:
            checks.append(risk_check(limit, groups, design))
            share.figures["highest_risk_by_weights"] = checks[-1].measured
        else:
            unchecked.append("the limit on risk")
    if design.households is not None and told["of_households"]:
        checks.append(household_check(design.households, list(map(table.text, told["of_households"]))))
    if design.households is not None and is_countable and (most := promises.get("max_household")):
        checks.append(largest_household_check(most, design))
    if "max_presence" in promises:
        unchecked.append("the limit on presence")
    if unchecked:
        share.warnings.append(Message("only_owner_checks_sample", promises=unchecked))
    return checks


def largest_household_check(most: int, design: Design) -> Check:
    largest = int(design.household_sizes.max())
    return Check("max_household", most, largest, largest <= most, f"No household has more than {most} people")
