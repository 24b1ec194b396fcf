import numpy as np
import pytest
from clinic import unique_by_counts, unique_people

from reticent.people.events import risk
from reticent.people.events.risk import KnownEvents, joined_risk


def drawn(seed, people, groups, kinds, rows):
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, kinds + 1)
    tables = [KnownEvents(rng.integers(people, size=n), rng.choice(kinds, n, p=shares / shares.sum())) for n in rows]
    return np.unique(rng.integers(groups, size=people), return_inverse=True)[1], tables


def counted_plainly(groups, tables):
    events = [(p, (place, kind)) for place, t in enumerate(tables) for p, kind in zip(t.people, t.kinds, strict=True)]
    return tuple(unique_people(dict(enumerate(groups)), events, most) for most in (1, 2, 3))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "shape", [(40, 12, 4, [60]), (150, 3, 8, [700, 100]), (400, 1, 150, [1200]), (130, 1, 12, [1000]), (9, 2, 2, [1])]
)
def test_the_count_is_that_of_trying_every_set(seed, shape):
    groups, tables = drawn(seed, *shape)
    found = joined_risk(groups, tables)
    assert found.unique == counted_plainly(groups, tables)
    assert found.unique_by_counts == unique_by_counts(dict(enumerate(groups)), *(table.people for table in tables))
    assert not found.unsettled


def test_a_search_that_is_cut_counts_the_person_as_unique(monkeypatch):
    groups, tables = drawn(0, 130, 1, 12, [1000])
    exact = counted_plainly(groups, tables)
    monkeypatch.setattr(risk, "_TRIES_IN_ALL", 0)
    monkeypatch.setattr(risk, "_LEAST_TRIES", 3)
    found = joined_risk(groups, tables)
    assert found.unique[0] == exact[0]
    assert exact[2] < found.unique[2] <= exact[2] + found.unsettled
