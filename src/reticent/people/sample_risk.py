"""The measures of `risk` for a sample, and the table of risks by row."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from reticent.core import InputError, Message, Option
from reticent.core.arrays import Ints
from reticent.core.findings import Check, Findings, none_allowed
from reticent.outcome.delivery import Release
from reticent.outcome.readback import Cells
from reticent.people.measures.exposure import Exposure
from reticent.people.options import RiskOptions
from reticent.people.report.sample_risk import (
    ByRow,
    add_estimate,
    add_individual,
    add_population,
    add_special_uniques,
    in_the_sample,
)
from reticent.people.roles import Roles
from reticent.people.surveys.design import design_of, is_constant_within, weight_warnings
from reticent.people.surveys.individual import sample_risk
from reticent.people.surveys.population import matched, read_population
from reticent.people.surveys.suda import special_uniques
from reticent.people.surveys.uniques import population_uniques
from reticent.tables.stored import Origin
from reticent.tables.table import Table


def add_sample_measures(
    findings: Findings, table: Table, roles: Roles, codes: Sequence[Ints], exposure: Exposure, options: RiskOptions
) -> ByRow:
    """`codes` has those of each quasi-identifier, and `exposure` their groups."""
    design = design_of(table, roles.sampling_weight, roles.household, exposure.owners)
    findings.warnings += weight_warnings(roles.sampling_weight, design)
    columns, measures = list(map(table.column, roles.quasi)), []
    if options.population is not None:
        source, count = read_population(options.population, table, roles.quasi, options.population_count)
        measures.append(add_population(findings, matched(source, count, columns, exposure.owners, {})))
    if options.sampling_fraction:
        measures.append((add_estimate(findings, population_uniques(exposure.sizes, options.sampling_fraction)), {}))
    if roles.sampling_weight or roles.household:
        risk = sample_risk(exposure.groups, design)
        measures.append(add_individual(findings, risk, design, bool(roles.sampling_weight)))
    if options.suda:
        if not is_constant_within(design.people, exposure.groups):
            raise InputError("needs_one_combination_each", option=Option("suda"))
        found = special_uniques([each[design.first_rows] for each in codes])
        measures.append(add_special_uniques(findings, found, roles.quasi, design.people))
    if with_gaps := [column.name for column in columns if column.codes.min() < 0]:
        findings.details.append(Message("gaps_match_only_gaps", columns=with_gaps))
    findings.limits.append("A gap matches only a gap. sdcMicro lets it match anything, which gives lower risks.")
    findings.tiles = list(map(in_the_sample, findings.tiles))
    own, others = [section for section, _ in measures], findings.sections
    titles = {section.title for section in own}
    findings.sections = lambda: [*own, *(section for section in others() if section.title not in titles)]
    return {name: values for _, by_row in measures for name, values in by_row.items()}


def risks_by_row(exposure: Exposure, more: ByRow) -> Release:
    """In the input's order. It holds none of the input's cells."""
    sizes = exposure.sizes[exposure.groups]
    table = Table(pl.DataFrame({"row": np.arange(1, len(sizes) + 1), "in_sample": sizes, **more}), Origin("risks"))
    return Release(table, partial(_is_in_order, len(sizes)))


def _is_in_order(rows: int, cells: Cells) -> list[Check]:
    misplaced = int((cells["row"].cast(pl.Float64).to_numpy() != np.arange(1, rows + 1)).sum())
    return [none_allowed("rows", misplaced, "Each row's risk is in that row's place")]
