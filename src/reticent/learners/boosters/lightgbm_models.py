"""LightGBM's text files, which list the settings of their training, and its early stopping."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from reticent.core import InputError
from reticent.core.extras import need_extra
from reticent.learners.inspection import is_fitted
from reticent.learners.tree_indices import is_tree

# LightGBM has several names for most settings, and any of these overrides the one that its estimators take.
_OTHER_NAMES = {
    "n_estimators": "num_iterations num_iteration n_iter num_tree num_trees num_round num_rounds nrounds "
    "num_boost_round max_iter",
    "boosting_type": "boosting boost",
    "min_child_samples": "min_data_in_leaf min_data_per_leaf min_data min_samples_leaf",
    "min_child_weight": "min_sum_hessian_in_leaf",
    "min_split_gain": "min_gain_to_split",
    "subsample": "bagging_fraction",
    "subsample_freq": "bagging_freq",
    "subsample_for_bin": "bin_construct_sample_cnt",
    "colsample_bytree": "feature_fraction",
    "reg_alpha": "lambda_l1",
    "reg_lambda": "lambda_l2",
    "n_jobs": "num_threads num_thread nthread nthreads",
    "verbose": "verbosity",
}
_ESTIMATORS_NAME = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}
_EARLY_STOPPING = ("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change")
# Only these are taken from a file. Others name files to read or write, and machines to connect to.
_FROM_A_FILE = """objective boosting learning_rate num_leaves max_depth min_data_in_leaf min_sum_hessian_in_leaf
    min_gain_to_split lambda_l1 lambda_l2 max_delta_step path_smooth data_sample_strategy top_rate other_rate
    bagging_fraction pos_bagging_fraction neg_bagging_fraction bagging_freq bagging_seed feature_fraction
    feature_fraction_bynode feature_fraction_seed extra_trees extra_seed drop_rate max_drop skip_drop uniform_drop
    xgboost_dart_mode drop_seed min_data_per_group max_cat_threshold cat_l2 cat_smooth max_cat_to_onehot
    monotone_constraints monotone_constraints_method monotone_penalty linear_tree linear_lambda max_bin min_data_in_bin
    bin_construct_sample_cnt data_random_seed use_missing zero_as_missing is_unbalance scale_pos_weight sigmoid
    boost_from_average reg_sqrt alpha fair_c poisson_max_delta_step tweedie_variance_power categorical_feature"""
_CLASSIFYING = ("binary", "multiclass", "multiclassova", "cross_entropy")
_REGRESSING = ("regression", "regression_l1", "huber", "fair", "poisson", "quantile", "mape", "gamma", "tweedie")


def _lightgbm() -> Any:
    return need_extra("lightgbm", "models", "LightGBM models")


class FittedLightGBM(BaseEstimator):
    """A booster that only predicts."""

    def __init__(self, booster: Any) -> None:
        self.booster = booster
        self.feature_names_in_ = np.array(booster.feature_name(), dtype=object)
        self.n_features_in_ = booster.num_feature()

    def fit(self, X: Any, y: Any) -> None:
        raise NotImplementedError("A booster from a file can't be fitted again.")


class FittedLightGBMRegressor(RegressorMixin, FittedLightGBM):
    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.booster.predict(X))


class FittedLightGBMClassifier(ClassifierMixin, FittedLightGBM):
    @property
    def classes_(self) -> NDArray[Any]:
        return np.arange(max(self.booster.num_model_per_iteration(), 2))

    def predict_proba(self, X: Any) -> NDArray[Any]:
        beliefs = np.asarray(self.booster.predict(X))
        return np.column_stack([1 - beliefs, beliefs]) if beliefs.ndim == 1 else beliefs

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.predict_proba(X).argmax(axis=1))


def lightgbm_from(text: str, name: str) -> FittedLightGBM:
    text = text.replace("\r\n", "\n")
    trees, end, _ = text.partition("\nend of trees")
    header, *blocks = (dict(re.findall(r"(?m)^(\w+)=(.*)$", block)) for block in trees.split("\nTree="))
    if not end or not blocks or not all(_is_sound(tree, int(header["max_feature_idx"]) + 1) for tree in blocks):
        raise InputError("damaged_booster_file", name=name)
    objective = header.get("objective", "custom").split()[0]
    if objective not in (*_CLASSIFYING, *_REGRESSING):
        raise InputError("unknown_objective", name=name, objective=objective)
    # With the trees' sizes LightGBM reads in threads, where an error ends the process.
    booster = _lightgbm().Booster(model_str=re.sub(r"(?m)^tree_sizes=.*\n", "", text))
    return FittedLightGBMClassifier(booster) if objective in _CLASSIFYING else FittedLightGBMRegressor(booster)


def _is_sound(tree: dict[str, str], width: int) -> bool:
    """A negative child is a leaf. A split on categories has the number of its set for a threshold."""
    splits, sets = int(tree["num_leaves"]) - 1, int(tree["num_cat"])
    if splits == 0:
        return True
    keys = ("left_child", "right_child", "split_feature", "decision_type")
    left, right, features, kinds = (np.array(tree[key].split(), np.int64) for key in keys)
    if any(len(each) != splits for each in (left, right, features, kinds)):
        return False
    own_sets = np.array(tree["threshold"].split(), float)[kinds % 2 == 1]
    ends = np.array(tree.get("cat_boundaries", "0").split(), np.int64)
    linear = np.array(tree.get("leaf_features", "").split(), np.int64)
    leaves = (0, splits + 1)  # they follow the splits, in one numbering
    lefts, rights = (np.pad(np.where(side < 0, splits + ~side, side), leaves) for side in (left, right))
    return bool(
        is_tree(lefts, rights, np.arange(len(lefts)) >= splits, np.pad(features, leaves), width)
        and max(left.max(), right.max()) < splits
        and ((own_sets >= 0) & (own_sets < sets)).all()
        and (np.diff(ends, prepend=0) >= 0).all()
        and ((linear >= 0) & (linear < width)).all()
    )


def lightgbm_as_trained(model: Any) -> Any:
    """An unfitted estimator that takes as many rounds as the model kept."""
    if isinstance(model, FittedLightGBM):
        booster, is_classifier = model.booster, isinstance(model, ClassifierMixin)
        kind = _lightgbm().LGBMClassifier if is_classifier else _lightgbm().LGBMRegressor
        given = {key: booster.params[key] for key in _FROM_A_FILE.split() if key in booster.params}
        if booster.pandas_categorical:  # the frame's types say it
            given.pop("categorical_feature", None)
    else:
        booster, kind, given = model.booster_ if is_fitted(model) else None, type(model), model.get_params(deep=False)
    settings = {key: value for key, value in given.items() if key not in (*_ESTIMATORS_NAME, *_EARLY_STOPPING)}
    settings |= {_ESTIMATORS_NAME[key]: value for key, value in given.items() if key in _ESTIMATORS_NAME}
    if booster is not None:
        settings["n_estimators"] = booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()
    return kind(**settings)
