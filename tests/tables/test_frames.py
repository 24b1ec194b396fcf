from datetime import date, time, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import reticent

PANDAS = pd.DataFrame(
    {
        "place": range(6),
        "age": pd.array([30, 31, None, 50, None, 52], "Int64"),
        "job": pd.Categorical(["cook", "spy", "cook", "cook", "cook", "cook"]),
        "grade": pd.Categorical([*"bab", None, *"ab"], ["b", "a", "z"], ordered=True),
        "flag": pd.array([True, None, False, True, True, False], "boolean"),
        "word": pd.array(["a", None, "", "NA", "b", "b"], "string"),
        "mixed": [1, "a", None, 2.5, (1,), date(2020, 1, 1)],
        "when": pd.date_range("2020-01-01 10:00", periods=6, tz="Europe/Berlin"),
        "span": pd.to_timedelta(range(6), "h"),
        7: pd.array([0.1, None, 2, 3, 4, 5], "Float32"),
    }
)
POLARS = pl.DataFrame(
    {
        "place": range(4),
        "age": pl.Series([30, 31, 50, None], dtype=pl.UInt8),
        "job": pl.Series(["cook", "spy", "cook", "cook"], dtype=pl.Enum(["spy", "cook"])),
        "kind": pl.Series(["a", "b", None, "a"], dtype=pl.Categorical),
        "price": [Decimal("1.50"), None, Decimal("2.25"), Decimal("0")],
        "ratio": [float("nan"), None, float("inf"), 0.1],
        "list": [[1], [], None, [2, 3]],
        "clock": [time(1), None, time(2), time(3)],
        "span": [timedelta(1)] * 4,
        "raw": [b"\0", b"a", None, b""],
        "nothing": [None] * 4,
    }
)


def anonymize(frame, **options):
    keep = [str(name) for name in frame.columns if name not in ("age", "job")]
    return reticent.anonymize(frame, quasi="age,job", k=2, keep=keep, effort="fast", **options)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(6),
        pd.Index([9, 9, 3, 3, 1, 0]),
        pd.Index(list("uvwxyz"), name="who"),
        pd.MultiIndex.from_product([[1, 2], list("abc")]),
    ],
)
def test_pandas_comes_back_as_pandas_with_its_types_and_without_its_index(index):
    frame = PANDAS.set_axis(index)
    frame.attrs["source"] = "secret"
    table = anonymize(frame).table
    assert list(table.columns) == list(PANDAS.columns)
    assert (list(table.index), table.attrs) == (list(range(6)), {})
    restored = table.sort_values("place", ignore_index=True)
    pd.testing.assert_frame_equal(
        restored.drop(columns=["age", "job"]), PANDAS.drop(columns=["age", "job"]), check_column_type=False
    )
    pd.testing.assert_frame_equal(frame, PANDAS.set_axis(index))


def test_a_named_index_can_be_given_a_role():
    table = reticent.anonymize(PANDAS[["age", "job"]].set_index("age"), quasi="age", k=2).table
    assert list(table.columns) == ["age", "job"]


def test_polars_comes_back_as_polars_with_its_types():
    assert_frame_equal(anonymize(POLARS).table.sort("place").drop("age", "job"), POLARS.drop("age", "job"))


def test_typical_values_keep_their_types_but_no_trace_of_a_hidden_category():
    ours, theirs = anonymize(POLARS, publish="typical").table, anonymize(PANDAS, publish="typical").table
    assert (ours.schema["age"], ours.schema["job"]) == (pl.UInt8, pl.Enum(["cook"]))
    assert (theirs["age"].dtype, list(theirs["job"].cat.categories)) == ("Int64", ["cook"])


@pytest.mark.parametrize("frame", [PANDAS, POLARS], ids=["pandas", "polars"])
@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx", "out.arff", "out.sav", "out.dta"])
def test_every_type_can_be_saved_in_every_format(frame, name):
    anonymize(frame).save(name)
    assert reticent.risk(name, quasi="age,job").figures["k"] >= 2


def test_anything_else_is_refused():
    with pytest.raises(reticent.InputError, match="not a list"):
        reticent.risk([[1, 2]])
