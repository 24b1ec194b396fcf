import csv
import random
from decimal import Decimal
from pathlib import Path

import analyst
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import as_json, read_rows, write_rows

import reticent
from reticent import InputError
from reticent.camouflage import report
from reticent.tables.files import read_table

BOTH = ["keys/outer.key", "keys/inner.key"]
NUMBERS = {
    "whole": lambda rng: str(rng.randint(-50, 50)),
    "money": lambda rng: f"{rng.uniform(-5, 900):.2f}",
    "short": lambda rng: repr(round(rng.gauss(0, 1), 3)),
    "long": lambda rng: repr(rng.gauss(0, 1) * 10 ** rng.randint(-6, 2)),
    "constant": lambda rng: "7.50",
    "fine_constant": lambda rng: "0.30000000000000004",
    "odd": lambda rng: rng.choice(["007", "-0.0", "+3", "1e2", "1E-2", ".5", "5.", " 4", "2.500", "-0", "12"]),
    "huge": lambda rng: str(rng.randint(-(10**22), 10**22)),
    "largest": lambda rng: rng.choice(["1.7976931348623157e308", "-1e308", "3e307", "1"]),
    "tiny": lambda rng: f"{rng.randint(1, 999)}e-{rng.choice([40, 42, 320])}",
    "priced": lambda rng: f"${rng.uniform(0, 5000):,.2f}",
}
TEXTS = ["=1+1", "two\nlines", "cr\r\nlf", 'say "a,b"', " padded ", "NA", "", "'quoted", "back\\n", "é", "1.50", "TRUE"]
ANY_CLUSTERS = {"clusters": 2, "keys": "keys", "max_ari": 1, "min_ari": 0, "decoys": 2}


@pytest.fixture(autouse=True)
def without_the_determined_analyst(monkeypatch):
    monkeypatch.setattr(report, "determined", lambda *_: {"heat_map": 1.0})


def awkward(seed):
    rng = random.Random(seed)
    names = ["whole", *rng.sample(list(NUMBERS)[1:], 6)]
    rows = [
        {name: rng.choice(["", "NA", "?"]) if rng.random() < 0.1 else NUMBERS[name](rng) for name in names}
        | {"=note": rng.choice(TEXTS), "day": f"{rng.randint(13, 28)}/02/2020", "size": rng.choice(["1.10", "2", ""])}
        | {"who": f"Person {row}\\"}
        for row in range(40)
    ]
    return rows, names


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "parquet", "xlsx", "arff", "sav", "dta"])
def test_awkward_cells_come_back_through_every_format(suffix):
    rows, names = awkward(f"{suffix} 0")
    write_rows("in.csv", rows)
    options = {"columns": names, "keep": "=note,day", "drop": "who", "output": f"out.{suffix}"}
    assert reticent.disguise("in.csv", **options, **ANY_CLUSTERS).figures["same_bytes"]
    reticent.restore(f"out.{suffix}", key=BOTH, output="back.csv")
    assert Path("back.csv").read_bytes() == Path("in.csv").read_bytes()
    partner = reticent.restore(f"out.{suffix}", key=BOTH[0]).table
    assert partner.columns == list(rows[0])[:-1]
    assert partner["whole"].null_count() == sum(row["whole"] in ("", "NA", "?") for row in rows)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "arff", "sav", "dta"])
def test_a_file_of_each_format_comes_back_in_it(suffix):
    table = analyst.blobs(40).assign(kind=["p", "q"] * 20, a=lambda t: t.a.mask(t.row % 9 == 0))
    reticent.disguise(table, columns="c", keep="row", output=f"in.{suffix}", **ANY_CLUSTERS | {"keys": "first"})
    reticent.disguise(f"in.{suffix}", columns="a,b", keep="row", output=f"out.{suffix}", **ANY_CLUSTERS)
    reticent.restore(f"out.{suffix}", key=BOTH, output=f"back.{suffix}")
    assert_frame_equal(*(read_table(f"{name}.{suffix}", {}).frame for name in ("in", "back")), check_exact=True)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffa;b\r\n" + "".join(f"{row},5;{row % 7}\r\n" for row in range(30)),
        '"","a","b"\n' + "".join(f'"{row % 2}",{row},{row % 7}.25\n' for row in range(30)),
        '"a","b"\n' + "\n".join(f"{row},{row % 7}" for row in range(30)),
        "Export\n\na,b\n" + "".join(f'{row},"{row % 7}"\n,\n' if row % 9 else f"{row},1\r\n" for row in range(30)),
        "a,b\n,\n" + "".join(f"{row},{row % 7}\n" for row in range(30)) + ",\n\n",
        "".join(f"{row}.5,{row % 7}\n" for row in range(30)),
    ],
)
def test_a_dialect_comes_back(text):
    Path("in.csv").write_bytes(text.encode())
    columns = "a,b" if "a" in text else "column1,column2"
    reticent.disguise("in.csv", columns=columns, output="out.csv", **ANY_CLUSTERS)
    assert reticent.restore("out.csv", key=BOTH, output="back.csv").figures["same_bytes"]
    assert Path("back.csv").read_bytes() == text.encode()


@pytest.mark.parametrize("saved", [None, "out.csv", "out.parquet"])
def test_a_polars_frame_keeps_its_types(saved):
    rng = np.random.default_rng(0)
    numbers = {
        "double": [float("nan"), None, -0.0, *rng.normal(size=37)],
        "single": pl.Series(rng.normal(size=40), dtype=pl.Float32),
        "byte": pl.Series(rng.integers(-128, 128, 40), dtype=pl.Int8),
        "wide": pl.Series([2**64 - 1, *range(39)], dtype=pl.UInt64),
        "exact": pl.Series([Decimal(row) / 4 for row in range(40)], dtype=pl.Decimal(9, 2)),
    }
    table = pl.DataFrame(numbers | {"flag": [True, None, False, True] * 10, "rate": rng.random(40) / 1e7})
    result = reticent.disguise(table, columns=list(numbers), **ANY_CLUSTERS)
    assert reticent.restore(result.table, key=BOTH[0]).table.schema == table.schema
    back = reticent.restore(result.save(saved) if saved else result.table, key=BOTH).table
    assert_frame_equal(back, table, check_exact=True)


def test_a_pandas_frame_keeps_its_types_and_labels():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)))
    table = table.assign(count=pd.array(range(40), "Int32"), kind=pd.Categorical(["p", "q"] * 20))
    release = reticent.disguise(table, columns=[0, 1, "count"], **ANY_CLUSTERS).table
    pd.testing.assert_frame_equal(reticent.restore(release, key=BOTH).table, table, check_exact=True)


@pytest.fixture
def release():
    analyst.blobs(40).assign(note=["a\nb", "c"] * 20).to_csv("in.csv", index=False)
    reticent.disguise("in.csv", columns="a,b,c", keep="row", output="out.csv", **ANY_CLUSTERS)
    return read_rows("out.csv")


def test_line_ends_quotes_and_separators_do_no_harm(release):
    Path("windows.csv").write_bytes(Path("out.csv").read_bytes().replace(b"\n", b"\r\n"))
    write_rows("quoted.csv", release, quoting=csv.QUOTE_ALL)
    write_rows("semicolons.csv", release, delimiter=";")
    for name in ("windows.csv", "quoted.csv", "semicolons.csv"):
        assert reticent.restore(name, key=BOTH[::-1], output="back.csv", overwrite=True).figures["same_bytes"]


def test_only_the_warnings_of_the_reading_that_fits_are_shown(release):
    pd.DataFrame(release).to_excel("hidden.xlsx", index=False)
    book = openpyxl.load_workbook("hidden.xlsx")
    book.active.row_dimensions[3].hidden = True
    book.save("hidden.xlsx")
    assert "hidden.xlsx has hidden or filtered rows" in reticent.restore("hidden.xlsx", key=BOTH).warnings[0]

    analyst.blobs(40).drop(columns="row").to_csv("in.csv", index=False)
    reticent.disguise("in.csv", columns="a,b", output="new.csv", **ANY_CLUSTERS | {"keys": "new"})
    Path("tabs.csv").write_text(Path("new.csv").read_text().replace(",", "\t"))  # with commas, it reads as one column
    assert reticent.restore("tabs.csv", key="new/outer.key").warnings == []


def test_an_edited_or_cut_table_is_refused_by_name(release, cli):
    def changed(**cells):
        return [release[0] | cells, *release[1:]]

    tables = {
        "'x2' no longer matches": changed(x2="3.21" if release[0]["x2"] != "3.21" else "1"),
        "'x3' no longer": changed(x3=release[0]["x3"] + "001"),
        "'x4' no longer": changed(x4="word"),
        "'note' no longer": changed(note="d"),
        "has 39 rows": release[:-1],
        "rows were sorted": release[::-1],
        "has 'more' in addition": [row | {"more": 1} for row in release],
    }
    for message, rows in tables.items():
        outcome = cli("restore", write_rows("edited.csv", rows), "--key", *BOTH, "-o", "back.csv", "--json")
        assert outcome.code == 2
        assert message in as_json(outcome)["error"]
        assert "edited.csv" in outcome.err
    Path("edited.csv").write_text(Path("out.csv").read_text()[:700])
    assert "edited.csv" in cli("restore", "edited.csv", "--key", BOTH[0], "-o", "back.csv").err
    assert not Path("back.csv").exists()


def test_a_wrong_key_is_refused_by_name(release):
    reticent.disguise("in.csv", columns="a,b,c", keep="row", **ANY_CLUSTERS | {"keys": "other"})
    text = Path(BOTH[1]).read_text()
    Path("cut.key").write_text(text[:200])
    Path("flipped.key").write_text(text[:-40] + ("B" if text[-40] == "A" else "A") + text[-39:])
    Path("newer.key").write_text(text.replace('"format": 1', '"format": 3'))
    for keys, message in [
        (["other/outer.key"], "other/outer.key is not the key of out.csv"),
        ([BOTH[0], "other/inner.key"], "other/inner.key and keys/outer.key come from different runs"),
        ([BOTH[1]], "does nothing alone"),
        ([BOTH[0], "other/outer.key"], "both outer keys"),
        ([BOTH[0], "cut.key"], "cut.key is not a key"),
        ([BOTH[0], "flipped.key"], "flipped.key does not open"),
        ([BOTH[0], "newer.key"], "newer Reticent"),
        (["keys"], "is a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            reticent.restore("out.csv", key=keys, output="back.csv")
    assert not Path("back.csv").exists()


@pytest.mark.parametrize("role", ["drop", "keep"])
def test_empty_texts_and_times_come_back_from_the_keys(role):
    moments = pl.int_range(90, eager=True) * 10**15
    extra = {
        "note": ["", None, "a"] * 30,
        "zoned": (moments + 1).cast(pl.Datetime("ns", "Europe/Paris")),
        "days": moments.cast(pl.Datetime("ns")).dt.truncate("1d").dt.cast_time_unit("ms"),
        "span": moments.cast(pl.Duration("ns")),
    }
    table = pl.DataFrame({name: analyst.blobs(90, 3, 3)[name].to_numpy() for name in "abc"} | extra)
    result = reticent.disguise(table, columns="a,b,c", clusters=3, keys="keys", output="out.csv", **{role: list(extra)})
    reticent.restore("out.csv", key=BOTH, output="back.parquet")
    assert_frame_equal(pl.read_parquet("back.parquet").drop("span"), table.drop("span"))
    assert any("text of 'span', but not the type" in warning for warning in result.warnings)
