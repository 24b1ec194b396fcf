"""Numbering combinations of codes, against plain Python."""

import numpy as np
import pytest

from reticent.people.measures.exposure import combine, without_each

# Few enough keys to mark; keys that leave bits for the row; just enough bits, and just too few; keys that overflow.
WIDTHS = [(3, 4, 2), (900, 800, 70), (2**27, 2**27), (2**27, 2**27 + 1), (2**30, 2**30, 2**30, 5)]


def drawn(widths, rows):
    rng = np.random.default_rng(rows)
    return [rng.choice([width - 2, -1, *rng.integers(width - 1, size=3)], rows) for width in widths]


def naive(columns):
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    return [sorted(set(rows)).index(row) for row in rows]


@pytest.mark.parametrize("rows", [1, 2, 256, 511])
@pytest.mark.parametrize("widths", WIDTHS)
def test_combinations_are_numbered_in_order_with_no_number_left_out(widths, rows):
    columns = drawn(widths, rows)
    assert combine(columns).tolist() == naive(columns)


@pytest.mark.parametrize("widths", WIDTHS)
def test_leaving_a_column_out_groups_by_all_the_others(widths):
    columns = drawn(widths, 200)
    for left_out, groups in enumerate(without_each(columns)):
        expected = naive(columns[:left_out] + columns[left_out + 1 :])
        assert set(groups) == set(expected)
        assert len(set(zip(groups, expected, strict=True))) == len(set(expected))  # in whatever order
