"""Run every test on a comparison."""

from dataclasses import dataclass

import numpy as np

from reticent.core import InputError, Message, Option
from reticent.core.jit import announcing_compiles
from reticent.learners.recipes import without_warnings
from reticent.membership.rates import Estimate
from reticent.people.measures.exposure import Exposure
from reticent.tables.options import items
from reticent.workflows.assessment.comparison import Comparison
from reticent.workflows.assessment.doubts import Doubts, doubts_of
from reticent.workflows.assessment.options import AssessSection
from reticent.workflows.assessment.risks.copies import Copies, copies_in, copy_warning
from reticent.workflows.assessment.risks.inference import Inference, inferences, inferences_by_lookup
from reticent.workflows.assessment.risks.linking import Linking, linking_of
from reticent.workflows.assessment.risks.outsider import look_up, rarest_tenth, whole_row
from reticent.workflows.assessment.risks.presence import Presence, by_one_column, presence_of
from reticent.workflows.assessment.risks.readable import Readable, readable_people
from reticent.workflows.assessment.tabulation import tabulated
from reticent.workflows.assessment.usefulness.classifier import classifier_auc
from reticent.workflows.assessment.usefulness.counts import CountErrors, count_errors
from reticent.workflows.assessment.usefulness.formulas import parsed
from reticent.workflows.assessment.usefulness.moments import Moments, moments_of
from reticent.workflows.assessment.usefulness.regression import Regression, need_fittable, regression_of
from reticent.workflows.assessment.usefulness.weights import weights_of

QUASI, WHOLE_ROW = "quasi-identifiers", "whole row"  # what an outsider may know
_LEAST_HOLDOUT, _FEW_HELD_OUT = 20, 500


@dataclass(frozen=True, kw_only=True)
class Assessment:
    comparison: Comparison
    options: AssessSection
    groups: Exposure  # of the released rows, by their quasi-identifiers as they stand
    copies: Copies
    readable: Readable
    linking: dict[str, Linking]  # by what the outsider knows. Empty where the rows can't be aligned
    inferences: list[Inference]
    informed_inferences: list[Inference]  # of an outsider who knows all but the sensitive columns, if that is more
    presence: dict[str, Presence]  # by what the outsider knows. Empty without a holdout
    telling_column: tuple[str, Estimate] | None  # the AUC of presence by the one column that tells most
    one_way: CountErrors | None
    two_way: CountErrors | None
    moments: Moments
    classifier: Estimate | None
    regressions: list[Regression]
    weight: str | None
    doubts: Doubts
    warnings: list[Message]

    @property
    def highest_risk(self) -> float:
        return 1 / self.groups.k

    @property
    def average_risk(self) -> float:
        """Over people, so that one with many rows counts once."""
        return float(len(self.groups.sizes) / self.groups.sizes.sum())

    @property
    def strongest_presence(self) -> Presence | None:
        return max(self.presence.values(), key=lambda found: found.everyone.auc.value, default=None)

    @property
    def worst_inference(self) -> Inference | None:
        return max(self.inferences, key=lambda found: found.harm.value, default=None)


def measure(comparison: Comparison, options: AssessSection, seed: int, jobs: int | None) -> Assessment:
    original, streams = comparison.original, iter(np.random.default_rng(seed).spawn(8))
    formulas = [parsed(text, original) for text in items(options.regress)]
    weight = options.sampling_weight and original.find(Option("sampling_weight"), options.sampling_weight)
    weights, warnings = weights_of(comparison, weight)
    doubts = doubts_of(comparison)
    warnings = [*doubts.all, *warnings, *_on_the_holdout(comparison)]
    drawing = next(streams)
    columns = {name: tabulated(column, drawing) for name, column in comparison.columns.items()}
    for formula in formulas:
        need_fittable(formula, columns)
    copies = copies_in(comparison)
    if copies.is_copy:
        warnings.insert(0, copy_warning(comparison))
    if comparison.released_owners is None:
        warnings.append(Message("release_counted_in_rows"))

    is_rare, linking, presence = rarest_tenth(comparison), {}, {}
    with announcing_compiles(), without_warnings():
        for knowledge, known in ((QUASI, comparison.quasi), (WHOLE_ROW, whole_row(comparison))):
            rng, can_be_judged = next(streams), comparison.alignment or comparison.holdout is not None
            if knowledge == WHOLE_ROW and (len(known) == len(comparison.quasi) or not can_be_judged):
                break
            outsider = look_up(comparison, known, is_rare, rng, jobs, for_presence=comparison.holdout is not None)
            if found := linking_of(comparison, outsider):
                linking[knowledge] = found
            if comparison.holdout is not None:
                presence[knowledge] = presence_of(comparison, outsider)
            if knowledge == QUASI:
                guessed = inferences(comparison, outsider.nearest, columns, rng, jobs)
                owners = comparison.released_owners if comparison.roles.person else None
                groups = Exposure(outsider.nearest.matcher.classes, owners)
            del outsider  # its index is large
        informed, known = [], [c for c in whole_row(comparison) if c.name not in comparison.roles.sensitive]
        if comparison.roles.sensitive and len(known) > len(comparison.quasi):
            attempts = look_up(comparison, known, is_rare, next(streams), jobs, for_presence=False).best_informed
            informed = inferences_by_lookup(comparison, attempts, columns)
            del attempts
        analysed = [column for name, column in columns.items() if name not in (weight, comparison.roles.person)]
        return Assessment(
            comparison=comparison,
            options=options,
            groups=groups,
            copies=copies,
            readable=readable_people(comparison, next(streams)),
            linking=linking,
            inferences=guessed,
            informed_inferences=informed,
            presence=presence,
            telling_column=by_one_column(comparison, next(streams)) if presence else None,
            one_way=count_errors(analysed, 1, weights, drawing),
            two_way=count_errors(analysed, 2, weights, next(streams)),
            moments=moments_of(analysed, weights),
            classifier=classifier_auc(comparison, analysed, weights, next(streams)),
            regressions=[regression_of(formula, columns, weights) for formula in formulas],
            weight=weight,
            doubts=doubts,
            warnings=warnings,
        )


def _on_the_holdout(comparison: Comparison) -> list[Message]:
    """Whatever sets it apart from the original would pass for a leak."""
    if (holdout := comparison.holdout) is None:
        return []
    name, warnings = holdout.origin.name, []
    if len(holdout) < _LEAST_HOLDOUT:
        raise InputError("holdout_too_small", table=name, rows=len(holdout), least=_LEAST_HOLDOUT)
    if len(holdout) < _FEW_HELD_OUT:
        warnings.append(Message("few_holdout_rows", table=name, rows=len(holdout), enough=_FEW_HELD_OUT))
    for column in comparison.columns.values():
        counts = np.bincount(column.original, minlength=column.gap + 1)
        is_new = counts[column.codes[comparison.rows :]] == 0
        by_chance = (counts == 1).sum() / comparison.rows  # Good and Turing's estimate
        if is_new.mean() > by_chance + 0.2:
            warnings.append(Message("holdout_has_other_values", table=name, column=column.name, share=is_new.mean()))
    return warnings
