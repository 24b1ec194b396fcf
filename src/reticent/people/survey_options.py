"""The options for samples, which `risk`, `anonymize` and a plan's [anonymize] share."""

from typing import Annotated, Self

from pydantic import model_validator

from reticent.core import InputError, Option
from reticent.core.forms import ByColumn, Column, File, Flag, Number, TableSource, Text, Whole
from reticent.core.options import Options, option

SAMPLES = "Samples"
_POPULATION = "The people whom the sample was drawn from, as rows or as counts."

PopulationFile = Annotated[File | None, option(_POPULATION, heading=SAMPLES)]


class SampleOptions(Options):
    sampling_weight: Column | None = option("How many people each row stands for.", None, heading=SAMPLES)
    household: Column | None = option("The id of each row's household.", None, heading=SAMPLES)
    population: TableSource = option(_POPULATION, None, heading=SAMPLES)
    population_count: Text = option(
        "The population's column of counts, unless it is called count, n or freq.", None, heading=SAMPLES, metavar="COL"
    )

    @model_validator(mode="after")
    def _need_population_for_count(self) -> Self:
        self._need("population_count", "population")
        return self

    def for_samples(self) -> list[Option]:
        """Those that are in use."""
        declared = type(self).declarations()
        return [Option(name) for name in declared if declared[name].shown.heading == SAMPLES and self._has(name)]

    def _has(self, name: str) -> bool:
        return getattr(self, name) is not None and getattr(self, name) is not False

    def _need(self, name: str, other: str) -> None:
        if self._has(name) and not self._has(other):
            raise InputError("survey_option_needs", option=Option(name), other=Option(other))

    def _refuse(self, name: str, other: str, reason: str) -> None:
        if self._has(name) and self._has(other):
            raise InputError("survey_options_conflict", option=Option(name), other=Option(other), reason=reason)


class SampleRiskOptions(SampleOptions):
    sampling_fraction: Number | None = option(
        "The share of the population that was sampled, to estimate how much of it is unique.",
        None,
        gt=0,
        le=1,
        heading=SAMPLES,
    )
    suda: Flag = option("Find the least sets of columns on which rows are unique.", False, heading=SAMPLES)

    @model_validator(mode="after")
    def _need_one_population(self) -> Self:
        if self._has("population") and self._has("sampling_fraction"):
            raise InputError("population_or_fraction")
        return self


class SampleProtectionOptions(SampleOptions):
    max_risk: Number | None = option(
        "The highest risk that a person, or with {@household} a household, may have by the weights.",
        None,
        gt=0,
        le=1,
        heading=SAMPLES,
    )
    max_presence: Number | None = option(
        "The highest share of the population's people with some published cells that may be in the release.",
        None,
        gt=0,
        le=1,
        heading=SAMPLES,
    )
    max_household: Whole | None = option("Withhold the households with more people.", None, ge=1, heading=SAMPLES)
    mean_weights: Flag = option(
        "Publish each group's mean weight, which keeps the totals and hides the strata.", False, heading=SAMPLES
    )
    pram: ByColumn = option(
        "Keep each value with this chance, and otherwise draw it anew. Expected counts stay the same.",
        None,
        heading=SAMPLES,
        metavar="COL=KEEP",
    )

    @model_validator(mode="after")
    def _need_what_each_limit_takes(self) -> Self:
        if self._has("max_risk") and not self._has("sampling_weight"):
            raise InputError("max_risk_needs_weights")
        self._need("max_presence", "population")
        self._need("population", "max_presence")
        self._need("max_household", "household")
        self._need("mean_weights", "sampling_weight")
        self._refuse(
            "max_presence", "household", "a population of people does not say how likely a household is present"
        )
        for name in ("household", "max_presence"):
            for other in ("widen", "split_ranges"):
                self._refuse(name, other, "that makes each group's ranges from its own rows alone")
        return self
