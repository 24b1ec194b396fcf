"""The kernel's running totals, against those that are counted afresh for its last donors."""

import numpy as np

from reticent.grouping import balancing
from reticent.grouping.balancing import PASSED, Counted


def test_the_running_errors_are_those_of_the_final_release(monkeypatch):
    rng, labels, kept = np.random.default_rng(0), np.repeat(np.arange(60), 5), {}
    a, b, c, outcome = (rng.integers(size, size=300) for size in (5, 4, 3, 2))
    columns = [Counted(0, a, a), Counted(1, b, b), Counted(1, c, c), Counted(PASSED, outcome, outcome)]
    anneal = balancing._anneal

    def watched(margins, scores, members, *others):
        before = np.abs(margins.cells[:, 0]).sum()
        anneal(margins, scores, members, *others)
        kept.update(before=before, excess=margins.cells[:, 0], scores=scores)

    monkeypatch.setattr(balancing, "_anneal", watched)
    donors = balancing.balanced_donors(
        labels, columns, np.column_stack([a, b * 3 + c]), np.zeros((300, 2)), "fast", rng
    )
    assert (labels[donors] == np.arange(60)[:, None]).all()
    true, shown = [a, b, c, outcome], [a[donors[labels, 0]], b[donors[labels, 1]], c[donors[labels, 1]], outcome]

    def excess(*which):
        cells = list(np.ndindex(*(true[at].max() + 1 for at in which)))
        rows = [list(zip(*(table[at] for at in which), strict=True)) for table in (shown, true)]
        return [rows[0].count(cell) - rows[1].count(cell) for cell in cells]

    tables = [(0,), (1,), (2,), (0, 1), (0, 2), (0, 3), (1, 3), (2, 3)]
    assert kept["excess"].tolist() == [cell for table in tables for cell in excess(*table)]
    assert np.abs(kept["excess"]).sum() < kept["before"]

    def score(table):
        design = np.hstack([np.eye(size)[column] for size, column in zip((5, 4, 3), table, strict=False)])
        return design.T @ (outcome - 1 / (1 + np.exp(-design @ kept["scores"].coefficients[0])))

    assert np.allclose(kept["scores"].excess[0], score(shown) - score(true))
