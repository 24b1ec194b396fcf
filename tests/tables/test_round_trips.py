from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import people, write_rows

import reticent
from reticent.tables.files import parse, read_table, render

FORMATS = ["t.csv", "t.tsv", "t.csv.gz", "t.parquet", "t.xlsx", "t.arff", "t.sav", "t.dta"]
PIECES = [*"ab ,;|\t\"'\\%{}?=é板😀\n\r\x01", "<r>", "</r>", "^", "$", "*", "\r\n"]
WORDS = st.lists(st.sampled_from(PIECES), max_size=4).map(lambda pieces: "w" + "".join(pieces) + "w")
CELLS = [
    WORDS | st.sampled_from(["007", "=1+1", "<r>x</r>", "12345678901234567890"]).map(str),
    st.integers(-(10**15) + 1, 10**15 - 1),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(-1e300, 1e300, allow_subnormal=False),
    st.dates().filter(lambda day: day.year > 1600),
]


@st.composite
def frames(draw):
    rows = draw(st.integers(1, 5))
    names = draw(st.lists(WORDS | st.sampled_from(["*", "^a.*$"]), min_size=1, max_size=4, unique=True))
    columns = {
        name: draw(st.lists(st.none() | draw(st.sampled_from(CELLS)), min_size=rows, max_size=rows)) for name in names
    }
    return pl.DataFrame({"first": ["x"] * rows} | columns)


@pytest.mark.parametrize("name", FORMATS)
@given(frame=frames())
def test_any_table_reads_back_with_the_same_values(name, frame):
    table = read_table(frame, {})
    written = render(table, Path(name), formula_guard=False)
    back = parse(written.content, Path(name), written.reading)
    assert back.frame.shape == frame.shape
    assert name.endswith(("sav", "dta")) or back.names == frame.columns
    for ours, theirs in zip(table.names, back.names, strict=True):
        for cell, text in zip(table.cells(ours), back.text(theirs), strict=True):
            assert float(text) == cell if isinstance(cell, float) else text == ("" if cell is None else str(cell))


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_release(name):
    write_rows("in.csv", people())
    Path(name).write_bytes(render(read_table("in.csv", {}), Path(name)).content)
    options = {"quasi": "age,height,born,zip,job", "k": 3, "keep": "row", "seed": 1, "effort": "fast"}
    expected, found = reticent.anonymize("in.csv", **options), reticent.anonymize(name, output=f"out{name}", **options)
    assert found.figures == expected.figures
    assert found.table["row"].to_list() == expected.table["row"].to_list()


@pytest.mark.parametrize("name", FORMATS)
def test_a_group_of_nothing_but_gaps_is_not_lost(name):
    reticent.anonymize(pl.DataFrame({"age": [None, None, 1, 2]}), quasi="age", k=2, output=name)
    assert reticent.risk(name, quasi="age").figures["group_sizes"] == [{"size": 2, "groups": 2, "rows": 4}]


@pytest.mark.parametrize("name", FORMATS[2:])
def test_a_file_cut_short_is_refused(name):
    write_rows("in.csv", people())
    content = render(read_table("in.csv", {}), Path(name)).content
    Path(name).write_bytes(content[: len(content) // 20])
    with pytest.raises(reticent.InputError, match=name):
        reticent.risk(name)


def test_other_columns_keep_their_exact_text():
    odd = ["007", "1.50", "1e3", " padded ", "NA", "?", "", "31/01/80", "1,5", "-0.0"]
    write_rows("in.csv", [{"n": n, "odd": text} for n, text in enumerate(odd)])
    result = reticent.anonymize("in.csv", quasi="n", k=2, keep="odd", header=1, output="out.csv")
    assert sorted(pl.read_csv("out.csv", infer_schema=False)["odd"].fill_null("")) == sorted(odd)
    assert sorted(result.table["odd"].fill_null("")) == sorted(odd)
