"""The verb `init`."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import tomli_w

from reticent.core import InputError, Message, Option, PathLike, Pending, check_targets, counted, printable
from reticent.core.findings import Command, Findings, Grid, Section
from reticent.core.verbs import verb
from reticent.core.words import command_path
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.people.measures.exposure import combine
from reticent.people.suggest import Suggestion, suggest_roles
from reticent.people.suggest_form import FormSuggestion, suggest_form
from reticent.plans.plan import FORMAT
from reticent.tables.files import read_table
from reticent.tables.identifying import suspicion
from reticent.tables.options import Kind, Names, ReadOptions, items, settings
from reticent.tables.persons import repeating_people
from reticent.tables.reading_summary import reading_summary, reading_warnings
from reticent.tables.roles import need_one_role_each
from reticent.tables.table import Table
from reticent.workflows.handover.options import InitOptions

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
_FORMS = """\
# What a group of rows shows for its quasi columns:
#   suppressed  each person's own value, or a gap
#   balanced    ordinary values of the group's members, chosen so that counts and cross-tables stay right
#   ranges      ranges such as [31, 38] and sets, which are always true, but hard to tabulate"""
_OPTIONAL = """\
# For the first page of your report, which your data protection officer signs. The recipient sees none of it.
# [about]
# purpose = ""
# recipient = ""
# legal_basis = ""
# retention = ""
# context = ""
# approver = ""

# Every release is assessed from its recipient's side. One that passes a limit is not written.
# [assess]
# max_risk = 0.09  # the European Medicines Agency's threshold, which takes k = 12
# regress = ["outcome ~ age + sex"]  # fitted on the original and on the release
# holdout = "other-people.csv"  # to test whether the release shows who is in it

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


@verb(InitOptions)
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

    >>> reticent.init("patients.csv", output="plan.toml").figures["roles"][0]["role"]
    'quasi'

    Raises:
        InputError: The table or an option can't be used. Nothing is written.
    """
    options = InitOptions.checked(locals())
    where, path = destination(None, None, options.overwrite, [table]), options.output
    check_targets({Option("output"): path}, where.inputs, options.overwrite)
    if path.suffix.lower() != ".toml":
        raise InputError("plan_name_is_not_toml", path=path)
    source = read_table(table, options.reading)
    dropped, kept = source.find_all(Option("drop"), drop), source.find_all(Option("keep"), keep)
    target = options.target and source.find(Option("target"), options.target)
    person = options.person and source.find(Option("person"), options.person)
    need_one_role_each({Option("drop"): dropped, Option("keep"): kept})
    others = [name for name in dropped if name != person]
    need_one_role_each({Option("target"): items(target), Option("person"): items(person), Option("drop"): others})
    guesses = suggest_roles(source, person, dropped, kept)
    roles = [_role(source, guess, kept, target) for guess in guesses]
    named = {"target": target, "person": next((guess.column for guess in guesses if guess.role == "person"), None)}
    doubts = []
    if not named["person"]:
        repeating = repeating_people(source, [name for name in source.names if name not in kept])
        doubts = [Message("id_repeats_in_draft", column=name) for name in repeating]
    form, promises = _promises(source, roles, named["person"])
    text = "\n".join([*_lines(source, options, roles, named, doubts), *promises, _optional(roles, named["person"])])
    grid = Grid(["Column", "Role", "Reason"], [[role.column, role.role, role.reason] for role in roles])
    command = shlex.join(["reticent", "release", command_path(path), Option("output").as_flag(), "release"])
    findings = Findings(
        "init",
        "Drafted plan",
        source.origin.name,
        f"A plan is drafted for {counted(len(roles), 'column')}. Its roles are guesses: check them first.",
        details=[f'It has publish = "{form.publish}": {form.reason}.'] if form else [],
        figures={"rows": len(source), "roles": [vars(role) for role in roles], "publish": form and form.publish},
        warnings=doubts + reading_warnings(source, [r.column for r in roles if r.role in ("quasi", "sensitive")]),
        reading=reading_summary(source),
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
    if isinstance(value, list) and value:  # on one line
        return _line(key, "").removesuffix('""') + f"[{', '.join(_line('x', item)[4:] for item in value)}]"
    if isinstance(value, dict):
        return f"{key} = {{ {', '.join(_line(*pair) for pair in value.items())} }}"
    return tomli_w.dumps({key: value}).rstrip("\n")


def _lines(
    table: Table, options: InitOptions, roles: list[Suggestion], named: dict[str, str | None], doubts: list[Message]
) -> Iterator[str]:
    yield f"{_HEAD}format = {FORMAT}\n\n[table]"
    if origin := table.origin.path:
        yield _line("path", Path(os.path.relpath(origin.resolve(), options.output.resolve().parent)).as_posix())
    yield 'release_as = "csv"  # or parquet, xlsx and so on'
    reasons = {
        "target": "the column of classes: for rules, a model and the cost in accuracy",
        "person": "whose row it is",
    }
    yield from (_live_if(bool(name), f"{_line(key, name or '')}  # {reasons[key]}") for key, name in named.items())
    yield from (f"# {printable(str(doubt))}" for doubt in doubts)
    for key, value in options.reading.items():
        if key == "type":
            yield _line(key, settings(Option("type"), options.type))
        else:
            yield _line(key, value if isinstance(value, int | str) else items(value))
    yield f"\n{_ROLES}\n[columns]"
    lines = [_line(role.column, role.role) for role in roles]
    width = min(max(map(len, lines)), 40)
    yield from (f"{line:<{width}}  # {printable(role.reason)}" for line, role in zip(lines, roles, strict=True))


def _optional(roles: list[Suggestion], person: str | None) -> str:
    ids = [person or "", *(role.column for role in roles if role.role == "drop"), "id"]
    return "\n" + _OPTIONAL.replace("{id}", _line("id", next(filter(None, ids))))


def _live_if(is_live: bool, line: str) -> str:
    return line if is_live else f"# {line}"


def _promises(table: Table, roles: list[Suggestion], person: str | None) -> tuple[FormSuggestion | None, list[str]]:
    """The form of the release, and the lines of [anonymize]."""
    quasi, sensitive = ([table.column(r.column) for r in roles if r.role == role] for role in ("quasi", "sensitive"))
    if not quasi:
        return None, []
    people = len(table.column(person).known) if person else len(table)
    k, who = max(2, min(_USUAL_K, people)), "people" if person else "rows"
    is_lopsided = any(np.bincount(column.codes + 1).max() > _LOPSIDED * len(table) for column in sensitive)
    form = suggest_form(quasi, combine([table.column(person).codes]) if person else None, k, bool(sensitive))
    lines = [
        f"\n[anonymize]\nk = {k}  # the least number of {who} that look alike",
        _live_if(
            bool(sensitive) and not is_lopsided, "l = 2  # the least number of different sensitive values in a group"
        ),
        _live_if(is_lopsided, "t = 0.25  # how far a group's sensitive values may be from the table's"),
        _FORMS,
        f"{_line('publish', form.publish)}  # {form.reason}",
        '# hierarchies = "hierarchies"  # a folder of <column>.csv files; `reticent hierarchy` drafts them',
    ]
    if form.coarsen:
        lines.append(_line("coarsen", form.coarsen))
    elif dates := [column.name for column in quasi if column.kind is Kind.DATE]:
        lines.append("# " + _line("coarsen", dict.fromkeys(dates, "year")))
    return form, lines
