"""The options of `audit`, `harden` and `obfuscate`, and the keys of a plan's [harden] and [obfuscate]."""

from typing import Annotated, Any, Literal, Self

from pydantic import field_validator, model_validator

from reticent.core import InputError
from reticent.core.common import Drop, FormulaGuard, Jobs, Report, Scheduler, Seed, Target, Task, output_option
from reticent.core.forms import OUTPUT, Column, Columns, File, Form, Share, TablePlace, TableSource, Text, Texts, Whole
from reticent.core.options import Options, option
from reticent.tables.options import TableOptions

NAMES = (
    "decision-tree, random-forest, xgboost, knn, sgd, adaboost, naive-bayes, logistic, linear-svc, ridge, "
    "gradient-boosting or erasable-forest"
)
_MODELS = f"A file of skops, LightGBM or XGBoost, or {NAMES}."
_METRICS = "accuracy, roc-auc, average-precision, f1, recall, log-loss, rmse, r2, or a scorer of scikit-learn."
_REFERENCES = "An even number of reference models. More find more. The default is 8, or 48 for one tree."
_METHODS = "hamming gives one bit a feature, and lsh the sides of random planes."
_MOST_BITS = 1024

Models = Annotated[Any, Form("names, paths or models", "NAME|FILE", from_shell=list, repeats=True)]
SampleWeight = Annotated[Column | None, option("How much each row counts in training. It is no feature.")]
Trust = Annotated[Texts, option("Further types that a skops file may hold. They can run code.", metavar="TYPE")]
Encoding = Literal["hamming", "lsh"]


def as_list(given: Any) -> list[Any]:
    """The models or tables of an option that takes one or several."""
    return [each for each in (given if isinstance(given, list | tuple) else [given]) if each is not None]


def _even(references: int | None) -> int | None:
    if references and references % 2:
        raise InputError("odd_references", count=references)
    return references


class TrainingOptions(TableOptions):
    """What the verbs take that train and test models."""

    target: Target
    task: Task = None
    sample_weight: SampleWeight = None
    test: TableSource = option("Untouched rows to test on. Without them, a fifth of the table is held out.", None)
    person: Column | None = option("Whose row it is, so that a person stays on one side of every split.", None)
    drop: Columns = option("Columns that are no features.", None)
    keep: Columns = option("Features that look identifying, but are meant.", None)
    seed: Seed = None
    jobs: Jobs = None
    scheduler: Scheduler = None
    report: Report = None


class AuditOptions(TrainingOptions):
    model: Models = option(f"{_MODELS} Several are compared. The default is the usual ones.", None)
    trust: Trust = None
    test: TableSource = option(
        "Rows that the model never saw, which a fitted one needs. The table is then exactly its training rows.", None
    )
    predictions: TableSource = option("In place of {@model}: its answers for the table, a column a class.", None)
    test_predictions: TableSource = option("The same for the rows of {@test}.", None)
    reference_predictions: Annotated[Any, Form("paths or frames", "FILE...", from_shell=list, repeats=True)] = option(
        "The same for each reference model, over both tables, with a column 'member'.", None
    )
    obfuscate: Encoding | None = option("Measure each model on encoded rows as well.", None)
    max_leak: Share | None = option("Fail if a leak could be above this share, or can't be measured.", None)
    references: Whole | None = option(f"{_REFERENCES} With 0, only the weak loss test runs.", None, ge=0)

    _even_references = field_validator("references")(_even)

    @model_validator(mode="after")
    def _predictions_alone(self) -> Self:
        if self.given("predictions", "test_predictions") or as_list(self.reference_predictions):
            if self.predictions is None or self.test_predictions is None or self.test is None:
                raise InputError("predictions_incomplete")
            if as_list(self.model) or self.obfuscate:
                raise InputError("predictions_with_model")
        return self


class HardenSection(Options):
    """What `harden` and a plan both take."""

    model: Annotated[Any, Form("a name, a path or a model", "NAME|FILE")] = option(_MODELS)
    max_leak: Share = option("The most that the leak could be, as a share such as 0.05.")
    metric: Text = option(f"What to keep high: {_METRICS}", None, metavar="NAME")
    positive: Text = option(
        "The class that {@metric} scores. The default is the rarer of two.", None, metavar="LABEL", takes_hyphen=True
    )
    references: Whole | None = option(_REFERENCES, None, ge=2)
    trust: Trust = None

    _even_references = field_validator("references")(_even)


class HardenOptions(HardenSection, TrainingOptions):
    test: TableSource = option("Rows for the final audit. Without them, a fifth of the table is held back.", None)
    output: File | None = output_option("The model, as a .skops file. It predicts from raw rows.")


class EncodingOptions(Options):
    """What `obfuscate` and a plan both take."""

    method: Encoding | None = option(_METHODS, None)
    bits: Whole | None = option("The number of planes for lsh. The default is one a feature.", None, ge=1)

    @model_validator(mode="after")
    def _bits_for_lsh(self) -> Self:
        if self.bits and (self.method == "hamming" or self.bits > _MOST_BITS):
            raise InputError("invalid_bits", most=_MOST_BITS)
        return self


class ObfuscateSection(EncodingOptions):
    method: Encoding = option(_METHODS)


class ObfuscateOptions(EncodingOptions, TableOptions):
    target: Column | None = option("The column to predict, which is passed on unchanged.", None)
    encoder: File | None = option("Apply a saved encoder, in place of {@method}. The rows keep their order.", None)
    drop: Drop = None
    keep: Columns = option("Pass these on unchanged.", None)
    encode: Columns = option("Encode these although they look identifying.", None)
    seed: Seed = None
    output: TablePlace | None = output_option("The encoded table. Its extension picks the format.")
    save_encoder: File | None = option("Save the fitted encoder as JSON.", None, heading=OUTPUT)
    report: Report = None
    formula_guard: FormulaGuard = True

    @model_validator(mode="after")
    def _new_or_saved_encoder(self) -> Self:
        if self.encoder is None and (self.target is None or self.method is None):
            raise InputError("obfuscate_needs_method")
        if self.encoder and self.given("bits", "save_encoder"):
            raise InputError("saved_encoder_with_settings")
        return self
