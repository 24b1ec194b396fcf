"""A rule learner by its name, with the options that it takes."""

from dataclasses import dataclass

import numpy as np

from reticent.learners.dataset import Dataset
from reticent.learners.trees.adtree import adtree
from reticent.learners.trees.bftree import bftree
from reticent.learners.trees.c45 import c45
from reticent.learners.trees.cart import cart
from reticent.learners.trees.model import Model
from reticent.learners.trees.part import part

TITLES = {"c45": "C4.5", "part": "PART", "bftree": "BFTree", "adtree": "ADTree", "cart": "CART"}


@dataclass(frozen=True)
class Learner:
    """Its `repr` salts the shuffle of `hide`, so the class and its fields must keep their names."""

    name: str = "c45"
    binary: bool = False  # the others than c45 and part are always so
    min_leaf: int | None = None
    unpruned: bool = False
    seed: int = 0

    @property
    def title(self) -> str:
        return TITLES[self.name]

    def fit(self, data: Dataset) -> Model:
        least = self.min_leaf or 2
        if self.name == "c45":
            return c45(data, least, self.binary, self.unpruned)
        if self.name == "part":
            return part(data, least, self.binary)
        if self.name == "bftree":
            return bftree(data, np.random.default_rng(self.seed), least, self.unpruned)
        return adtree(data) if self.name == "adtree" else cart(data, self.seed % 2**32, self.min_leaf or 1)
