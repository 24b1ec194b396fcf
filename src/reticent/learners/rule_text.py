"""A rule as text, and back: `IF age > 40 AND "home town" in {Bonn, Cork} AND pay != ? THEN yes`."""

import json
import math
import re
from datetime import datetime
from functools import lru_cache
from typing import Any

from reticent.core import InputError, Message, printable

_KEYWORDS = ("if", "and", "then", "in", "true", "or", "not")
_BARE = re.compile(r"[\w.+/%@:-]*[\w%+]")
_TOKEN = re.compile(
    r"""\s*(?:(?P<quoted>"(?:[^"\\]|\\.)*"|'[^']*')|(?P<mark><=|>=|!=|==|=>|->|[=<>{},&])|"""
    r"""(?P<word>(?:(?!->|!=)[^\s"'=<>{},&])(?:(?!->|!=)[^\s"=<>{},&])*))""",
    re.DOTALL,
)
_SYNONYMS = {"==": "=", "=>": "then", "->": "then", "&": "and"}


@lru_cache(maxsize=4096)
def word(text: str, is_column: bool = False) -> str:
    """Bare where that reads back, and otherwise as a JSON string with nothing unprintable left in it."""
    if _BARE.fullmatch(text) and (text.lower() not in _KEYWORDS or (text.lower() == "true" and not is_column)):
        return text
    spelt = json.dumps(text, ensure_ascii=False)
    return "".join(letter if printable(letter) == letter else f"\\u{ord(letter):04x}" for letter in spelt)


def condition_text(column: str, op: str, value: Any) -> str:
    if isinstance(value, tuple):
        spelt = "{" + ", ".join(map(word, value)) + "}"
    else:
        spelt = "?" if value is None else word(value) if isinstance(value, str) else repr(value)
    return f"{word(column, is_column=True)} {op} {spelt}"


def plain_number(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def parse(text: str) -> tuple[list[tuple[str, Any, Any]], str]:
    """The conditions as column, operator and value, and the class. `IF` is optional, and `=>` stands for `THEN`."""
    parser, conditions = _RuleParser(text), []
    parser.skip("if")
    if not parser.skip("true"):
        conditions.append(parser.condition())
        while parser.skip("and"):
            conditions.append(parser.condition())
    parser.need("then", "AND or THEN")
    label = parser.phrase("the class")
    if parser.skip("="):  # as in THEN income = high
        label = parser.phrase("the class")
    parser.need("end", "the end of the rule")
    return conditions, label


class _RuleParser:
    def __init__(self, text: str) -> None:
        self.text, self.place = text, 0
        self.tokens: list[tuple[str, str, int, int]] = []  # kind, text, start, end
        at = 0
        while found := _TOKEN.match(text, at):
            group, at = str(found.lastgroup), found.end()
            spelt = found[group]
            is_own_kind = group == "mark" or (group == "word" and spelt.lower() in _KEYWORDS)
            kind = _SYNONYMS.get(spelt, spelt.lower()) if is_own_kind else group
            self.tokens.append((kind, spelt, *found.span(group)))
        if text[at:].strip():
            raise InputError("malformed_rule", text=text, fault=Message("rule_has_open_quote"))
        self.tokens.append(("end", "", at, at))

    @property
    def kind(self) -> str:
        return self.tokens[self.place][0]

    def skip(self, kind: str) -> bool:
        found = self.kind == kind
        self.place += found
        return found

    def need(self, kind: str, what: str) -> None:
        if not self.skip(kind):
            raise self.error(what)

    def error(self, what: str) -> InputError:
        rest = self.text[self.tokens[self.place][2] :].strip()
        if self.kind in ("or", "not"):
            what += ". For OR use a set, and for NOT use !="
        fault = Message("rule_ends_early", expected=what)
        if rest:
            fault = Message("rule_has_unexpected_text", found=rest, expected=what)
        return InputError("malformed_rule", text=self.text, fault=fault)

    def phrase(self, what: str) -> str:
        """A quoted text, or bare words with the spaces between them."""
        _, spelt, start, _ = self.tokens[self.place]
        if self.kind == "quoted":
            try:
                spelt = spelt[1:-1] if spelt[0] == "'" else json.loads(spelt, strict=False)
            except ValueError:
                raise self.error("a text in which each backslash is doubled") from None
            self.place += 1
            return spelt
        if self.kind not in ("word", "true"):
            raise self.error(what)
        while self.skip("word") or self.skip("true"):
            pass
        return self.text[start : self.tokens[self.place - 1][3]]

    def condition(self) -> tuple[str, Any, Any]:
        column, op = self.phrase("a column"), self.kind
        if op not in ("=", "!=", "<=", ">", "in"):
            hint = " (for whole numbers, x < 5 is x <= 4)" if op in ("<", ">=") else ""
            raise self.error(f"=, !=, <=, > or in{hint}")
        self.place += 1
        if op == "in":
            self.need("{", "a set such as {a, b}")
            values = [self.phrase("a value")]
            while self.skip(","):
                values.append(self.phrase("a value"))
            self.need("}", "a comma or }")
            members = tuple(dict.fromkeys(values))
            return (column, op, members) if len(members) > 1 else (column, "=", members[0])
        start, is_bare = self.place, self.kind == "word"
        value = self.phrase("a value")
        if op in ("=", "!="):
            return column, op, None if is_bare and value == "?" else value
        if (bound := _bound(value)) is None:
            self.place = start
            raise self.error("a number, or a date such as 2020-01-31")
        return column, op, bound


def _bound(text: str) -> int | float | str | None:
    try:
        return plain_number(number) if math.isfinite(number := float(text)) else None
    except ValueError:
        pass
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return None if moment.tzinfo else moment.isoformat().removesuffix("T00:00:00")
