"""The verb `init`."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import tomli_w

from reticent.core import progress
from reticent.core.errors import InputError
from reticent.core.files import PathLike, Pending, as_path, check_targets
from reticent.core.findings import Command, Findings, Grid, Section
from reticent.core.words import command_path, counted, printable, quoted
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.people.columns.suggest import Suggestion, suggest_roles
from reticent.tables.account import how_it_was_read, reading_warnings
from reticent.tables.files import read_table
from reticent.tables.identifying import suspicion
from reticent.tables.options import Kind, Names, ReadOptions, items, settings
from reticent.tables.persons import repeating_people
from reticent.tables.roles import need_one_role_each
from reticent.tables.table import Table
from reticent.workflows.handover.plan import FORMAT

_USUAL_K, _LOPSIDED = 5, 0.85
_HEAD = """\
# A plan for `reticent release`. The roles are guesses: check each one. Paths count from this file.
# It can go into git. Keep keys out of git, and hidden rules too, if they are secret from its readers.
"""
_ROLES = """\
# Every column of the table needs a role. One that is not listed here stops the run.
#   drop          left out
#   pseudonymize  replaced by keyed tokens
#   quasi         something that others could know of a person: generalised until k rows look alike
#   sensitive     passed on, but mixed within each group
#   other         passed on
#   keep          passed on, although it looks identifying"""
_OPTIONAL = """\
# Leave out the people in a ledger that `reticent erase` keeps.
# [erase]
# {id}
# ledger = "erased.ledger"
# key = "erased.key"

# Tokens differ from release to release. To let a recipient link releases, name a key for all of them.
# [tokens]
# key = "tokens.key"

# Hide rules about the target, as `reticent rules` prints them.
# [hide]
# rules = ["IF age > 40 AND job = cook THEN yes"]
# rules_file = "secret-rules.txt"  # or a rule a line, in a file of its own

# Share a model too, trained on the release.
# [harden]
# model = "xgboost"
# max_leak = 0.05

# Or replace the "other" columns by bits.
# [obfuscate]
# method = "hamming"

# Or give some of them false clusters.
# [disguise]
# columns = ["spend", "visits"]
# clusters = 3
"""


def init(
    table: Any,
    *,
    output: PathLike,
    target: str | None = None,
    person: str | None = None,
    drop: Names = None,
    keep: Names = None,
    overwrite: bool = False,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Draft a commented plan for `release`: each column's role with its reason, and sensible promises.

    Args:
        table: A path, or a Polars or pandas frame.
        output: The TOML file to write.
        target: The column of classes, for rules, a model and the cost in accuracy.
        person: The column that tells whose row it is.
        drop: Columns to leave out.
        keep: Columns to pass on although they look identifying.
        overwrite: Whether `output` may replace an existing file.
        quiet: Print nothing on standard error.
        **reading: How to read the table: encoding, separator, header, names, sheet, missing, decimal, date_order, type.

    Raises:
        InputError: The table or an option can't be used. Nothing is written.
    """
    where, path = destination(None, None, overwrite, [table]), as_path("-o", output)
    check_targets({"-o": path}, where.inputs, overwrite)
    if path.suffix.lower() != ".toml":
        raise InputError(f"-o {path}: a plan is a TOML file, so end its name in .toml.")
    with progress.quiet_if(quiet):
        source = read_table(table, reading)
        dropped, kept = source.find_all("--drop", drop), source.find_all("--keep", keep)
        target, person = (
            name and source.find(flag, str(name)) for flag, name in (("--target", target), ("--person", person))
        )
        need_one_role_each({"--drop": dropped, "--keep": kept})
        need_one_role_each(
            {"--target": items(target), "--person": items(person), "--drop": [n for n in dropped if n != person]}
        )
        guesses = suggest_roles(source, person, dropped, kept)
        roles = [_role(source, guess, kept, target) for guess in guesses]
        named = {"target": target, "person": next((guess.column for guess in guesses if guess.role == "person"), None)}
        repeating = (
            [] if named["person"] else list(repeating_people(source, [n for n in source.names if n not in kept]))
        )
        doubts = [f"{quoted(n)} repeats. If it tells whose row it is, set person, or k counts rows." for n in repeating]
        text = "\n".join(_lines(source, path, roles, named, doubts, reading))
        grid = Grid(["Column", "Role", "Reason"], [[role.column, role.role, role.reason] for role in roles])
        command = shlex.join(["reticent", "release", command_path(path), "-o", "release"])
        findings = Findings(
            "init",
            "Drafted plan",
            source.origin.name,
            f"A plan is drafted for {counted(len(roles), 'column')}. Its roles are guesses: check them first.",
            figures={"rows": len(source), "roles": [vars(role) for role in roles]},
            warnings=doubts + reading_warnings(source, [r.column for r in roles if r.role in ("quasi", "sensitive")]),
            reading=how_it_was_read(source),
            summary=[Section("Roles", [grid]), Section("To run it", [Command(command)])],
        )
        findings.sections = lambda: findings.summary
        where.write(findings, [Pending(path, text.encode())])
    return Result(findings, where.inputs)


def _role(table: Table, guess: Suggestion, kept: list[str], target: str | None) -> Suggestion:
    name, column = guess.column, table.column(guess.column)
    if name in kept or (name == target and suspicion(column)):
        return Suggestion(name, "keep", guess.reason)
    if name == target and guess.role != "sensitive":
        return Suggestion(name, "other", "it is the target")
    if guess.role in ("identifier", "person"):
        return Suggestion(name, "drop", guess.reason)
    if guess.role == "sensitive" and len(column.known) < 2:
        return Suggestion(name, "drop", f"{guess.reason}, and it has too few values to mix")
    return guess


def _line(key: str, value: Any) -> str:
    if isinstance(value, dict):
        return f"{key} = {{ {', '.join(_line(*pair) for pair in value.items())} }}"
    return tomli_w.dumps({key: value}).rstrip("\n")


def _lines(
    table: Table, path: Path, roles: list[Suggestion], named: dict[str, str | None], doubts: list[str], reading: Any
) -> Iterator[str]:
    yield f"{_HEAD}format = {FORMAT}\n\n[table]"
    if origin := table.origin.path:
        yield _line("path", Path(os.path.relpath(origin.resolve(), path.resolve().parent)).as_posix())
    yield 'release_as = "csv"  # or parquet, xlsx and so on'
    reasons = {
        "target": "the column of classes: for rules, a model and the cost in accuracy",
        "person": "whose row it is",
    }
    yield from (f"{'# ' * (not name)}{_line(key, name or '')}  # {reasons[key]}" for key, name in named.items())
    yield from (f"# {printable(doubt)}" for doubt in doubts)
    for key, value in reading.items():
        if value is not None:
            yield _line(
                key,
                settings("--type", value) if key == "type" else value if isinstance(value, int | str) else items(value),
            )
    yield f"\n{_ROLES}\n[columns]"
    lines = [_line(role.column, role.role) for role in roles]
    width = min(max(map(len, lines)), 40)
    yield from (f"{line:<{width}}  # {printable(role.reason)}" for line, role in zip(lines, roles, strict=True))
    yield from _promises(table, roles, named["person"])
    ids = [named["person"] or "", *(role.column for role in roles if role.role == "drop"), "id"]
    yield "\n" + _OPTIONAL.replace("{id}", _line("id", next(filter(None, ids))))


def _promises(table: Table, roles: list[Suggestion], person: str | None) -> Iterator[str]:
    quasi, sensitive = ([table.column(r.column) for r in roles if r.role == role] for role in ("quasi", "sensitive"))
    if not quasi:
        return
    people = len(table.column(person).known) if person else len(table)
    k, who = max(2, min(_USUAL_K, people)), "people" if person else "rows"
    yield f"\n[anonymize]\nk = {k}  # the least number of {who} that look alike"
    is_lopsided = any(np.bincount(column.codes + 1).max() > _LOPSIDED * len(table) for column in sensitive)
    yield "# " * (not sensitive or is_lopsided) + "l = 2  # the least number of different sensitive values in a group"
    yield "# " * (not is_lopsided) + "t = 0.25  # how far a group's sensitive values may be from the table's"
    yield '# hierarchies = "hierarchies"  # a folder of <column>.csv files; `reticent hierarchy` drafts them'
    if dates := [column.name for column in quasi if column.kind is Kind.DATE]:
        yield "# " + _line("coarsen", dict.fromkeys(dates, "year"))
