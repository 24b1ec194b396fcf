"""What the user asked of `anonymize`, checked against the table before any work is done."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reticent.core.errors import InputError, need_share, need_whole
from reticent.core.files import PathLike, as_path, check_targets
from reticent.core.keys import Key, open_key
from reticent.core.parallel import by_column
from reticent.core.words import counted, listed, quoted
from reticent.people.columns.coarsen import Policy, coarsen, parse_policy
from reticent.people.measures.exposure import Ints
from reticent.people.measures.lookalikes import counting_warnings
from reticent.people.measures.sensitive import Spread, need_reachable
from reticent.people.network.graph import Graph, read_graph
from reticent.people.network.masked import free_name
from reticent.people.privacy.model import Model
from reticent.tables.account import reading_warnings
from reticent.tables.hierarchies import (
    Hierarchy,
    hierarchy_files,
    prefix_hierarchy,
    read_hierarchy,
    unused_files_warnings,
)
from reticent.tables.identifying import Sign
from reticent.tables.options import Kind, Names, Settings, settings
from reticent.tables.persons import owners_of, with_values_of_people
from reticent.tables.roles import guard, need_one_role_each
from reticent.tables.table import Table

_USUAL_ALPHA = 0.5
_REMEDIES = {
    Sign.ID: "name it in --drop or --pseudonymize, and in --person if it tells whose row it is",
    Sign.EMAIL: "name it in --drop or --pseudonymize",
    Sign.DATE: "name it in --quasi, --coarsen or --drop",
    Sign.POSTCODE: "name it in --quasi, --coarsen or --drop",
    Sign.PLACE: "name it in --quasi or --drop",
}


@dataclass(frozen=True)
class Roles:
    quasi: list[str]
    person: str | None
    tokenised: list[str]
    dropped: list[str]
    kept: list[str]  # passed on at the user's word
    passed: list[str]  # all that are passed on without grouping, the kept among them
    policies: dict[str, Policy]
    sensitive: list[str]  # among those passed on
    node: str | None  # the id that the edges use; among those dropped
    kept_quasi: list[str] = field(default_factory=list)  # whose real values may be shown, however identifying


@dataclass(frozen=True)
class Task:
    original: Table
    table: Table  # after the policies
    roles: Roles
    k: int
    owners: Ints | None
    hierarchies: dict[str, Hierarchy]
    weights: dict[str, float]
    key: Key | None
    typical: bool
    warnings: list[str]
    models: list[Model]
    graph: Graph | None
    totals: dict[str, Ints] = field(default_factory=dict)  # of each sensitive code, if the table is only a part

    @property
    def group_column(self) -> str | None:
        """The column that ties a row to its node in the masked network."""
        return free_name("group", self.table.names) if self.graph else None

    @property
    def telling(self) -> list[str]:
        """The columns of the release by which a recipient tells its groups apart."""
        return [*self.roles.quasi, self.group_column] if self.group_column else self.roles.quasi

    @property
    def people(self) -> int:
        return len(self.table) if self.owners is None else int(self.owners.max()) + 1

    @property
    def files(self) -> list[Path]:
        sources = [*self.hierarchies.values(), self.graph]
        return [source.path for source in sources if source and source.path]


def assign_roles(
    table: Table,
    quasi: Names,
    person: str | None,
    pseudonymize: Names,
    drop: Names,
    keep: Names,
    policies: Settings,
    sensitive: Names = None,
    node: str | None = None,
) -> Roles:
    """The roles as the user gave them, without a look at the cells. `guarded_roles` takes that look."""
    given = {"--quasi": quasi, "--pseudonymize": pseudonymize, "--drop": drop, "--keep": keep}
    found = {option: table.find_all(option, names) for option, names in given.items()}
    if not found["--quasi"]:
        raise InputError("--quasi must name at least one column. Run `reticent risk` on the table for suggestions.")
    kept_quasi = [name for name in found["--keep"] if name in found["--quasi"]]
    found["--keep"] = [name for name in found["--keep"] if name not in kept_quasi]
    rules = {
        table.find("--coarsen", name): parse_policy(name, rule)
        for name, rule in settings("--coarsen", policies).items()
    }
    people = [] if person is None else [table.find("--person", str(person))]
    secret, nodes = table.find_all("--sensitive", sensitive), [] if node is None else [table.find("--id", str(node))]
    need_one_role_each(found)
    published = {option: names for option, names in found.items() if option != "--drop"}
    need_one_role_each(published | {"--id": nodes})
    need_one_role_each(found | {"--keep": [], "--sensitive": secret})
    need_one_role_each({"--sensitive": secret, "--person": people, "--id": nodes})
    need_one_role_each({"--coarsen": list(rules), "--id": nodes})
    need_one_role_each(
        {"--quasi": found["--quasi"], "--person": people, "--coarsen": [n for n in people if n in rules]}
    )
    need_one_role_each({"--coarsen": list(rules), "--drop": found["--drop"], "--pseudonymize": found["--pseudonymize"]})
    declared = {*rules, *secret, *(name for names in found.values() for name in names)}
    dropped = found["--drop"] + [
        name for name in dict.fromkeys([*people, *nodes, *table.origin.index]) if name not in declared
    ]
    passed = [name for name in table.names if name not in {*dropped, *found["--quasi"], *found["--pseudonymize"]}]
    return Roles(
        found["--quasi"],
        people[0] if people else None,
        found["--pseudonymize"],
        dropped,
        found["--keep"],
        passed,
        rules,
        secret,
        nodes[0] if nodes else None,
        kept_quasi,
    )


def guarded_roles(table: Table, *given: Any, **named: Any) -> Roles:
    """As `assign_roles`, for a run that is about to publish."""
    roles = assign_roles(table, *given, **named)
    guard_passed_columns(table, roles)
    return roles


def guard_passed_columns(table: Table, roles: Roles) -> None:
    """Stop at a column that looks identifying, and would be passed on without the user's word."""
    declared = {*roles.policies, *roles.sensitive, *roles.kept}
    guard(table, [name for name in roles.passed if name not in declared], _REMEDIES)


def define_task(
    original: Table,
    roles: Roles,
    k: int,
    folder: PathLike | None,
    weight: Settings,
    key: PathLike | None,
    typical: bool,
    models: list[Model],
    edges: Any,
    alpha: float | None,
) -> Task:
    owners = None if roles.person is None else owners_of(original, roles.person)
    if k > (people := len(original) if owners is None else int(owners.max()) + 1):
        has = counted(people, "row") if owners is None else counted(people, "person", "people")
        raise InputError(f"--k is {k}, but {original.origin.name} has only {has}. Choose a smaller k.")
    by_column(lambda name: original.column(name).codes, roles.quasi, len(original))
    warnings: list[str] = []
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
        need_reachable(Spread(column, column.codes, np.zeros(len(table), np.int64), owners), models)
    graph = read_graph(original, roles.node, edges, _USUAL_ALPHA if alpha is None else alpha) if roles.node else None
    task = bare_task(k, folder, weight, key, typical, models, original, roles, table)
    return replace(task, owners=owners, graph=graph, warnings=[*task.warnings, *warnings])


def bare_task(
    k: int,
    folder: PathLike | None,
    weight: Settings,
    key: PathLike | None,
    typical: bool,
    models: list[Model],
    original: Table,
    roles: Roles,
    table: Table,
) -> Task:
    """What holds for any part of a table alike."""
    hierarchies, warnings = _hierarchies(table, roles, folder)
    used = list(dict.fromkeys([*roles.quasi, *roles.sensitive, *roles.policies]))
    warnings += reading_warnings(original, used, roles.passed, roles.sensitive)
    warnings += [text for name in roles.sensitive for text in counting_warnings(table.column(name))]
    weights = _weights(table, roles, weight)
    return Task(
        original, table, roles, k, None, hierarchies, weights, _key(roles, key), typical, warnings, models, None
    )


def values_of_k(given: Any) -> list[int]:
    """One number or several, in rising order."""
    values = []
    for item in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        parts = [part.strip() for part in item.split(",")] if isinstance(item, str) else [item]
        values += [int(part) if isinstance(part, str) and part.isdecimal() else part for part in parts]
    for value in values or [None]:
        need_whole("--k", value, 2)
    return sorted({int(value) for value in values})


def need_network_options(edges: Any, node: str | None, alpha: float | None, person: str | None) -> None:
    if (edges is None) != (node is None):
        raise InputError("--edges and --id go together: the list of edges, and the column whose ids it uses.")
    if alpha is not None:
        need_share("--alpha", alpha)
        if edges is None:
            raise InputError("--alpha weighs attributes against a network, so it needs --edges and --id.")
    if edges is not None and person is not None:
        raise InputError("--person can't go with --edges: a network has one row for each person, named by --id.")


def _hierarchies(table: Table, roles: Roles, folder: PathLike | None) -> tuple[dict[str, Hierarchy], list[str]]:
    columns = [column for column in map(table.column, roles.quasi) if not column.is_ordered and len(column.known)]
    wanted = [column.name for column in columns if column.name not in roles.policies]
    files = {} if folder is None else hierarchy_files(as_path("--hierarchies", folder), wanted)
    found = {}
    warnings: list[str] = []
    for column in columns:
        if column.name in files:
            found[column.name] = read_hierarchy(files[column.name], column, table.reading.encoding)
            warnings += found[column.name].warnings
        elif column.kind is Kind.CODE:
            width = column.lexicon.drop_nulls("value").select(pl.col("text").str.strip_chars().str.len_chars().max())
            found[column.name] = prefix_hierarchy(column.known.to_list(), width.item())
    if folder is not None:
        unused = unused_files_warnings(
            as_path("--hierarchies", folder), table, [n for n in roles.quasi if n not in wanted]
        )
        if not wanted and not unused:
            unused = [f"{folder} was not used: numbers and dates become ranges, unless --type makes them categories."]
        warnings += unused
    if folder is not None and (without := [name for name in wanted if name not in found]):
        warnings.append(f"{folder} has no file for {listed(without)}, so any values grouped there form sets.")
    return found, warnings


def _weights(table: Table, roles: Roles, given: Settings) -> dict[str, float]:
    weights = dict.fromkeys(roles.quasi, 1.0)
    for wanted, text in settings("--weight", given).items():
        if (name := table.find("--weight", wanted)) not in weights:
            raise InputError(f"--weight names {quoted(name)}, which is not in --quasi. Only those columns are weighed.")
        try:
            weights[name] = float(text)
        except ValueError:
            weights[name] = math.nan
        if not 0 <= weights[name] <= 1e12:
            raise InputError(f"--weight for {quoted(name)} must be a number from 0 to 1e12, not {quoted(text)}.")
    if not any(weights.values()):
        raise InputError("--weight gives every column 0. At least one must be above 0.")
    return weights


def _key(roles: Roles, given: PathLike | None) -> Key | None:
    if given is None:
        if roles.tokenised:
            raise InputError("--pseudonymize needs --key FILE. The file is created on first use; keep it secret.")
        return None
    if not roles.tokenised:
        raise InputError("--key has no use without --pseudonymize. Name the columns to replace by tokens.")
    key = open_key(as_path("--key", given))
    if key.is_new:
        check_targets({"--key": key.path}, [], overwrite=False)
    return key
