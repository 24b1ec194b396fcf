"""What the user asked of `anonymize`, checked against the table before any work is done."""

import math
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from reticent.core.errors import InputError, need_whole
from reticent.core.files import PathLike, as_path, check_targets
from reticent.core.keys import Key, open_key
from reticent.core.words import counted, listed, quoted
from reticent.people.coarsen import Policy, coarsen, parse_policy
from reticent.people.exposure import Ints
from reticent.tables.account import reading_warnings
from reticent.tables.hierarchies import Hierarchy, hierarchy_files, prefix_hierarchy, read_hierarchy
from reticent.tables.identifying import Sign
from reticent.tables.options import Kind, Names, Settings, settings
from reticent.tables.persons import owners_of
from reticent.tables.roles import guard, need_one_role_each
from reticent.tables.table import Table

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

    @property
    def people(self) -> int:
        return len(self.table) if self.owners is None else int(self.owners.max()) + 1

    @property
    def files(self) -> list[Path]:
        return [hierarchy.path for hierarchy in self.hierarchies.values() if hierarchy.path]


def assign_roles(
    table: Table, quasi: Names, person: str | None, pseudonymize: Names, drop: Names, keep: Names, policies: Settings
) -> Roles:
    given = {"--quasi": quasi, "--pseudonymize": pseudonymize, "--drop": drop, "--keep": keep}
    found = {option: table.find_all(option, names) for option, names in given.items()}
    if not found["--quasi"]:
        raise InputError("--quasi must name at least one column. Run `reticent risk` on the table for suggestions.")
    rules = {
        table.find("--coarsen", name): parse_policy(name, rule)
        for name, rule in settings("--coarsen", policies).items()
    }
    people = [] if person is None else [table.find("--person", str(person))]
    need_one_role_each(found)
    need_one_role_each(
        {"--quasi": found["--quasi"], "--person": people, "--coarsen": [n for n in people if n in rules]}
    )
    need_one_role_each({"--coarsen": list(rules), "--drop": found["--drop"], "--pseudonymize": found["--pseudonymize"]})
    declared = {*rules, *(name for names in found.values() for name in names)}
    dropped = found["--drop"] + [name for name in dict.fromkeys([*people, *table.origin.index]) if name not in declared]
    passed = [name for name in table.names if name not in {*dropped, *found["--quasi"], *found["--pseudonymize"]}]
    guard(table, [name for name in passed if name not in declared], _REMEDIES)
    return Roles(
        found["--quasi"],
        people[0] if people else None,
        found["--pseudonymize"],
        dropped,
        found["--keep"],
        passed,
        rules,
    )


def define_task(
    original: Table,
    roles: Roles,
    k: int,
    folder: PathLike | None,
    weight: Settings,
    key: PathLike | None,
    typical: bool,
) -> Task:
    need_whole("--k", k, 2)
    owners = None if roles.person is None else owners_of(original, roles.person)
    if k > (people := len(original) if owners is None else int(owners.max()) + 1):
        has = counted(people, "row") if owners is None else counted(people, "person", "people")
        raise InputError(f"--k is {k}, but {original.origin.name} has only {has}. Choose a smaller k.")
    table = original.with_columns([coarsen(original.column(name), rule) for name, rule in roles.policies.items()])
    for name in roles.quasi:
        table.column(name).settled()
    hierarchies, warnings = _hierarchies(table, roles, folder)
    warnings += reading_warnings(original, list(dict.fromkeys([*roles.quasi, *roles.policies])), roles.passed)
    weights = _weights(table, roles, weight)
    return Task(original, table, roles, int(k), owners, hierarchies, weights, _key(roles, key), typical, warnings)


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
    if folder is not None and not wanted:
        warnings.append(f"{folder} was not used: numbers and dates become ranges, unless --type makes them categories.")
    elif folder is not None and (without := [name for name in wanted if name not in found]):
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
