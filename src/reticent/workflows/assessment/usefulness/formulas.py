"""A user's formula, such as `income ~ age + sex * job`. Formulaic would run it as code, so it never sees this text."""

import re
from dataclasses import dataclass
from itertools import chain, combinations

from reticent.core import InputError, Option
from reticent.tables.table import Table

_TOKEN = re.compile(r"`[^`]+`|[~+:*]|[^~+:*`]+|`")
_MOST_CROSSED, _MOST_CHARACTERS = 5, 20_000


@dataclass(frozen=True)
class Formula:
    text: str
    outcome: str
    terms: list[tuple[str, ...]]  # each a column, or the columns of an interaction

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(chain(*self.terms)))


def parsed(text: str, table: Table) -> Formula:
    """It has an intercept. `a:b` is an interaction, `a * b` is `a + b + a:b`, and backticks quote a name."""
    tokens = [token.strip() for token in _TOKEN.findall(text) if token.strip()]
    words, operators = tokens[::2], tokens[1::2]
    is_misplaced = any(word in "~+:*`" for word in words) or any(sign not in "+:*" for sign in operators[1:])
    if is_misplaced or operators[:1] != ["~"] or len(words) == len(operators) or len(text) > _MOST_CHARACTERS:
        raise InputError("invalid_formula", formula=text)
    outcome, *columns = (_column(word, table) for word in words)
    sums: list[list[list[str]]] = []  # of products, of interactions
    for sign, name in zip(operators, columns, strict=True):
        if sign in "~+":
            sums.append([[name]])
        elif sign == "*":
            sums[-1].append([name])
        else:
            sums[-1][-1].append(name)
    if outcome in columns:
        raise InputError("outcome_is_predictor", formula=text, column=outcome)
    if any(sum(map(len, factors)) > _MOST_CROSSED for factors in sums):
        raise InputError("formula_crosses_too_many", formula=text, most=_MOST_CROSSED)
    terms: dict[frozenset[str], tuple[str, ...]] = {}
    for factors in sums:
        for some in chain(*(combinations(factors, size + 1) for size in range(len(factors)))):
            term = tuple(dict.fromkeys(chain(*some)))
            terms.setdefault(frozenset(term), term)
    return Formula(text, outcome, list(terms.values()))


def _column(word: str, table: Table) -> str:
    try:
        return table.find(Option("regress"), word.strip("`"))
    except InputError:
        if "(" in word or " - " in word or word.isdecimal():
            raise InputError("formula_has_code", word=word) from None
        raise
