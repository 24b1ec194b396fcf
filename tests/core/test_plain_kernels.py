"""With NUMBA_DISABLE_JIT=1 the kernels run as plain Python. This file is also the script that runs them so."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd

import reticent


def results(seed=0, count=36):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": np.where(rng.random(count) < 0.1, np.nan, rng.integers(18, 90, count)),
            "hours": rng.normal(40, 9, count).round(1),
            "job": rng.choice(list("abcde"), count),
            "illness": rng.choice(list("xyz"), count),
        }
    )
    edges = pd.DataFrame({"source": np.arange(count), "target": (np.arange(count) + rng.integers(1, 5, count)) % count})
    demands = {"sensitive": "illness", "l": 2, "t": 0.4}
    network = {"table": table.assign(id=range(count)), "edges": edges, "id": "id", "alpha": 0.5}
    common = {"table": table, "quasi": ["age", "hours", "job"], "k": 3, "seed": seed}
    searches = [{"k": 8, "effort": "fast"}]  # large enough for top-down cuts
    for method in ({"effort": "fast"}, {"method": "sangreea"}):
        searches += [method, method | demands, method | network]
    found = [reticent.anonymize(**common | search).table.to_csv() for search in searches]

    table = table.sample(160, replace=True, random_state=seed, ignore_index=True)
    table["hours"] += rng.random(160)  # so many values that the column is kept sorted
    table["illness"] = table["illness"].where(rng.random(160) < 0.7, "x")
    for learner in ("c45", "part", "bftree", "adtree"):
        found.append(reticent.rules(table, target="illness", learner=learner, seed=seed).figures)
    for kind, target in (("Classifier", "illness"), ("Regressor", "hours")):
        rows, forest = (
            table.drop(columns=target),
            getattr(reticent.estimators, f"ErasableForest{kind}")(4, random_state=0),
        )
        found.append(forest.fit(rows, table[target]).forget(range(0, 160, 9)).predict(rows).tolist())
    return json.dumps(found)


def test_plain_python_gives_the_same_groups_and_rules_and_no_warning():
    command = [sys.executable, "-W", "error::RuntimeWarning", __file__]
    plain = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert plain.returncode == 0, plain.stderr
    assert "Compiling" not in plain.stderr
    assert json.loads(plain.stdout) == json.loads(results())


if __name__ == "__main__":
    print(results())
