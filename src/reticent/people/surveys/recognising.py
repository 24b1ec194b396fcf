"""Tell a survey's weights, households and strata by their names and their values."""

from dataclasses import dataclass, field

from reticent.tables import names
from reticent.tables.column import Column
from reticent.tables.options import Kind
from reticent.tables.table import Table

_WEIGHTS = names.vocabulary(
    "samplingweight sampleweight surveyweight personweight finalweight designweight householdweight householdweights "
    "hhweight hweight pweight sweight wgt wght fnlwgt perwt hhwt pwgtp finalwt llcpwt wtint wtmec wtssall pspwght "
    "dweight anweight samplingweights expansionfactor fexp pondera hochrechnungsfaktor"
)
_MAYBE_WEIGHTS = names.vocabulary("weight weights wt gewicht peso poids")  # of a body, unless the table is a survey
_OF_HOUSEHOLDS = names.vocabulary("household householdweight householdweights hh hhweight hweight hhwt")
_HOUSEHOLDS = names.vocabulary(
    "hid hhid householdid hhno hhnr householdno householdnumber famid familyid dwellingid idhogar"
)
_STRATA = names.vocabulary("stratum strata stratid psu sdmvstra sdmvpsu vstrat vpsu ststr enumerationarea")


@dataclass(frozen=True)
class SurveyColumns:
    weights: list[str] = field(default_factory=list)  # that of people first
    household: str | None = None
    strata: list[str] = field(default_factory=list)  # and clusters


def survey_columns(table: Table) -> SurveyColumns:
    words = {name: names.words(name) for name in table.names}
    named = [name for name in table.names if words[name] & _HOUSEHOLDS or names.key(name) in ("household", "hh")]
    household = next((name for name in named if _could_be_households(table.column(name))), None)
    strata = [name for name in table.names if words[name] & _STRATA]
    weights = [name for name in table.names if words[name] & _WEIGHTS]
    if not weights and (household or strata):
        weights = [name for name in table.names if names.key(name) in _MAYBE_WEIGHTS]
    weights = [name for name in weights if table.column(name).kind is Kind.NUMBER]
    return SurveyColumns(sorted(weights, key=lambda name: bool(words[name] & _OF_HOUSEHOLDS)), household, strata)


def _could_be_households(column: Column) -> bool:
    """Some have several members, and the usual one has few."""
    rows = column.lexicon["rows"].to_numpy()
    return not column.lexicon["value"].has_nulls() and rows.max() > 1 and rows.mean() <= 15
