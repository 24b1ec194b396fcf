import random
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest
from support import mutated

from reticent import InputError
from reticent.tables.files import read_table
from reticent.tables.hierarchies import prefix_hierarchy, read_hierarchy

TREE = "Köln;West, big;*\nBonn;West, big;*\nUlm;South;*\n01;South;*\n"
PATHS = {line.split(";")[0]: tuple(line.split(";")) for line in TREE.splitlines()}
TOWNS = read_table(pl.DataFrame({"town": ["Köln", "Ulm", "01", None]}), {}).column("town")


def read(content):
    Path("town.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_hierarchy(Path("town.csv"), TOWNS).paths


@pytest.mark.parametrize(
    "content",
    [
        TREE,
        TREE.encode("utf-16"),
        TREE.encode("utf-8-sig"),
        TREE.encode("cp1252"),
        TREE.replace("\n", "\r\n\r\n"),
        TREE.replace(";", "\t"),
        TREE.replace(";", " ; "),
        TREE.replace("West, big", '"West, big"').replace(";", ","),
        TREE.replace("\n", ";;\n"),
        TREE.replace("ö", "o\u0308"),
        "sep=;\n" + TREE,
        "Towns\n\nlevel 0;level 1;level 2\n" + TREE,
        TREE + TREE,
    ],
)
def test_ordinary_variants_give_the_same_tree(content):
    assert read(content) == PATHS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TREE + "Ulm;West, big;*\n", "not a tree: 'Ulm' is under 'South' on line 3 and under 'West, big' on line 5"),
        (TREE + "Kiel;North;all\n", "not a tree: line 1 ends in '\\*' and line 5 in 'all'"),
        (TREE + "Kiel;*\n", "line 5: 2 levels, but most lines have 3"),
        (TREE + "Kiel;;*\n", "line 5: a label is empty"),
        (TREE.replace("Ulm", "Kiel"), "no line for 'Ulm', found in column 'town'"),
        (TREE.replace("Ulm", "ULM"), "It has 'ULM'"),
        ("Köln\nUlm\n", "no levels"),
        ("\n", "is empty"),
    ],
)
def test_a_bad_hierarchy_is_named(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_mutated_file_gives_a_tree_or_our_own_error():
    rng, trees = random.Random(0), 0
    for _ in range(600):
        with suppress(InputError):
            paths = read(mutated(TREE.encode(), rng))
            assert set(TOWNS.known) <= paths.keys()
            assert len({(len(path), path[-1]) for path in paths.values()}) == 1
            trees += 1
    assert 0 < trees < 600


def test_prefixes_hide_the_length_of_a_code():
    paths = prefix_hierarchy(["M1", "M15"], 3).paths
    assert paths == {"M1": ("M1", "M1*", "M**", "*"), "M15": ("M15", "M1*", "M**", "*")}
