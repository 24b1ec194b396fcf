"""TABLE COLUMN...: print pycanon's k. It needs strings, no nulls and a fresh index."""

import sys

import pandas as pd
from pycanon.anonymity import k_anonymity

table, *quasi = sys.argv[1:]
print(k_anonymity(pd.read_csv(table, dtype=str, keep_default_na=False), quasi))
