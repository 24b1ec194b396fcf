"""TABLE [--sensitive COLUMN] COLUMN...: print pycanon's k, or k, l, t and beta as JSON.

It needs strings, no nulls and a fresh index.
"""

import json
import sys

import pandas as pd
from pycanon.anonymity import basic_beta_likeness, k_anonymity, l_diversity, t_closeness

path, *quasi = sys.argv[1:]
table = pd.read_csv(path, dtype=str, keep_default_na=False)
if quasi[0] == "--sensitive":
    sensitive, quasi = quasi[1:2], quasi[2:]
    models = {"l": l_diversity, "t": t_closeness, "beta": basic_beta_likeness}
    found = {name: model(table, quasi, sensitive) for name, model in models.items()}
    print(json.dumps(found | {"k": k_anonymity(table, quasi)}, default=int))
else:
    print(k_anonymity(table, quasi))
