import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from judge import (
    EXAMPLES,
    accuracy_in,
    declared_values,
    differences,
    j48_leaves,
    kappa_in,
    part_rules,
    random_table,
    weka,
)
from scipy.io.arff import loadarff
from sklearn.model_selection import StratifiedKFold, cross_val_score
from support import DATA, need

import reticent
from reticent.estimators import BFTreeClassifier
from reticent.learners.dataset import from_table
from reticent.learners.rule import as_object
from reticent.learners.trees.choice import Learner
from reticent.learners.trees.model import first_best, rules_of
from reticent.tables.files import read_table

PAPERS = ["diabetes", "credit-g", "vote", "mushroom"]
SETTINGS = {
    "trees.J48": Learner(),
    "trees.J48 -B -M 1 -U": Learner(binary=True, min_leaf=1, unpruned=True),
    "trees.J48 -B -M 4": Learner(binary=True, min_leaf=4),
    "rules.PART": Learner("part"),
    "rules.PART -B": Learner("part", binary=True),
}


def shared(name):
    return need(DATA / "rules" / f"{name}.arff", "the rule tables")


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    paths = [shared(name) for name in (*PAPERS, "spect-test", "spect-train", "kr-vs-kp")]
    paths += [need(EXAMPLES / f"{name}.arff", "Weka") for name in ("soybean", "labor", "glass", "breast-cancer")]
    paths += [random_table(folder / f"{seed}.arff", seed) for seed in range(40)]
    read = {path: read_table(path, {}) for path in paths}
    return {path: from_table(table, table.names[:-1], table.names[-1]) for path, table in read.items()}


def ours(learner, data):
    """The rules, and the training accuracy. Weka settles an exact tie between classes by its rounding errors."""
    model = learner.fit(data)
    beliefs = model.beliefs(data.values)
    tied = np.mean(np.diff(np.sort(beliefs)[:, -2:]) < 1e-12) * data.has_gaps.any()
    accuracy = pytest.approx((first_best(beliefs) == data.labels).mean(), abs=1e-5 + tied)
    return list(map(as_object, rules_of(model.branches()))), accuracy


def test_c45_and_part_give_wekas_very_rules(tables):
    jobs = [(setting, path) for setting in SETTINGS for path in tables]
    outputs = weka([[*setting.split(), "-t", path, "-no-cv"] for setting, path in jobs])
    for (setting, path), output in zip(jobs, outputs, strict=True):
        rules, accuracy = ours(SETTINGS[setting], tables[path])
        theirs = part_rules(output) if "PART" in setting else j48_leaves(output)
        assert not differences(theirs, rules, declared_values(path)), (setting, path)
        assert accuracy == accuracy_in(output), (setting, path)
    vote = shared("vote")  # and the comparison can fail
    assert differences(j48_leaves(outputs[2]), ours(Learner(min_leaf=5), tables[vote])[0], declared_values(vote))


def test_adtree_gives_wekas_scores(tables):
    paths = [path for path, data in tables.items() if len(data.classes) == 2]
    for path, output in zip(paths, weka([["trees.ADTree", "-t", path, "-no-cv"] for path in paths]), strict=True):
        rules, accuracy = ours(Learner("adtree"), tables[path])
        assert accuracy == accuracy_in(output), path
        if path.stem in PAPERS:
            scores = sorted(abs(float(score)) for score in re.findall(r": (-?[\d.]+)\n", output.split("Legend")[0]))
            assert sorted(rule["score"] for rule in rules) == pytest.approx(scores, abs=6e-4)


def test_bftree_is_as_accurate_as_wekas():
    paths = [shared(name) for name in ("diabetes", "vote")]
    for path, output in zip(paths, weka([["trees.BFTree", "-t", path] for path in paths]), strict=True):
        frame = pd.DataFrame(loadarff(path)[0])
        frame = frame.apply(
            lambda column: column.str.decode("utf-8").replace("?", None) if column.dtype == object else column
        )
        folds = StratifiedKFold(10, shuffle=True, random_state=0)
        scores = cross_val_score(BFTreeClassifier(random_state=0), frame.iloc[:, :-1], frame.iloc[:, -1], cv=folds)
        assert scores.mean() == pytest.approx(accuracy_in(output), abs=0.02)


def test_adult_gives_j48s_very_trees():
    adult = pd.read_csv(need(DATA / "adult" / "adult.csv", "the Adult table"))
    kinds = [
        "numeric" if column.dtype.kind == "i" else "{" + ",".join(sorted(set(column))) + "}"
        for _, column in adult.items()
    ]
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(adult, kinds, strict=True))
    Path("adult.arff").write_text(f"@relation adult\n{header}@data\n{adult.to_csv(index=False, header=False)}")
    outputs = weka([["trees.J48", *flags, "-t", "adult.arff", "-no-cv"] for flags in ([], ["-B", "-M", 1, "-U"])])
    for options, output in zip(({}, {"binary": True, "min_leaf": 1, "unpruned": True}), outputs, strict=True):
        figures = reticent.rules(DATA / "adult" / "adult.csv", target="income", **options).figures
        assert not differences(j48_leaves(output), figures["rules"], declared_values("adult.arff"))
        assert figures["kappa"] == pytest.approx(kappa_in(output), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "target", "drop", "right", "kappa"),
    [("spect-test", "OVERALL_DIAGNOSIS", None, 182, 0.834), ("kr-vs-kp", "class", "dwipd,katri,wtoeg", 3159, 0.9768)],
)
def test_the_baselines_of_the_hiding_paper(name, target, drop, right, kappa):
    figures = reticent.rules(shared(name), target=target, drop=drop, binary=True, min_leaf=1, unpruned=True).figures
    assert (round(figures["accuracy"] * figures["rows"]), round(figures["kappa"], 4)) == (right, kappa)
