"""Find the ages among a person's events, which give back what the grouping of their age or birth date hides."""

from collections.abc import Mapping

import numpy as np

from reticent.core.arrays import Ints
from reticent.people.measures.ages import SampledColumn, ages_that_give_back, is_named_like_an_age
from reticent.people.shifting.moving import is_birth_date
from reticent.tables.table import Table

_MOST_ROWS = 2000


def telling_ages(
    events: Table, shown: list[str], people: Table, roles: Mapping[str, str], owners: Ints
) -> dict[str, str]:
    """Those of the `shown` columns, each with the quasi-identifier that it gives back. `roles` are the people's."""
    rows = np.flatnonzero(owners >= 0)
    rows = rows[:: max(1, len(rows) // _MOST_ROWS)]
    of_people = {name: SampledColumn(people.column(name), owners[rows]) for name in roles}
    quasi = [of_people[name] for name, role in roles.items() if role == "quasi"]
    beside = [of_people[name] for name, role in roles.items() if role in ("other", "keep", "shift")]
    own = [SampledColumn(events.column(name), rows) for name in shown]
    found = {name: hidden for name, hidden in ages_that_give_back(quasi, [*own, *beside]) if name in shown}
    for hidden in (
        each.column for each in quasi if is_birth_date(each.column) or is_named_like_an_age(each.column.name)
    ):
        found = {name: hidden.name for name in shown if is_named_like_an_age(name)} | found
    return found
