"""The columns that rules are learned from. `rules` and `hide` must agree on them, or an id would not carry over."""

from reticent.core.errors import InputError
from reticent.core.words import quoted
from reticent.learners.target import need_classes
from reticent.tables.options import Names
from reticent.tables.roles import need_one_role_each
from reticent.tables.table import Table


def rule_columns(table: Table, target: str, drop: Names, keep: Names) -> tuple[list[str], str, list[str]]:
    """The features, the target, and the features that the user has accepted in --keep."""
    outcome = table.find("--target", str(target))
    dropped, kept = table.find_all("--drop", drop), table.find_all("--keep", keep)
    need_one_role_each({"--target": [outcome], "--drop": dropped, "--keep": kept})
    features = [name for name in table.names if name in kept or name not in (outcome, *dropped, *table.origin.index)]
    if not features:
        raise InputError(f"{table.origin.name} has no column left to predict {quoted(outcome)} from.")
    need_classes(table.column(outcome))
    return features, outcome, kept
