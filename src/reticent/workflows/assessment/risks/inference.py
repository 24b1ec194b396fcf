"""How much better an outsider guesses a sensitive value with the release than without it.

They take the commonest value of the rows that fit the person best, or train a forest on the release, or ask the forest
only where the rows that fit disagree. The best of those counts.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier

from reticent.core import progress
from reticent.core.arrays import Ints, Mask
from reticent.core.parallel import cores
from reticent.membership.rates import Estimate
from reticent.workflows.assessment.comparison import Comparison
from reticent.workflows.assessment.estimates import difference, mean_chance
from reticent.workflows.assessment.risks.outsider import Attempts
from reticent.workflows.assessment.tabulation import Tabulated

_MOST_TRAINED, _MOST_CLASSES, _MOST_MODELLED = 30_000, 30, 10  # rows, values of a column, and columns


@dataclass(frozen=True)
class Inference:
    column: str
    is_binned: bool  # a guess is right if it is in the same tenth
    baseline: Estimate  # of always guessing the commonest value
    members: Estimate
    gain: Estimate
    unanimous: Estimate  # the share whose best-fitting rows all show their value
    unanimous_control: float  # that share, if the values were dealt to the classes at random
    disclosed: Estimate | None  # the same share, of those whose value is not the commonest
    others: Estimate | None  # the accuracy on the holdout: what is learned about everyone
    leak: Estimate | None  # what is learned about members alone

    @property
    def harm(self) -> Estimate:
        return self.leak or self.gain


def inferences(
    comparison: Comparison,
    attempts: Attempts,
    tabulated: dict[str, Tabulated],
    rng: np.random.Generator,
    jobs: int | None,
) -> list[Inference]:
    found = []
    for place, name in enumerate(comparison.roles.sensitive):
        progress.current().step("Guessing sensitive values", place / len(comparison.roles.sensitive))
        column = tabulated[name]
        commonest, unanimous = _by_class(attempts.matcher.classes, column)
        guesses = [commonest[attempts.fits.classes]]
        is_unanimous = unanimous[attempts.fits.classes]
        if place < _MOST_MODELLED:
            learned = _by_forest([tabulated[each] for each in comparison.roles.quasi], column, attempts.rows, rng, jobs)
            guesses += [learned, np.where(is_unanimous & (attempts.fits.distances == 0), guesses[0], learned)]
        found.append(_judged(comparison, attempts, column, guesses, is_unanimous))
    return found


def inferences_by_lookup(
    comparison: Comparison, attempts: Attempts, tabulated: dict[str, Tabulated]
) -> list[Inference]:
    """For an outsider who knows so much that the rows that fit are few, and a forest would add nothing."""
    found, picked = [], attempts.fits.classes
    for name in comparison.roles.sensitive:
        commonest, unanimous = _by_class(attempts.matcher.classes, tabulated[name])
        found.append(_judged(comparison, attempts, tabulated[name], [commonest[picked]], unanimous[picked]))
    return found


def _by_class(classes: Ints, column: Tabulated) -> tuple[Ints, Mask]:
    """Each class's commonest value, with ties going to the population's commoner one, and whether it has no other."""
    population = np.bincount(column.bins, minlength=column.count)
    pairs = pl.DataFrame({"class": classes, "value": column.released_bins}).group_by("class", "value").len()
    pairs = pairs.with_columns(usual=pl.Series(population[pairs["value"]]), values=pl.len().over("class"))
    pairs = pairs.sort("class", pl.col("usual") > 0, "len", "usual", "value", descending=[False, *[True] * 4])
    best = pairs.unique("class", keep="first", maintain_order=True)
    return best["value"].to_numpy(), (best["values"] == 1).to_numpy()


def _by_forest(
    known: list[Tabulated], column: Tabulated, rows: Ints, rng: np.random.Generator, jobs: int | None
) -> Ints:
    """It learns the commoner values only."""
    common = np.argsort(-np.bincount(column.released_bins), kind="stable")[:_MOST_CLASSES]
    trained = rng.permutation(np.flatnonzero(np.isin(column.released_bins, common)))[:_MOST_TRAINED]
    forest = RandomForestClassifier(
        16, min_samples_leaf=5, n_jobs=jobs or cores(), random_state=int(rng.integers(2**31))
    )
    forest.fit(np.column_stack([each.released_feature(trained) for each in known]), column.released_bins[trained])
    forest.set_params(n_jobs=1)  # threads would add up the votes in any order, and so could tip a tie
    return np.asarray(forest.predict(np.column_stack([each.feature(rows) for each in known])))


def _judged(
    comparison: Comparison, attempts: Attempts, column: Tabulated, guesses: list[Ints], is_unanimous: Mask
) -> Inference:
    truth, owners = column.bins[attempts.rows], comparison.owners[attempts.rows]
    usual = int(np.bincount(column.bins[: comparison.rows]).argmax())

    def accuracy(is_right: Mask, of_members: bool) -> Estimate:
        among = attempts.is_typical & (attempts.is_member == of_members)
        estimate = mean_chance(is_right[among], owners[among])
        assert estimate is not None  # the first batch has some of each
        return estimate

    def highest(estimates: list[Estimate]) -> Estimate:
        return max(estimates, key=lambda estimate: estimate.value)

    baseline, on_members = accuracy(truth == usual, True), [accuracy(guess == truth, True) for guess in guesses]
    members, others, leak = highest([baseline, *on_members]), None, None
    if comparison.holdout is not None:
        on_others = [accuracy(guess == truth, False) for guess in guesses]
        others = highest([accuracy(truth == usual, False), *on_others])
        leak = difference(members, others)
    unanimous = accuracy(is_unanimous & (guesses[0] == truth), True)
    shares = np.bincount(column.bins[: comparison.rows], minlength=column.count) / comparison.rows
    by_chance = shares[truth] ** attempts.matcher.sizes[attempts.fits.classes]
    control = float(by_chance[attempts.is_typical & attempts.is_member].mean())
    unusual = attempts.is_typical & attempts.is_member & (truth != usual)
    disclosed = mean_chance((is_unanimous & (guesses[0] == truth))[unusual], owners[unusual])
    gain = difference(members, baseline)
    return Inference(
        column.name, column.is_binned, baseline, members, gain, unanimous, control, disclosed, others, leak
    )
