"""Read and write models as skops files. A file may hold only the types listed here, and nothing is unpickled."""

import io
import warnings
import zipfile
from collections.abc import Sequence
from typing import Any

from sklearn.exceptions import InconsistentVersionWarning

from reticent.core import InputError, PathLike, as_path, read_bytes, shortened
from reticent.core.extras import need_extra
from reticent.core.words import argument
from reticent.learners.inspection import contents
from reticent.learners.tree_indices import has_sound_indices
from reticent.tables.limits import most_unpacked


def _within(module: str, names: str) -> list[str]:
    return [f"{module}.{name}" for name in names.split()]


# Beyond scikit-learn's own estimators, which skops trusts by itself.
_TRUSTED = frozenset(
    [
        *_within("reticent.learners", "categories.KnownCategories labels.AnyLabels"),
        *_within("reticent.learners.features", "RowEncoder RowReader"),
        *_within("reticent.learners.erasable.estimators", "ErasableForestClassifier ErasableForestRegressor"),
        *_within("reticent.membership.encoders", "HammingEncoder LSHEncoder"),
        *_within("xgboost", "core.Booster sklearn.XGBClassifier sklearn.XGBRFClassifier"),
        *_within("xgboost.sklearn", "XGBRegressor XGBRFRegressor"),
        *_within("sklearn.metrics._regression", "mean_absolute_error mean_squared_error r2_score"),
        "sklearn.metrics._regression.root_mean_squared_error",
        "sklearn.feature_selection._univariate_selection.f_regression",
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
        is_sound = all(map(has_sound_indices, contents(model)))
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
