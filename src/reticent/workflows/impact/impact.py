"""The verb `impact`."""

from collections.abc import Iterator, Sequence
from typing import Any, Unpack

import numpy as np

from reticent.core import progress
from reticent.core.cluster import connected
from reticent.core.errors import InputError, need_choice, need_whole
from reticent.core.files import PathLike, as_path
from reticent.core.randomness import generator
from reticent.core.words import quoted
from reticent.erasure.finding import find
from reticent.erasure.ledger import open_ledger
from reticent.grouping.search import EFFORTS
from reticent.learners.recipes import one_thread_each, without_warnings
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.tables.options import Names, ReadOptions, items
from reticent.workflows.impact import trials
from reticent.workflows.impact.classifiers import classifiers
from reticent.workflows.impact.markers import ranked_markers, strongest
from reticent.workflows.impact.options import ImpactOptions
from reticent.workflows.impact.released import released_trial
from reticent.workflows.impact.report import Story
from reticent.workflows.impact.scoring import score_all
from reticent.workflows.impact.study import Study, read_study


def impact(
    table: Any,
    *,
    target: str,
    positive: object = None,
    model: Any = None,
    quasi: Names = None,
    k: int | Sequence[int] | None = None,
    prefer: Names = None,
    hierarchies: PathLike | None = None,
    method: str = "refined",
    effort: str = "fast",
    released: Any = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
    id: str | None = None,
    erasure: bool = True,
    test: Any = None,
    person: str | None = None,
    drop: Names = None,
    keep: Names = None,
    max_rows: int = 50_000,
    report: PathLike | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    overwrite: bool = False,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Measure what erasing rows and anonymizing cost classifiers trained on a table.

    Args:
        table: A path, or a Polars or pandas frame.
        target: The column of classes.
        positive: The outcome whose telling values are erased, and of two classes the one scored. The default is
            the rarest.
        model: Names, skops files or scikit-learn classifiers. The default is the paper's four.
        quasi: The columns to anonymize. Without them, anonymization is not studied.
        k: The values of k. The default is 3, 7, 11, 15 and 19.
        prefer: Quasi-identifiers that each get a series of their own, with a weight of 0.88.
        hierarchies: A folder of ARX hierarchy files, for `quasi` and for the labels in `released`.
        method: "refined" or "sangreea", as in `anonymize`.
        effort: "fast", "normal" or "best", as in `anonymize`.
        released: A release of this table to score, as a path or a frame.
        ledger: A ledger whose erasures to score. The table must still hold those people.
        key: The ledger's key.
        id: The column with the ledger's ids.
        erasure: Whether to study the erasure of telling values, which takes most of the time.
        test: Untouched rows to test on. Without them, a fifth of the table is held out.
        person: The column that tells whose row it is, so that a person stays on one side of the split.
        drop: Columns that are no features.
        keep: Features that look identifying, but are meant.
        max_rows: A larger table is sampled down to about this.
        report: The HTML report to write.
        seed: Makes the result repeatable, whatever `jobs` is.
        jobs: The threads to use. The default is one a core.
        scheduler: "local", a Dask scheduler's address, or a Dask client, to train on its workers.
        overwrite: Whether `report` may replace an existing file.
        quiet: Print nothing on standard error.
        **reading: How to read the table: encoding, separator, header, names, sheet, missing, decimal, date_order, type.

    Raises:
        InputError: The table or an option can't be used.
    """
    need_choice("--method", method, ("refined", "sangreea"))
    need_choice("--effort", effort, EFFORTS)
    need_whole("--max-rows", max_rows, 100)
    if jobs is not None:
        need_whole("--jobs", jobs, 1)
    if not items(quasi) and (k is not None or items(prefer)):
        raise InputError("--k and --prefer are for anonymizing, so they need --quasi.")
    if len({ledger is None, key is None, id is None}) > 1:
        raise InputError("--ledger, --key and --id go together.")
    sizes, streams = ImpactOptions.checked(locals()).k, generator(seed).spawn(6)
    files = model if isinstance(model, list | tuple) else [model]
    where = destination(None, report, overwrite, [table, test, released, ledger, key, *files])
    with progress.quiet_if(quiet), connected(scheduler, jobs) as on_the_wire:
        models = classifiers(model, start := int(streams[0].integers(2**31)))
        roles = {"--target": target, "--person": person, "--id": id, "--quasi": quasi, "--drop": drop, "--keep": keep}
        study = read_study(table, test, roles, positive, hierarchies, max_rows, streams[1], reading)
        preferred = study.table.find_all("--prefer", prefer)
        if strangers := [name for name in preferred if name not in study.quasi]:
            raise InputError(f"--prefer names {quoted(strangers[0])}, which is not in --quasi.")
        with without_warnings(), one_thread_each():
            ranked = ranked_markers(study) if erasure else []
        markers, grouped = strongest(ranked), None
        planned = [trials.baseline(study), *trials.erasures(study, markers, streams[2])]
        if ledger is not None and key is not None:
            planned += _ledger_trials(study, ledger, key, str(id), streams[3])
        if released is not None:
            trial, warnings = released_trial(study, released, streams[4])
            planned.append(trial)
            study.warnings.extend(warnings)
        if study.quasi:
            how = {"hierarchies": hierarchies, "method": method, "effort": effort, "jobs": jobs}
            more, grouped = trials.anonymizations(study, sizes, preferred, how, streams[5])
            planned += more
        if len(planned) == 1:
            advice = study.warnings[-1] if ledger else "Study erasure, or give --quasi, --released or --ledger."
            raise InputError(f"There is nothing to compare. {advice}")
        findings = Story(study, ranked, markers, score_all(study, planned, models, start, jobs), grouped).findings()
        findings.warnings[:0] = on_the_wire
        where.write(findings)
    return Result(findings, where.inputs)


def _ledger_trials(
    study: Study, ledger: PathLike, key: PathLike, column: str, rng: np.random.Generator
) -> Iterator[trials.Trial]:
    opened = open_ledger(as_path("--ledger", ledger), as_path("--key", key), may_be_new=False)
    gone = find(study.table, study.table.find("--id", column), opened).rows
    if gone.any():
        yield from trials.erasure_and_control(study, {"kind": "ledger"}, gone, rng.permutation(len(gone)))
    else:
        study.warnings.append(f"The table holds nobody from {ledger}, so the cost of those erasures can't be measured.")
