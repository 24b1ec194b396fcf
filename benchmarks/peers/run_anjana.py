"""TABLE HIERARCHIES K OUT COLUMN...: anjana's k-anonymity, with at most 5% of rows suppressed."""

import sys

import pandas as pd
from anjana.anonymity import k_anonymity

table, folder, k, output, *quasi = sys.argv[1:]
hierarchies = {name: dict(pd.read_csv(f"{folder}/{name}.csv", sep=";", header=None)) for name in quasi}
k_anonymity(pd.read_csv(table).assign(row=lambda frame: frame.index), [], quasi, int(k), 5, hierarchies).to_csv(output)
