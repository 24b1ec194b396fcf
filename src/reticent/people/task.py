"""What the user asked of `anonymize` or `risk`, checked against the table before any work is done."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from reticent.core import InputError, Message, Option, check_targets
from reticent.core.arrays import Ints
from reticent.core.keys import Key, open_key
from reticent.core.parallel import by_column
from reticent.people.columns.coarsen import Policy, coarsen, parse_policy
from reticent.people.measures.lookalikes import counting_warnings
from reticent.people.measures.sensitive import ValueDistribution, asked_models, need_reachable
from reticent.people.network.graph import Graph, read_graph
from reticent.people.network.masked import free_name
from reticent.people.options import AnonymizeOptions, RiskOptions
from reticent.people.privacy.model import PrivacyModel
from reticent.tables.hierarchies import (
    Hierarchy,
    hierarchy_files,
    prefix_hierarchy,
    read_hierarchy,
    unused_files_warnings,
)
from reticent.tables.identifying import Sign
from reticent.tables.options import Kind, Settings, settings
from reticent.tables.persons import owners_of, with_values_of_people
from reticent.tables.reading_summary import reading_warnings
from reticent.tables.roles import guard, need_one_role_each
from reticent.tables.table import Table

_REMEDIES = {
    Sign.ID: Message("remedy_for_id"),
    Sign.EMAIL: Message("remedy_for_email"),
    Sign.DATE: Message("remedy_for_date_or_postcode"),
    Sign.POSTCODE: Message("remedy_for_date_or_postcode"),
    Sign.PLACE: Message("remedy_for_place"),
}


@dataclass(frozen=True, kw_only=True)
class Roles:
    quasi: list[str]
    sensitive: list[str]  # among those passed on
    person: str | None = None
    tokenised: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # passed on at the user's word
    passed: list[str] = field(default_factory=list)  # all that are passed on without grouping, the kept among them
    policies: dict[str, Policy] = field(default_factory=dict)
    node: str | None = None  # the id that the edges use; among those dropped
    kept_quasi: list[str] = field(default_factory=list)  # whose real values may be shown, however identifying


@dataclass(frozen=True, kw_only=True)
class Task:
    original: Table
    table: Table  # after the policies
    roles: Roles
    options: AnonymizeOptions  # without the table, the edges and the scheduler
    k: int  # one of the options' values
    hierarchies: dict[str, Hierarchy]
    weights: dict[str, float]
    key: Key | None
    warnings: list[Message]
    models: list[PrivacyModel]
    owners: Ints | None = None
    graph: Graph | None = None
    totals: dict[str, Ints] = field(default_factory=dict)  # of each sensitive code, if the table is only a part

    @property
    def typical(self) -> bool:
        return self.options.publish == "typical"

    @property
    def group_column(self) -> str:
        """The column that ties a row to its node in the masked network."""
        return free_name("group", self.table.names)

    @property
    def people(self) -> int:
        return len(self.table) if self.owners is None else int(self.owners.max()) + 1

    @property
    def files(self) -> list[Path]:
        sources = [*self.hierarchies.values(), self.graph]
        return [source.path for source in sources if source and source.path]


def assign_roles(table: Table, options: AnonymizeOptions) -> Roles:
    """The roles as the user gave them, without a look at the cells. `guard_passed_columns` takes that look."""
    quasi, tokenised, dropped, keep = _columns_in(table, options, "quasi", "pseudonymize", "drop", "keep")
    if not quasi:
        raise InputError("no_quasi_named")
    kept = [name for name in keep if name not in quasi]
    rules = settings(Option("coarsen"), options.coarsen)
    policies = {table.find(Option("coarsen"), name): parse_policy(name, rule) for name, rule in rules.items()}
    people = [] if options.person is None else [table.find(Option("person"), options.person)]
    sensitive = table.find_all(Option("sensitive"), options.sensitive)
    nodes = [] if options.id is None else [table.find(Option("id"), options.id)]
    need_apart(quasi=quasi, pseudonymize=tokenised, drop=dropped, keep=kept)
    need_apart(quasi=quasi, pseudonymize=tokenised, keep=kept, id=nodes)
    need_apart(quasi=quasi, pseudonymize=tokenised, drop=dropped, sensitive=sensitive)
    need_apart(sensitive=sensitive, person=people, id=nodes)
    need_apart(coarsen=list(policies), id=nodes)
    need_apart(quasi=quasi, person=people, coarsen=[name for name in people if name in policies])
    need_apart(coarsen=list(policies), drop=dropped, pseudonymize=tokenised)
    declared = {*policies, *sensitive, *quasi, *tokenised, *dropped, *kept}
    dropped += [name for name in dict.fromkeys([*people, *nodes, *table.origin.index]) if name not in declared]
    return Roles(
        quasi=quasi,
        sensitive=sensitive,
        person=people[0] if people else None,
        tokenised=tokenised,
        dropped=dropped,
        kept=kept,
        passed=[name for name in table.names if name not in {*dropped, *quasi, *tokenised}],
        policies=policies,
        node=nodes[0] if nodes else None,
        kept_quasi=[name for name in keep if name in quasi],
    )


def roles_for_risk(table: Table, options: RiskOptions) -> Roles:
    quasi, dropped, keep, sensitive = _columns_in(table, options, "quasi", "drop", "keep", "sensitive")
    people = [] if options.person is None else [table.find(Option("person"), options.person)]
    kept = [name for name in keep if name not in quasi]  # anonymize takes that as consent, and here it is moot
    need_apart(quasi=quasi, drop=dropped, keep=kept)
    need_apart(quasi=quasi, person=people)
    need_apart(sensitive=sensitive, quasi=quasi, drop=dropped)
    need_apart(sensitive=sensitive, person=people)
    return Roles(quasi=quasi, sensitive=sensitive, person=people[0] if people else None, dropped=dropped, kept=kept)


def _columns_in(table: Table, options: AnonymizeOptions | RiskOptions, *names: str) -> list[list[str]]:
    return [table.find_all(Option(name), getattr(options, name)) for name in names]


def need_apart(**columns: list[str]) -> None:
    """No column may be in two of these options."""
    need_one_role_each({Option(option): names for option, names in columns.items()})


def guard_passed_columns(table: Table, roles: Roles) -> None:
    """Stop at a column that looks identifying, and would be passed on without the user's word."""
    declared = {*roles.policies, *roles.sensitive, *roles.kept}
    guard(table, [name for name in roles.passed if name not in declared], _REMEDIES)


def define_task(original: Table, roles: Roles, options: AnonymizeOptions) -> Task:
    """For the largest of the options' values of k."""
    k, models = options.k[-1], asked_models(options, has_columns=bool(roles.sensitive))
    owners = None if roles.person is None else owners_of(original, roles.person)
    if owners is None and k > len(original):
        raise InputError("fewer_rows_than_k", k=k, table=original.origin.name, rows=len(original))
    if owners is not None and k > (people := int(owners.max()) + 1):
        raise InputError("fewer_people_than_k", k=k, table=original.origin.name, people=people)
    by_column(lambda name: original.column(name).codes, roles.quasi, len(original))
    warnings: list[Message] = []
    if original.reading.edition > 1:
        # A group's cell stands for all its rows, so it can't keep one row's reason for a gap.
        original = original.without_gap_codes([*roles.quasi, *roles.policies])
        if owners is not None:
            original, warnings = with_values_of_people(original, roles.quasi, owners)
    table = original.with_columns([coarsen(original.column(name), rule) for name, rule in roles.policies.items()])
    for name in roles.quasi:
        table.column(name).settled()
    for name in roles.sensitive:
        column = table.column(name).settled()
        need_reachable(ValueDistribution(column, column.codes, np.zeros(len(table), np.int64), owners), models)
    graph = read_graph(original, roles.node, options.edges) if roles.node else None
    task = bare_task(original, table, roles, options)
    return replace(task, owners=owners, graph=graph, warnings=[*task.warnings, *warnings])


def bare_task(original: Table, table: Table, roles: Roles, options: AnonymizeOptions) -> Task:
    """What holds for any part of a table alike."""
    hierarchies, warnings = _hierarchies(table, roles, options.hierarchies)
    used = list(dict.fromkeys([*roles.quasi, *roles.sensitive, *roles.policies]))
    warnings += reading_warnings(original, used, roles.passed, roles.sensitive)
    warnings += [warning for name in roles.sensitive for warning in counting_warnings(table.column(name))]
    return Task(
        original=original,
        table=table,
        roles=roles,
        options=options.without_inputs(),
        k=options.k[-1],
        hierarchies=hierarchies,
        weights=_weights(table, roles, options.weight),
        key=_key(roles, options.key),
        warnings=warnings,
        models=asked_models(options, has_columns=bool(roles.sensitive)),
    )


def _hierarchies(table: Table, roles: Roles, folder: Path | None) -> tuple[dict[str, Hierarchy], list[Message]]:
    columns = [column for column in map(table.column, roles.quasi) if not column.is_ordered and len(column.known)]
    wanted = [column.name for column in columns if column.name not in roles.policies]
    files = {} if folder is None else hierarchy_files(folder, wanted)
    found = {}
    warnings: list[Message] = []
    for column in columns:
        if column.name in files:
            found[column.name] = read_hierarchy(files[column.name], column, table.reading.encoding)
            warnings += found[column.name].warnings
        elif column.kind is Kind.CODE:
            width = column.lexicon.drop_nulls("value").select(pl.col("text").str.strip_chars().str.len_chars().max())
            found[column.name] = prefix_hierarchy(column.known.to_list(), width.item())
    if folder is not None:
        unused = unused_files_warnings(folder, table, [n for n in roles.quasi if n not in wanted])
        warnings += unused
        if not wanted and not unused:
            warnings.append(Message("hierarchies_not_needed", folder=folder))
        if without := [name for name in wanted if name not in found]:
            warnings.append(Message("columns_without_hierarchy", folder=folder, columns=without))
    return found, warnings


def _weights(table: Table, roles: Roles, given: Settings) -> dict[str, float]:
    weights = dict.fromkeys(roles.quasi, 1.0)
    for wanted, text in settings(Option("weight"), given).items():
        if (name := table.find(Option("weight"), wanted)) not in weights:
            raise InputError("weight_of_other_column", column=name)
        try:
            weights[name] = float(text)
        except ValueError:
            weights[name] = math.nan
        if not 0 <= weights[name] <= 1e12:
            raise InputError("invalid_weight", column=name, value=text)
    if not any(weights.values()):
        raise InputError("all_weights_zero")
    return weights


def _key(roles: Roles, given: Path | None) -> Key | None:
    if given is None:
        if roles.tokenised:
            raise InputError("pseudonyms_need_key")
        return None
    if not roles.tokenised:
        raise InputError("key_without_pseudonyms")
    key = open_key(given)
    if key.is_new:
        check_targets({Option("key"): key.path}, [], overwrite=False)
    return key
