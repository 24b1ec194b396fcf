"""The one rule type of every learner."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from reticent.core.arrays import Mask
from reticent.learners import rule_text
from reticent.learners.matching import Condition, canonical, covered


@dataclass(frozen=True)
class Rule:
    """Conditions, and the class that they point to. Two rules are equal if their ids are.

    Attributes:
        conditions: All must hold. A learner's are simplified: an interval is two, and a single value uses `=`.
        label: The class, as text.
        support: The training rows that meet the conditions. For PART, those that no earlier rule took.
        confidence: The share of those that have the class, or 0 if there are none.
        order: For PART, the rule's place in the list, from 1.
        score: For ADTree, what the rule adds to the votes for its class.

    >>> rule = reticent.estimators.Rule.parse("age > 40 AND job in {cook, nurse} THEN yes")
    >>> rule.label, rule.text
    ('yes', 'IF age > 40 AND job in {cook, nurse} THEN yes')
    """

    conditions: tuple[Condition, ...]
    label: str
    support: int | None = None
    confidence: float | None = None
    order: int | None = None
    score: float | None = None
    weight: float | None = field(default=None, repr=False)  # the learner's own count, in which gaps are shared out

    @classmethod
    def parse(cls, text: str) -> "Rule":
        """The rule that `text` spells, such as `IF age > 40 AND job in {cook, nurse} THEN yes`.

        Raises:
            InputError: It is no rule. The message says where it goes wrong.
        """
        conditions, label = rule_text.parse(text)
        return cls(tuple(Condition(*parts) for parts in conditions), label)

    @cached_property
    def text(self) -> str:
        return f"IF {' AND '.join(map(str, self.conditions)) or 'TRUE'} THEN {rule_text.word(self.label)}"

    @cached_property
    def id(self) -> str:
        """A hash of the class and the conditions, whatever their order. Users keep these, so it must never change."""
        lines = [json.dumps(canonical(self.label)), *sorted(condition._key for condition in self.conditions)]
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:10]

    def covers(self, rows: Any) -> Mask:
        """Which rows of a pandas or Polars frame meet the conditions."""
        return covered(self.conditions, rows)

    def __str__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)


def as_object(rule: Rule) -> dict[str, Any]:
    conditions = [
        {"column": c.column, "op": c.op, "value": list(c.value) if isinstance(c.value, tuple) else c.value}
        for c in rule.conditions
    ]
    measures = {key: getattr(rule, key) for key in ("label", "support", "confidence", "weight", "order", "score")}
    return {"id": rule.id, "text": rule.text, "conditions": conditions, **measures}


def measured(conditions: Iterable[Condition], label: str, right: float, support: float, **more: Any) -> Rule:
    return Rule(tuple(conditions), label, round(support), float(right / support) if support else 0.0, **more)
