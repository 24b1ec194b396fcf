import random

import pytest

from reticent.camouflage import assembly, disguise, task
from reticent.core.randomness import generator


@pytest.fixture
def fresh_keys():
    """Ask for this to get keys as users do."""


@pytest.fixture(autouse=True)
def seeded_keys(request, monkeypatch):
    if "fresh_keys" not in request.fixturenames:
        rng = random.Random(request.node.name)
        monkeypatch.setattr(disguise, "KeySecrets", lambda: assembly.KeySecrets(rng.randbytes(32), rng.randbytes(32)))
        monkeypatch.setattr(task, "generator", lambda seed: generator(seed or 0))
