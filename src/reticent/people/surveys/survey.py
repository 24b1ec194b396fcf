"""What a task knows of its table as a sample, and the limits that no grouping could meet."""

from dataclasses import dataclass

import numpy as np

from reticent.core import InputError, Message, Option
from reticent.core.arrays import Ints
from reticent.people.measures.exposure import combine
from reticent.people.options import AnonymizeOptions
from reticent.people.roles import Roles
from reticent.people.surveys.design import Design, design_of, is_constant_within, weight_warnings
from reticent.people.surveys.individual import sample_risk
from reticent.people.surveys.population import Population, matched, read_population
from reticent.people.surveys.pram import need_categories
from reticent.tables.table import Table


@dataclass(frozen=True)
class SampleSurvey:
    design: Design
    of_households: list[str]  # the released columns that are the same for all members of a household
    population: Population | None
    warnings: list[Message]


def survey_of(table: Table, roles: Roles, options: AnonymizeOptions, owners: Ints | None) -> SampleSurvey:
    """`table` is as the policies leave it."""
    design, population = design_of(table, roles.sampling_weight, roles.household, owners), None
    for name in roles.randomised:
        need_categories(table.column(name))
    constant = []
    if design.households is not None and design.household_sizes.max() > 1:
        changing = [*roles.quasi, *roles.randomised]
        constant = [name for name in changing if is_constant_within(design.households, table.column(name).codes)]
    if options.max_risk:
        least = sample_risk(np.zeros(len(table), np.int64), design).highest
        if least > options.max_risk * (1 - 1e-9) and options.max_risk < 1:
            raise InputError("risk_out_of_reach", limit=options.max_risk, least=f"{least:.3g}")
    if options.max_presence:
        columns = list(map(table.column, roles.quasi))
        if not is_constant_within(design.people, combine(column.codes for column in columns)):
            raise InputError("needs_one_combination_each", option=Option("max_presence"))
        source, count = read_population(options.population, table, roles.quasi, options.population_count)
        population = matched(source, count, columns, owners, roles.policies, options.hierarchies)
        if (fraction := population.sampled.sum() / population.counts.sum()) > options.max_presence:
            raise InputError("presence_out_of_reach", limit=options.max_presence, least=f"{fraction:.3g}")
    return SampleSurvey(design, constant, population, weight_warnings(roles.sampling_weight, design))
