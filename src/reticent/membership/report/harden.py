"""Put the search for a hardened model, and its final audit, into words."""

from pathlib import Path

from reticent.core.findings import Axis, Block, Check, Command, Findings, Grid, Plot, Section, Tile, Trace
from reticent.core.words import counted, listed, percent
from reticent.membership.footprint import Footprint
from reticent.membership.rates import ALARMS
from reticent.membership.report import parts as say
from reticent.membership.search import Search, Trial
from reticent.membership.study import Split, Study

_MOST_IN_TERMINAL = 8
_CHECKING = (
    "The model was saved, loaded again and audited with fresh reference models, against test rows that the search "
    "never saw."
)
_LIMITS = [
    "A passed test is evidence, not proof: a stronger test, or one that reads more of the file, may find more.",
    "The result holds for this file alone. A model trained again, even with the same settings, needs its own audit.",
    "The file names the columns, the classes and common categories, and a tree's thresholds lie between real values.",
    *say.LIMITS[1:],
]


def describe(
    study: Study,
    split: Split,
    search: Search,
    finals: list[Trial],
    before: Footprint | None,
    warnings: list[str],
    foreign_types: list[str],
    output: Path | None,
) -> Findings:
    """`before` is the unchanged model on the final split, or None if no finalist passed."""
    limit, score, figures = search.limit, say.score_name(study), say.split_figures(study, split)
    nearest = min(finals or search.trials, key=lambda trial: trial.upper_leak).found
    chosen = finals[-1].found if before else None
    promise = f"The saved model's leak is at most {percent(limit)}, at the upper end of its interval."
    findings = Findings(
        "harden",
        "Hardened model",
        study.source.origin.name,
        "",
        tone="bad",
        checks=[Check("leak", limit, (chosen or nearest).upper_leak, chosen is not None, promise)],
        checking=_CHECKING,
        figures={
            **figures,
            "chosen": chosen and chosen.as_object(),
            "before": before and before.as_object(),
            "nearest": None if chosen else nearest.as_object(),
            "finalists": [trial.found.as_object() for trial in finals],
            "candidates": [trial.found.as_object() for trial in search.trials],
        },
        warnings=warnings,
        reading=study.reading,
        limits=_LIMITS,
    )
    sections: list[Section] = []
    if chosen and before:
        _add_success(findings, study, search, finals, before, figures["baseline"])
        findings.warnings += [
            f"The file also holds {listed(foreign_types)}. Whoever loads it must have that code, and name it in "
            "load_model's `trusted`."
        ] * bool(foreign_types)
        trusted = f", trusted={list(foreign_types)!r}" if foreign_types else ""
        load = (
            f"reticent.estimators.load_model({str(output)!r}{trusted}).predict(rows)"
            if output
            else "result.model.predict(rows)"
        )
        curves = say.roc_plot(
            "Training rows found, against false alarms", [("Hardened", chosen.rates), ("Before", before.rates)]
        )
        use = Section("To use it", [Command(load)])
        sections = [Section("The final audit", [say.LEAK_MEANING, *say.detail_grids(chosen)]), use]
        plots: list[Block] = [_plot(search, finals[-1], score), curves]
        findings.summary = [use]
    else:
        _add_failure(findings, study, split, search, finals, nearest)
        plots = [_plot(search, None, score)] if search.trials[0].found.rates.leak else []
    ranked = sorted(search.trials, key=lambda trial: (trial.upper_leak > limit, -trial.score))
    meaning = (
        f"The search trained each candidate on {int(search.bench.split.members.sum()):,} rows and tested it on "
        f"{int((~search.bench.split.members).sum()):,} others, all from the training rows. Picking the best of many "
        "flatters it, so only the final audit counts."
    )
    best = Section("The best candidates in the search", [_grid(ranked[:_MOST_IN_TERMINAL], score, limit)])
    findings.summary.insert(0, best)
    tried = Section("Every candidate in the search", [meaning, _grid(ranked, score, limit)])
    findings.sections = lambda: [*[Section(f"{score} against leak", plots)] * bool(plots), *sections, tried]
    return findings


def _add_success(
    findings: Findings, study: Study, search: Search, finals: list[Trial], before: Footprint, base: float
) -> None:
    chosen, score = finals[-1].found, say.score_name(study)
    assert chosen.rates.leak
    assert before.rates.leak
    now, was = chosen.performance.test_score, before.performance.test_score
    findings.verdict = (
        f"The hardened model's leak is {percent(chosen.rates.leak.value)}, and by these tests at most "
        f"{percent(chosen.rates.leak.high)}, within the limit of {percent(search.limit)}. "
        f"Its {score.lower()} is {percent(now)}."
    )
    is_plain = finals[-1].candidate.defence == "none"
    findings.details = [
        f"The best of {len(search.trials)} candidates is {chosen.name}{', unchanged' * is_plain}. It was trained on "
        f"{findings.figures['training_rows']:,} rows, and audited against {findings.figures['test_rows']:,} others.",
        say.score_meaning(study, base),
    ]
    if len(finals) > 1:
        findings.details.append(
            f"{counted(len(finals) - 1, 'more accurate candidate')} failed the final audit first, so this one had to "
            "pass with a wider interval."
        )
    findings.tiles = [
        Tile("Leak", percent(chosen.rates.leak.value), percent(before.rates.leak.value)),
        Tile("AUC", f"{chosen.rates.auc.value:.2f}", f"{before.rates.auc.value:.2f}"),
        Tile(score, percent(now), percent(was)),
        Tile("Baseline", percent(base)),
    ]
    is_useless = now - base < max(0.01, 0.1 * (was - base))
    caveats, serious = say.beyond_the_leak([chosen], search.limit)
    serious += ["The model is hardly better than the baseline: it leaks little because it knows little."] * is_useless
    findings.details[:0], findings.warnings[:0] = caveats, serious
    findings.tone = "bad" if caveats else "neutral" if is_useless else "good"


def _add_failure(
    findings: Findings, study: Study, split: Split, search: Search, finals: list[Trial], nearest: Footprint
) -> None:
    if nearest.rates.leak is None:
        findings.verdict = say.too_few(study, split if finals else search.bench.split)
        findings.details = [
            "The search tests on a fifth of the training rows, so harden needs some 650 rows or people."
        ]
        return
    findings.verdict = f"No candidate keeps the leak under {percent(search.limit)}."
    findings.details = [
        f"The nearest {'in the final audit' if finals else f'of {len(search.trials)}'} is {nearest.name}, with a leak "
        f"of {say.share(nearest.rates.leak)} and {say.score_name(study).lower()} "
        f"{percent(nearest.performance.test_score)}.",
        "Even guessing finds 1%, so the limit must lie above that."
        if search.limit <= ALARMS
        else "Raise --max-leak, try a simpler model, or add rows, which narrows the interval.",
        *say.beyond_the_leak([nearest], search.limit)[1][:1] * bool(nearest.stored_columns),
    ]


def _grid(trials: list[Trial], score: str, limit: float) -> Grid:
    rows = [
        [
            trial.found.name,
            trial.candidate.defence,
            percent(trial.score),
            f"{trial.found.rates.auc.value:.2f}",
            say.share(trial.found.rates.leak),
            "yes" if trial.upper_leak <= limit else "no",
        ]
        for trial in trials
    ]
    return Grid(["Candidate", "Defence", score, "AUC", "Leak", "Under the limit"], rows, (2, 3, 4))


def _plot(search: Search, final: Trial | None, score: str) -> Plot:
    def trace(name: str, trials: list[Trial], is_final: bool = False) -> Trace:
        leaks = [leak for trial in trials if (leak := trial.found.rates.leak)]
        xs, ys = [max(leak.value, 0.003) for leak in leaks], [trial.score for trial in trials]
        return Trace(
            name, xs, ys, "star" if is_final else "points", [(leak.low, leak.high) for leak in leaks] * is_final
        )

    defences = dict.fromkeys(trial.candidate.defence for trial in search.trials)
    traces = [
        trace(
            "unchanged" if defence == "none" else defence, [t for t in search.trials if t.candidate.defence == defence]
        )
        for defence in defences
    ]
    scores = [y for each in traces for y in each.ys]
    traces.append(Trace("the limit", [search.limit] * 2, [min(scores), max(scores)], "guide"))
    traces += [trace("the saved model, with its interval", [final], is_final=True)] if final else []
    leaks = [x for each in traces for x in each.xs]
    ends = max(min(leaks) / 1.4, 0.002), min(max(leaks) * 1.3, 1)
    return Plot("Each candidate in the search", Axis("Leak", log=ends), Axis(f"{score} on unseen rows"), traces)
