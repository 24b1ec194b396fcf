"""What a file says about a column, beyond its cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from reticent.tables.options import Kind


@dataclass(frozen=True)
class Declared:
    """The keys of a disguise store these fields by name."""

    kind: Kind | None = None
    order: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()  # texts that the file calls missing, such as 99, .d or the label of such a code
    is_text: bool = False  # stored as text, even if it reads as numbers
    is_flag: bool = False  # Excel: TRUE and FALSE
    is_zero_padded: bool = False  # stored as numbers, and shown with leading zeros
    is_unread_date: bool = False  # its format is a date's, but its numbers could not be turned into dates
    title: str = ""  # the variable's label, or a survey's question
    labels: Mapping[Any, str] = field(default_factory=dict)  # SPSS and Stata: the label of each stored code
    missing_ranges: tuple[tuple[Any, Any], ...] = ()  # SPSS: the codes that stand for gaps
    number_format: str = ""  # Excel
    display_format: str = ""  # SPSS and Stata: that of a date, a time or a padded code, such as ADATE10 or %tm
    date_pattern: str = ""  # ARFF
    sql_type: str = ""  # a database's, after the name of its system: postgresql numeric(10,2)

    def narrowed(self, present: set[str]) -> "Declared":
        """Without the values that no cell holds any more: a list of them would give them away."""
        held = {
            code: label
            for code, label in self.labels.items()
            if (label if self.order else str(code).removesuffix(".0")) in present or str(code) in present
        }
        order = tuple(value for value in self.order if value in present)
        gaps = tuple(gap for gap in self.gaps if gap in present or gap not in self.order)
        return replace(self, order=order, labels=held, gaps=gaps)

    def retyped(self, present: set[str]) -> "Declared":
        """For a column whose cells were written anew."""
        order = tuple(value for value in self.order if value in present)
        return Declared(Kind.CATEGORY if order else None, order, title=self.title)

    def without_values(self) -> "Declared":
        """What it says of the column's form alone."""
        return replace(self, order=(), gaps=(), labels={}, missing_ranges=())

    def code_of(self, text: str) -> str | float:
        """The stored code behind a cell's text. A tag such as .d stays text, as does any code of a text variable."""
        if self.kind is Kind.CATEGORY:
            for code, label in self.labels.items():
                if label == text:
                    return code  # type: ignore[no-any-return]
        has_text_codes = any(isinstance(low, str) for low, _ in self.missing_ranges)
        return text if has_text_codes or is_tag(text) else float(text)

    @property
    def is_read_as_labels(self) -> bool:
        """SPSS and Stata: every value has a label, and the cells hold those."""
        return self.kind is Kind.CATEGORY and bool(self.labels)

    def as_codes(self, text: pl.Series, meant: "Declared") -> pl.Series:
        """Codes read back as labels once those that had none are gone. This gives the codes again."""
        if not self.is_read_as_labels or not meant.labels or meant.is_read_as_labels:
            return text
        return text.replace({label: str(code).removesuffix(".0") for code, label in self.labels.items()})

    def without_gap_codes(self) -> "Declared":
        missing = set(map(self.code_of, self.gaps))
        labels = {code: label for code, label in self.labels.items() if code not in missing}
        order = tuple(value for value in self.order if value not in self.gaps)
        return replace(self, gaps=(), missing_ranges=(), labels=labels, order=order)


def is_tag(code: object) -> bool:
    """Whether it is one of Stata's and SAS's missing values .a to .z, or SAS's ._."""
    return isinstance(code, str) and len(code) == 2 and code[0] == "." and not code[1].isdigit()
