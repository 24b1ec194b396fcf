"""The options of `rules` and `hide`, and the keys of a plan's [hide]."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import model_validator

from reticent.core import InputError, Option
from reticent.core.common import Drop, Effort, FormulaGuard, Keep, Report, Seed, Target, output_option
from reticent.core.forms import OUTPUT, Columns, File, Flag, Form, Number, Share, TablePlace, Texts, Whole
from reticent.core.options import Options, invalid_option, option
from reticent.tables.options import TableOptions, items

_LEARNER, _HIDDEN, _SEARCH = "Learner", "What hidden means", "Search"
_LearnerName = Literal["c45", "part", "bftree", "adtree", "cart"]
_TAKEN_BY = {"min_leaf": ("c45", "part", "bftree", "cart"), "unpruned": ("c45", "bftree", "cart")}


class LearnerOptions(Options):
    """A rule's id holds only with the same values of these."""

    learner: _LearnerName = option("c45 is Weka's J48, and cart is scikit-learn's tree.", "c45", heading=_LEARNER)
    binary: Flag = option("Test a category for one value against the rest.", False, heading=_LEARNER)
    min_leaf: Whole | None = option(
        "The least rows in a leaf. The default is 2, or 1 for cart.", None, ge=1, heading=_LEARNER
    )
    unpruned: Flag = option("Keep the whole tree.", False, heading=_LEARNER)

    @model_validator(mode="after")
    def _need_options_of_the_learner(self) -> Self:
        for name, takers in _TAKEN_BY.items():
            if getattr(self, name) and self.learner not in takers:
                raise InputError("option_not_for_learner", option=Option(name), takers=takers, learner=self.learner)
        return self


class HidingOptions(LearnerOptions):
    """What `hide` and a plan both take."""

    against: Texts = option(
        "The learners that must not predict it. The default is the rule's own, part and cart.", None, heading=_HIDDEN
    )
    max_confidence: Share = option("The most that its confidence may be in the release.", 0.5, heading=_HIDDEN)
    max_lift: Number = option(
        "The most that its confidence may be, as a multiple of its class's share.", 2.0, ge=0, heading=_HIDDEN
    )
    freeze: Columns = option("Never edit these. The target can be one.", None)
    keep_shares: Flag = option("Relabel rows outside the rules too, so that each class keeps its share.", False)
    effort: Effort = option("More effort loses fewer other rules.", "normal", heading=_SEARCH)

    @property
    def learners_against(self) -> list[str]:
        names = [name.strip() for text in items(self.against) for name in text.split(",")]
        return list(dict.fromkeys(names or [self.learner, "part", "cart"]))

    @model_validator(mode="after")
    def _need_known_learners(self) -> Self:
        for name in self.learners_against:
            if name not in get_args(_LearnerName):
                raise invalid_option("against", get_args(_LearnerName), name)
        return self


class HideSection(HidingOptions):
    rules: Annotated[Any, Form("a list", "", (list,))] = option("The rules' texts.", ())
    level: Literal["prediction", "score"] = option(
        "prediction: no rule learner predicts its class. score: a forest, boosting and a logistic model don't see it.",
        "prediction",
    )
    rules_file: File | None = option("A file with a rule on each line.", None)


class HideOptions(HidingOptions, TableOptions):
    target: Target
    rule: Texts = option(
        "An id from `rules` with the same options, or a text such as 'age > 40 AND job = cook THEN yes'.",
        heading=_HIDDEN,
        metavar="ID|TEXT...",
    )
    level: Literal["prediction", "rule", "score"] | None = option(
        "rule: the learner no longer yields it. prediction, the default for search: nor is its class predicted. "
        "score: a forest, boosting and a logistic model score its rows as if it did not exist.",
        None,
        heading=_HIDDEN,
    )
    method: Literal["search", "ldh", "ldh-strong", "rebuild", "rcrh", "natwichai"] = option(
        "The first three edit cells, and the others make new rows.", "search", heading=_SEARCH
    )
    drop: Drop = None
    keep: Keep = None
    seed: Seed = None
    output: TablePlace | None = output_option("The release. Its extension picks the format.")
    changes: File | None = option("List the changed cells in a CSV file, for the table's owner.", None, heading=OUTPUT)
    report: Report = None
    formula_guard: FormulaGuard = True

    @property
    def promised_level(self) -> str:
        return self.level or ("prediction" if self.method == "search" else "rule")

    @property
    def makes_new_rows(self) -> bool:
        return self.method in ("rebuild", "rcrh", "natwichai")

    @model_validator(mode="after")
    def _need_rows_to_stay(self) -> Self:
        if self.makes_new_rows and (items(self.freeze) or self.changes):
            raise InputError("method_makes_new_rows", method=Option("method", self.method))
        if self.makes_new_rows and self.keep_shares:
            raise InputError("shares_need_edits", method=Option("method", self.method))
        for name in ("max_confidence", "max_lift"):
            if self.level == "score" and getattr(self, name) != HidingOptions.model_fields[name].default:
                raise InputError("score_has_own_limits", option=Option(name))
        if self.level == "score" and self.method != "search":
            raise InputError("score_has_own_method", method=Option("method", self.method))
        return self


class RulesOptions(LearnerOptions, TableOptions):
    target: Target
    seed: Whole = option("For bftree and cart. It is fixed so that ids stay the same.", 0, ge=0, heading=_LEARNER)
    drop: Drop = None
    keep: Columns = option("Learn from these although they look identifying.", None)
    report: Report = None
