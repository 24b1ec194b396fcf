import numpy as np
import pandas as pd
import polars as pl
import pytest

from reticent import InputError
from reticent.learners.features import RowEncoder, column_specs
from reticent.learners.plain_frames import plain_frame
from reticent.tables.files import read_table

ROWS = pd.DataFrame(
    {
        "pay": [1.5, -999, 3, 4] * 5,
        "day": pd.to_datetime(["1970-01-02", "1970-01-11"] * 10),
        "sex": ["f", "m"] * 10,
        "job": ["cook"] * 9 + ["nurse"] * 6 + ["judge"] * 4 + [None],
    }
)


def fitted(rows=ROWS):
    table = read_table(rows, {"missing": "-999"})
    return RowEncoder(column_specs(table, table.names)).fit(rows)


def test_each_kind_of_column():
    encoder = fitted()
    assert encoder.get_feature_names_out().tolist() == [
        "pay",
        "pay is missing",
        "day",
        "sex=m",
        "job=cook",
        "job=nurse",
    ]
    np.testing.assert_equal(encoder.transform(ROWS[:2]), [[1.5, 0, 1, 0, 1, 0], [np.nan, 1, 10, 1, 1, 0]])


def test_new_rows_may_be_text_and_hold_new_values():
    rows = pl.DataFrame({"job": ["pilot"], "sex": ["x"], "day": ["1970-01-04"], "PAY": ["-999"], "other": [1]})
    np.testing.assert_equal(fitted().transform(rows), [[np.nan, 1, 3, np.nan, 0, 0]])


@pytest.mark.parametrize(
    ("rows", "message"), [(ROWS.drop(columns="sex"), "no column 'sex'"), (ROWS.assign(pay="lots"), "'lots'")]
)
def test_rows_that_do_not_fit_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        fitted().transform(rows)


def test_a_users_model_gets_a_file_as_pandas_reads_it(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text(
        "n,x,zip,job,ok,day\n1,1.5,02134,?,True,2020-01-02\n2,,10115,cook,False,2020-01-03\n3,2,10115,NA,True,\n"
    )
    table = read_table(path, {})
    pd.testing.assert_frame_equal(plain_frame(table, table.names), pd.read_csv(path))


@pytest.mark.parametrize(
    ("kind", "cells", "id"),
    [
        ("number", ["1", "No. 2"], "unreadable_model_input"),
        ("number", ["1 kg", "2 lb"], "mixed_units"),
        ("date", ["01/02/2020", "03/04/2020"], "model_input_has_unclear_dates"),
        ("date", ["21/02/2020", "03/24/2020"], "model_input_has_unclear_dates"),
    ],
)
def test_a_models_errors_advise_no_reading_option(kind, cells, id):
    encoder = RowEncoder([{"name": "x", "kind": kind, "gaps": [], "decimal": ".", "date_order": None}])
    with pytest.raises(InputError) as caught:
        encoder.fit(pl.DataFrame({"x": cells}))
    assert (caught.value.id, caught.value.option) == (id, None)
