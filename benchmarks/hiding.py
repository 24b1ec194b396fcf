"""How well each method hides rules, with Weka itself retraining on our files, and the two papers' tables."""

import random
import re
import sys
import time

import numpy as np
import pandas as pd
from harness import DATA, HERE, RETICENT, WORK, print_header, print_row, run
from joblib import Parallel, delayed
from scipy.io.arff import loadarff
from sklearn.tree import DecisionTreeClassifier

import reticent

sys.path.insert(0, str(HERE.parent / "tests"))
from judge import accuracy_in, declared_values, j48_leaves, kappa_in, region, weka

OUT = WORK / "hidden"
BINARY = {"binary": True, "min_leaf": 1, "unpruned": True}
TASKS = {
    "spect-test": {"target": "OVERALL_DIAGNOSIS", **BINARY},
    "kr-vs-kp": {"target": "class", **BINARY},
    "vote": {"target": "Class"},
    "diabetes": {"target": "class"},
    "mushroom": {"target": "class"},
    "credit-g": {"target": "class"},
}
LDH_NODES = {
    ("spect-test", "F2", "0.834"): "F13=0 F1=1 F8=1 F4=0",
    ("kr-vs-kp", "simpl", "0.97"): "rimmx=f bxqsq=f wknck=f wkna8=t bknwy=t r2ar8=f",
    ("kr-vs-kp", "thrsk", "0.9768"): "rimmx=f bxqsq=f wknck=f wkna8=f hdchk=f bkxbq=f wkpos=t rxmsq=f cntxt=f dsopp=t "
    "skewr=t r2ar8=t",
}
RCRH_LEARNERS = {"c45": "trees.J48", "part": "rules.PART", "bftree": "trees.BFTree", "adtree": "trees.ADTree"}
# For each learner: rules, accuracy, missed and artifactual rules by RCRH; the same by its baseline; RCRH's usability.
RCRH_PRINTED = {
    "diabetes": "19 83.98 1 1 16 71.32 4 1 27.42, 12 80.48 0 0 10 66.25 2 0 14.83, 2 76.02 1 1 3 25.73 1 2 26.12, "
    "21 79.04 0 1 17 64.51 4 1 12.23",
    "credit-g": "101 84.9 3 2 89 71.87 16 3 21.19, 78 89.01 0 1 73 81.93 5 1 15.1, 38 87.6 0 0 35 77.56 4 1 24.3, "
    "20 75.1 0 0 16 61.03 4 0 25.5",
    "vote": "4 96.25 1 0 3 68.62 3 0 -, 6 95.87 1 1 5 75.69 2 1 -, 36 98.14 1 2 29 80.25 8 2 -, "
    "19 96.89 1 0 18 84.93 3 1 5.3",
    "mushroom": "23 100 1 0 21 89.06 5 2 10.9, 12 100 0 0 10 86.92 2 0 7.7, 6 98.53 0 0 5 81.39 1 0 7.3, "
    "20 98.14 1 1 17 89.62 4 1 5.5",
}


def path_of(name):
    """The chess table without the three columns that the paper drops."""
    if name != "kr-vs-kp":
        return DATA / "rules" / f"{name}.arff"
    if not (path := OUT / "chess.arff").exists():
        frame = frame_of(DATA / "rules" / "kr-vs-kp.arff").drop(columns=["dwipd", "katri", "wtoeg"])
        values = declared_values(DATA / "rules" / "kr-vs-kp.arff")
        header = "".join(f"@attribute {column} {{{','.join(values[column])}}}\n" for column in frame)
        path.write_text(f"@relation chess\n{header}@data\n{frame.to_csv(index=False, header=False)}")
    return path


def frame_of(path):
    frame = pd.DataFrame(loadarff(path)[0])
    return frame.apply(
        lambda cells: cells.str.decode("utf-8").str.strip("'").replace("?", None) if cells.dtype == object else cells
    )


def j48(name):
    return ["trees.J48", *(["-B", "-M", 1, "-U"] if "binary" in TASKS[name] else [])]


def tests_of(rule):
    return [(c["column"], c["op"], c["value"]) for c in rule["conditions"]]


def rows_in(area, frame):
    meets = [
        frame[c].isin(v) if isinstance(v, set) else frame[c].between(*v, inclusive="right") for c, v in area.items()
    ]
    return np.all([np.ones(len(frame), bool), *meets], axis=0)


def key(area, label):
    return frozenset((column, frozenset(v) if isinstance(v, set) else v) for column, v in area.items()), label


def hide(name, rule, **options):
    """The release, or None if the rule could not be hidden, with its figures."""
    path = OUT / f"{name}-{rule['id']}.arff"
    try:
        result = reticent.hide(
            path_of(name), rule=rule["id"], output=path, overwrite=True, seed=1, **TASKS[name], **options
        )
    except reticent.PromiseError:
        return None, None
    return path, result.figures


def judged(name, rule, options):
    """What Weka, and a CART of scikit-learn's own, make of the release."""
    start = time.perf_counter()
    path, figures = hide(name, rule, **options)
    if path is None:
        return {"gone": False, "hidden": False, "clean": False}
    seconds, source, target = time.perf_counter() - start, path_of(name), TASKS[name]["target"]
    frame, release, domains = frame_of(source), frame_of(path), declared_values(source)
    tested = ["-t", path, "-T", source, "-p", 0]
    before, after, *answers = weka(
        [[*j48(name), "-t", file, "-no-cv"] for file in (source, path)]
        + [[*j48(name), *tested], ["rules.PART", *tested]]
    )
    predicted = [
        np.array(domains[target])[[int(n) - 1 for n in re.findall(r"(?m)^ *\d+ +\d+:.*? +(\d+):", text)]]
        for text in answers
    ]
    dummies = pd.get_dummies(pd.concat([release, frame]).drop(columns=target))
    cart = DecisionTreeClassifier(random_state=7).fit(dummies[: len(release)], release[target])
    predicted.append(cart.predict(dummies[len(release) :]))

    area, label = region(tests_of(rule), domains), rule["label"]
    rows, truth = rows_in(area, frame), frame[target].to_numpy()
    old, new = (
        {key(region(tests, domains), leaf): region(tests, domains) for tests, leaf, _ in j48_leaves(text)}
        for text in (before, after)
    )
    alike = [rows_in(other, frame) for (_, leaf), other in new.items() if leaf == label and other.keys() == area.keys()]
    gone = all((other & rows).sum() < 0.9 * (other | rows).sum() for other in alike)
    left = release[target][rows_in(area, release)] == label
    is_weak = not len(left) or left.mean() <= min(0.5, 2 * (release[target] == label).mean())
    lost, made = old.keys() - new.keys() - {key(area, label)}, new.keys() - old.keys()
    parent = key(region(tests_of(rule)[:-1], domains), label)[0]
    return {
        "gone": gone,
        "hidden": gone
        and is_weak
        and all((each[rows & (truth == label)] == label).mean() <= 0.5 for each in predicted),
        "clean": gone and len(lost) == 1 and [area for area, _ in made] == [parent],
        "cells": figures["cells_changed"],
        "miss": len(lost) / (len(old) - 1),
        "accuracy": (predicted[0] == truth).mean(),
        "outside": (predicted[0] == truth)[~rows].mean(),
        "outside_before": figures["before"]["accuracy_outside"],
        "seconds": seconds,
    }


def rules_of(name, **options):
    return reticent.rules(path_of(name), **TASKS[name], **options).figures["rules"]


def all_judged(chosen, **options):
    return pd.DataFrame(Parallel(-1)(delayed(judged)(name, rule, options) for name, rule in chosen))


def the_32_rules():
    chosen = []
    for name in ("spect-test", "kr-vs-kp"):
        parents = [(tests_of(rule)[:-1], rule) for rule in rules_of(name)]
        chosen += [(name, rule) for parent, rule in parents if sum(other == parent for other, _ in parents) == 2]
    print_header(
        f"Of {len(chosen)} rules",
        "Gone from J48",
        "Clean",
        "Median cells, all / clean",
        "Hidden at the level of prediction",
    )
    for method, level in (("ldh", "rule"), ("ldh-strong", "rule"), ("search", "rule"), ("search", "prediction")):
        found = all_judged(chosen, method=method, level=level)
        cells = " / ".join(
            f"{some['cells'].median():g}" if len(some) else "-" for some in (found, found[found["clean"]])
        )
        print_row(
            f"`{method}`, `--level {level}`", found["gone"].sum(), found["clean"].sum(), cells, found["hidden"].sum()
        )


def the_45_rules():
    print_header(
        "Table",
        "Method",
        "Gone / hidden / of",
        "Miss cost %",
        "Accuracy %",
        "Outside the rule % (was)",
        "Median cells",
        "Seconds",
    )
    for name in ("vote", "diabetes", "mushroom"):
        chosen = [(name, rule) for rule in rules_of(name) if rule["support"]]
        for method in ("search", "rebuild"):
            found = all_judged(chosen, method=method)
            miss, accuracy, outside, was = (
                f"{100 * found[k].mean():.1f}" for k in ("miss", "accuracy", "outside", "outside_before")
            )
            counts = f"{found['gone'].sum()} / {found['hidden'].sum()} / {len(found)}"
            cells = f"{found['cells'].median():g}" if method == "search" else ""
            print_row(
                name,
                f"`{method}`",
                counts,
                miss,
                accuracy,
                f"{outside} ({was})",
                cells,
                f"{found['seconds'].mean():.0f}",
            )


def the_ldh_nodes():
    errors = (
        "Mean absolute error",
        "Root mean squared error",
        "Relative absolute error",
        "Root relative squared error",
    )
    print_header("Node", "Table", "Cells", "Right", "Kappa (printed)", "MAE", "RMSE", "RAE %", "RRSE %")
    for (name, column, printed), above in LDH_NODES.items():
        wanted = {tuple(test.split("=")) for test in above.split()}
        leaves = [r for r in rules_of(name) if {(c, v) for c, _, v in tests_of(r)[:-1]} == wanted]
        rule = min(leaves, key=lambda leaf: leaf["support"])
        assert rule["conditions"][-1]["column"] == column
        for method in (None, "ldh", "search"):
            path, figures = hide(name, rule, method=method, level="rule") if method else (path_of(name), None)
            (output,) = weka([[*j48(name), "-t", path, "-no-cv"]])
            right = round(accuracy_in(output) * len(frame_of(path)))
            kappa = f"{kappa_in(output)}" + f" ({printed})" * (method == "search")
            measures = (re.search(rf"{error} +([\d.]+)", output)[1] for error in errors)
            print_row(
                column * (not method),
                f"`{method}`" if method else "original",
                figures["cells_changed"] if figures else "",
                right,
                kappa,
                *measures,
            )


def one_rcrh_row(name, learner, printed):
    """The mean over three rules drawn at random. Weka gives the accuracies, and our learners the rules."""
    rules = rules_of(name, learner=learner)
    chosen = random.Random(1).sample([rule for rule in rules if rule["support"] and rule["conditions"]], 3)
    (before,) = weka([[RCRH_LEARNERS[learner], "-t", path_of(name), "-no-cv"]])
    cells = [f"{name}, {learner}", f"{len(rules)}, {100 * accuracy_in(before):.1f}"]
    for method, theirs in (("rcrh", printed[:4]), ("natwichai", printed[4:8])):
        runs = []
        for rule in chosen:
            path, figures = hide(name, rule, method=method, learner=learner, against=learner)
            if path:
                (output,) = weka([[RCRH_LEARNERS[learner], "-t", path, "-T", path_of(name)]])
                lost, made = len(figures["lost_rules"]), len(figures["new_rules"])
                count = len({rule["id"] for rule in rules}) - 1 - lost + made
                runs.append(
                    [
                        count,
                        100 * accuracy_in(output),
                        lost,
                        made,
                        100 * figures["usability"],
                        figures["gain_difference"],
                    ]
                )
        if not runs:
            cells += [f"{', '.join(theirs)} / none of 3 hidden", ""]
            continue
        mean = np.mean(runs, axis=0)
        ours = "{:.0f}, {:.1f}, {:.0f}, {:.0f}".format(*mean) + f" ({len(runs)} of 3 hidden)" * (len(runs) < 3)
        cells += [
            f"{', '.join(theirs)} / {ours}",
            f"{printed[8]} / " * (method == "rcrh") + f"{mean[4]:,.0f} ({mean[5]:.2f})",
        ]
    return cells


def the_rcrh_tables():
    print_header(
        "Table, learner",
        "Original",
        "RCRH: printed / ours",
        "Usability %: printed / ours",
        "Baseline: printed / ours",
        "Its usability %",
    )
    for name, printed in RCRH_PRINTED.items():
        for learner, row in zip(RCRH_LEARNERS, printed.split(", "), strict=True):
            print_row(*one_rcrh_row(name, learner, row.split()))


def adult():
    table = DATA / "adult" / "adult.csv"
    rules = reticent.rules(table, target="income").figures["rules"]
    print_header(
        "Adult's largest rule for", "Rows", "Cells", "Miss cost %", "Accuracy outside % (was)", "Seconds", "Peak MB"
    )
    for label in (">50K", "<=50K"):
        rule = max((rule for rule in rules if rule["label"] == label), key=lambda rule: rule["support"])
        job = ["hide", table, "--target", "income", "--rule", rule["id"], "--seed", 1, "-o", OUT / "adult.csv"]
        ran = run([*RETICENT, *job, "--overwrite", "--json"])
        figures = ran.figures
        outside = f"{100 * figures['accuracy_outside']:.1f} ({100 * figures['before']['accuracy_outside']:.1f})"
        print_row(
            f"`{label}`",
            f"{rule['support']:,}",
            f"{figures['cells_changed']:,}",
            f"{100 * figures['miss_cost']:.1f}",
            outside,
            f"{ran.seconds:.0f}",
            f"{ran.megabytes:.0f}",
        )


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    parts = [the_32_rules, the_45_rules, the_ldh_nodes, the_rcrh_tables, adult]
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
