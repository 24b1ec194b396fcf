"""The measures for samples, written from their definitions with pandas and loops."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd

QUASI = ["region", "water", "sex", "age"]


def survey(households=150, seed=0):
    """Its weights differ by region, and its households share a region, their water and a weight."""
    rng = np.random.default_rng(seed)
    homes = pd.DataFrame(
        {"hh": np.arange(households) + 1000, "region": rng.choice(list("NESW"), households, p=[0.5, 0.3, 0.15, 0.05])}
    )
    homes["water"] = rng.choice(["tap", "well", "river"], households, p=[0.7, 0.25, 0.05])
    homes["w"] = homes["region"].map({"N": 400, "E": 120, "S": 40, "W": 15}) + rng.integers(10, size=households)
    rows = homes.loc[homes.index.repeat(rng.integers(1, 6, households))].reset_index(drop=True)
    count = len(rows)
    return rows.assign(
        sex=rng.choice(["f", "m"], count),
        age=rng.integers(0, 16, count) * 5,
        illness=rng.choice(["flu", "gout", "none"], count),
        place=np.arange(count),
    )


def risk_of(f, total):
    p = f / total
    if p >= 1:
        return 1 / f
    odds = p / (1 - p)
    return {1: odds * math.log(1 / p), 2: odds - odds**2 * math.log(1 / p)}.get(f, p / (f - 1 + p))


def risks(table, quasi, weight, household=None):
    groups = table.groupby([table[name].map(str) for name in quasi])[weight]
    own = pd.Series(map(risk_of, groups.transform("size"), groups.transform("sum")), index=table.index)
    return own if household is None else 1 - (1 - own).groupby(table[household]).transform("prod")


def minimal_uniques(rows):
    """For each row, its minimal sets of columns."""
    columns, found = range(len(rows[0])), [[] for _ in rows]
    for chosen in (each for size in columns for each in combinations(columns, size + 1)):
        counts = Counter(tuple(row[place] for place in chosen) for row in rows)
        for row, sets in zip(rows, found, strict=True):
            if counts[tuple(row[place] for place in chosen)] == 1 and not any(known < set(chosen) for known in sets):
                sets.append(set(chosen))
    return found


def covers(cell, values, gap_covers_all):
    if pd.isna(cell) or cell == "":
        return values.isna() | gap_covers_all
    cell = str(cell)
    if cell == "*":
        return values.isna() | True
    if cell.startswith("["):
        return values.between(*map(float, cell[1:-1].split(", ")))
    if cell.startswith("{"):
        return values.isin(cell[1:-1].split("|"))
    return values == (float(cell) if values.dtype.kind in "if" else cell)


def highest_presence(release, population, quasi, gap_covers_all=False):
    sizes = Counter(tuple("" if pd.isna(cell) else cell for cell in row) for row in release[quasi].to_numpy(object))
    return max(
        size
        / np.logical_and.reduce(
            [covers(c, population[n], gap_covers_all) for n, c in zip(quasi, cells, strict=True)]
        ).sum()
        for cells, size in sizes.items()
    )
