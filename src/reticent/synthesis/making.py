"""From a real table to a synthetic one, and why the result is differentially private.

Two tables are neighbours if one is the other with one more row or, with a person's column, with all the rows of one
more person. The promise is that any set of results is at most e^epsilon times as likely for one as for the other, plus
delta.

1. **Public** are the options, the schema, and the columns' names and types. All else starts out private.
2. **A person's rows are bounded.** The bound is an option, or comes from a noisy histogram in which each person counts
   once. Which rows are kept is drawn for each person apart from all others. From here on, neighbours differ by at most
   `rows_each` rows, which OpenDP is told with every question.
3. **Private values reach the rest only through the `Accountant`.** They are the values here, the cells and bins that
   are worked out from them, and their counts. Each row's cell depends on that row and on paid answers alone, so a
   row changes one count of a histogram by 1, and each score of `aim.py` by at most 1.
4. **No value is named unless it is public or has passed a threshold.** That goes for categories and for spikes. A
   value of one person passes with a chance that is charged to delta.
5. **The costs add up.** Each question and its cost follow from paid answers, and the `Accountant` refuses any that
   would pass the budget. OpenDP turns that budget into epsilon, with the rest of delta.
6. **All else is post-processing**: the number of rows, the bins, the model, the draws from it, and the schema's rules.
   A seed touches those alone. The draws in steps 2 and 3 come from the system, like the noise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core import InputError, progress
from reticent.core.arrays import Ints
from reticent.core.jit import announcing_compiles
from reticent.synthesis.aim import first_sigma, learned_model
from reticent.synthesis.categories import KNOWN_COST, UNKNOWN_COST, category_domain
from reticent.synthesis.domain import Allowance, Domain, binned, bins_of, drawn_values, one_way
from reticent.synthesis.fitting import GraphicalModel
from reticent.synthesis.junction_tree import Bins
from reticent.synthesis.noise import Accountant
from reticent.synthesis.numbers import MOST_ZOOMS, PRECISION_COST, SPIKE_COST, ZOOM_COST, number_domain
from reticent.synthesis.scales import date_scales, number_scales
from reticent.synthesis.schema import PublicDomain, obeying
from reticent.synthesis.task import SynthesisTask
from reticent.tables.options import Kind

_FOR_ROWS, _FOR_BOUND = 0.01, 0.02  # of the budget
_FOR_COLUMNS = (0.08, 0.75)  # at least and at most
_WANTED_NOISE = 1 / 350  # on a column's counts, as a share of the rows
_BOUNDS = np.array([1, 2, 3, 5, 8, 12, 20, 30, 50, 100])
_WHOLE_PEOPLE = 0.7  # the share of people who are to keep all their rows
_MOST_DRAWS, _LEAST_DRAWN = 100, 5000


@dataclass(frozen=True)
class Synthetic:
    """All but the last may be published."""

    values: dict[str, pl.Series]
    accountant: Accountant
    model: GraphicalModel
    domains: dict[str, Domain]
    noisy_rows: float
    sigma: float  # about the noise on a marginal's counts
    obeyed: float  # the share of the drawn rows that met the rules
    used_rows: int


def synthesized(task: SynthesisTask, accountant: Accountant, rng: np.random.Generator) -> Synthetic:
    secret = np.random.default_rng()
    used = (
        np.arange(len(task.table))
        if task.owners is None
        else _bounded(task.owners, task.options.max_rows, accountant, secret)
    )
    count = accountant.counts("rows", np.array([len(used)]), _FOR_ROWS * accountant.rho)
    rows = max(float(count.counts[0]), count.sigma, 1.0)
    allowance, domains = _allowance(task, accountant, rows), {}
    sigma = first_sigma(accountant, len(task.columns))
    bins: Bins = np.zeros((len(task.columns), len(used)), np.uint8)
    for place, name in enumerate(task.columns):
        progress.current().step("Finding the columns' values with noise", place / len(task.columns))
        domain, cells = _domain(task, name, used, allowance)
        domains[name] = binned(domain, sigma)
        bins[place] = bins_of(domains[name], cells, secret)
    with announcing_compiles():
        marginals = [one_way(domain, place, rows) for place, domain in enumerate(domains.values())]
        model = learned_model(bins, marginals, rows, accountant, rng)
    progress.current().step("Drawing the rows")
    values, obeyed = _drawn(model, domains, task.schema.rules, task.options.rows or round(rows), rng)
    return Synthetic(values, accountant, model, domains, rows, sigma, obeyed, len(used))


def _bounded(owners: Ints, most: int | None, accountant: Accountant, secret: np.random.Generator) -> Ints:
    """The rows that are used."""
    sizes = np.bincount(owners)
    if most is None:
        people = np.bincount(_BOUNDS[:-1].searchsorted(sizes), minlength=len(_BOUNDS))
        noisy = accountant.counts("rows", people, _FOR_BOUND * accountant.rho)
        people_up_to = np.where(noisy.counts > 2.5 * noisy.sigma, noisy.counts, 0).cumsum()
        most = int(_BOUNDS[people_up_to.searchsorted(_WHOLE_PEOPLE * people_up_to[-1])])
    accountant.rows_each = most
    order = np.lexsort((secret.random(len(owners)), owners))
    return np.sort(order[np.arange(len(order)) - (np.cumsum(sizes) - sizes)[owners[order]] < most])


def _allowance(task: SynthesisTask, accountant: Accountant, rows: float) -> Allowance:
    """A small table needs more of its budget for its columns' values."""
    cost = sum(_most_cost(task.public(name), task.table.column(name).is_ordered) for name in task.columns)
    wanted = cost * (accountant.sigma_for(1) / (_WANTED_NOISE * rows)) ** 2
    least, most = _FOR_COLUMNS if len(task.columns) > 1 else (0.99, 0.99)
    if len(task.columns) > 1 and all(
        task.public(name).values or task.public(name).min is not None for name in task.columns
    ):
        most /= 2  # no value is lost if it is missed
    rho = float(np.clip(wanted, least * accountant.left, most * accountant.left)) / cost
    return Allowance(accountant, rho, accountant.threshold_delta / (len(task.columns) + 1), rows)


def _most_cost(public: PublicDomain, is_ordered: bool) -> float:
    """In allowances."""
    if public.values or not is_ordered:
        return KNOWN_COST if public.values else UNKNOWN_COST
    return SPIKE_COST + PRECISION_COST + (KNOWN_COST if public.min is not None else (1 + MOST_ZOOMS) * ZOOM_COST)


def _domain(task: SynthesisTask, name: str, used: Ints, allowance: Allowance) -> tuple[Domain, Ints]:
    column, public = task.table.column(name), task.public(name)
    values = column.values.gather(used)
    if public.values or not column.is_ordered:
        return category_domain(values, public, allowance)
    stored = task.table.cells(name).dtype
    scales = date_scales(stored == pl.Date) if column.kind is Kind.DATE else number_scales(stored.is_integer())
    return number_domain(values, scales, public, allowance)


def _drawn(
    model: GraphicalModel, domains: Mapping[str, Domain], rules: Sequence[str], rows: int, rng: np.random.Generator
) -> tuple[dict[str, pl.Series], float]:
    """Rows that break a rule are drawn again. Also gives the share that did not."""
    conditionals, kept, count = model.conditionals(), list[pl.DataFrame](), max(rows, _LEAST_DRAWN) if rules else rows
    while sum(map(len, kept)) < rows:
        if len(kept) == _MOST_DRAWS:
            raise InputError("rules_too_strict", share=sum(map(len, kept)) / count / len(kept))
        bins = model.tree.sample(conditionals, count, rng, evenly=True)
        frame = pl.DataFrame(
            {name: drawn_values(domains[name], own, rng) for name, own in zip(domains, bins, strict=True)}
        )
        kept.append(frame.filter(obeying(frame, list(rules))))
    return pl.concat(kept).head(rows).to_dict(), sum(map(len, kept)) / count / len(kept)
