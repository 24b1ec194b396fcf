"""The privacy models and the structural loss, counted the slow way. They share nothing with the product."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import accumulate, combinations

import numpy as np
import pandas as pd


def _weights(rows, column, person):
    """A person weighs 1, shared evenly among their different values."""
    held = defaultdict(set)
    for place, row in enumerate(rows):
        held[row[person] if person else place].add(row[column])
    weights = Counter()
    for values in held.values():
        for value in values:
            weights[value] += Fraction(1, len(values))
    return weights


def _shares(weights):
    return {value: weight / sum(weights.values()) for value, weight in weights.items()}


def measures(rows, quasi, column, person=None, ordered=False, rank=2):
    """The worst group's l, entropy l, recursive c, t and beta. Every text, even an empty one, is a value."""
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[name] for name in quasi)].append(row)
    table = _shares(_weights(rows, column, person))
    values = sorted(table, key=(lambda text: float(text or "-inf")) if ordered else None)
    found = defaultdict(list)
    for members in groups.values():
        weights = _weights(members, column, person)
        shares, counts = _shares(weights), sorted(weights.values(), reverse=True)
        gaps = [float(shares.get(value, 0) - table[value]) for value in values]
        found["l"].append(math.floor(sum(min(weight, 1) for weight in counts)))
        found["entropy_l"].append(math.exp(-sum(share * math.log(share) for share in shares.values())))
        found["recursive_c"].append(float(counts[0] / sum(counts[rank - 1 :])) if len(counts) >= rank else math.inf)
        found["t"].append(sum(map(abs, accumulate(gaps))) / (len(values) - 1) if ordered else sum(map(abs, gaps)) / 2)
        found["beta"].append(float(max(share / table[value] - 1 for value, share in shares.items())))
    return {name: (min if name in ("l", "entropy_l") else max)(figures) for name, figures in found.items()}


def blocks(group_of, edges):
    """For each pair of groups, its edges and its pairs of nodes, by looking at every pair of nodes."""
    linked, counts = {frozenset(edge) for edge in edges}, defaultdict(lambda: [0, 0])
    for pair in combinations(group_of, 2):
        block = counts[frozenset(group_of[node] for node in pair)]
        block[0] += frozenset(pair) in linked
        block[1] += 1
    return counts


def nsil(group_of, edges):
    count = len(group_of)
    return sum(2 * e * (1 - e / p) for e, p in blocks(group_of, edges).values()) / (count * (count - 1) / 4)


def count_error(original, released, n):
    """The mean total-variation distance between two pandas frames' tables of n columns. Numbers go into deciles."""
    both = pd.concat([original, released[original.columns]], ignore_index=True)
    for name in original.select_dtypes("number"):
        both[name] = np.searchsorted(original[name].quantile(np.arange(1, 10) / 10), both[name])
    signs = pd.Series(np.repeat([1, -1], len(original)))
    tables = (signs.groupby([both[name] for name in names]).sum() for names in combinations(original.columns, n))
    return np.mean([table.abs().sum() / len(both) for table in tables])


def coefficient_shifts(original, released, target):
    """How many of the original's standard errors each coefficient of a logistic regression has moved.

    A category under 50 rows, or with one class only, counts with the commonest.
    """
    both, rows = pd.concat([original, released[original.columns]], ignore_index=True), len(original)
    outcome = (both.pop(target) == original[target].max()).to_numpy()
    design = [np.ones(len(both)), *both.select_dtypes("number").to_numpy(float).T]
    for name in both.select_dtypes(exclude="number"):
        counts = original[name].value_counts()
        flags = [(both[name] == value).to_numpy() for value in counts.index[1:] if counts[value] >= 50]
        design += [flag for flag in flags if 0 < outcome[:rows][flag[:rows]].mean() < 1]
    fits = []
    for x, y in zip(np.split(np.column_stack(design), [rows]), np.split(outcome, [rows]), strict=True):
        beta = np.zeros(x.shape[1])
        for _ in range(10):
            chances = 1 / (1 + np.exp(-x @ beta))
            covariance = np.linalg.inv(x.T @ (x * (chances * (1 - chances))[:, None]))
            beta += covariance @ x.T @ (y - chances)
        fits.append((beta, np.sqrt(np.diag(covariance))))
    return np.abs(fits[1][0] - fits[0][0]) / fits[0][1]
