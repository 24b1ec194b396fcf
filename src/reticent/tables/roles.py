"""The role of each column in a release, and the guard that lets no identifying column through without one."""

from collections.abc import Mapping, Sequence
from typing import Any

from reticent.core.errors import InputError
from reticent.core.messages import Label, Message
from reticent.core.words import counted, quoted
from reticent.tables.identifying import Sign, suspicion
from reticent.tables.table import Table


def need_one_role_each(roles: Mapping[Any, Sequence[str]]) -> None:
    """`roles` has the columns that each `Option` names."""
    seen: dict[str, Label] = {}
    for option, columns in roles.items():
        for name in columns:
            if seen.setdefault(name, option) != option:
                raise InputError(f"{quoted(name)} is in both {seen[name]} and {option}. Give it one role.")


def guard(table: Table, undeclared: Sequence[str], remedies: Mapping[Sign, Message], fate: str = "unchanged") -> None:
    """Stop if a column that the user gave no role looks identifying. `remedies` has the verb's own advice."""
    lines = []
    for name in undeclared:
        if found := suspicion(table.column(name)):
            lines.append(f"  {quoted(name)}: {found.reason}; {remedies.get(found.sign, 'name it in --drop')}.")
    if lines:
        raise InputError(
            f"{counted(len(lines), 'column')} of {table.origin.name} could identify people, and would be passed on "
            f"{fate}:\n" + "\n".join(lines) + "\nTo pass one on as it is, name it in --keep."
        )
