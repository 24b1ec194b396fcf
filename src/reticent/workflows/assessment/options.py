"""The options of `assess`, and the keys of a plan's [assess]."""

from typing import Self

from pydantic import model_validator

from reticent.core import InputError
from reticent.core.common import Jobs, Report
from reticent.core.forms import RUNNING, Column, Columns, Folder, Share, TablePlace, TableSource, Texts, Whole
from reticent.core.options import Options, VerbOptions, option
from reticent.tables.options import ReadingOptions

_LIMITS, _USEFULNESS = "Limits (one that is passed exits 1)", "Usefulness"


class LimitOptions(Options):
    max_risk: Share | None = option(
        "The highest risk: one over the smallest group. The EMA suggests 0.09.", None, heading=_LIMITS
    )
    max_average_risk: Share | None = option("The mean of that risk over the rows.", None, heading=_LIMITS)
    max_copied_rows: Whole | None = option("Rows that equal a unique original one.", None, ge=0, heading=_LIMITS)
    max_readable_people: Whole | None = option(
        "People whose every quasi-identifier can be read off.", None, ge=0, heading=_LIMITS
    )
    max_linked: Share | None = option(
        "The share of people whose row is picked by their quasi-identifiers.", None, heading=_LIMITS
    )
    max_inference: Share | None = option(
        "The gain in guessing a sensitive value. With {@holdout}, the gain on members over others. Also the share of "
        "those with a less common value whose whole group shows it.",
        None,
        heading=_LIMITS,
    )
    max_presence_auc: Share | None = option("The AUC of telling members from others.", None, heading=_LIMITS)
    max_two_way_error: Share | None = option("The mean error in tables of two columns.", None, heading=_LIMITS)


class AssessSection(LimitOptions):
    """What `assess` and a plan both take."""

    holdout: TablePlace | None = option("Other people of the same population, who were not in the original.", None)
    regress: Texts = option(
        "A regression to fit on both tables, as in 'income ~ age + sex * education'.",
        None,
        heading=_USEFULNESS,
        metavar="FORMULA",
    )
    sampling_weight: Column | None = option("Weigh every figure of usefulness by this.", None, heading=_USEFULNESS)

    @model_validator(mode="after")
    def _need_holdout_for_presence(self) -> Self:
        if self.max_presence_auc is not None and self.holdout is None:
            raise InputError("presence_needs_holdout")
        return self


class AssessOptions(AssessSection, ReadingOptions, VerbOptions):
    original: TableSource = option(
        "The table that was protected. The reading options are for this.", is_positional=True, metavar="ORIGINAL"
    )
    released: TableSource = option(
        "Any release of it, a synthetic table, or the folder that release made.", is_positional=True, metavar="RELEASED"
    )
    quasi: Columns = option("What an outsider knows of a person. Leave it out for a guess.", None)
    sensitive: Columns = option("What that outsider wants to learn. Leave it out for a guess.", None)
    person: Column | None = option("Whose row it is in the original, so that risks count people.", None)
    id: Column | None = option("Ties each released row to its original, and is left out of the tests.", None)
    holdout: TableSource = option("Other people of the same population, who were not in the original.", None)
    earlier: TableSource = option("Another release of the same people, to see whom the two expose together.", None)
    hierarchies: Folder | None = option("A folder of ARX hierarchy files, which explain the release's labels.", None)
    seed: Whole = option("Draw other samples.", 0, ge=0, heading=RUNNING)
    jobs: Jobs = None
    report: Report = None
