"""Which option costs least: the fall in F1 on untouched rows, as a mean over the classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.core.words import counted
from reticent.workflows.impact.scoring import Floats, Scored, interval


@dataclass(frozen=True)
class Option:
    kind: str
    name: str
    cost: Floats  # on the test rows, and on each resample

    @property
    def in_words(self) -> str:
        low, high = interval(self.cost) or (0.0, 0.0)
        return f"{points(self.cost[0])} points of F1 ({points(low)} to {points(high)})"


def points(cost: float) -> str:
    return f"{round(100 * cost, 1) + 0.0:.1f}"


def of_kind(scored: Sequence[Scored], kind: str) -> list[Scored]:
    return [one for one in scored if one.about["kind"] == kind]


def anonymizing(one: Scored) -> str:
    return f"anonymizing at k = {one.about['k']}" + f" with {one.about['prefer']} preferred" * bool(one.about["prefer"])


def options(scored: Sequence[Scored]) -> list[Option]:
    """The cheapest first. Erasure stands for its whole series, since nobody chooses who asks to be forgotten."""
    base, found = scored[0].f1(), []
    if erasures := of_kind(scored, "erasure"):
        cost = base - np.mean([one.f1() for one in erasures], axis=0)
        found.append(Option("erasure", f"erasing rows with a telling value (the mean of {len(erasures)} tables)", cost))
    found += [Option("anonymization", anonymizing(one), base - one.f1()) for one in of_kind(scored, "anonymization")]
    for one in of_kind(scored, "ledger"):
        found.append(Option("ledger", f"the ledger's erasure of {counted(one.about['rows'], 'row')}", base - one.f1()))
    found += [
        Option("released", f"the release {one.about['name']}", base - one.f1()) for one in of_kind(scored, "released")
    ]
    return sorted(found, key=lambda option: option.cost[0])


def verdict(scored: Sequence[Scored], ranked: Sequence[Option]) -> tuple[str, list[str]]:
    """The sentence, and those that qualify it."""
    best, details, is_clear = ranked[0], [], True
    rivals = {option.kind: option for option in reversed(ranked) if option.kind != best.kind}
    for rival in sorted(rivals.values(), key=lambda option: option.cost[0]):
        is_close = (interval(rival.cost - best.cost) or [0.0])[0] <= 0
        is_clear &= not is_close
        details.append(f"{_capital(rival.name)} costs {rival.in_words}{': too close to tell apart' * is_close}.")
    if erasures := of_kind(scored, "erasure"):
        pairs = zip(erasures, [one for one in of_kind(scored, "control") if "value" in one.about], strict=True)
        worst, control = min(pairs, key=lambda pair: pair[0].f1()[0])
        base = scored[0].f1()[0]
        details.append(
            f"The worst erasure, of {worst.about['share']:.0%} of the rows with {worst.about['value']}, costs "
            f"{points(base - worst.f1()[0])} points. As many random rows cost {points(base - control.f1()[0])}."
        )
    least = "" if not rivals else " least:" if is_clear else " least, though not clearly:"
    return f"{_capital(best.name)} costs{least} {best.in_words}.", details


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
