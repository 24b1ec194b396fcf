"""The role of each column in a release, and the guard that lets no identifying column through without one."""

from collections.abc import Mapping, Sequence
from typing import Any

from reticent.core import InputError, Label, Message
from reticent.tables.identifying import Sign, suspicion
from reticent.tables.table import Table


def need_one_role_each(roles: Mapping[Any, Sequence[str]]) -> None:
    """`roles` has the columns that each `Option` names."""
    seen: dict[str, Label] = {}
    for option, columns in roles.items():
        for name in columns:
            if seen.setdefault(name, option) != option:
                raise InputError("column_has_two_roles", column=name, first=seen[name], second=option)


class _OnePerLine(list[Message]):
    def __str__(self) -> str:
        return "\n".join(map(str, self))


def guard(table: Table, undeclared: Sequence[str], remedies: Mapping[Sign, Message], fate: Label = "unchanged") -> None:
    """Stop if a column that the user gave no role looks identifying. `remedies` has the verb's own advice."""
    lines = _OnePerLine()
    for name in undeclared:
        if found := suspicion(table.column(name)):
            remedy = remedies.get(found.sign, Message("drop_identifying_column"))
            lines.append(Message("why_column_identifies", column=name, reason=found.reason, remedy=remedy))
    if lines:
        raise InputError("identifying_columns", count=len(lines), table=table.origin.name, fate=fate, columns=lines)
