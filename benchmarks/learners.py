"""C4.5's speed beside Weka's J48, and how near the other learners come to Weka's."""

import re
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, HERE, RETICENT, WORK, print_header, print_row, run
from scipy.io.arff import loadarff
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

import reticent
from reticent.estimators import BFTreeClassifier, C45Classifier

JAVA = ["java", "-Xmx4g", "-cp", "/usr/share/java/weka.jar"]
PAPERS_TABLES = {"diabetes": "class", "credit-g": "class", "vote": "Class", "mushroom": "class"}


def noisy_adult(adult, rows):
    """Resampled, with normal noise of a twentieth of its standard deviation on each number, to two decimals."""
    rng = np.random.default_rng(1)
    large = adult.iloc[rng.integers(len(adult), size=rows)].reset_index(drop=True)
    for name in large.select_dtypes("number"):
        large[name] = (large[name] + rng.normal(0, adult[name].std() / 20, rows)).round(2)
    return large


def as_arff(frame, path):
    kinds = {
        name: "numeric" if column.dtype.kind in "if" else "{" + ",".join(sorted(set(column))) + "}"
        for name, column in frame.items()
    }
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    Path(path).write_text(f"@relation adult\n{header}@data\n{frame.to_csv(index=False, header=False)}")
    return path


def speed():
    WORK.mkdir(exist_ok=True)
    adult = pd.read_csv(DATA / "adult" / "adult.csv")
    small = as_arff(adult, WORK / "adult.arff")
    print_header("Task", "Leaves, ours / J48's", "Seconds", "J48's", "Faster", "Peak MB, ours / J48's")
    for frame, repeats in ((adult, 7), (noisy_adult(adult, 300_000), 2)):
        path, rows, labels, tree = (
            as_arff(frame, WORK / "rows.arff"),
            frame.iloc[:, :-1],
            frame["income"],
            C45Classifier(),
        )
        theirs = run([*JAVA, HERE / "peers" / "TimeJ48.java", small, path, repeats]).figures
        ours = min(timeit.repeat(lambda: tree.fit(rows, labels), number=1, repeat=repeats + 1))  # noqa: B023
        leaves = f"{len(tree.rules_):,} / {theirs['leaves']:,}"
        print_row(
            f"Fit {len(frame):,} rows",
            leaves,
            f"{ours:.3f}",
            f"{theirs['seconds']:.2f}",
            f"{theirs['seconds'] / ours:.0f} times",
            "",
        )
    theirs = run([*JAVA, "weka.classifiers.trees.J48", "-t", path, "-no-cv"])
    ours = run([*RETICENT, "rules", path, "--target", "income"], repeats=3)
    seconds, memory = (f"{ours.seconds:.1f}", f"{theirs.seconds:.1f}"), f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}"
    print_row("The whole command on those", "", *seconds, f"{theirs.seconds / ours.seconds:.1f} times", memory)


def wekas(classifier, path, *options):
    """The number of rules, and the last accuracy printed."""
    output = run([*JAVA, f"weka.classifiers.{classifier}", "-t", path, *options]).output
    count = re.search(r"(?:Number of Rules +:|predictor nodes\):|Leaf Nodes:)\s*(\d+)", output)[1]
    return int(count), float(re.findall(r"Correctly Classified Instances +\d+ +([\d.]+)", output)[-1])


def agreement():
    print_header("Ours / Weka's", "PART's rules", "PART, training %", "ADTree, training %", "BFTree, cross-validated %")
    for name, target in PAPERS_TABLES.items():
        path = DATA / "rules" / f"{name}.arff"
        part, adtree = (reticent.rules(path, target=target, learner=learner).figures for learner in ("part", "adtree"))
        their_part, their_adtree = wekas("rules.PART", path, "-no-cv"), wekas("trees.ADTree", path, "-no-cv")
        frame = pd.DataFrame(loadarff(path)[0])
        for column in frame.select_dtypes(object):
            frame[column] = frame[column].str.decode("utf-8").replace("?", None)
        folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=1)
        ours = cross_val_score(BFTreeClassifier(random_state=1), frame.drop(columns=target), frame[target], cv=folds)
        theirs = np.mean([wekas("trees.BFTree", path, "-s", seed)[1] for seed in (1, 2, 3)])
        print_row(
            name,
            f"{len(part['rules'])} / {their_part[0]}",
            f"{100 * part['accuracy']:.2f} / {their_part[1]:.2f}",
            f"{100 * adtree['accuracy']:.2f} / {their_adtree[1]:.2f}",
            f"{100 * ours.mean():.2f} / {theirs:.2f}",
        )


if __name__ == "__main__":
    speed()
    agreement()
