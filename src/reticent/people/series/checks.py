"""The promise of a series, counted on its shared files. Of each state it takes whose row is whose, and no group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reticent.core.findings import Check, none_allowed
from reticent.people.measures.sensitive import ValueDistribution
from reticent.people.privacy.model import PrivacyModel
from reticent.people.series.state import SeriesState
from reticent.plans.earlier import EarlierRelease


@dataclass(frozen=True)
class Histories:
    k: int
    checks: list[Check]


def check_histories(
    series: Sequence[tuple[EarlierRelease, SeriesState]], k: int, models: Sequence[PrivacyModel], covers_leavers: bool
) -> Histories:
    """The oldest release comes first. If that is not the first of its series, its state stands for those before it."""
    first, people = series[0][1], pl.DataFrame(schema={"id": pl.String})
    for place, (release, state) in enumerate(series):
        quasi = {str(at): release.table.text(name) for at, name in enumerate(release.columns_having("quasi"))}
        rows = pl.DataFrame(quasi | {"start": state.before if not place else [0] * len(state.people)})
        cells = rows.select(pl.struct(pl.all()).rank("dense")).to_series()
        seen = pl.DataFrame({"id": state.people, f"in {place}": cells}).unique()
        people = people.join(seen, on="id", how="full", coalesce=True)
    cells_of = [f"in {place}" for place in range(len(series))]
    people = people.with_columns(history=pl.struct(pl.col(cells_of).fill_null(0)).rank("dense"))
    people = people.with_columns(
        crowd=pl.col("id").n_unique().over("history"), is_here=pl.col(cells_of[-1]).is_not_null()
    )
    crowds = people["crowd"].to_list() if covers_leavers else people.filter("is_here")["crowd"].to_list()
    least = min([*crowds, *filter(None, [first.fewest_gone] if covers_leavers else [])])
    who = "Everyone who was ever released" if covers_leavers else "Everyone in this release"
    checks = [
        Check("history_k", k, least, least >= k, f"{who} has the same history of cells as {k - 1} others or more")
    ]
    returned = int(people["id"].is_in(pl.Series(first.gone, dtype=pl.String).implode()).sum())
    checks.append(none_allowed("returned_people", returned, "Nobody who went out of an earlier release is back"))
    for place, (release, state) in enumerate(series):
        is_last = place == len(series) - 1
        if is_last or covers_leavers:
            ends_here = pl.lit(True) if is_last else pl.col(cells_of[place + 1]).is_null()
            checks += _demands(release, state, people.select("id", "history", ends_here=ends_here), models)
    worst = {check.name: check for check in checks} | {check.name: check for check in checks if not check.passed}
    return Histories(least, list(worst.values()))


def _demands(
    release: EarlierRelease, state: SeriesState, people: pl.DataFrame, models: Sequence[PrivacyModel]
) -> list[Check]:
    """People with one history are judged in the last release that has them, against that release's own table."""
    rows = pl.DataFrame({"id": state.people}).join(people.unique("id"), on="id", how="left", maintain_order="left")
    if not models or not rows["ends_here"].any():
        return []
    # Those who go on are judged later. Here they make one group, which passes if their own groups did.
    groups = rows.select(pl.when("ends_here").then("history").otherwise(0).rank("dense")).to_series().to_numpy()
    owners = None if rows["id"].is_unique().all() else rows["id"].rank("dense").to_numpy().astype(np.int64)
    checks = []
    for column in map(release.table.column, release.columns_having("sensitive")):
        checks += ValueDistribution(column, column.codes, groups.astype(np.int64) - 1, owners).checks(models)
    return [
        replace(check, name=f"history_{check.name}", promise=f"{check.promise}, among people with one history too")
        for check in checks
    ]
