"""The limits that the user has set, against what was measured. A figure that could not be measured never passes."""

from reticent.core.findings import Check
from reticent.workflows.assessment.columns import CellKind
from reticent.workflows.assessment.measuring import QUASI, Assessment

_MOST_UNREAD = 0.01  # of a column's cells


def limit_checks(found: Assessment) -> list[Check]:
    comparison, inference, presence = found.comparison, found.worst_inference, found.strongest_presence
    is_counted = comparison.released_owners is not None
    aucs = [presence.everyone.auc.value, found.telling_column[1].value] if presence and found.telling_column else []
    about = "about members alone" if comparison.holdout is not None else "beyond the commonest value"
    # For each limit: its figure, its promise, and whether the figure depends on what the cells mean.
    figures: dict[str, tuple[float | None, str, bool]] = {
        "risk": (found.highest_risk if is_counted else None, "Nobody's risk is above {}", False),
        "average_risk": (found.average_risk if is_counted else None, "The average risk is at most {}", False),
        "copied_rows": (found.copies.rows, "At most {} rows equal a unique original row", True),
        "readable_people": (found.readable.people, "At most {} people's quasi-identifiers can be read off", True),
        "linked": (
            found.linking[QUASI].everyone.value if QUASI in found.linking else None,
            "An outsider who knows the quasi-identifiers picks the right row for a share of at most {}",
            True,
        ),
        "inference": (inference.harm.value if inference else None, f"What is inferred {about} is at most {{}}", True),
        "presence_auc": (max(aucs, default=None), "No test tells members from others with an AUC above {}", True),
        "two_way_error": (found.two_way.mean if found.two_way else None, "The 2-way error is at most {}", False),
    }
    named = [comparison.columns[name] for name in (*comparison.roles.quasi, *comparison.roles.sensitive)]
    is_unread = any(column.share_of(CellKind.UNKNOWN) > _MOST_UNREAD for column in named)
    checks = []
    for name, (figure, promise, needs_meanings) in figures.items():
        if (limit := getattr(found.options, f"max_{name}")) is not None:
            measured = None if needs_meanings and is_unread else figure
            passed = measured is not None and measured <= limit + 1e-12
            checks.append(Check(name, limit, measured, passed, promise.format(f"{limit:,}")))
    return checks
