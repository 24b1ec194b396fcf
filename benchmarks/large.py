"""The large tables of the scale benchmark, written a million rows at a time."""

import numpy as np
import polars as pl
from adult import QUASI, TABLE
from harness import WORK

HARD_QUASI = ["postcode", "age", "height", "weight", "salary"]
_PIECE = 1_000_000


def large_adult(count, rng):
    """Resample the rows, redraw each category with a chance of 0.3, and move the age by up to 3."""
    adult = pl.read_csv(TABLE).select(*QUASI, "income")
    rows = rng.integers(adult.height, size=count)
    columns = {
        name: adult[name].gather(np.where(rng.random(count) < 0.3, rng.integers(adult.height, size=count), rows))
        for name in QUASI[1:]
    }
    age = (adult["age"].gather(rows) + pl.Series(rng.integers(-3, 4, count))).clip(17, 90)
    return pl.DataFrame({"age": age, **columns, "income": adult["income"].gather(rows)})


def hard(count, rng):
    """Nearly all rows differ: four continuous columns, and a postcode with 30,000 values."""
    postcodes = pl.Series(np.random.default_rng(0).choice(100_000, 30_000, replace=False)).cast(pl.String).str.zfill(5)
    return pl.DataFrame(
        {
            "postcode": postcodes.gather(rng.integers(30_000, size=count)),
            "age": rng.uniform(18, 90, count).round(2),
            "height": rng.normal(171, 9, count).round(1),
            "weight": rng.normal(76, 13, count).round(1),
            "salary": rng.lognormal(10.5, 0.5, count).round(2),
            "result": rng.choice(["yes", "no"], count),
        }
    )


def written(make, count):
    """The path of a CSV file of that many rows, which is kept for the next run."""
    path = WORK / f"{make.__name__}-{count}.csv"
    if not path.exists():
        rng, draft = np.random.default_rng(1), path.with_suffix(".part")
        with draft.open("wb") as file:
            for start in range(0, count, _PIECE):
                make(min(_PIECE, count - start), rng).write_csv(file, include_header=not start)
        draft.rename(path)
    return path
