"""Find the quasi-identifiers that belong together: one-hot sets, a code and its label, a town and its region."""

from collections.abc import Sequence
from itertools import combinations

from reticent.core.arrays import Ints
from reticent.people.columns.one_hot import one_hot_families
from reticent.people.measures.relations import least_surprise_among, relation
from reticent.tables.column import Column


def families_of(columns: Sequence[Column], rows: Ints) -> list[list[str]]:
    """Sets of two columns or more. `rows` has a row for each person, or for a sample of them."""
    family = {column.name: {column.name} for column in columns}

    def unite(some: Sequence[Column]) -> None:
        united = {name for column in some for name in family[column.name]}
        family.update(dict.fromkeys(united, united))

    for flags in one_hot_families(columns):
        unite(flags)
    least_surprise = least_surprise_among(len(columns) * (len(columns) - 1) // 2)
    for one, other in combinations(columns, 2):
        if other.name not in family[one.name] and relation(one, other, rows, least_surprise):
            unite([one, other])
    in_order = dict.fromkeys(tuple(name for name in family if name in some) for some in family.values())
    return [list(names) for names in in_order if len(names) > 1]
