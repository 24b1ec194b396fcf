"""A small file must not be able to fill the memory. Each runs in a process that may not allocate past a cap."""

import gzip
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

CAP = 1536 * 2**20
UNDER_THE_CAP = f"""
import resource, runpy
resource.setrlimit(resource.RLIMIT_DATA, ({CAP}, {CAP}))
runpy.run_module("reticent", run_name="__main__")
"""


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"a,b\n") + gzip.compress(b"1,2\n" * 2**22) * 500)  # 8 GB


def workbook_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings.xml", "w") as part,
    ):
        for _ in range(300):
            part.write(b" " * 2**20)


def far_corner(path):
    book = openpyxl.Workbook()
    for row in range(1, 5000):
        book.active.cell(row, 1, "x")
    book.active["XFD1048576"] = "x"
    book.save(path)


def parquet_bomb(path):
    pl.LazyFrame().select(a=pl.repeat(0, 200_000_000, dtype=pl.Int8)).sink_parquet(
        path, row_group_size=10**7, statistics=False
    )


def sparse_arff(path):
    path.write_text("".join(f"@attribute a{n} real\n" for n in range(10_000)) + "@data\n" + "{}\n" * 100_000)


def tiny_rows(path):
    path.write_bytes(gzip.compress(b"a,b\n") + gzip.compress(b"1,2\n" * 2**20) * 60)


def one_long_shared_string(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for column in range(4):
            sheet.write_column(0, column, ["x" * 32_000] * 20_000)


def one_long_parquet_string(path):
    cells = pa.DictionaryArray.from_arrays([0] * 100_000, ["x" * 100_000])
    pq.write_table(pa.table({"a": cells}), path, store_schema=False, write_statistics=False)


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("in.csv.gz", gzip_bomb, "unpacks to more than the limit of"),
        ("in.csv.gz", tiny_rows, "rows for a file of its size"),
        ("in.xlsx", one_long_shared_string, "MB for a file of its size"),
        ("in.parquet", one_long_parquet_string, "MB for a file of its size"),
        ("in.toml", lambda path: path.write_text("a." * 100_000 + "a = 1"), "limit of 32 parts"),
        ("in.toml", lambda path: path.write_text("[" + "'a' . " * 100_000 + "a]"), "limit of 32 parts"),
        ("in.toml", lambda path: path.write_text("a." * 1_000_000 + "a = 1"), "over the limit for a plan"),
        ("in.xlsx", workbook_bomb, "unpacks to more than the limit of"),
        ("in.xlsx", far_corner, "cells for a file of its size"),
        ("in.parquet", parquet_bomb, "cells for a file of its size"),
        ("in.arff", sparse_arff, "cells for a file of its size"),
        ("in.csv", lambda path: path.write_text("a," * 2_000_000 + "\n"), "the limit is 20,000"),
        ("in.csv", lambda path: path.write_text("a,b\n1," + "x" * 6_000_000), "line 2: a cell is longer"),
        (
            "in.csv",
            lambda path: path.write_text("a,b\n" + "1,2\n" * 999 + "1," + "x" * 6_000_000),
            "line 1001: a cell is",
        ),
        ("in.csv", lambda path: path.write_text("," * 100_000_000), "line 1: longer than the limit"),
    ],
)
def test_past_a_limit_the_file_is_refused(name, make, message):
    make(Path(name))
    threads = {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}  # each thread's stack counts towards the cap
    command = ["release", name, "-o", "out"] if name.endswith(".toml") else ["risk", name]
    ran = subprocess.run(
        [sys.executable, "-c", UNDER_THE_CAP, *command], capture_output=True, text=True, env=os.environ | threads
    )
    Path(name).unlink()
    assert (ran.returncode, message in ran.stderr) == (2, True), ran.stderr
