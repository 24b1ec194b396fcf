"""The erasable forest beside scikit-learn's: accuracy, the time of a fit and of an erasure, and memory."""

import sys
import time

import numpy as np
import pandas as pd
from harness import DATA, print_header, print_row, run
from learners import noisy_adult
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from reticent.estimators import ErasableForestClassifier

ERASURES = 1000


def adult(name):
    table = pd.read_csv(DATA / "adult" / name, header=None, skipinitialspace=True, na_values="?", comment="|")
    return table.iloc[:, :-1].rename(columns=str), table[14].str.rstrip(".")


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def on_adult(**settings):
    (rows, labels), test = adult("adult.data"), adult("adult.test")
    ours = ErasableForestClassifier(random_state=0, **settings)
    ours.fit(rows[:300], labels[:300]).forget([0])  # to compile
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False), make_column_selector(dtype_exclude="number")
    theirs = make_pipeline(
        make_column_transformer(encoder, remainder="passthrough"), RandomForestClassifier(random_state=0)
    )
    own_fit, their_fit = (min(seconds(lambda m=m: m.fit(rows, labels)) for _ in range(3)) for m in (ours, theirs))
    accuracy, gone = ours.score(*test), np.random.default_rng(0).permutation(len(rows))[:ERASURES]
    erasure = np.mean([seconds(lambda row=row: ours.forget([row])) for row in gone])
    fresh = clone(ours).fit(rows.drop(gone), labels.drop(gone))
    if not np.array_equal(ours.predict_proba(test[0]), fresh.predict_proba(test[0])):
        sys.exit("After the erasures, the forest differs from a fresh one.")
    accuracies = f"{accuracy:.4f} / {theirs.score(*test):.4f}"
    times = f"{own_fit:.2f} / {their_fit:.2f}", f"{1000 * erasure:.1f}", f"{own_fit / erasure:.0f}"
    print_row(", ".join(f"{key}={value}" for key, value in settings.items()) or "default", accuracies, *times)


def million():
    table = noisy_adult(pd.read_csv(DATA / "adult" / "adult.csv"), 1_000_000)
    forest = ErasableForestClassifier(random_state=0, n_jobs=-1)
    fit = seconds(lambda: forest.fit(table.iloc[:, :-1], table["income"]))
    erasure = np.mean([seconds(lambda row=row: forest.forget([row])) for row in range(200)])
    print(f"A million rows, on all cores: a fit takes {fit:.0f} s and an erasure {1000 * erasure:.0f} ms.")


if __name__ == "__main__":
    if sys.argv[1:] == ["million"]:
        million()
    else:
        print_header(
            "Settings", "Accuracy, ours / theirs", "Fit in s, ours / theirs", "Erasure in ms", "Fit over erasure"
        )
        on_adult()
        on_adult(max_samples=0.1, min_samples_leaf=5)
        large = run([sys.executable, __file__, "million"])
        print(f"\n{large.output.strip()} The process peaks at {large.megabytes:,.0f} MB.")
