"""What an analyst's own models learn from each level of `hide`, on rows that were never given to it."""

import time

import numpy as np
import pandas as pd
from harness import DATA, print_header, print_row
from hiding import frame_of
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reticent
from reticent.estimators import Rule

CHURN_RULES = [
    "number_customer_service_calls > 3 AND total_day_minutes <= 160 THEN yes",
    "international_plan = yes AND total_intl_calls <= 2 THEN yes",
]
MODELS = {
    "forest": lambda: RandomForestClassifier(200, random_state=0, n_jobs=-1),
    "boosting": lambda: HistGradientBoostingClassifier(random_state=0),
    "logistic": lambda: make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
}


def judged(training, held, target, rules):
    """For each model: each rule's mean score and share in the top fifth, the same for all, and the AUC outside."""
    both = pd.get_dummies(pd.concat([training, held]).drop(columns=target)).astype(float).fillna(0).to_numpy()
    regions = [Rule.parse(rule).covers(held) for rule in rules]
    inside, label, found = np.any(regions, axis=0), Rule.parse(rules[0]).label, []
    for make in MODELS.values():
        model = make().fit(both[: len(training)], training[target] == label)
        scores = model.predict_proba(both[len(training) :])[:, -1]
        is_top = pd.Series(scores).rank(pct=True).to_numpy() > 0.8
        figures = [each[rows].mean() for rows in (*regions, inside) for each in (scores, is_top)]
        found.append([*figures, roc_auc_score(held[target][~inside] == label, scores[~inside])])
    return np.array(found)


def hidden(training, target, rules, **options):
    start = time.perf_counter()
    result = reticent.hide(training, target=target, rule=rules, keep=list(training.drop(columns=target)), **options)
    return result, time.perf_counter() - start


def churn():
    rows = pd.read_csv(DATA / "rules" / "telecom-churn.csv")
    training, held = rows[:3500], rows[3500:]
    outside = ~np.any([Rule.parse(rule).covers(training) for rule in CHURN_RULES], axis=0)
    print_header("Trained on", "Model", "First rule", "Second rule", "Both", "AUC outside", "Cells", "Seconds")

    def show(name, tables, *cost):
        mean = np.mean([judged(table, held, "churn", CHURN_RULES) for table in tables], axis=0)
        for place, (model, f) in enumerate(zip(MODELS, mean, strict=True)):
            pairs = (f"{f[at]:.2f} / {100 * f[at + 1]:.0f}%" for at in (0, 2, 4))
            print_row("" if place else name, model, *pairs, f"{f[6]:.3f}", *(cost if cost and not place else ("", "")))

    show("The original", [training])
    show("Its rows outside the rules", [training[outside]])
    for level, seeds in (("prediction", [1]), ("score", range(1, 6))):
        runs = [hidden(training, "churn", CHURN_RULES, level=level, seed=seed) for seed in seeds]
        cells, seconds = np.mean([(result.figures["cells_changed"], took) for result, took in runs], axis=0)
        show(f"`--level {level}`", [result.table for result, _ in runs], f"{cells:.0f}", f"{seconds:.0f}")


def other_tables():
    """The five largest rules of C4.5 that cover at most a third of the rows, each hidden in turn."""
    scores = (f"{model}: original / release / without" for model in MODELS)
    print_header("Table", "Written / implied / of", *scores, "Change in AUC outside", "Median cells")
    for name in ("vote", "diabetes", "credit-g", "mushroom", "kr-vs-kp"):
        rows = frame_of(DATA / "rules" / f"{name}.arff").sample(frac=1, random_state=0)
        training, held, target = rows[len(rows) // 3 :], rows[: len(rows) // 3], rows.columns[-1]
        learned = reticent.rules(training, target=target).figures["rules"]
        small = [rule for rule in learned if rule["support"] <= len(training) / 3]
        texts = [rule["text"] for rule in sorted(small, key=lambda rule: -rule["support"])[:5]]
        texts, found, cells, implied = [text for text in texts if Rule.parse(text).covers(held).any()], [], [], 0
        for text in texts:
            try:
                result = hidden(training, target, [text], level="score", seed=1)[0]
            except reticent.PromiseError:
                continue
            tables = training, result.table, training[~Rule.parse(text).covers(training)]
            found.append([judged(table, held, target, [text]) for table in tables])
            cells.append(result.figures["cells_changed"])
            implied += "rule_follows_from_the_rest" in result.to_dict()["warning_ids"]
        mean = np.mean(found, axis=0)
        figures = (" / ".join(f"{score:.2f}" for score in model) for model in mean[:, :, 0].T)
        change = (mean[1, :, -1] - mean[0, :, -1]).mean()
        print_row(name, f"{len(found)} / {implied} / {len(texts)}", *figures, f"{change:+.3f}", f"{np.median(cells):g}")


if __name__ == "__main__":
    churn()
    other_tables()
