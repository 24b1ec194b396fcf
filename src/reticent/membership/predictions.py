"""Audit a model of any framework through files of its predictions."""

import re
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from reticent.core import InputError, Label, Message, Option
from reticent.core.arrays import Floats, Mask
from reticent.core.findings import collecting_file_warnings, warn_of_file
from reticent.learners.target import Target, loose
from reticent.membership.answers import signal_of
from reticent.membership.footprint import Footprint, ModelAnswers, doubt_on_training_rows, footprint
from reticent.membership.options import AuditOptions, as_list
from reticent.membership.study import Split, Study
from reticent.tables.files import read_table
from reticent.tables.table import Table

_PREFIX = re.compile(r"(?i)^(?:probability|proba|prob|score|class|p)[ _:.(-]+(.*?)\)?$")
_MEMBER = "member"
_LAYOUT = Message("layout_of_predictions")


def audit_predictions(options: AuditOptions, study: Study, split: Split) -> Footprint:
    codes, trained = study.target.codes, study.own_rows
    first = _read(options.predictions, Option("predictions"), trained, "the table")
    second = _read(options.test_predictions, Option("test_predictions"), len(codes) - trained, Option("test"))
    beliefs = np.vstack([_beliefs(first, study.target), _beliefs(second, study.target)])
    signal, signals, inside = signal_of(beliefs, study.target, split.rows), [], []
    for given in as_list(options.reference_predictions):
        table = _read(given, Option("reference_predictions"), len(codes), Message("table_followed_by_test"))
        inside.append(_membership(table))
        signals.append(signal_of(_beliefs(table, study.target), study.target, split.rows))
        if len(set(inside[-1] == split.members)) == 1 or np.array_equal(signals[-1].own, signal.own):
            raise InputError("reference_is_audited_model", table=table.origin.name)
    if len(signals) == 1:
        raise InputError("single_reference")
    masks = np.array(inside, bool).reshape(len(inside), len(codes))
    tolerance = 0.1 + 2 / np.sqrt(min(trained, len(codes) - trained))
    if signals and abs(masks[:, split.members].mean() - masks[:, ~split.members].mean()) > tolerance:
        raise InputError("references_favour_one_table")
    answers = ModelAnswers(beliefs, beliefs.argmax(axis=1), signal, signals, masks)
    found = footprint(first.origin.name if first.origin.source else "predictions", answers, study, split)
    found.doubt = _doubt_on_order(found, answers, study.target) or doubt_on_training_rows(found, answers)
    return found


def _doubt_on_order(found: Footprint, answers: ModelAnswers, target: Target) -> Message | None:
    """Predictions in another order than the rows are no better than chance, and would show no leak."""
    beliefs, noise = answers.beliefs, 3 / np.sqrt(len(target.codes))
    if target.values is None:
        chance = beliefs.mean(axis=0) @ np.bincount(target.codes, minlength=beliefs.shape[1]) / len(beliefs)
        is_better = answers.signal.own.mean() - chance > noise * answers.signal.own.std()
    else:
        is_better = np.ptp(beliefs) > 0 and spearmanr(beliefs[:, 0], target.values).statistic > noise
    if is_better:
        return None
    return Message("predictions_no_better_than_chance", model=found.name)


def _read(given: Any, option: Option, rows: int, whose: Label) -> Table:
    if isinstance(given, np.ndarray | list) or hasattr(given, "to_frame"):
        cells = np.asarray(given)
        cells = cells[:, None] if cells.ndim == 1 else cells
        given = pl.DataFrame({f"column_{place + 1}": column.tolist() for place, column in enumerate(cells.T)})
    with collecting_file_warnings():  # those of a wrong guess at the header are dropped
        table = read_table(given, {})
        if len(table) == rows - 1 and table.origin.dialect and table.origin.dialect.has_header:
            headerless = read_table(given, {"header": "none"})
            table = headerless if all(headerless.column(name).is_ordered for name in headerless.names) else table
        elif len(table) == rows + 1 and table.origin.dialect and not table.origin.dialect.has_header:
            table = read_table(given, {"header": 1})  # classes that are numbers make a header that looks like data
    warn_of_file(warning for warning in table.origin.warnings if warning.id != "read_without_header")
    if len(table) != rows:
        sizes = {"rows": len(table), "expected": rows}
        raise InputError("wrong_number_of_predictions", option=option, table=table.origin.name, whose=whose, **sizes)
    return table


def _beliefs(table: Table, target: Target) -> Floats:
    if target.is_regression:
        return _amounts(table)[:, None]
    count = len(target.classes)
    names = [name for name in table.names if name.casefold() != _MEMBER and not _numbers_the_rows(table, name)]
    by_class: dict[int, str] = {}
    for name in names:
        if places := target.places([name]) or target.places([_PREFIX.sub(r"\1", name)]):
            by_class[places[0]] = name
    is_unnamed = all(re.fullmatch(r"(?:column_?)?[0-9]+", name) for name in names)
    if len(by_class) < count == len(names) and is_unnamed:
        by_class = dict(zip(np.argsort(target.labels, kind="stable").tolist(), names, strict=True))
    if len(by_class) == count:
        beliefs = np.column_stack([_probabilities(table, by_class[code]) for code in range(count)])
        if (odd := np.flatnonzero(abs(beliefs.sum(axis=1) - 1) > 0.01 * count)).size:
            where, total = table.origin.where(int(odd[0])), float(beliefs[odd[0]].sum())
            raise InputError("probabilities_do_not_add_up", where=where, total=total, layout=_LAYOUT)
        return beliefs
    if len(names) == 1 and not by_class:
        column = table.column(names[0])
        places = target.places(column.spell(column.known).to_list()) if len(column.known) else None
        if places and min(places) >= 0 and column.codes.min() >= 0:
            return np.asarray(np.eye(count)[np.array(places)[column.codes]])
        by_class = {int(np.argsort(target.labels)[-1]): names[0]} if column.is_ordered else {}
    if count == 2 and len(by_class) == 1:
        ((code, name),) = by_class.items()
        belief = _probabilities(table, name)
        return np.column_stack([1 - belief, belief] if code else [belief, 1 - belief])
    name, classes = table.origin.name, target.classes
    raise InputError("unknown_prediction_columns", table=name, columns=table.names, classes=classes, layout=_LAYOUT)


def _amounts(table: Table) -> Floats:
    names = [name for name in table.names if name.casefold() != _MEMBER]
    if len(names) > 1 and _numbers_the_rows(table, names[0]):
        del names[0]
    if len(names) != 1:
        raise InputError("several_predicted_amounts", table=table.origin.name, columns=names)
    values = _numbers(table, names[0])
    if (odd := np.flatnonzero(~np.isfinite(values))).size:
        row = int(odd[0])
        raise InputError("not_an_amount", where=table.origin.where(row), value=table.text(names[0])[row])
    return values


def _numbers(table: Table, name: str) -> Floats:
    column = table.column(name)
    numbers = column.settled().values if column.is_ordered else column.text
    return np.asarray(numbers.cast(pl.Float64, strict=False).to_numpy())


def _numbers_the_rows(table: Table, name: str) -> bool:
    """As the index does that pandas writes by default."""
    column = table.column(name)
    return column.is_ordered and len(column.known) == len(table) > 2 and bool(column.text.str.contains(r"^\d+$").all())


def _probabilities(table: Table, name: str) -> Floats:
    column, values = table.column(name), _numbers(table, name)
    if (odd := np.flatnonzero(~((values >= 0) & (values <= 1 + 1e-6)))).size:
        row = int(odd[0])
        raise InputError("not_a_probability", where=table.origin.where(row), value=column.text[row], column=name)
    return np.asarray(np.minimum(values, 1.0))


def _membership(table: Table) -> Mask:
    name = next((name for name in table.names if name.casefold() == _MEMBER), None)
    marks = np.array([loose(text) for text in table.text(name)]) if name else np.array([])
    if set(marks) != {"0.0", "1.0"}:
        raise InputError("no_member_column", table=table.origin.name, column=_MEMBER)
    return np.asarray(marks == "1.0")
