"""Median-split Mondrian, and the loss of any grouping under the tightest ranges and sets."""

import numpy as np
import polars as pl


def grouping_loss(frame, groups):
    labels = np.zeros(frame.height, int)
    for label, rows in enumerate(groups):
        labels[rows] = label
    costs = []
    for name, dtype in frame.schema.items():
        column = pl.col(name)
        spread = column.max() - column.min() if dtype.is_numeric() else column.drop_nulls().n_unique().cast(int) - 1
        cost = spread.over("group") / spread
        cost = (
            pl.when(column.count().over("group") == 0)
            .then(0)
            .when(column.has_nulls().over("group"))
            .then(1)
            .otherwise(cost)
        )
        costs.append(cost.mean().alias(name))
    return float(np.mean(frame.with_columns(group=labels).select(costs).row(0)))


def mondrian(frame, k):
    """Cut the widest column at its median while both sides keep k rows; failing that, the next widest.

    To make it a fair opponent, it parts gaps from values wherever it can, and tries the median on either side.
    """
    columns = [(c if c.dtype.is_numeric() else c.rank("dense")).cast(float).to_numpy() for c in frame.iter_columns()]
    numeric = [dtype.is_numeric() for dtype in frame.dtypes]

    def spread(values, is_numeric):
        known = values[~np.isnan(values)]
        return 0 if not len(known) else np.ptp(known) if is_numeric else len(np.unique(known)) - 1

    whole = [spread(*pair) for pair in zip(columns, numeric, strict=True)]

    def cuts(rows):
        parts = [column[rows] for column in columns]
        yield from map(np.isnan, parts)
        for place in np.argsort([-spread(part, numeric[i]) / whole[i] for i, part in enumerate(parts)]):
            if not np.isnan(parts[place]).all():
                median = np.nanmedian(parts[place])
                yield from (parts[place] < median, parts[place] <= median)

    groups, pending = [], [np.arange(frame.height)]
    while pending:
        rows = pending.pop()
        left = next((left for left in cuts(rows) if k <= left.sum() <= len(rows) - k), None)
        if left is None:
            groups.append(rows)
        else:
            pending += [rows[left], rows[~left]]
    return groups
