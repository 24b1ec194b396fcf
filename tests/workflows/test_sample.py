import polars as pl

from reticent.workflows.sample import generated_patients


def test_the_outcome_follows_the_measurements():
    rates = (
        generated_patients()
        .drop_nulls()
        .group_by(high=pl.col("glucose_mmol") > 6)
        .agg(rate=(pl.col("diabetes") == "yes").mean())
    )
    low, high = rates.sort("high")["rate"]
    assert high > 3 * low
