"""Releases as ARX, sdcMicro and R spell them give the figures of ours."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import reticent
from reticent.tables.decoding import ends, members
from reticent.tables.files import read_table

ROLES = {"quasi": "age,job,sex", "sensitive": "ill"}
KEYS = ("k", "linked", "copied_rows", "one_way_error", "two_way_error", "means")


def column(*values):
    return read_table(pl.DataFrame({"x": list(map(str, values))}), {}).column("x")


@pytest.mark.parametrize(
    ("cell", "low", "high"),
    [
        ("[20, 30[", 20, 29), ("[20,30)", 20, 29), ("(20,30]", 21, 30), ("]20; 30]", 21, 30), ("20-29", 20, 29),
        ("20 \u2013 29", 20, 29), ("-5--1", -5, -1), ("'-5--1", -5, -1), ("<18", -9, 17), ("<=18", -9, 18),
        (">65", 66, 99), ("≥ 65", 65, 99),
        ("65+", 65, 99), ("(-Inf,18]", -9, 18), ("(1e+01,Inf]", 11, 99), ("4*", 40, 49), ("{20, 21, 25}", 20, 25),
        ("under 18", -9, 17), ("20 to 29", 20, 29), ("[20, 29]", 20, 29),
    ],
)  # fmt: skip
def test_a_range_of_whole_numbers_has_its_ends(cell, low, high):
    assert [side[0] for side in ends(pl.Series([cell]), column(-9, 20, 99))] == [low, high]


def test_other_ranges_and_what_is_none():
    assert ends(pl.Series(["[1.5, 2["]), column(1.5, 2, 3))[1][0] == np.nextafter(2, 0)
    days = column("2019-12-31", "2020-06-01", "2021-01-01")
    low, high = (
        side.astype("datetime64[us]").astype("datetime64[D]").astype(str)
        for side in ends(pl.Series(["[2020-01-01, 2021-01-01[", "2010-2020"]), days)
    )
    assert (list(low), list(high)) == (["2020-01-01", "2010-01-01"], ["2020-12-31", "2020-12-31"])
    assert np.isnan(ends(pl.Series(["old", "[a, 5]", "[9, 5]", "*", ""]), column(1, 9))).all()


def test_sets_with_other_separators():
    assert members(["{a, c}", "a;b", "{a|b}", "a, z"], column("a", "b", "c"), None) == [[0, 2], [0, 1], [0, 1], None]


@pytest.mark.parametrize(("band", "blank"), [("[{0}, {2}[", "*"), ("{0}-{1}", "*"), ("({3},{1}]", "***")])
def test_the_spelling_changes_no_figure(original, band, blank):
    def generalised(band, blank):
        ages = [band.format(low, low + 9, low + 10, low - 1) for low in original["age"] // 10 * 10]
        return original.assign(age=ages, job=original["job"].replace("judge", blank))

    ours, theirs = (
        reticent.assess(original, generalised(*each), **ROLES) for each in (("{0} to {1}", "*"), (band, blank))
    )
    assert [theirs.figures[key] for key in KEYS] == [ours.figures[key] for key in KEYS]
    assert theirs.figures["means"][0]["released"] == pytest.approx((original["age"] // 10 * 10 + 4.5).mean())
    assert theirs.to_dict()["warning_ids"] == ["rows_keep_their_order"]


def test_a_suppressed_gap_fits_anyone(original):
    released = original.assign(job=original["job"].mask(original["job"] == "judge")).drop(columns="pay")
    figures = reticent.assess(original, released, **ROLES).figures
    assert figures["aligned_by"] == "order"
    assert figures["linked"] == pytest.approx(figures["average_risk"])


def test_labels_are_explained_by_a_hierarchy_or_by_the_rows_or_else_no_limit_passes(original):
    labels = {"clerk": "desk", "judge": "desk", "cook": "feet", "nurse": "feet"}
    Path("h").mkdir()
    Path("h/job.csv").write_text("".join(f"{job};{label};*\n" for job, label in labels.items()))
    original = original.drop(columns=["pay", "town"]).assign(row=range(len(original)))
    released = original.assign(job=original["job"].map(labels)).sample(frac=1, random_state=0)
    by_file = reticent.assess(original, released, id="row", hierarchies="h", **ROLES).figures
    by_rows = reticent.assess(original, released, id="row", **ROLES).figures
    assert [by_rows[key] for key in KEYS] == [by_file[key] for key in KEYS]
    assert by_rows["linked"] == pytest.approx(len(released.drop_duplicates(["age", "job", "sex"])) / len(released))
    blind = reticent.assess(original, released.drop(columns="row"), max_inference=1, **ROLES)
    assert "labels_not_understood" in blind.to_dict()["warning_ids"]
    assert not blind.ok


@pytest.mark.parametrize("suffix", ["sav", "dta", "parquet", "xlsx"])
def test_a_copy_in_another_format_is_a_copy(original, suffix):
    frame = original[:200].assign(day=pd.date_range("2020-01-13", periods=200), flag=[1, 2] * 100)
    frame = frame.rename(columns={"pay": "pay-rate"}).assign(age=frame["age"].mask(frame["age"] > 75))
    frame.to_csv("in.csv", index=False, date_format="%d.%m.%Y")
    if suffix in ("sav", "dta"):
        getattr(pyreadstat, f"write_{suffix}")(frame.rename(columns={"pay-rate": "pay_rate"}), f"out.{suffix}")
    else:
        (frame.to_parquet if suffix == "parquet" else frame.to_excel)(f"out.{suffix}", index=False)
    figures = reticent.assess("in.csv", f"out.{suffix}").figures
    assert (figures["copied_rows"], figures["columns"]) == (200, list(frame))
