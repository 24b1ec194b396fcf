"""The privacy models and the structural loss, counted the slow way. They share nothing with the product."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import accumulate, combinations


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
