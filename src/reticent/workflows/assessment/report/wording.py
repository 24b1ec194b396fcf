"""Figures with their intervals, in words."""

from reticent.core import percent
from reticent.membership.rates import Estimate

UNMEASURED = "not measured"


def share(estimate: Estimate | None) -> str:
    return percent(estimate.value) if estimate else UNMEASURED


def share_interval(estimate: Estimate | None) -> str:
    return f"{percent(estimate.low)} to {percent(estimate.high)}" if estimate else ""


def points(value: float) -> str:
    return f"{100 * value:.1f}".replace("-0.0", "0.0")


def points_interval(estimate: Estimate) -> str:
    return f"{points(estimate.low)} to {points(estimate.high)}"


def auc(value: float | None) -> str:
    return UNMEASURED if value is None else f"{value:.2f}"


def auc_interval(estimate: Estimate | None) -> str:
    return f"{auc(estimate.low)} to {auc(estimate.high)}" if estimate else ""


def number(value: float) -> str:
    """Four digits, and all those of a whole number of up to twelve."""
    if value != value:
        return "none"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
