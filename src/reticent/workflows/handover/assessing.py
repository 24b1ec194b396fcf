"""Assess a release's final files, as `assess` would."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from reticent.core import InputError, read_bytes
from reticent.plans.context import PlanContext
from reticent.plans.plan import UNGROUPED, Plan
from reticent.plans.records import Evidence
from reticent.tables.files import need_readable, read_table
from reticent.tables.options import Reading, items
from reticent.tables.stored import Origin
from reticent.tables.table import Table
from reticent.workflows.assessment.comparison import ComparisonRoles, compare
from reticent.workflows.assessment.measuring import Assessment, measure
from reticent.workflows.assessment.options import AssessSection
from reticent.workflows.assessment.usefulness.formulas import parsed

MOST_COLUMNS = 200  # beside the quasi-identifiers and the sensitive ones


def _section(context: PlanContext) -> AssessSection:
    return AssessSection.checked({"sampling_weight": context.sampling_weight, **context.plan["assess"]})


def assessed_columns(context: PlanContext) -> list[str]:
    """Tokens and bits are left out. Of a very wide table so are the last of the other columns."""
    plan, section = context.plan, _section(context)
    formulas = [parsed(text, context.table) for text in items(section.regress)]
    asked = {section.sampling_weight, *(name for each in formulas for name in (each.outcome, *each.predictors))}
    others = [name for name in plan.having(*UNGROUPED) if name not in context.replaced]
    chosen = {*plan.having("quasi", "sensitive"), *others[:MOST_COLUMNS], *(asked & set(others))}
    return [name for name in plan.columns if name in chosen]


def need_assessable(context: PlanContext) -> None:
    """Refuse a formula or a holdout before any search is spent."""
    shared, keys = assessed_columns(context), context.plan["assess"]
    for formula in (parsed(text, context.table) for text in items(keys.get("regress"))):
        for name in (name for name in (formula.outcome, *formula.predictors) if name not in shared):
            raise InputError("formula_column_not_shared", formula=formula.text, column=name)
    if isinstance(keys.get("holdout"), Path):
        need_readable(keys["holdout"])
        read_bytes(keys["holdout"], most=1)


def assess_release(context: PlanContext, evidence: Evidence) -> Assessment:
    """A disguise has been taken off the evidence, since it is no protection of people."""
    plan, section = context.plan, _section(context)
    cells = pl.DataFrame({name: evidence.cells[name] for name in assessed_columns(context)})
    released = Table(cells, Origin("the release", is_typed=False), Reading(missing=context.table.reading.missing))
    quasi, sensitive = plan.having("quasi"), plan.having("sensitive")
    if not sensitive and context.target:
        sensitive = [context.target]
    roles = ComparisonRoles(quasi=quasi, sensitive=sensitive, person=plan.table.person)
    hierarchies = context.hierarchies()
    sources = None if context.is_synthetic else evidence.sources
    comparison = compare(
        context.real.table, released, roles, _holdout(plan), lambda c: hierarchies.get(c.name), sources
    )
    if context.is_synthetic:  # a likeness between rows is no tie
        comparison = replace(comparison, alignment=None)
    return measure(comparison, section, plan.seed_for("assessment"), context.jobs)


def _holdout(plan: Plan) -> Table | None:
    path = plan["assess"].get("holdout")
    return None if path is None else read_table(path, plan.table.reading)
