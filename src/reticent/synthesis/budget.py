"""The ledger of what has been spent on a table. It is only ever replaced whole, under a lock.

Epsilons and deltas are added up, which holds for any runs in any order. A run is charged in full before it asks
anything, and nothing is ever given back.
"""

import json
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from pydantic import BaseModel, PositiveFloat

from reticent.core import InputError, Option, Pending, commit, read_bytes
from reticent.core.locks import locked
from reticent.synthesis.options import SynthesizeSection

_FORMAT, _KIND = 1, "reticent-budget"
_DELTAS = 1000  # a new ledger's total, in deltas of its first run


class _Run(BaseModel):
    date: str
    table: str
    unit: str
    epsilon: PositiveFloat
    delta: PositiveFloat


class _Budget(BaseModel):
    format: int = _FORMAT
    kind: str
    total_epsilon: PositiveFloat
    total_delta: PositiveFloat
    runs: list[_Run]


@dataclass(frozen=True)
class Balance:
    """With the run that was just charged."""

    epsilon: float
    delta: float
    total_epsilon: float
    runs: int
    counts_people: bool  # in every run


def charged(options: SynthesizeSection, table: str, is_by_person: bool) -> Balance | None:
    if (path := options.budget) is None:
        return None
    with locked(Option("budget"), path):
        budget = _opened(path, options)
        now, unit = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), "person" if is_by_person else "row"
        budget.runs.append(_Run(date=now, table=table, unit=unit, epsilon=options.epsilon, delta=options.delta))
        sums = {name: sum(Decimal(repr(getattr(run, name))) for run in budget.runs) for name in ("epsilon", "delta")}
        for name, spent in sums.items():
            total, asked = (Decimal(repr(each)) for each in (getattr(budget, f"total_{name}"), getattr(options, name)))
            if spent > total:
                amounts = {
                    "total": float(total),
                    "left": float(max(total - spent + asked, Decimal(0))),
                    "asked": float(asked),
                }
                raise InputError("budget_exhausted", path=path, name=name, **amounts)
        content = budget.model_dump_json(indent=1) + "\n"
        commit([Pending(Path(os.path.realpath(path)), content.encode(), private=True, replaces=True)], overwrite=True)
    counts_people = all(run.unit == "person" for run in budget.runs)
    return Balance(float(sums["epsilon"]), float(sums["delta"]), budget.total_epsilon, len(budget.runs), counts_people)


def _opened(path: Path, options: SynthesizeSection) -> _Budget:
    if not os.path.lexists(path):
        total_delta = max(options.delta, min(float(Decimal(repr(options.delta)) * _DELTAS), 1e-4))
        return _Budget(
            kind=_KIND, total_epsilon=options.total_epsilon or options.epsilon, total_delta=total_delta, runs=[]
        )
    content = read_bytes(path)
    try:
        stored = json.loads(content)
        is_ours, is_newer = stored["kind"] == _KIND, stored["format"] > _FORMAT
        budget = _Budget.model_validate(stored) if is_ours and not is_newer else None
    except (ValueError, KeyError, TypeError, RecursionError):
        is_ours, budget = False, None
    if not is_ours:
        raise InputError("not_a_budget", path=path)
    if budget is None:
        raise InputError("newer_format", path=path, kind="budget", version=stored["format"])
    if options.total_epsilon not in (None, budget.total_epsilon):
        raise InputError("budget_has_other_total", path=path, total=budget.total_epsilon)
    return budget
