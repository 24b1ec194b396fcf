"""Read and write models as skops files. A file may hold only the types listed here, and nothing is unpickled."""

import io
import json
import os
import warnings
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import InconsistentVersionWarning

from reticent.core import InputError, Option, PathLike, as_path, read_bytes, shortened
from reticent.core.extras import need_extra
from reticent.core.words import argument
from reticent.learners.inspection import contents, last_step
from reticent.tables.limits import most_unpacked


def _within(module: str, names: str) -> list[str]:
    return [f"{module}.{name}" for name in names.split()]


# Beyond scikit-learn's own estimators, which skops trusts by itself.
_TRUSTED = frozenset(
    [
        *_within("reticent.learners", "categories.KnownCategories features.RowEncoder labels.AnyLabels"),
        *_within("reticent.learners.erasable.estimators", "ErasableForestClassifier ErasableForestRegressor"),
        *_within("reticent.membership.encoders", "HammingEncoder LSHEncoder"),
        *_within("xgboost", "core.Booster sklearn.XGBClassifier sklearn.XGBRFClassifier"),
        *_within("numpy", "dtype mean median"),
        "functools.partial",
        *_within("scipy.interpolate._bsplines", "BSpline _BSpline"),
        "scipy._lib.array_api_compat.numpy._aliases.asarray",
        *_within("scipy.stats._distn_infrastructure", "rv_continuous_frozen rv_discrete_frozen"),
        *_within("scipy.stats", "_continuous_distns.reciprocal_gen _continuous_distns.uniform_gen"),
        "scipy.stats._discrete_distns.randint_gen",
        "sklearn.tree._tree.Tree",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.compose._column_transformer.make_column_selector",
        "sklearn.multiclass._ConstantPredictor",
        "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
        "sklearn.metrics._ranking.roc_auc_score",
        "sklearn.metrics._ranking.average_precision_score",
        *_within("sklearn.calibration", "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling"),
        *_within("sklearn.feature_selection", "_univariate_selection.f_classif _univariate_selection.chi2"),
        "sklearn.feature_selection._mutual_info.mutual_info_classif",
        *_within("sklearn.gaussian_process.kernels", "ConstantKernel DotProduct Matern Product RBF Sum WhiteKernel"),
        *_within("sklearn.metrics._classification", "accuracy_score balanced_accuracy_score f1_score log_loss"),
        *_within("sklearn.metrics._classification", "precision_score recall_score"),
        *_within("sklearn.metrics._dist_metrics", "EuclideanDistance64 ManhattanDistance64 MinkowskiDistance64"),
        *_within("sklearn.metrics._scorer", "_CurveScorer _PassthroughScorer _Scorer"),
        *_within("sklearn.model_selection._split", "GroupKFold KFold ShuffleSplit StratifiedKFold"),
        *_within("sklearn.neighbors", "_ball_tree.BallTree _kd_tree.KDTree"),
        *_within("sklearn.neural_network._stochastic_optimizers", "AdamOptimizer SGDOptimizer"),
        *_within("sklearn.utils", "_bunch.Bunch validation.check_array"),
        *_within("sklearn.utils._metadata_requests", "MetadataRequest MethodMetadataRequest"),
    ]
)
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib", ".pck", ".dill", ".sav", ".gz", ".z", ".bz2", ".xz")


def skops() -> Any:
    return need_extra("skops.io", "models", "Model files")


def load_model(path: PathLike, *, trusted: Sequence[str] = ()) -> Any:
    """Load a model from a skops file, such as one that `harden` saved.

    `trusted` has the full names of further types to allow, such as a transformer of your own. `InputError` is raised if
    the file is a pickle, is damaged, holds a type that is not allowed, or is from another scikit-learn.

    >>> import skops.io, sklearn.naive_bayes
    >>> skops.io.dump(sklearn.naive_bayes.GaussianNB(), "model.skops")
    >>> reticent.estimators.load_model("model.skops")
    GaussianNB()
    """
    source = as_path("The model", path)
    content = read_bytes(source)
    if not zipfile.is_zipfile(io.BytesIO(content)):
        if content.startswith(b"\x80") or source.suffix.lower() in _PICKLE_SUFFIXES:
            raise InputError("model_is_a_pickle", name=source.name, path=argument(str(source)))
        raise InputError("not_a_skops_file", name=source.name)
    return model_from(content, source.name, trusted)


def name_and_model(given: Any) -> tuple[str, Any]:
    """Of the user's own model, which may be the path of its file."""
    if isinstance(given, str | os.PathLike):
        return as_path(Option("model"), given).name, load_model(given)
    return type(last_step(given)).__name__, given


def model_from(content: bytes, name: str, trusted: Sequence[str] = ()) -> Any:
    library = skops()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        if unpacked > (most := most_unpacked(len(content))):
            raise InputError("model_file_too_large", name=name, megabytes=most // 2**20)
        if unknown := sorted(set(foreign_types(content)) - set(trusted)):
            raise InputError("untrusted_model_types", name=name, types=unknown)
        with warnings.catch_warnings():
            warnings.simplefilter("error", InconsistentVersionWarning)
            model = library.loads(content, trusted=[*_TRUSTED, *trusted])
        is_sound = all(map(_has_sound_indices, contents(model)))
    except InputError:
        raise
    except InconsistentVersionWarning as warning:
        saved, installed = warning.original_sklearn_version, warning.current_sklearn_version
        raise InputError("model_of_other_scikit_learn", name=name, saved=saved, installed=installed) from None
    except Exception as error:  # a damaged archive can fail in any way
        raise InputError("unloadable_model_file", name=name, cause=shortened(repr(error), 200)) from None
    if not is_sound:
        raise InputError("model_has_damaged_tree", name=name)
    return model


def model_bytes(model: Any) -> bytes:
    return skops().dumps(model, compression=zipfile.ZIP_DEFLATED)  # type: ignore[no-any-return]


def foreign_types(content: bytes) -> list[str]:
    """The types in a file that `load_model` would have to be told to trust."""
    return [kind for kind in skops().get_untrusted_types(data=content) if kind not in _TRUSTED]


def _has_sound_indices(item: Any) -> bool:
    """Compiled code follows a tree's indices unchecked, so a wrong one would crash it or make it loop."""
    kind = type(item).__name__ if type(item).__module__.startswith(("sklearn.", "xgboost.")) else ""
    if kind == "Tree":
        return 0 < item.node_count <= item.capacity and _is_tree(
            item.children_left, item.children_right, item.children_left == -1, item.feature, item.n_features
        )
    if kind == "HistGradientBoostingClassifier":
        return all(
            _is_tree(nodes["left"], nodes["right"], nodes["is_leaf"] > 0, nodes["feature_idx"], item.n_features_in_)
            and bool((nodes["bitset_idx"][nodes["is_categorical"] > 0] < len(tree.raw_left_cat_bitsets)).all())
            for trees in getattr(item, "_predictors", ())
            for tree in trees
            for nodes in [tree.nodes]
        )
    if kind == "Booster":
        learner = json.loads(item.save_raw("json"))["learner"]
        booster, width = learner["gradient_booster"], int(learner["learner_model_param"]["num_feature"])
        return all(
            _is_tree(left, np.array(tree["right_children"]), left == -1, np.array(tree["split_indices"]), width)
            for tree in booster.get("gbtree", booster)["model"].get("trees", ())
            for left in [np.array(tree["left_children"])]
        )
    if kind in ("KDTree", "BallTree"):
        rows, order, nodes, bounds = item.get_arrays()
        branches = np.flatnonzero(nodes["is_leaf"] == 0)
        return bool(
            np.array_equal(np.sort(order), np.arange(len(rows)))
            and ((nodes["idx_start"] >= 0) & (nodes["idx_end"] <= len(rows))).all()
            and (2 * branches + 2 < len(nodes)).all()
            and bounds.shape[1:] == (len(nodes), rows.shape[1])
        )
    if hasattr(item, "tree_") and hasattr(item, "n_features_in_"):
        return bool(item.tree_.n_features == item.n_features_in_)
    return True


def _is_tree(left: Any, right: Any, is_leaf: Any, features: Any, width: int) -> bool:
    """No node has two parents and the root has none, so every path from the root ends."""
    children, tested = np.concatenate([left[~is_leaf], right[~is_leaf]]), features[~is_leaf]
    inside = ((children > 0) & (children < len(left))).all() and ((tested >= 0) & (tested < width)).all()
    return bool(len(left) and inside and len(np.unique(children)) == len(children))
