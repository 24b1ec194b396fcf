"""The privacy models for sensitive columns. A new one is a file like these, a place in `MODELS`, and an option."""

from reticent.people.privacy.closeness import Closeness
from reticent.people.privacy.distinct import Distinct
from reticent.people.privacy.entropy import Entropy
from reticent.people.privacy.likeness import Likeness
from reticent.people.privacy.model import PrivacyModel
from reticent.people.privacy.recursive import Recursive

MODELS: tuple[type[PrivacyModel], ...] = (Distinct, Entropy, Recursive, Closeness, Likeness)
