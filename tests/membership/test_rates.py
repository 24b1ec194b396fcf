import numpy as np
import pytest
from scipy.stats import norm

from reticent.learners.splits import folds, halves
from reticent.membership.attacks import lira, rmia
from reticent.membership.rates import rates_of
from reticent.membership.vulnerability import performance


def rates(inside, outside, owners=None):
    scores = np.concatenate([inside, outside]).astype(float)
    return rates_of(scores, np.arange(len(scores)) < len(inside), np.arange(len(scores)) if owners is None else owners)


def naive_leak(inside, outside, level):
    found, allowed = 0.0, level * len(outside)
    for score in sorted({*inside, *outside}, reverse=True):
        hits, alarms = inside.count(score), outside.count(score)
        if alarms > allowed + 1e-9:
            return (found + hits * allowed / alarms) / len(inside)
        found, allowed = found + hits, allowed - alarms
    return 1.0


@pytest.mark.parametrize("seed", range(12))
def test_the_leak_and_auc_match_plain_counting(seed):
    rng = np.random.default_rng(seed)
    inside, outside = (rng.normal(mean, 1, 150 + seed * 25).round(seed % 3).tolist() for mean in (1, 0))
    found = rates(inside, outside)
    assert found.leak.value == pytest.approx(naive_leak(inside, outside, 0.01))
    assert found.auc.value == pytest.approx(np.mean([(a > b) + (a == b) / 2 for a in inside for b in outside]))
    assert found.leak.low <= found.leak.value <= found.leak.high


def test_a_tied_block_counts_in_proportion():
    assert rates([1] * 800 + [0] * 200, [1] * 50 + [0] * 950).leak.value == pytest.approx(0.8 / 5)
    assert rates([0] * 500, [0] * 500).leak.value == pytest.approx(0.01)


def test_too_few_rows_give_no_rate():
    rng = np.random.default_rng(0)
    assert rates(rng.random(400), rng.random(99)).leak is None
    some = rates(rng.random(400), rng.random(999))
    assert some.leak is not None
    assert some.strict_leak is None


def test_a_perfect_test_has_a_proper_interval():
    found = rates(np.ones(300), np.zeros(200))
    assert (found.auc.value, found.leak.value, found.leak.high) == (1, 1, 1)


@pytest.mark.parametrize(("shift", "others", "repeats"), [(0, 150, 1), (1, 600, 1), (0.5, 400, 5)])
def test_the_intervals_cover_the_truth(shift, others, repeats):
    """With `repeats`, each person has that many identical rows, which tell no more than one."""
    rng, misses, widths = np.random.default_rng(1), np.zeros(3), []
    leak, area = norm.sf(norm.isf(0.01) - shift), norm.cdf(shift / np.sqrt(2))
    for _ in range(150):
        sides = rng.normal(shift, 1, 4 * others).repeat(repeats), rng.normal(0, 1, others).repeat(repeats)
        found = rates(*sides, np.arange(5 * others).repeat(repeats))
        misses += found.leak.high < leak, found.leak.low > leak, not found.auc.low <= area <= found.auc.high
        widths.append(found.leak.high)
    assert (misses <= (7, 7, 14)).all()
    assert np.median(widths) < 2 * leak + 0.06


def test_the_scores_follow_their_formulas():
    references = np.array([[0.9, 0.2], [0.5, 0.6], [0.7, 0.3], [0.3, 0.8]])
    inside = np.array([[1, 0], [0, 1], [1, 0], [0, 1]], bool)
    assert np.exp(rmia(np.array([0.9, 0.19]), references, inside)) == pytest.approx([0.9 / 0.6, 0.19 / 0.475])
    spread = np.sqrt((0.04 + 4 * np.median([0.04, 0.025]) / 2) / 6)
    expected = norm.logpdf(0.9, 0.8, spread) - norm.logpdf(0.9, 0.4, spread)
    assert lira(np.array([0.9, 0.19]), references, inside)[0] == pytest.approx(expected)


def test_vulnerability_is_the_ratio_of_accuracies():
    codes, members = np.zeros(1000, int), np.arange(1000) < 800
    predicted = np.array([0] * 720 + [1] * 80 + [0] * 120 + [1] * 80)
    found = performance(np.eye(2)[predicted], predicted, codes, members, np.arange(1000), None).vulnerability
    assert found.value == pytest.approx(0.9 / 0.6)
    assert np.log(found.high / found.value) == pytest.approx(1.96 * np.sqrt(0.1 / 720 + 0.4 / 120))


def test_splits_keep_people_together_and_classes_in_proportion():
    rng = np.random.default_rng(0)
    owners = rng.integers(300, size=2000)
    codes = (owners % 10 == 0).astype(int)
    fold, inside = folds(codes, owners, 5, rng), halves(codes, owners, 8, rng)
    assert all(len({*zip(owners, side, strict=True)}) == len(set(owners)) for side in (fold, *inside))
    assert [len(set(owners[(fold == f) & (codes == 1)])) for f in range(5)] == [6] * 5
    assert (inside.sum(axis=0) == 4).all()
    assert len({side.tobytes() for side in inside}) == 8
