"""An assessment's figures, for the JSON."""

import math
from typing import Any

from reticent.membership.rates import Rates
from reticent.workflows.assessment.estimates import as_figures
from reticent.workflows.assessment.measuring import QUASI, Assessment
from reticent.workflows.assessment.risks.inference import Inference
from reticent.workflows.assessment.risks.linking import Linking
from reticent.workflows.assessment.risks.presence import Presence
from reticent.workflows.assessment.usefulness.counts import CountErrors
from reticent.workflows.assessment.usefulness.fitting import Coefficients
from reticent.workflows.assessment.usefulness.regression import Regression

_MOST_LISTED = 10


def figures_of(found: Assessment) -> dict[str, Any]:
    comparison, presence, moments = found.comparison, found.strongest_presence, found.moments
    column, column_auc = found.telling_column or (None, None)
    return {
        "rows": comparison.rows,
        "released_rows": len(comparison.released),
        "people": people_in(found),
        "columns": list(comparison.columns),
        "quasi": list(comparison.roles.quasi),
        "sensitive": list(comparison.roles.sensitive),
        "identifiers": comparison.identifiers,
        "aligned_by": comparison.alignment and comparison.alignment.how,
        "k": found.groups.k,
        "highest_risk": found.highest_risk,
        "average_risk": found.average_risk,
        "is_copy": found.copies.is_copy,
        "copied_rows": found.copies.rows,
        "copies": as_figures("share", found.copies.share) | {"control": found.copies.control},
        "readable_people": found.readable.people,
        "readable": as_figures("share", found.readable.share) | {"control": found.readable.control},
        "linked": found.linking[QUASI].everyone.value if QUASI in found.linking else None,
        "linking": [{"knows": knows} | _linking(each) for knows, each in found.linking.items()],
        "inference": list(map(_inference, found.inferences)),
        "informed_inference": list(map(_inference, found.informed_inferences)),
        **as_figures("presence_auc", presence.everyone.auc if presence else None),
        "presence": [{"knows": knows} | _presence(each) for knows, each in found.presence.items()],
        "presence_by_column": column_auc and {"column": column} | as_figures("auc", column_auc),
        **_errors("one_way", found.one_way),
        **_errors("two_way", found.two_way),
        "means": [_pair("column", *each) for each in moments.means],
        "standard_deviations": [_pair("column", *each) for each in moments.deviations],
        "correlations": [_pair("columns", *each) for each in moments.correlations],
        **as_figures("classifier_auc", found.classifier),
        "regressions": list(map(_regression, found.regressions)),
    }


def people_in(found: Assessment) -> int | None:
    """Of the release."""
    owners = found.comparison.released_owners
    return None if owners is None else int(owners.max()) + 1


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _pair(key: str, what: str | list[str], original: float, released: float) -> dict[str, Any]:
    return {key: what, "original": _number(original), "released": _number(released)}


def _linking(found: Linking) -> dict[str, Any]:
    rest = {"control": found.control, "tried": found.tried}
    return as_figures("share", found.everyone) | as_figures("rare_share", found.rare) | rest


def _inference(found: Inference) -> dict[str, Any]:
    figures: dict[str, Any] = {"column": found.column, "unanimous_control": found.unanimous_control}
    for name in ("baseline", "members", "gain", "unanimous", "disclosed", "others", "leak"):
        figures |= as_figures(name, getattr(found, name))
    return figures


def _presence(found: Presence) -> dict[str, Any]:
    def of(prefix: str, rates: Rates | None) -> dict[str, Any]:
        return as_figures(f"{prefix}auc", rates.auc if rates else None) | as_figures(
            f"{prefix}found", rates.leak if rates else None
        )

    rest = {"control": found.control, "rare_control": found.rare_control, "tried": found.members + found.others}
    return of("", found.everyone) | of("rare_", found.rare) | rest


def _errors(name: str, found: CountErrors | None) -> dict[str, Any]:
    worst = [{"columns": columns, "error": error} for columns, error in found.tables[:_MOST_LISTED]] if found else []
    return {f"{name}_error": found and found.mean, f"{name}_control": found and found.control, f"worst_{name}": worst}


def _regression(found: Regression) -> dict[str, Any]:
    def of(side: str, fitted: Coefficients, place: int) -> dict[str, Any]:
        value, interval = _number(fitted.values[place]), [_number(fitted.lows[place]), _number(fitted.highs[place])]
        return {side: value, f"{side}_interval": None if value is None else interval}

    terms = [
        {"term": term, **of("original", found.original, place), **of("released", found.released, place)}
        | {"overlap": _number(overlap)}
        for place, (term, overlap) in enumerate(zip(found.terms, found.overlaps, strict=True))
    ]
    return {
        "formula": found.formula,
        "kind": "linear" if found.positive is None else "logistic",
        "positive": found.positive,
        "rows": found.original.rows,
        "released_rows": found.released.rows,
        "coefficients": terms,
    }
