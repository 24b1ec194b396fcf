"""Print a constraints file with the oldest version of each dependency that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = [requirement for group in project["optional-dependencies"].values() for requirement in group]
for requirement in [*project["dependencies"], *extras]:
    name, is_bounded, rest = requirement.partition(">=")
    if is_bounded:
        print(f"{name.partition('[')[0]}=={rest}")
