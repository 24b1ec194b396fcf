"""The privacy models for sensitive columns. A new one is a file like these, a place in `MODELS`, and a flag."""

from reticent.people.privacy.closeness import Closeness
from reticent.people.privacy.distinct import Distinct
from reticent.people.privacy.entropy import Entropy
from reticent.people.privacy.likeness import Likeness
from reticent.people.privacy.model import Model
from reticent.people.privacy.recursive import Recursive

MODELS: tuple[type[Model], ...] = (Distinct, Entropy, Recursive, Closeness, Likeness)
