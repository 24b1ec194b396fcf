"""Tables 1 to 6 of "Footprints of Data in a Classifier Model", with encoded queries and with raw ones.

The product always encodes queries. The raw protocol exists only here, since it is what the printed figures fit.
"""

import warnings

import numpy as np
import pandas as pd
from harness import DATA, print_header, print_row
from joblib import Parallel, delayed
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split

import reticent
from reticent.estimators import HammingEncoder, LSHEncoder
from reticent.learners.named import NAMED
from reticent.learners.recipes import seeded

SEEDS = range(1, 6)
METHODS = ("lsh", "hamming")
TABLES = {
    "Body": ("bodyPerformance.csv", "class", []),
    "Customer": ("customerTargeting.csv", "target", []),
    "Churn, 14 of 49 columns": ("ecom-user-churn-14col.csv", "target_class", ["visitorid"]),
}
# For each classifier: plain vulnerability, with LSH, with Hamming; and for the first four, the two trade-offs.
PRINTED = {
    "Body": "1.16 1.04 1.03 0.80 0.42, 1.17 0.97 1.01 0.79 0.38, 1.70 1.00 1.07 0.78 0.38, 1.30 1.00 0.96 0.61 0.65, "
    "1.03 1.01 0.98, 1.02 1.00 1.04, 1.01 1.04 1.01, 1.00 1.05 1.09",
    "Customer": "1.37 1.02 1.01 1.20 1.19, 1.42 1.17 1.03 1.17 1.11, 1.76 1.00 1.07 1.46 1.30, "
    "1.36 1.00 1.03 1.35 1.26, 1.06 0.99 1.00, 1.04 1.00 0.93, 0.97 1.08 0.94, 1.05 0.97 1.04",
    "Churn, 14 of 49 columns": "1.48 1.02 1.03 1.13 1.13, 1.37 0.99 1.02 0.94 0.92, 2.11 1.01 1.01 1.14 1.28, "
    "1.56 0.94 0.97 1.30 1.29, 1.04 1.01 0.97, 0.97 0.95 0.99, 1.05 1.02 1.03, 0.93 0.95 1.02",
}


def by_audit(path, target, drop, seed):
    """The vulnerability and test score of each model, plain and with encoded queries."""
    found = {}
    for method in METHODS:
        result = reticent.audit(path, target=target, drop=drop, obfuscate=method, references=0, seed=seed, jobs=1)
        found |= {entry["name"]: (entry["vulnerability"], entry["test_score"]) for entry in result.figures["models"]}
    return found | {"baseline": (1, result.figures["baseline"])}, result.figures["minority_class"]


def with_raw_queries(path, target, drop, seed, minority):
    frame = pd.read_csv(path).drop(columns=drop)
    labels = frame.pop(target).astype(str).to_numpy()
    rows = pd.get_dummies(frame, drop_first=True).to_numpy(float)
    train, test, train_labels, test_labels = train_test_split(
        rows, labels, test_size=0.2, stratify=labels, random_state=seed
    )

    def score(model, queries, truth):
        if minority is None:
            return model.score(queries, truth)
        place = list(model.classes_).index(minority)
        if hasattr(model, "predict_proba"):
            return average_precision_score(truth == minority, model.predict_proba(queries)[:, place])
        return average_precision_score(truth == minority, model.decision_function(queries) * (2 * place - 1))

    found = {}
    for method, encoder in zip(METHODS, (LSHEncoder(random_state=seed), HammingEncoder()), strict=True):
        for name, named in NAMED.items():
            model = seeded(named.make(), seed).fit(encoder.fit_transform(train), train_labels)
            unseen = score(model, test, test_labels)
            found[f"{name}+{method} raw"] = score(model, train, train_labels) / unseen, unseen
    return found


def measure(file, target, drop, seed):
    warnings.simplefilter("ignore")
    found, minority = by_audit(DATA / "footprints" / file, target, drop, seed)
    return found | with_raw_queries(DATA / "footprints" / file, target, drop, seed, minority)


def print_tables(title, mean):
    printed = dict(zip(NAMED, (row.split() for row in PRINTED[title].split(", ")), strict=True))
    protocols = (" raw", "")
    print_header(title, "Plain: printed / ours", "LSH: printed / raw / encoded", "Hamming: printed / raw / encoded")
    for name in NAMED:
        cells = [f"{printed[name][0]} / {mean[name][0]:.2f}"]
        for place, method in enumerate(METHODS, 1):
            ours = [mean[f"{name}+{method}{protocol}"][0] for protocol in protocols]
            cells.append(" / ".join([printed[name][place], *(f"{v:.2f} ({1 - v / mean[name][0]:.0%})" for v in ours)]))
        print_row(name, *cells)
    print_header(
        f"Trade-off (score); baseline {mean['baseline'][1]:.2f}",
        "Plain score",
        "LSH: printed / raw / encoded",
        "Hamming: printed / raw / encoded",
    )
    for name in list(NAMED)[:4]:
        (before, score), cells = mean[name], []
        for place, method in enumerate(METHODS, 3):
            ours = [mean[f"{name}+{method}{protocol}"] for protocol in protocols]
            cells.append(
                " / ".join([printed[name][place], *(f"{before / v * s / score:.2f} ({s:.2f})" for v, s in ours)])
            )
        print_row(name, f"{score:.2f}", *cells)


if __name__ == "__main__":
    for title, task in TABLES.items():
        runs = Parallel(-1)(delayed(measure)(*task, seed) for seed in SEEDS)
        print_tables(title, {key: np.mean([each[key] for each in runs], axis=0) for key in runs[0]})
