"""TABLE K COLUMN...: print the rows of each group that anonypy's Mondrian makes. It writes no release."""

import json
import sys

import pandas as pd
from anonypy import mondrian

table, k, *quasi = sys.argv[1:]
frame = pd.read_csv(table)
frame = frame.astype({name: "category" for name in quasi if frame[name].dtype == object})
print(json.dumps([group.tolist() for group in mondrian.Mondrian(frame, quasi).partition(int(k))]))
