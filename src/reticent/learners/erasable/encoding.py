"""Columns as the numbers that the forest holds. Nothing here depends on which other rows there are."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from reticent.core import InputError
from reticent.core.arrays import Floats
from reticent.learners.frames import kind_of, read_column
from reticent.learners.target import loose


def text_hashes(texts: Iterable[str]) -> Floats:
    """Whole numbers of 52 bits. Another reader may make 2134 of 02134, or true of True, so those count as equal."""
    forms = (alike if (alike := loose(text))[-1:].isdigit() else text for text in texts)
    digests = b"".join(hashlib.blake2b(form.encode(errors="replace"), digest_size=8).digest() for form in forms)
    return np.asarray(np.frombuffer(digests, ">u8") >> 12, np.float64)


def as_matrix(columns: Mapping[str, Any], kinds: Sequence[str] | None = None) -> tuple[Floats, list[str]]:
    """A line for each column, and the columns' kinds. With `kinds`, the rows are read as the training rows were."""
    matrix, found = np.empty((len(columns), len(next(iter(columns.values()))))), []
    for place, (name, column) in enumerate(columns.items()):
        wanted = kinds[place] if kinds else None
        feature, values = read_column(name, column, as_category=wanted == "category")
        is_gap = np.isnan(values)
        if wanted not in (None, feature.kind) and not is_gap.all():
            raise InputError("feature_changed_kind", column=name, trained=wanted, found=feature.kind)
        if feature.kind == "category" and not is_gap.all():
            values = text_hashes(feature.values)[np.nan_to_num(values).astype(np.int64)]
        matrix[place] = np.where(is_gap, np.nan, values + 0.0)  # one form of NaN and of 0, since their bits are hashed
        found.append(kind_of(column))
    return matrix, found
