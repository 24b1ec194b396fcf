"""The options of `disguise` and `restore`, and the keys of a plan's [disguise]."""

from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from reticent.core import InputError, Option
from reticent.core.common import FormulaGuard, Keep, Report, output_option
from reticent.core.forms import OUTPUT, Columns, Flag, Folder, Form, Number, Share, TablePlace, Texts, Whole
from reticent.core.options import Options, option
from reticent.tables.options import TableOptions, items

_LIMITS, _DECOYS, _SINGLE = "For the methods decoys and shuffle", "For the method decoys", "For the method single"
_TAKEN_BY = {_LIMITS: ("decoys", "shuffle"), _DECOYS: ("decoys",), _SINGLE: ("single",)}
_SHUFFLE = "decoys adds false columns. shuffle permutes each column by itself, and holds against more."


class DisguisingOptions(Options):
    """What `disguise` and a plan both take."""

    columns: Columns = option("The columns of numbers whose clusters are the secret.")
    clusters: Whole = option("The number of clusters that an analyst would ask for.", ge=2, le=100)
    max_ari: Share = option("The most that a routine analysis may recover.", 0.45, heading=_LIMITS)
    min_ari: Share = option("The least that k-means must recover after the outer key.", 0.8, heading=_LIMITS)
    decoys: Whole | None = option(
        "The number of decoys. The default is three or more for each real column.", None, ge=1, le=5000, heading=_DECOYS
    )


class DisguiseSection(DisguisingOptions):
    method: Literal["decoys", "shuffle"] = option(_SHUFFLE, "decoys")


class DisguiseOptions(DisguisingOptions, TableOptions):
    method: Literal["decoys", "single", "shuffle"] = option(f"{_SHUFFLE} single is the paper's.", "decoys")
    decoy_names: Texts = option("A name for each new column. The real columns then keep theirs.", None, metavar="NAMES")
    r: Number = option("The first strength, and the factor by which it shrinks.", 0.5, gt=0, le=1, heading=_SINGLE)
    q: Number | None = option(
        "The first width of the noise column. The default is the range of all values.", None, gt=0, heading=_SINGLE
    )
    tt: Whole = option("The attempts in each phase.", 10, ge=1, heading=_SINGLE)
    tr1: Number = option("The share that RC' must be under.", 0.05, gt=0, le=1, heading=_SINGLE)
    tr2: Share = option("The share that RC'' must be over.", 0.5, heading=_SINGLE)
    drop: Columns = option("Leave these out. The inner key holds them.", None)
    keep: Keep = None
    seed: Whole | None = option("Fixes the analyses. The keys, and so the release, are new in every run.", None, ge=0)
    output: TablePlace | None = output_option("The release. Its extension picks the format.")
    keys: Folder = option("The folder for outer.key and inner.key. A key is never overwritten.", heading=OUTPUT)
    ask_passphrase: Flag = option(
        "Lock the keys. A script sets RETICENT_OUTER_PASSPHRASE and RETICENT_INNER_PASSPHRASE instead.",
        False,
        heading=OUTPUT,
    )
    report: Report = None
    formula_guard: FormulaGuard = True

    @model_validator(mode="after")
    def _suits_the_method(self) -> Self:
        for name, declared in self.declarations().items():
            takers = _TAKEN_BY.get(declared.shown.heading or "", (self.method,))
            if self.method not in takers and self.given(name):
                raise InputError("option_of_other_disguise", option=Option(name), method=Option("method", takers[0]))
        if self.method == "shuffle" and items(self.decoy_names):
            raise InputError(
                "option_of_other_disguise", option=Option("decoy_names"), method=Option("method", "decoys")
            )
        if self.method == "single" and self.tr2 >= (most := (self.clusters - 1) / self.clusters):
            raise InputError("tr2_out_of_reach", tr2=self.tr2, clusters=self.clusters, most=most, advised=0.8 * most)
        return self


class RestoreOptions(TableOptions):
    key: Annotated[Any, Form("a path, or a list of two", "FILE...", from_shell=list, repeats=True)] = option(
        "outer.key removes the decoys, or undoes the shuffle. With inner.key as well, the original comes back."
    )
    output: TablePlace | None = output_option("The file to write. Its extension picks the format.")
    report: Report = None
