"""What each column is for in a run of `anonymize` or `risk`."""

from dataclasses import dataclass, field

from reticent.people.columns.policies import Coarsening


@dataclass(frozen=True, kw_only=True)
class Roles:
    quasi: list[str]
    sensitive: list[str]  # among those passed on
    person: str | None = None
    tokenised: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # passed on at the user's word
    passed: list[str] = field(default_factory=list)  # all that are passed on without grouping, the kept among them
    shifted: list[str] = field(default_factory=list)  # dates, among those passed on or grouped
    policies: dict[str, Coarsening] = field(default_factory=dict)
    node: str | None = None  # the id that the edges use; among those dropped
    kept_quasi: list[str] = field(default_factory=list)  # whose real values may be shown, however identifying
    sampling_weight: str | None = None
    household: str | None = None
    randomised: dict[str, float] = field(
        default_factory=dict
    )  # among those passed on, with the chance of keeping a value
