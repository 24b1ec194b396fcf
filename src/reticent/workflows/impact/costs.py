"""Which option costs least: the fall in F1 or R² on untouched rows, as a mean over the models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.core import counted
from reticent.core.arrays import Floats
from reticent.workflows.impact.scoring import Scored, interval


@dataclass(frozen=True)
class OptionCost:
    kind: str
    name: str
    cost: Floats  # on the test rows, and on each resample

    def in_words(self, score: str) -> str:
        low, high = interval(self.cost) or (0.0, 0.0)
        return f"{points(self.cost[0])} points of {score} ({points(low)} to {points(high)})"


def points(cost: float) -> str:
    return f"{round(100 * cost, 1) + 0.0:.1f}"


def of_kind(scored: Sequence[Scored], kind: str, **about: object) -> list[Scored]:
    return [one for one in scored if one.about["kind"] == kind and about.items() <= one.about.items()]


def anonymizing(one: Scored) -> str:
    preferred = f" with {one.about['prefer']} preferred" if one.about["prefer"] else ""
    return f"anonymizing at k = {one.about['k']}{preferred}"


def option_costs(scored: Sequence[Scored]) -> list[OptionCost]:
    """The cheapest first. Erasure stands for its whole series, since nobody chooses who asks to be forgotten."""
    base, found = scored[0].score(), []
    if erasures := of_kind(scored, "erasure"):
        name = f"erasing rows with a telling value (the mean of {len(erasures)} tables)"
        found.append(OptionCost("erasure", name, base - np.mean([one.score() for one in erasures], axis=0)))
    for one in of_kind(scored, "anonymization"):
        found.append(OptionCost("anonymization", anonymizing(one), base - one.score()))
    for one in of_kind(scored, "ledger"):
        name = f"the ledger's erasure of {counted(one.about['rows'], 'row')}"
        found.append(OptionCost("ledger", name, base - one.score()))
    for one in of_kind(scored, "released"):
        found.append(OptionCost("released", f"the release {one.about['name']}", base - one.score()))
    return sorted(found, key=lambda option: option.cost[0])


def verdict(scored: Sequence[Scored], ranked: Sequence[OptionCost], score: str) -> tuple[str, list[str]]:
    """The sentence, and those that qualify it."""
    best, details, is_clear = ranked[0], [], True
    rivals = {option.kind: option for option in reversed(ranked) if option.kind != best.kind}
    for rival in sorted(rivals.values(), key=lambda option: option.cost[0]):
        is_close = (interval(rival.cost - best.cost) or [0.0])[0] <= 0
        is_clear &= not is_close
        remark = ": too close to tell apart" if is_close else ""
        details.append(f"{_capital(rival.name)} costs {rival.in_words(score)}{remark}.")
    if erasures := of_kind(scored, "erasure"):
        pairs = zip(erasures, [one for one in of_kind(scored, "control") if "value" in one.about], strict=True)
        worst, control = min(pairs, key=lambda pair: pair[0].score()[0])
        base = scored[0].score()[0]
        details.append(
            f"The worst erasure, of {worst.about['share']:.0%} of the rows with {worst.about['value']}, costs "
            f"{points(base - worst.score()[0])} points. As many random rows cost {points(base - control.score()[0])}."
        )
    least = " least:" if is_clear else " least, though not clearly:"
    return f"{_capital(best.name)} costs{least if rivals else ''} {best.in_words(score)}.", details


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
