"""What the user gave as `model`: names, files and objects."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sklearn.base import is_regressor

from reticent.core import InputError, Option, as_path, read_bytes, shortened
from reticent.learners.boosters.lightgbm_models import lightgbm_from
from reticent.learners.boosters.xgboost_models import xgboost_from
from reticent.learners.inspection import is_lightgbm, is_predictor, is_xgboost, last_step
from reticent.learners.model_files import load_model
from reticent.learners.named import KNOWN, model_list
from reticent.tables.column import Column
from reticent.tables.options import Kind, items


@dataclass(frozen=True)
class OwnModel:
    name: str
    model: Any


def opened_models(given: Any, trust: Any = None) -> list[str | OwnModel]:
    return [opened(model, trusted_types(trust)) for model in model_list(given)]


def trusted_types(trust: Any) -> list[str]:
    return [name.strip() for item in items(trust) for name in str(item).split(",")]


def opened(given: Any, trusted: Sequence[str] = ()) -> str | OwnModel:
    """A known name stays as it is."""
    if isinstance(given, OwnModel) or (isinstance(given, str) and given in KNOWN):
        return given
    if isinstance(given, type):
        raise InputError("model_is_a_class", name=given.__name__)
    if isinstance(given, str | os.PathLike):
        path = as_path(Option("model"), given)
        name, given = path.name, _from_file(path, trusted)
    else:
        name = type(last_step(given)).__name__
    if type(given).__name__ == "Booster" and is_lightgbm(given):
        given = lightgbm_from(given.model_to_string(), name)
    elif type(given).__name__ == "Booster" and is_xgboost(given):
        given = xgboost_from(given.save_raw(), name, live=given)
    if not is_predictor(given):
        raise InputError("not_a_model", name=name)
    return OwnModel(name, given)


def _from_file(path: Path, trusted: Sequence[str]) -> Any:
    content = read_bytes(path)
    try:
        if content.startswith((b"tree\n", b"tree\r\n")):
            return lightgbm_from(content.decode(), path.name)
        if content.startswith(b"{") and b"learner" in content[:100]:
            return xgboost_from(content, path.name)
    except InputError:
        raise
    except Exception as error:  # a damaged file can fail in any way
        raise InputError("unloadable_booster_file", name=path.name, cause=shortened(repr(error), 200)) from None
    return load_model(path, trusted=trusted)


def task_of(models: Sequence[str | OwnModel], task: str | None, target: Column) -> str | None:
    """The user's, or for numbers a regression if a model can do nothing else. None leaves it to the target's values."""
    only_regress = (KNOWN[one].make is None if isinstance(one, str) else is_regressor(one.model) for one in models)
    return task or ("regression" if target.kind is Kind.NUMBER and any(only_regress) else None)
