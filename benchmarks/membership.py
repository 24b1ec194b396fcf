"""The strength and cost of `audit` beside SACRO-ML's LiRA, its false alarms, and what `harden` keeps."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, RETICENT, WORK, peer, print_header, print_row, run
from sklearn.ensemble import RandomForestClassifier

import reticent

BODY = DATA / "footprints" / "bodyPerformance.csv"
SEEDS = range(1, 6)


def audit(model, seed):
    """In an empty folder that is also its temporary one, to see what it leaves."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        ran = run(
            [*RETICENT, "audit", BODY, "--target", "class", "--model", model, "--seed", seed, "--json"], TMPDIR=folder
        )
        os.chdir(WORK)
        return ran, sum(path.stat().st_size for path in Path(folder).rglob("*")) / 2**20


def spread(values, digits=3):
    return f"{np.mean(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def strength():
    theirs = run([*peer("sacroml"), BODY, "class", 1])
    print_header("Audit", "AUC", "Leak", "CPU seconds", "Less CPU than the peer", "Peak MB", "MB left on disk")
    found = theirs.figures
    costs = f"{theirs.cpu_seconds:.0f}", "", f"{theirs.megabytes:.0f}", f"{found['megabytes_left']:.0f}"
    print_row("Forest, SACRO-ML 2.0.1", f"{found['auc']:.3f}", f"{found['leak']:.3f}", *costs)
    for model in ("random-forest", "logistic"):
        runs, left = zip(*(audit(model, seed) for seed in SEEDS), strict=True)
        entries, cpu = [ran.figures["models"][0] for ran in runs], np.median([ran.cpu_seconds for ran in runs])
        ratio = f"{theirs.cpu_seconds / cpu:.1f} times" * (model == "random-forest")
        rates = (spread([entry[key] for entry in entries]) for key in ("auc", "leak"))
        print_row(
            f"`{model}`", *rates, f"{cpu:.1f}", ratio, f"{max(r.megabytes for r in runs):.0f}", f"{max(left):.0f}"
        )
        if model == "random-forest":
            plain = [test for entry in entries for test in entry["tests"] if test["name"] == "rmia"]
            print_row(
                "The same, `rmia` alone", *(spread([t[key] for t in plain]) for key in ("auc", "leak")), *[""] * 4
            )


def stranger():
    """A forest that was trained on a third of Body, audited on the other two thirds."""
    rows = pd.read_csv(BODY).assign(gender=lambda frame: frame["gender"] == "M")
    print_header("Seed", "AUC of a model that saw none of the rows", "Interval")
    for seed in SEEDS:
        own, table, test = (rows.sample(frac=1, random_state=seed).iloc[part::3] for part in range(3))
        model = RandomForestClassifier(max_depth=10, max_features=5, random_state=seed)
        model.fit(own.drop(columns="class"), own["class"])
        entry = reticent.audit(table, target="class", model=model, test=test, seed=seed).figures["models"][0]
        print_row(seed, f"{entry['auc']:.3f}", "{:.3f} to {:.3f}".format(*entry["auc_interval"]))


def hardening():
    print_header("Seed", "Chosen", "Accuracy (was)", "Leak (was)", "Upper end", "Final audits", "Seconds", "Peak MB")
    for seed in SEEDS:
        job = ["harden", BODY, "--target", "class", "--model", "xgboost", "--max-leak", 0.05, "--seed", seed]
        ran = run([*RETICENT, *job, "-o", WORK / "model.skops", "--overwrite", "--json"])
        now, was = ran.figures["chosen"], ran.figures["before"]
        print_row(
            seed,
            now["name"].removeprefix("xgboost, "),
            *(f"{now[key]:.3f} ({was[key]:.3f})" for key in ("accuracy", "leak")),
            f"{now['leak_interval'][1]:.3f}",
            len(ran.figures["finalists"]),
            f"{ran.seconds:.0f}",
            f"{ran.megabytes:.0f}",
        )


if __name__ == "__main__":
    strength()
    stranger()
    hardening()
