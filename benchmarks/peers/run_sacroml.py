"""TABLE TARGET SEED: SACRO-ML's default LiRA on the paper's forest, trained on four fifths of the rows."""

import json
import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sacroml.attacks.likelihood_attack import LIRAAttack
from sacroml.attacks.target import Target
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

logging.disable(logging.INFO)
frame, seed = pd.read_csv(sys.argv[1]), int(sys.argv[3])
labels = pd.factorize(frame.pop(sys.argv[2]))[0]
rows = pd.get_dummies(frame, drop_first=True).to_numpy(float)
x_train, x_test, y_train, y_test = train_test_split(rows, labels, test_size=0.2, stratify=labels, random_state=seed)
forest = RandomForestClassifier(max_depth=10, max_features=5, random_state=seed).fit(x_train, y_train)
np.random.seed(seed)
with tempfile.TemporaryDirectory() as folder:
    target = Target(model=forest, X_train=x_train, y_train=y_train, X_test=x_test, y_test=y_test)
    report = LIRAAttack(output_dir=folder, write_report=False).attack(target)
    left = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
found = report["attack_experiment_logger"]["attack_instance_logger"]["instance_0"]
leak = np.interp(0.01, found["fpr"], found["tpr"])
print(json.dumps({"figures": {"auc": float(found["AUC"]), "leak": float(leak), "megabytes_left": left / 2**20}}))
