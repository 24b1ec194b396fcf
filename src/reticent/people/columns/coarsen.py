"""House policies that blunt a column before any grouping: `year`, `month`, `prefix:N` and `top:N`."""

import re
from dataclasses import dataclass, replace

import polars as pl

from reticent.core import InputError, Option
from reticent.tables.column import Column, Notation
from reticent.tables.dates import spell_dates
from reticent.tables.interpret import tidy
from reticent.tables.options import Kind
from reticent.tables.partial_dates import known_to

_RULE = re.compile(r"(year|month)|(prefix):([1-9][0-9]{0,3})|(top):(-?[0-9]{1,15}(?:\.[0-9]+)?)")
_NEEDS = {"year": Kind.DATE, "month": Kind.DATE, "top": Kind.NUMBER}


@dataclass(frozen=True)
class Policy:
    rule: str
    amount: str = ""

    @property
    def meaning(self) -> str:
        return {
            "year": "the year only",
            "month": "the year and month only",
            "prefix": f"at most its first {self.amount} characters",
            "top": f"nothing above {self.amount}, which stands for {self.amount} or more",
        }[self.rule]


def parse_policy(column: str, text: str) -> Policy:
    if not (found := _RULE.fullmatch(text.lower())):
        raise InputError("invalid_coarsening", column=column, value=text)
    return Policy(*(part for part in found.groups() if part))


def coarsen(column: Column, policy: Policy) -> Column:
    if (kind := _NEEDS.get(policy.rule, column.kind)) is not column.kind:
        option = Option("type", {column.name: kind.value})
        raise InputError(
            "wrong_type_to_coarsen", rule=policy.rule, needed=kind, column=column.name, kind=column.kind, option=option
        )
    old = (column if policy.rule == "prefix" else column.settled()).lexicon
    value, texts = old["value"], old["text"]
    if policy.rule == "year":
        value = value.dt.year().cast(pl.Float64)
        text, column = value.cast(pl.Int64).cast(pl.String), replace(column, kind=Kind.NUMBER, notation=Notation())
    elif policy.rule == "month":
        value = value.zip_with(known_to(value)[0], value.dt.truncate("1mo"))  # a lone year gains no month
        text, column = spell_dates(value, "month"), replace(column, precision="month", notation=Notation())
    elif policy.rule == "top":
        cap = policy.amount.replace(".", column.notation.decimal)
        text = texts.set((value >= float(policy.amount)).fill_null(False), cap)
        value = value.clip(upper_bound=float(policy.amount))
    else:
        whole = tidy(texts).set(value.is_null(), None)
        value = whole.str.slice(0, int(policy.amount))
        longest = int(whole.str.len_chars().drop_nulls().to_numpy().max(initial=0))
        text = value.str.pad_end(longest, "*")
        column = replace(column, kind=Kind.CODE, doubt=None, order=(), notation=Notation())
    text = text.fill_null(texts)
    by_text = old.with_columns(text=text, value=value).group_by("text", maintain_order=True)
    lexicon = by_text.agg(pl.col("rows").sum(), pl.col("value").first())
    return replace(column, text=column.text.replace_strict(texts, text, return_dtype=pl.String), lexicon=lexicon)
