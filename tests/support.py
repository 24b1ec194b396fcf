"""A judge of releases in plain Python, sharing nothing with the product, and the tests' access to outside things."""

import csv
import json
import os
import random
import re
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("RETICENT_DATA", ROOT.parent / "shared" / "data"))
ADULT_QUASI = ["age", "workclass", "education", "marital-status", "occupation", "race", "sex", "native-country"]


def need(path, what):
    """Skip without it, except in CI, where its absence is a failure."""
    if not Path(path).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what} at {path}")
    return Path(path)


def write_rows(path, rows, **dialect):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **{"lineterminator": "\r\n"} | dialect)
        writer.writeheader()
        writer.writerows(rows)
    return Path(path)


def read_rows(path, **dialect):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


def people(count=120, seed=0, gaps=0.05):
    """Rows of text. `row` numbers them, so that a release can be matched with its input."""
    rng = random.Random(seed)

    def sometimes(value):
        return "" if rng.random() < gaps else str(value)

    return [
        {
            "row": str(row),
            "age": sometimes(rng.randint(18, 99)),
            "height": sometimes(round(rng.gauss(170, 9), 1)),
            "born": sometimes(date(1950, 1, 1) + timedelta(rng.randint(0, 20000))),
            "zip": sometimes(rng.choice(["021", "410", "411"]) + f"{rng.randint(0, 12):02}"),
            "job": sometimes(rng.choice(["cook", "nurse", "pilot", "clerk", "judge"])),
            "illness": rng.choice(["flu", "gout", "none"]),
        }
        for row in range(count)
    ]


def pupils(count=1500, seed=0, noise=0.25):
    """A frame to classify, with numbers, a category and gaps. Some labels are random, so a model can memorise them."""
    rng = np.random.default_rng(seed)
    hours, sleep, school = rng.normal(10, 3, count), rng.normal(7, 1, count), rng.choice(list("NESW"), count)
    passes = hours - 10 + 2 * (sleep - 7) + 2 * (school == "N") > 0
    passes = np.where(rng.random(count) < 2 * noise, rng.random(count) < 0.5, passes)
    frame = pd.DataFrame({"hours": hours.round(2), "sleep": sleep.round(2), "walk": rng.random(count).round(3)})
    frame["sleep"] = frame["sleep"].mask(rng.random(count) < 0.05)
    frame["school"] = pd.Series(school).mask(rng.random(count) < 0.05)
    return frame.assign(result=np.where(passes, "pass", "fail"))


def marks(count=1500, seed=0):
    """The same pupils, with an amount to predict. Part of it is noise, which a model can only memorise."""
    frame, noise = pupils(count, seed).drop(columns="result"), np.random.default_rng(seed + 1).normal(0, 8, count)
    return frame.assign(mark=(20 + 4 * frame["hours"] + 9 * (frame["school"] == "N") + noise).round(2))


def own_pipeline(model):
    """As a user would write it for `pupils`."""
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    numbers = ["hours", "sleep", "walk"]
    return make_pipeline(make_column_transformer((SimpleImputer(), numbers), (OneHotEncoder(), ["school"])), model)


def smallest_group(rows, quasi):
    return min(Counter(tuple(row[name] for name in quasi) for row in rows).values())


def _number(text):
    return date.fromisoformat(text).toordinal() if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else float(text)


def _members(cell):
    members, letters = [""], iter(cell[1:-1])
    for letter in letters:
        if letter == "|":
            members.append("")
        else:
            members[-1] += next(letters) if letter == "\\" else letter
    return members


def loss_of(original, released, quasi, hierarchies=None):
    """The loss of a release whose rows carry `row`. Fails on any cell that does not cover its true value."""
    assert sorted(row["row"] for row in released) == sorted(row["row"] for row in original)
    truth, total = {row["row"]: row for row in original}, 0.0
    for name in quasi:
        known, paths, width = {row[name] for row in original} - {""}, (hierarchies or {}).get(name), None
        for row in released:
            cell, value = row[name], truth[row["row"]][name]
            if cell == "*":
                total += 1
            elif cell.startswith("["):
                low, high = map(_number, cell[1:-1].split(", "))
                assert low <= _number(value) <= high
                width = width or max(map(_number, known)) - min(map(_number, known))
                total += (high - low) / width
            elif cell.startswith("{"):
                assert value in _members(cell)
                total += (len(_members(cell)) - 1) / (len(known) - 1)
            elif cell.removeprefix("\\") == value:
                pass
            elif paths:
                total += paths[value].index(cell) / (len(paths[value]) - 1)
            else:
                assert cell.endswith("*")
                assert value.startswith(cell.rstrip("*"))
                total += cell.count("*") / len(cell)
    return total / len(released) / len(quasi)


def as_json(outcome):
    return json.loads(outcome.out)


def mutated(content, rng):
    """With a few bytes cut, repeated or put in."""
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        mark = rng.choice([*(bytes([byte]) for byte in b"'\"{},;%?@\\\n\r\t\0\xff 0-*"), b"", content[at - 9 : at]])
        content = content[:at] + mark + content[at + rng.choice([0, 0, 1, 5, 999]) :]
    return content
