"""The limits that the user has set, against what was measured. A figure that could not be measured never passes."""

from reticent.core.findings import Check
from reticent.workflows.assessment.measuring import QUASI, Assessment


def limit_checks(found: Assessment) -> list[Check]:
    checks = []
    for name, (figure, promise) in _figures(found).items():
        if (limit := getattr(found.options, f"max_{name}")) is not None:
            measured, promise = None if _is_in_doubt(name, found) else figure, promise.format(f"{limit:,}")
            if measured is None:
                promise += " (this could not be measured soundly)"
            checks.append(Check(name, limit, measured, measured is not None and measured <= limit + 1e-12, promise))
    return checks


def _is_in_doubt(name: str, found: Assessment) -> bool:
    if name in ("risk", "average_risk"):  # these go by the cells' text, whatever it means
        return bool(found.doubts.undone) or found.comparison.released_owners is None
    if name in ("linked", "readable_people"):
        return bool(found.doubts.all)
    return name != "two_way_error" and bool(found.doubts.unread)


def _figures(found: Assessment) -> dict[str, tuple[float | None, str]]:
    """Each with its promise."""
    presence, by_quasi = found.strongest_presence, found.linking.get(QUASI)
    aucs = [presence.everyone.auc.value, found.telling_column[1].value] if presence and found.telling_column else []
    harms = [each.harm.value for each in found.inferences]
    if found.groups.k > 1:  # a rare value can be given away in full, and hardly move the accuracy
        harms += [each.disclosed.value for each in found.inferences if each.disclosed]
    whose = "Nobody's" if found.comparison.roles.person else "No row's"
    return {
        "risk": (found.highest_risk, f"{whose} risk is above {{}}"),
        "average_risk": (found.average_risk, "The average risk is at most {}"),
        "copied_rows": (found.copies.rows, "At most {} rows equal a unique original row"),
        "readable_people": (found.readable.people, "At most {} people's quasi-identifiers can be read off"),
        "linked": (
            by_quasi.everyone.value if by_quasi else None,
            "An outsider who knows the quasi-identifiers picks the right row for a share of at most {}",
        ),
        "inference": (max(harms, default=None), "What the quasi-identifiers tell of a sensitive value is at most {}"),
        "presence_auc": (max(aucs, default=None), "No test tells members from others with an AUC above {}"),
        "two_way_error": (found.two_way.mean if found.two_way else None, "The 2-way error is at most {}"),
    }
