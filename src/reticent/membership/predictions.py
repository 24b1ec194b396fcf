"""Audit a model of any framework through files of its predictions."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.words import counted, listed, quoted
from reticent.learners.target import Target, loose
from reticent.membership.answers import Floats, signal_of
from reticent.membership.footprint import Evidence, Footprint, doubt_on_training_rows, footprint
from reticent.membership.study import Mask, Split, Study
from reticent.tables.files import read_table
from reticent.tables.table import Table

_PREFIX = re.compile(r"(?i)^(?:probability|proba|prob|score|class|p)[ _:.(-]+(.*?)\)?$")
_MEMBER = "member"
_LAYOUT = (
    "Give one column of probabilities for each class, named after it; or, with two classes, one column for either; "
    "or one column of predicted labels."
)


def audit_predictions(training: Any, test: Any, references: Sequence[Any], study: Study, split: Split) -> Footprint:
    codes, trained = study.target.codes, len(study.source)
    first = _read(training, "--predictions", trained, "the table")
    second = _read(test, "--test-predictions", len(codes) - trained, "--test")
    beliefs = np.vstack([_beliefs(first, study.target), _beliefs(second, study.target)])
    signals, inside = [], []
    for given in references:
        table = _read(given, "--reference-predictions", len(codes), "the table followed by --test")
        inside.append(_membership(table))
        signals.append(signal_of(_beliefs(table, study.target), codes))
        if len(set(inside[-1] == split.members)) == 1 or np.array_equal(signals[-1].own, signal_of(beliefs, codes).own):
            raise InputError(
                f"{table.origin.name} has the audited model's own split or answers. Train each reference model on a "
                "random half of the table and --test together."
            )
    if len(signals) == 1:
        raise InputError("--reference-predictions needs at least two reference models. Eight are usual.")
    masks = np.array(inside, bool).reshape(len(inside), len(codes))
    if signals and abs(masks[:, split.members].mean() - masks[:, ~split.members].mean()) > 0.1 + 2 / np.sqrt(
        min(trained, len(codes) - trained)
    ):
        raise InputError(
            "The reference models favour one of the two tables, which would fake a leak or hide one. Train each on a "
            "random half of the table and --test together."
        )
    evidence = Evidence(beliefs, beliefs.argmax(axis=1), signal_of(beliefs, codes), signals, masks)
    found = footprint(first.origin.name if first.origin.path else "predictions", evidence, study, split)
    found.doubt = _doubt_on_order(found, evidence, codes) or doubt_on_training_rows(found, evidence)
    return found


def _doubt_on_order(found: Footprint, evidence: Evidence, codes: Any) -> str:
    """Predictions in another order than the rows are no better than chance, and would show no leak."""
    shares = np.bincount(codes, minlength=evidence.beliefs.shape[1]) / len(codes)
    chance = float(evidence.beliefs.mean(axis=0) @ shares)
    if evidence.signal.own.mean() - chance > 3 * evidence.signal.own.std() / np.sqrt(len(codes)):
        return ""
    return f"{found.name} fits the labels no better than chance. Are its rows and classes in the table's order?"


def _read(given: Any, option: str, rows: int, whose: str) -> Table:
    if isinstance(given, np.ndarray | list) or hasattr(given, "to_frame"):
        cells = np.asarray(given)
        cells = cells[:, None] if cells.ndim == 1 else cells
        given = pl.DataFrame({f"column_{place + 1}": column.tolist() for place, column in enumerate(cells.T)})
    table = read_table(given, {})
    if len(table) == rows - 1 and table.origin.dialect and table.origin.dialect.has_header:
        headerless = read_table(given, {"header": "none"})
        table = headerless if all(headerless.column(name).is_ordered for name in headerless.names) else table
    elif len(table) == rows + 1 and table.origin.dialect and not table.origin.dialect.has_header:
        table = read_table(given, {"header": 1})  # classes that are numbers make a header that looks like data
    if len(table) != rows:
        raise InputError(
            f"{option}: {table.origin.name} has {counted(len(table), 'row')}, but {whose} has {rows:,}. Give one row "
            "of predictions for each, in the same order."
        )
    return table


def _beliefs(table: Table, target: Target) -> Floats:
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
            where = f"{table.origin.name}, {table.origin.place(int(odd[0]))}"
            raise InputError(f"{where}: the probabilities add up to {beliefs[odd[0]].sum():.3g}, not 1. {_LAYOUT}")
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
    raise InputError(
        f"{table.origin.name} has the columns {listed(table.names)}, and the classes are {listed(target.classes)}. "
        + _LAYOUT
    )


def _numbers_the_rows(table: Table, name: str) -> bool:
    """As the index does that pandas writes by default."""
    column = table.column(name)
    return column.is_ordered and len(column.known) == len(table) > 2 and bool(column.text.str.contains(r"^\d+$").all())


def _probabilities(table: Table, name: str) -> Floats:
    column = table.column(name)
    numbers = column.settled().values if column.is_ordered else column.text
    values = numbers.cast(pl.Float64, strict=False).to_numpy()
    if (odd := np.flatnonzero(~((values >= 0) & (values <= 1 + 1e-6)))).size:
        raise InputError(
            f"{table.origin.name}, {table.origin.place(int(odd[0]))}: {quoted(column.text[int(odd[0])])} in "
            f"{quoted(name)} is not a probability from 0 to 1. Turn logits into probabilities first."
        )
    return np.asarray(np.minimum(values, 1.0))


def _membership(table: Table) -> Mask:
    name = next((name for name in table.names if name.casefold() == _MEMBER), None)
    marks = np.array([loose(text) for text in table.text(name)]) if name else np.array([])
    if set(marks) != {"0.0", "1.0"}:
        raise InputError(
            f"{table.origin.name} needs a column {quoted(_MEMBER)}, with 1 for the rows that this reference model was "
            "trained on and 0 for the others."
        )
    return np.asarray(marks == "1.0")
