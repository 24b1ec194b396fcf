"""A rule learner by its name, with the options that it takes."""

from dataclasses import dataclass

import numpy as np

from reticent.core.errors import InputError, need_choice, need_whole
from reticent.core.words import joined
from reticent.learners.dataset import Dataset
from reticent.learners.trees.adtree import adtree
from reticent.learners.trees.bftree import bftree
from reticent.learners.trees.c45 import c45
from reticent.learners.trees.cart import cart
from reticent.learners.trees.model import Model
from reticent.learners.trees.part import part

TITLES = {"c45": "C4.5", "part": "PART", "bftree": "BFTree", "adtree": "ADTree", "cart": "CART"}
_TAKE_MIN_LEAF = ("c45", "part", "bftree", "cart")
_TAKE_UNPRUNED = ("c45", "bftree", "cart")


@dataclass(frozen=True)
class Learner:
    name: str = "c45"
    binary: bool = False  # the others than c45 and part are always so
    min_leaf: int | None = None
    unpruned: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        need_choice("--learner", self.name, TITLES)
        need_whole("--seed", self.seed, 0)
        if self.min_leaf is not None:
            need_whole("--min-leaf", self.min_leaf, 1)
        for flag, given, takers in (
            ("--min-leaf", self.min_leaf, _TAKE_MIN_LEAF),
            ("--unpruned", self.unpruned, _TAKE_UNPRUNED),
        ):
            if given and self.name not in takers:
                raise InputError(f"{flag} is for {joined(takers)}, and not for {self.name}.")

    def fit(self, data: Dataset) -> Model:
        least = self.min_leaf or 2
        if self.name == "c45":
            return c45(data, least, self.binary, self.unpruned)
        if self.name == "part":
            return part(data, least, self.binary)
        if self.name == "bftree":
            return bftree(data, np.random.default_rng(self.seed), least, self.unpruned)
        return adtree(data) if self.name == "adtree" else cart(data, self.seed % 2**32, self.min_leaf or 1)
