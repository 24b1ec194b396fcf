"""Ways in which a release can hold k and still name people. The sure ones stop the run, and the rest are warned of."""

from collections.abc import Iterator, Sequence

import numpy as np

from reticent.core.errors import InputError
from reticent.core.words import counted, quoted
from reticent.people.exposure import Exposure, combine
from reticent.people.graph import holds_contacts
from reticent.people.task import Task
from reticent.tables.column import Column
from reticent.tables.identifying import DIRECT, Sign, suspicion
from reticent.tables.ids import column_ids, loose_ids, normal_ids


def refuse_loopholes(task: Task) -> None:
    roles, original = task.roles, task.original
    for name in roles.quasi:
        found = suspicion(original.column(name))
        if found and found.sign is Sign.EMAIL and not found.by_name and _shows_values(task, name):
            raise InputError(
                f"{quoted(name)} is in --quasi, but {found.reason}, and grouping would publish them in sets. "
                "Name it in --drop or --pseudonymize instead."
            )
    unexamined = [name for name in roles.passed if name not in roles.kept]
    for name in unexamined:
        if name in roles.policies and (found := suspicion(original.column(name))):
            is_meant_for_it = found.sign is Sign.POSTCODE or roles.policies[name].rule in ("year", "month")
            if not is_meant_for_it and 2 * len(task.table.column(name).known) > len(original.column(name).known):
                raise InputError(
                    f"--coarsen leaves most values of {quoted(name)} apart, and {found.reason}. Coarsen it further, "
                    "name it in --drop, or name it in --keep to pass it on regardless."
                )
    for name in [*unexamined, *roles.quasi]:
        if task.graph and holds_contacts(task.graph, original, str(roles.node), name):
            raise InputError(
                f"{quoted(name)} holds ids from {quoted(roles.node)}, and would publish them and who is linked to "
                "whom. Name it in --drop, or in --keep to pass it on regardless."
            )
    for name in (*roles.tokenised, *roles.dropped):
        hidden = original.column(name)
        if len(hidden.known) >= 10 and (name in (*roles.tokenised, roles.person, roles.node) or suspicion(hidden)):
            for other in unexamined:
                if _is_copy(task.table.column(other), hidden):
                    raise InputError(
                        f"{quoted(other)} repeats the values of {quoted(name)}, and would give them away. Treat both "
                        "alike, or name it in --keep to pass it on regardless."
                    )


def _shows_values(task: Task, name: str) -> bool:
    return name not in task.hierarchies and name not in task.roles.policies


def _is_copy(column: Column, original: Column) -> bool:
    if 4 * len(column.known) < len(original.known):
        return False
    ours, theirs = normal_ids(column.text.head(1000)), normal_ids(original.text.head(1000))
    both = column.values.head(1000).is_not_null() & original.values.head(1000).is_not_null()
    return 2 * int(((ours == theirs) & both).sum()) > max(int(both.sum()), 9)


def loophole_warnings(task: Task, released: Exposure, blurred: Sequence[str]) -> list[str]:
    """`released` has the release's groups in the input's order of rows; `blurred` the columns that lost detail."""
    return [*on_choices(task), *_undoing(task, blurred), *_merged_ids(task), *_linking_tokens(task, released)]


def on_choices(task: Task) -> Iterator[str]:
    for name in dict.fromkeys([*task.roles.kept, *task.roles.sensitive]):
        if found := suspicion(task.table.column(name)):
            yield f"{quoted(name)} is passed on as you asked, but {found.reason}. k does not cover it."
    for name in task.roles.quasi:
        if _shows_values(task, name) and (found := suspicion(task.table.column(name))) and found.sign in DIRECT:
            yield (
                f"{quoted(name)} is in --quasi, but {found.reason}. The release still shows real ones, and so who "
                "is in it. If they do name people, move it to --drop or --pseudonymize."
            )


def _undoing(task: Task, blurred: Sequence[str]) -> Iterator[str]:
    """Unprotected columns that are a quasi-identifier under another name."""
    for other in map(task.table.column, task.roles.passed):
        repeats_enough = 1 < len(other.known) <= len(task.table) / 5  # or any column would seem to imply the rest
        for column in map(task.table.column, blurred):
            implied = np.zeros(len(other.known) + 1, np.int64)
            implied[other.codes] = column.codes
            if (repeats_enough or column.known.equals(other.known)) and (implied[other.codes] == column.codes).all():
                yield (
                    f"{quoted(other.name)} is unprotected, and each of its values goes with one value of "
                    f"{quoted(column.name)}, so it undoes that column's grouping. Add it to --quasi or --drop."
                )


def _merged_ids(task: Task) -> Iterator[str]:
    person = task.roles.person
    for name in dict.fromkeys([*task.roles.tokenised, *([person] if person else [])]):
        texts = task.original.column(name).lexicon.drop_nulls("value")["text"]
        ids = normal_ids(texts).unique()
        if merged := len(texts) - len(ids):
            yield (
                f"In {quoted(name)}, {counted(merged, 'id')} differed from another only in case, spaces or a final .0, "
                "and counted as the same person."
            )
        if apart := len(ids) - loose_ids(ids).n_unique():
            yield (
                f"In {quoted(name)}, {counted(apart, 'id')} differed from another only in leading zeros or "
                "punctuation, and counted as a different person. If they are the same, spell them alike and run again."
            )


def _linking_tokens(task: Task, released: Exposure) -> Iterator[str]:
    roles = task.roles
    if roles.person and roles.person not in roles.dropped:
        shown = "token" if roles.person in roles.tokenised else "id"
        yield (
            f"The {shown} in {quoted(roles.person)} links a person's rows, and so shows how many rows each has. "
            "Someone who knows that number may pick the person out of their group."
        )
    for column in map(task.table.column, roles.tokenised):
        found, ids = suspicion(column), column_ids(column).drop_nulls()
        if column.name != roles.person and not (found and found.sign in DIRECT) and ids.n_unique() < len(ids):
            k = Exposure(combine([released.groups, column.codes]), released.owners).k
            yield (
                f"Equal values of {quoted(column.name)} get equal tokens, so whoever knows one row's value knows it "
                f"for the others. With those tokens counted too, k is {k}. To protect it, move it to --quasi."
            )
