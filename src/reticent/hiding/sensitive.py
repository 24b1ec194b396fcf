"""The rules to hide, as the user names them, and what "hidden" is to mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reticent.core import InputError, Option, suggestion
from reticent.core.arrays import Floats, Ints, Mask
from reticent.learners.dataset import Dataset, Feature
from reticent.learners.matching import Condition, holds
from reticent.learners.rule import Rule
from reticent.learners.target import loose
from reticent.learners.trees.choice import Learner
from reticent.tables.table import Table

SAME_OVERLAP = 0.9  # from which a rule of the same class and columns is the same rule, nudged
MOST_PREDICTED = 0.5
_ID = re.compile(r"[\w\s,]+")


@dataclass(frozen=True)
class SensitiveRule:
    """A rule to hide: a secret, for short."""

    rule: Rule
    label: int
    rows: Mask  # of the original, that meet its conditions
    right: Sequence[Ints]  # those of its class; for a rule of PART, also those of them that no earlier rule took


@dataclass(frozen=True)
class HidingGoal:
    secrets: Sequence[SensitiveRule]
    learner: Learner
    against: Sequence[Learner]
    level: str
    max_confidence: float
    max_lift: float


def meeting(conditions: Sequence[Condition], features: Sequence[Feature], values: Floats) -> Mask:
    places, meets = {feature.name: place for place, feature in enumerate(features)}, np.ones(values.shape[1], bool)
    for condition in conditions:
        meets &= holds(condition, features[places[condition.column]], values[places[condition.column]])
    return meets


def columns_of(conditions: Sequence[Condition]) -> set[str]:
    return {condition.column for condition in conditions}


def is_part_of(rule: Rule, secret: SensitiveRule, data: Dataset) -> bool:
    """A tree may hold a typed rule as several leaves. Those are not rules to keep."""
    if rule.label != secret.rule.label or not columns_of(rule.conditions) >= columns_of(secret.rule.conditions):
        return False
    rows = meeting(rule.conditions, data.features, data.values)
    return bool((rows & secret.rows).sum() >= max(SAME_OVERLAP * rows.sum(), 1))


def ids_in(given: Sequence[str]) -> list[str]:
    return [part for text in given if _is_ids(text) for part in re.split(r"[\s,]+", text.strip().lower()) if part]


def _is_ids(text: str) -> bool:
    return bool(_ID.fullmatch(text)) and not re.search(r"(?i)\b(?:if|then)\b", text)


def find_secrets(
    given: Sequence[str], table: Table, data: Dataset, learner: Learner, learned: Sequence[Rule]
) -> list[SensitiveRule]:
    by_id = {rule.id: rule for rule in reversed(learned)}
    rules = []
    for text in given:
        for wanted in ids_in([text]):
            if wanted not in by_id:
                raise InputError("unknown_rule_id", learner=learner.title, rule=wanted)
            rules.append(by_id[wanted])
        if not _is_ids(text):
            typed = _bound(Rule.parse(text), table, data)
            rules.append(by_id.get(typed.id, typed))
    if not rules:
        raise InputError("no_rule_given")
    return [_secret(rule, data, learned) for rule in dict.fromkeys(rules)]


def _bound(rule: Rule, table: Table, data: Dataset) -> Rule:
    """With the table's own spelling of each column, value and class."""
    features, conditions = {feature.name: feature for feature in data.features}, []
    for condition in rule.conditions:
        name = table.find(Option("rule"), condition.column)
        if name not in features:
            raise InputError("rule_tests_no_feature", column=name)
        value, known = condition.value, features[name].values
        if known and condition.op in ("=", "!=", "in") and value is not None:
            spelt = partial(_spelt, known=known, error="unknown_rule_value", column=name)
            value = tuple(map(spelt, value)) if isinstance(value, tuple) else spelt(str(value))
        conditions.append(Condition(name, condition.op, value))
    return Rule(tuple(conditions), _spelt(rule.label, data.classes, "unknown_rule_class"))


def _spelt(text: str, known: Sequence[str], error: str, **values: str) -> str:
    alike = [text] if text in known else [value for value in known if loose(value) == loose(text)]
    if len(alike) != 1:
        raise InputError(error, value=text, advice=suggestion(text, known), **values)
    return alike[0]


def _secret(rule: Rule, data: Dataset, learned: Sequence[Rule]) -> SensitiveRule:
    if not rule.conditions:
        raise InputError("rule_without_conditions", rule=rule.text)
    rows, label = meeting(rule.conditions, data.features, data.values), data.classes.index(rule.label)
    if not rows.any():
        raise InputError("rule_covers_no_row", rule=rule.text)
    is_right = rows & (data.labels == label)
    right, own = [np.flatnonzero(is_right)], is_right.copy()
    for earlier in learned[: (rule.order or 1) - 1]:
        own &= ~meeting(earlier.conditions, data.features, data.values)
    if (own != is_right).any():
        right.append(np.flatnonzero(own))
    counted = replace(rule, support=int(rows.sum()), confidence=float(is_right.sum() / rows.sum()))
    return SensitiveRule(counted, label, rows, [some for some in right if len(some)])
