"""Group those who are new to a series, among themselves."""

from dataclasses import replace

import numpy as np

from reticent.core.arrays import Ints, Mask
from reticent.people.generalisation.search import find_groups
from reticent.people.series.cohort import Cohort
from reticent.people.task import Task, part_of_task

_MARGIN = 0.9  # of t and beta. They compare a group with the table, which drifts from one release to the next
_MOST_FOR_A_LONG_SEARCH = 50_000  # people
_STEP = 0.05  # the share of the newcomers who are put off at a time


def with_margin(task: Task) -> Task:
    models = [replace(each, limit=_MARGIN * each.limit) if each.name in ("t", "beta") else each for each in task.models]
    return replace(task, models=models)


def group_newcomers(task: Task, now: Cohort, is_new: Mask, is_staying: Mask, rng: np.random.Generator) -> Ints:
    """For each person of the cohort, their group from 0. It is -1 for those who are not new, or must wait."""
    task, groups = with_margin(task), np.full(len(now), -1)
    is_new = _admitted(replace(now, models=task.models), is_new, is_staying, task.k, rng)
    if not is_new.any():
        return groups
    rows = np.flatnonzero(is_new[now.owners])
    part = replace(part_of_task(task, rows), persistence=_persistence(task, int(is_new.sum()), int(is_staying.sum())))
    if len(now.owners) == len(now) and is_staying.any():
        in_release = (is_new | is_staying)[now.owners]
        counts = {c.name: np.bincount(c.codes[in_release] + 1, minlength=len(c.known) + 1) for c in now.sensitive}
        part = replace(part, totals={name: np.roll(each, -1) for name, each in counts.items()})
    groups[now.owners[rows]] = find_groups(part, rng)
    return groups


def _persistence(task: Task, newcomers: int, staying: int) -> float:
    """A group lasts as long as its series, so it is worth a longer search, if a follow-up stays quick."""
    if task.options.effort != "normal" or newcomers > _MOST_FOR_A_LONG_SEARCH:
        return 1
    return min(max(staying / newcomers / 8, 1), 2.5) if staying else 6


def _admitted(now: Cohort, is_new: Mask, is_staying: Mask, k: int, rng: np.random.Generator) -> Mask:
    """Together they must meet the demands. Until they do, some wait who have the value that is most in excess."""
    is_new = is_new.copy()
    while is_new.sum() >= k and now.falling_short(np.where(is_new, 1, np.where(is_staying, 0, -1)), k)[is_new].any():
        excess = np.zeros(len(now))
        for column in now.sensitive:
            codes = column.codes + 1
            own, whole = (
                np.bincount(codes[some[now.owners]], minlength=codes.max() + 1)
                for some in (is_new, is_new | is_staying)
            )
            shares = own / own.sum()
            over = shares - whole / whole.sum() + (shares if any(each.more_is_safer for each in now.models) else 0)
            excess[now.owners] += over[codes]
        order = np.lexsort((rng.random(len(now)), -np.where(is_new, excess, -np.inf)))
        is_new[order[: max(1, int(_STEP * is_new.sum()))]] = False
    return is_new if is_new.sum() >= k else np.zeros(len(now), bool)
