"""Each person's and each household's risk, as Benedetti and Franconi estimate it from sampling weights."""

from dataclasses import dataclass

import numpy as np

from reticent.core.arrays import Floats, Ints, sums
from reticent.people.measures.exposure import combine
from reticent.people.surveys.design import Design, first_places


@dataclass(frozen=True)
class SampleRisk:
    """Each array has an item for each person."""

    individual: Floats
    household: Floats | None  # that some member of theirs is re-identified

    @property
    def highest(self) -> float:
        """The figure that a limit holds for."""
        return float((self.individual if self.household is None else self.household).max())

    def figures(self) -> dict[str, float | None]:
        return {
            "expected_reidentifications": float(self.individual.sum()),
            "highest_individual_risk": float(self.individual.max()),
            "household_reidentifications": None if self.household is None else float(self.household.sum()),
            "highest_household_risk": None if self.household is None else float(self.household.max()),
        }


def individual_risk(in_sample: Floats | Ints, in_population: Floats) -> Floats:
    """The mean of one over the population's count, given the sample's count f and the sum F of its weights.

    It is written in terms of (F - f) / f, which keeps its digits where the sample is nearly the whole population.
    """
    unsampled = (in_population - in_sample) / in_sample
    is_census = unsampled < 1e-7
    unsampled = np.where(is_census, 1.0, unsampled)
    for_one = np.log1p(unsampled) / unsampled
    for_more = 1 / ((in_sample - 1) * (1 + unsampled) + 1)
    estimates = np.select([in_sample == 1, in_sample == 2], [for_one, (1 - for_one) / unsampled], for_more)
    return np.where(is_census, 1 / in_sample, estimates)


def sample_risk(groups: Ints, design: Design) -> SampleRisk:
    """A person with several rows counts once in a group, with their mean weight, and has their highest risk."""
    people, weights = design.people, design.weights
    if not design.has_one_row_each:
        members = combine([groups, people])
        firsts, weights = first_places(members), np.bincount(members, weights) / np.bincount(members)
        groups, people = groups[firsts], people[firsts]
    risks = np.zeros(len(design.first_rows))
    np.maximum.at(risks, people, individual_risk(np.bincount(groups), sums(groups, weights))[groups])
    if design.households is None:
        return SampleRisk(risks, None)
    homes = design.households[design.first_rows]
    with np.errstate(divide="ignore"):
        return SampleRisk(risks, -np.expm1(np.bincount(homes, np.log1p(-risks)))[homes])
