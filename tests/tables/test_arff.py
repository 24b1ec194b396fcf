import random
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from judge import EXAMPLES, WEKA
from support import mutated, need

import reticent
from reticent import InputError
from reticent.tables.files import read_table, render
from reticent.tables.reading_summary import reading_summary

SAMPLE = r"""% A comment
@RELATION 'some people'
@Attribute 'full age' REAL [0, 120] % in years
@attribute size {small, 'extra large', "it's", NA, '?', 1 , }
@attribute kind{b,a}
@attribute note string
@attribute seen DATE "dd/MM/yyyy HH:mm"

@DATA
1.50, 'extra large', a, 'line\none, 5\% \'x\'', "02/01/2020 10:30",
?,NA,?,?,? % gaps
{0 3, 1 '?', 3 x, 4 '03/01/2020 00:00'}
{3 y, 4 ?}
"""


def read(content):
    Path("in.arff").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table("in.arff", {})


def weka_reads(path):
    """Its count of rows, and of each attribute's gaps and distinct values."""
    command = ["java", "-Dfile.encoding=UTF-8", "-cp", need(WEKA, "Weka"), "weka.core.Instances", path]
    summary = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
    columns = re.findall(r"(\d+) / *\d+% +\d+ / *\d+% +(\d+) *$", summary, re.MULTILINE)
    return int(re.search(r"Num Instances: +(\d+)", summary)[1]), [tuple(map(int, pair)) for pair in columns]


def we_read(table):
    columns = map(table.column, table.names)
    return len(table), [(column.values.null_count(), len(column.known)) for column in columns]


def test_everything_that_weka_takes():
    table = read(SAMPLE)
    assert table.frame.rows() == [
        ("1.50", "extra large", "a", "line\none, 5% 'x'", "2020-01-02 10:30:00"),
        (None, "NA", None, None, None),
        ("3", "?", "b", "x", "2020-01-03 00:00:00"),
        ("0", "small", "b", "y", None),
    ]
    assert table.column("size").known.to_list() == ["small", "extra large", "NA", "?"]
    assert weka_reads("in.arff") == we_read(table)


def test_it_is_written_back_with_its_declarations():
    table = read(SAMPLE)
    content = render(table, Path("out.arff")).content
    assert rb"@attribute size {small,'extra large','it\'s',NA,'?',1}" in content
    assert b"@attribute seen date 'dd/MM/yyyy HH:mm'" in content
    assert read(content).frame.equals(table.frame)
    assert weka_reads("in.arff") == we_read(table)


def test_every_example_of_wekas_loads_as_weka_loads_it():
    paths = sorted(need(EXAMPLES, "Weka's examples").glob("*.arff"))
    assert len(paths) > 20
    for path in paths:
        table = read_table(path, {})
        rows, columns = weka_reads(path)
        assert (len(table), [table.cells(name).null_count() for name in table.names]) == (
            rows,
            [gaps for gaps, _ in columns],
        )
        assert read(render(table, Path("out.arff")).content).frame.equals(table.frame), path.name


@pytest.mark.parametrize("publish", ["ranges", "typical"])
def test_a_release_opens_in_weka_and_its_header_names_no_hidden_value(publish):
    read(
        "@relation secret\n@attribute who {ann,bob,cy}\n@attribute job {spy,cook}\n@attribute n real\n"
        "@data\nann,cook,1\nbob,cook,2\ncy,spy,?\n"
    )
    Path("job.csv").write_text("spy;*\ncook;*\n")
    options = {"pseudonymize": "who", "key": "my.key", "hierarchies": ".", "publish": publish}
    reticent.anonymize("in.arff", quasi="job,n", k=3, output="out.arff", **options)
    assert not re.search(r"\b(spy|ann|secret)\b", Path("out.arff").read_text())
    assert weka_reads("out.arff")[0] == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("?,NA,?,?,?", "?,NA,?,?", "line 11: 4 values, but the header declares 5"),
        ("?,NA", "?,huge", "line 11: 'huge' in 'size' is not one of its declared values"),
        ("1.50", "old", "line 10: 'old' in 'full age' is not a number"),
        ("02/01/2020", "2020-01-02", "line 10: .* is not a date like"),
        ("3 y", "9 y", "line 13: '9' is no index here"),
        ("3 x", "3 'x", "line 12: a quote is never closed"),
        ("note string", "note relational", "line 6: 'note' has the type 'relational'"),
        ("{b,a}", "{b,a", "line 5: the values of 'kind'"),
        ("@DATA", "", "line 10: expected @attribute"),
    ],
)
def test_errors_name_the_line(old, new, message):
    with pytest.raises(InputError, match=message):
        read(SAMPLE.replace(old, new))


def test_a_mutated_file_gives_a_table_or_our_own_error():
    rng, tables = random.Random(0), 0
    for _ in range(700):
        with suppress(InputError):
            tables += "ARFF" in reading_summary(read(mutated(SAMPLE.encode(), rng)))
    assert 0 < tables < 700
