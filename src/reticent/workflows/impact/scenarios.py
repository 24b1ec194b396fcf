"""The altered tables of a study, each as rows to train on and altered rows to test on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.core import InputError, Message, Option, progress
from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.findings import Findings
from reticent.erasure.finding import find
from reticent.erasure.ledger import open_ledger
from reticent.learners.weights import read_weights
from reticent.outcome.result import findings_in, release_in
from reticent.people.anonymize import anonymize
from reticent.tables.decoding import ends
from reticent.tables.table import Table
from reticent.workflows.impact.features import Matrix
from reticent.workflows.impact.markers import Marker
from reticent.workflows.impact.options import ImpactOptions
from reticent.workflows.impact.study import ImpactStudy

SHARES = (0.2, 0.4, 0.6, 0.8, 1.0)
PREFERRED = 0.88  # the weight of a preferred column. The others share the rest


@dataclass(frozen=True)
class Rows:
    matrix: Matrix
    outcomes: NDArray[Any]  # amounts, or the numbers of classes
    weights: Floats | None = None

    def taken(self, some: Mask | Ints) -> "Rows":
        return Rows(self.matrix[some], self.outcomes[some], None if self.weights is None else self.weights[some])


@dataclass(frozen=True)
class Scenario:
    """`about` names it in the figures. Its matrices are made when a thread takes it up."""

    about: dict[str, Any]
    make: Callable[[], tuple[Rows, Rows | Mask]]  # the altered test rows, or which of the untouched stay
    whole: Rows | None = None  # to train on instead for the untouched test rows, where none of them is in it


def _remaining(study: ImpactStudy, gone: Mask) -> tuple[Rows, Mask]:
    weights = None if study.target.weights is None else study.target.weights[study.training]
    whole = Rows(study.matrices[0], study.outcomes[study.training], weights)
    return whole.taken(~gone[study.training]), ~gone[study.test]


def baseline(study: ImpactStudy) -> Scenario:
    return Scenario({"kind": "baseline"}, partial(_remaining, study, np.zeros(len(study.table), bool)))


def _erasure_and_control(study: ImpactStudy, about: dict[str, Any], gone: Mask, order: Ints) -> Iterator[Scenario]:
    """The control loses as many training rows, and as many test rows, from the start of a random `order`."""
    at_random = np.zeros(len(gone), bool)
    for rows in (study.training, study.test):
        at_random[rows[order[rows].argsort()[: gone[rows].sum()]]] = True
    about = about | {"rows": int(gone[study.training].sum() + gone[study.test].sum())}
    yield Scenario(about, partial(_remaining, study, gone))
    yield Scenario(about | {"kind": "control"}, partial(_remaining, study, at_random))


def erasures(study: ImpactStudy, markers: Sequence[Marker], rng: np.random.Generator) -> Iterator[Scenario]:
    """Each share holds the smaller ones, so that a curve shows the erasure and not the luck of the draw."""
    for marker in markers:
        order, other = rng.permutation(len(study.table)), rng.permutation(len(study.table))
        holders = [rows[marker.rows[rows]] for rows in (study.training, study.test)]
        for share in SHARES:
            gone = np.zeros(len(order), bool)
            for rows in holders:
                gone[rows[order[rows].argsort()[: round(share * len(rows))]]] = True
            about = {"kind": "erasure", "value": marker.text, "share": share}
            yield from _erasure_and_control(study, about, gone, other)


def ledger_erasures(study: ImpactStudy, options: ImpactOptions, rng: np.random.Generator) -> Iterator[Scenario]:
    if options.ledger and options.key:
        ledger = open_ledger(options.ledger, options.key, may_be_new=False)
        gone = find(study.table, study.table.find(Option("id"), str(options.id)), ledger).rows
        if gone.any():
            yield from _erasure_and_control(study, {"kind": "ledger"}, gone, rng.permutation(len(gone)))
        else:
            study.warnings.append(Message("nobody_from_ledger", path=options.ledger))


def labelled(study: ImpactStudy, table: Table) -> Rows:
    """An altered table's rows."""
    outcomes = _amounts(study, table) if study.target.is_regression else _classes(study, table)
    weights = read_weights(table, study.weight_column) if study.weight_column else None
    return Rows(study.encoder.encode(table), outcomes, weights)


def _amounts(study: ImpactStudy, table: Table) -> Floats:
    """A range counts as its middle."""
    cells = table.text(study.target.name)
    low, high = ends(cells, study.table.column(study.target.name), study.hierarchies.get(study.target.name))
    if unknown := cells.filter(np.isnan(low)).unique().sort().to_list():
        raise _unknown_outcomes(study, table, unknown)
    return low / 2 + high / 2


def _unknown_outcomes(study: ImpactStudy, table: Table, texts: list[str]) -> InputError:
    return InputError("unknown_released_labels", column=study.target.name, table=table.origin.name, labels=texts)


def _classes(study: ImpactStudy, table: Table) -> Ints:
    """They may be spelt as another format spells them."""
    labels = table.text(study.target.name)
    distinct = labels.unique().sort()
    own = dict(zip(study.table.text(study.target.name), study.target.codes.tolist(), strict=True))
    places = [own.get(text, (study.target.places([text]) or [-1])[0]) for text in distinct]
    if unknown := [text for text, place in zip(distinct, places, strict=True) if place < 0]:
        raise _unknown_outcomes(study, table, unknown)
    return labels.replace_strict(distinct, pl.Series(places)).to_numpy()


def anonymizations(
    study: ImpactStudy, options: ImpactOptions, rng: np.random.Generator
) -> tuple[list[Scenario], Findings]:
    """Also gives the findings for the largest k at equal weights. Training and test rows are grouped apart."""
    parts = [study.part(rows) for rows in (study.training, study.test)]
    if options.k[-1] > (least := min(len(np.unique(study.owners[rows])) for rows in (study.training, study.test))):
        raise InputError("k_above_test_rows", k=Option("k", options.k[-1]), least=least)
    keep = [name for name in parts[0].names if name not in (*study.quasi, study.person)]
    shared: dict[str, Any] = {"quasi": study.quasi, "keep": keep, "person": study.person}
    shared |= {name: getattr(options, name) for name in ("hierarchies", "publish", "method", "effort", "jobs")}
    scenarios: list[Scenario] = []
    for prefer in (None, *study.preferred):
        rest = (1 - PREFERRED) / max(len(study.quasi) - 1, 1)
        weight = prefer and dict.fromkeys(study.quasi, rest) | {prefer: PREFERRED}
        for k in options.k:
            progress.current().step("Anonymizing", len(scenarios) / len(options.k) / (1 + len(study.preferred)))
            with progress.only_notices():
                results = [anonymize(p, k=k, weight=weight, seed=int(rng.integers(2**62)), **shared) for p in parts]
            if prefer is None:
                shown = findings_in(results[0])
            about = {"kind": "anonymization", "k": k, "prefer": prefer, "loss": results[0].figures["loss"]}
            scenarios.append(Scenario(about, partial(_both, study, *(release_in(result).table for result in results))))
    return scenarios, shown


def _both(study: ImpactStudy, training: Table, test: Table) -> tuple[Rows, Rows]:
    return labelled(study, training), labelled(study, test)
