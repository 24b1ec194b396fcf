"""The learner and the columns. `rules` and `hide` must agree on those, or an id would not carry over."""

from reticent.core import InputError, Option
from reticent.hiding.options import HideOptions, RulesOptions
from reticent.learners.target import need_classes
from reticent.learners.trees.choice import Learner
from reticent.tables.identifying import DIRECT, Suspicion, suspicion
from reticent.tables.roles import need_one_role_each
from reticent.tables.table import Table


def chosen_learner(options: RulesOptions | HideOptions) -> Learner:
    return Learner(options.learner, options.binary, options.min_leaf, options.unpruned, options.seed or 0)


def rule_columns(table: Table, options: RulesOptions | HideOptions) -> tuple[list[str], str, list[str]]:
    """The features, the target, and the features that the user has accepted with `keep`."""
    target = table.find(Option("target"), options.target)
    dropped, kept = table.find_all(Option("drop"), options.drop), table.find_all(Option("keep"), options.keep)
    need_one_role_each({Option("target"): [target], Option("drop"): dropped, Option("keep"): kept})
    features = [name for name in table.names if name in kept or name not in (target, *dropped, *table.origin.index)]
    if not features:
        raise InputError("no_column_for_rules", table=table.origin.name, target=target)
    need_classes(table.column(target))
    return features, target, kept


def identifiers_among(table: Table, names: list[str]) -> dict[str, Suspicion]:
    return {name: found for name in names if (found := suspicion(table.column(name))) and found.sign in DIRECT}
