"""Related tables: the nafld example, 100,000 people with 5 million events, and a million rows from a database."""

import shutil
import sqlite3
import sys
from contextlib import closing

import numpy as np
import polars as pl
from harness import DATA, HERE, RETICENT, WORK, print_header, print_row, run

sys.path.append(str(HERE.parent / "tests"))
from server import PASSWORD, running_server

FOLDER = WORK / "related"
# The least that any tool must do with the large tables: read them as text, shuffle them and write them.
BARE = """import polars as pl, sys
for path in sys.argv[1:]:
    pl.read_csv(path, infer_schema=False).sample(fraction=1, shuffle=True).write_csv(path + ".out")"""


def people(count, rng):
    return pl.DataFrame(
        {
            "patient_id": np.arange(count) * 7 + 1_000_000,
            "age": rng.integers(18, 90, count),
            "sex": rng.choice(["F", "M"], count),
            "region": rng.choice([f"region {letter}" for letter in "abcdefghijklmnopqrst"], count),
            "entry": pl.Series(rng.integers(11_000, 18_000, count)).cast(pl.Date),
            "score": rng.normal(50, 10, count).round(1),
        }
    )


def example():
    run([sys.executable, HERE.parent / "examples" / "nafld" / "prepare.py", DATA / "clinical", FOLDER / "nafld"])
    made = run([*RETICENT, "release", FOLDER / "nafld" / "plan.toml", "-o", FOLDER / "nafld" / "release", "--json"])
    print(f"The example: {made.seconds:.0f} s, {made.figures['joined']}, {made.figures['shift']}")


def large():
    rng, count = np.random.default_rng(0), 5_000_000
    patients = people(100_000, rng)
    whose = np.sort(rng.integers(patients.height, size=count))
    labs = patients.select("patient_id", date="entry")[whose].with_columns(
        pl.col("date") + pl.duration(days=pl.Series(rng.integers(2000, size=count))),
        test=pl.Series([f"test {number}" for number in range(100)]).gather(rng.integers(100, size=count)),
        value=rng.normal(100, 20, count).round(1),
    )
    paths = [FOLDER / "patients.csv", FOLDER / "labs.csv"]
    patients.write_csv(paths[0])
    labs.write_csv(paths[1])
    bare, drafted = run([sys.executable, "-c", BARE, *paths]), run([*RETICENT, "init", *paths, "-o", FOLDER / "0.toml"])
    text = (FOLDER / "0.toml").read_text()
    # With few kinds of event, one singles out nobody, and every pair and triple must be tried.
    (FOLDER / "1.toml").write_text(text.replace('test = "other"', 'test = "quasi"'))
    print_header("100,000 people, 5 million events", "Seconds", "Times bare Polars", "MB", "Unique with 1 / 2 / 3")
    print_row("init", f"{drafted.seconds:.0f}", f"{drafted.seconds / bare.seconds:.1f}", f"{drafted.megabytes:.0f}", "")
    for number, label in enumerate(["release, as drafted", "release, with one of 100 tests known"]):
        made = run([*RETICENT, "release", FOLDER / f"{number}.toml", "-o", FOLDER / f"release-{number}", "--json"])
        unique = [made.figures["joined"][f"unique_with_{n}"] for n in ("one_event", "two_events", "three_events")]
        times = f"{made.seconds:.0f}", f"{made.seconds / bare.seconds:.1f}"
        print_row(label, *times, f"{made.megabytes:.0f}", " / ".join(f"{each:,}" for each in unique))


def databases():
    table, path = people(1_000_000, np.random.default_rng(1)), FOLDER / "million.csv"
    table.write_csv(path)
    columns = "patient_id integer, age integer, sex text, region text, entry date, score numeric(5,1)"
    with closing(sqlite3.connect(FOLDER / "million.db")) as database, database:
        database.execute(f"create table million ({columns})")
        rows = table.with_columns(pl.col("entry").cast(pl.String)).iter_rows()
        database.executemany("insert into million values (?, ?, ?, ?, ?, ?)", rows)
    with running_server() as server:
        server.sql(f"create table million ({columns});\n\\copy million from '{path}' csv header\nvacuum million;")
        sources = [path, f"{server.address}#million", f"sqlite:///{FOLDER / 'million.db'}#million"]
        options = ["--k", 5, "--drop", "patient_id", "--effort", "fast", "-o", FOLDER / "out.csv", "--overwrite"]
        print_header("A million rows", "CSV, s", "PostgreSQL, s", "Ratio", "SQLite, s", "Ratio")
        for verb, more in (("risk", []), ("anonymize", options)):
            commands = ([*RETICENT, verb, source, "--quasi", "age,sex,region,entry", *more] for source in sources)
            csv, *others = (run(command, repeats=3, PGPASSWORD=PASSWORD).seconds for command in commands)
            print_row(verb, f"{csv:.1f}", *(cell for each in others for cell in (f"{each:.1f}", f"{each / csv:.2f}")))


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    for part in sys.argv[1:] or ["example", "large", "databases"]:
        {"example": example, "large": large, "databases": databases}[part]()
