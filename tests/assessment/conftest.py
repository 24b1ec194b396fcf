import numpy as np
import pandas as pd
import pytest


def population(count, seed):
    """People whose columns depend on each other, and most of whom are unique."""
    rng = np.random.default_rng(seed)
    age, job = (
        rng.integers(20, 80, count),
        rng.choice(["clerk", "cook", "judge", "nurse"], count, p=[0.5, 0.3, 0.05, 0.15]),
    )
    sex = np.where(rng.random(count) < np.where(job == "nurse", 0.9, 0.3), "f", "m")
    pay = (age * 20 + 900 * (job == "judge") + rng.normal(0, 150, count)).round(1)
    ill = np.where(rng.random(count) < np.where(age > 55, 0.8, 0.1), "yes", "no")
    town = [f"T{n}" for n in rng.integers(0, 12, count)]
    return pd.DataFrame({"age": age, "job": job, "sex": sex, "town": town, "pay": pay, "ill": ill})


@pytest.fixture
def original():
    return population(1200, 0)


@pytest.fixture
def holdout():
    return population(1200, 1)


@pytest.fixture
def fresh():
    """What a perfect synthesizer would make."""
    return population(1000, 2)
