import math
import pickle
import socket
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import polars as pl
import pytest
from clinic import clinic, clinic_plan
from server import PASSWORD, programs, running_server
from support import need, read_rows, smallest_group, write_rows

import reticent
from reticent import InputError, PromiseError
from reticent.core.addresses import as_address
from reticent.tables.databases import postgresql, sqlite

pytestmark = pytest.mark.usefixtures("without_charts")

PATIENTS, VISITS = clinic()
GROUPING = {"quasi": "age,sex", "k": 5, "drop": "id,mother,entry", "keep": "mark", "effort": "fast", "seed": 1}
LEDGER = {"ledger": "erased.ledger", "key": "erased.key"}


@pytest.fixture(scope="module")
def started():
    need(programs() / "initdb", "PostgreSQL")
    with running_server() as server:
        yield server


@pytest.fixture
def server(started, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    started.sql("set client_min_messages = error; drop schema public cascade; create schema public;")
    return started


def in_sqlite(statements):
    with closing(sqlite3.connect("clinic.db")) as connection, connection:
        if not statements.startswith("select"):
            return connection.executescript(statements)
        return [["" if cell is None else str(cell) for cell in row] for row in connection.execute(statements)]


@pytest.fixture(params=["postgresql", "sqlite"])
def database(request):
    """Either system, with the clinic's tables."""
    if request.param == "sqlite":
        listing = "select name from sqlite_master order by 1"
        made = SimpleNamespace(address="sqlite:///clinic.db", sql=in_sqlite, kind=sqlite.SQLite)
    else:
        server = request.getfixturevalue("server")
        listing = "select tablename from pg_tables where schemaname = 'public' order by 1"
        made = SimpleNamespace(address=server.address, sql=server.sql, kind=postgresql.PostgreSQL)
    made.tables = lambda: [name for (name,) in made.sql(listing)]
    for name, columns, rows in (
        ("patients", "id text, age smallint, sex varchar(1), mark text, entry date, mother text", PATIENTS),
        ("visits", "patient text, mark text, seen timestamp, code text, age smallint", VISITS),
    ):
        values = ", ".join(str(tuple(row.values())).replace("''", "null") for row in rows)
        made.sql(f"create table {name} ({columns}); insert into {name} values {values};")
    return made


def test_a_table_in_a_database_gives_what_its_csv_gives(database):
    reticent.anonymize(write_rows("in.csv", PATIENTS), output="out.csv", **GROUPING)
    result = reticent.anonymize(f"{database.address}#patients", output=f"{database.address}#shared", **GROUPING)
    assert sorted(database.sql("select * from shared")) == sorted(list(row.values()) for row in read_rows("out.csv"))
    assert repr(result).endswith(f"Wrote {database.address}#shared.")
    assert reticent.assess(f"{database.address}#patients", f"{database.address}#shared", quasi="age,sex", max_risk=0.2)
    assert result.save(f"{database.address}#saved") == f"{database.address}#saved"
    assert f"{database.address}#patients" in reticent.risk(f"{database.address}#patients").figures["next_command"]


def test_postgresql_keeps_its_types_and_cells(server):
    server.sql("""create type mood as enum ('low', 'high');
        create table t (id int, a int2, b int8, c numeric(10,2), d numeric, e float4, f float8, g bool, h varchar(5),
            i uuid, j jsonb, k date, l timestamp, m timestamptz, n time, o interval, p bytea, q int[], r mood, s date,
            u char(3), v numeric, w text);
        insert into t values (1, 1, 9007199254740993, 1.50, 0.125, 1.1, 0.1, true, 'ü;x', gen_random_uuid(), '{"a": 1}',
            '2020-02-29', '2020-01-01 10:00:00.000001', '2020-06-01 10:00+02', '08:30', '1 mon 2 days', 'x', '{1,2}',
            'high', 'infinity', 'ab', 123456789012345678901234567890.123456789012, '');
        insert into t (id) values (2), (3);""")
    reticent.erase(f"{server.address}#t", id="id", subjects=[3], output=f"{server.address}#left", **LEDGER)
    types = "select attname, format_type(atttypid, atttypmod) from pg_attribute where attrelid = '{}'::regclass"
    assert server.sql(types.format('"left"') + " order by attnum") == server.sql(types.format("t") + " order by attnum")
    assert server.sql('select t::text from "left" t order by id') == server.sql("select t::text from t where id < 3")


def test_sqlite_keeps_its_types_and_cells():
    in_sqlite("""create table t (id integer, a real, b text, c blob, d date, e boolean, f, g decimal(5,2));
        insert into t values (1, 0.1, '007', x'00ff', '2020-02-29', 1, 1, 2.5), (2, 2, '', null, null, 0, 2, 3);
        insert into t (id) values (3);""")
    result = reticent.erase("sqlite:///clinic.db#t", id="id", subjects=[3], output="sqlite:///clinic.db#u", **LEDGER)
    assert [str(dtype) for dtype in result.table.dtypes][:6] == [
        "Int64",
        "Float64",
        "String",
        "Binary",
        "Date",
        "Boolean",
    ]
    cells = "select " + ", ".join(f"quote({name})" for name in ["id", *"abcdefg"]) + " from {} where id < 3"
    assert in_sqlite(cells.format("u")) == in_sqlite(cells.format("t"))
    types = "select name, type from pragma_table_info('{}') where name != 'f'"
    assert in_sqlite(types.format("u")) == in_sqlite(types.format("t"))


@pytest.mark.parametrize("name", ['a"; drop table patients; --', "My Table.v2", "50% of #1 @ $1 ? 'ü'"])
def test_a_name_is_only_a_name(database, name):
    write_rows("in.csv", [{"age": row["age"], name: row["sex"]} for row in PATIENTS])
    address = f"{database.address}#{quote(name)}"
    result = reticent.anonymize("in.csv", quasi="age", k=5, effort="fast", output=address)
    assert set(database.tables()) == {name, "patients", "visits"}
    assert as_address(repr(result).rpartition("Wrote ")[2][:-1]).table == name
    assert reticent.risk(address, quasi=[name]).figures["rows"] == 60


def test_a_table_is_replaced_only_on_request_and_the_source_never(database):
    database.sql("create view cohort as select * from patients;")
    source, other = f"{database.address}#patients", database.address.replace("127.0.0.1", "localhost")
    other = other.replace("///", f"///{Path.cwd()}/")
    for table, output, overwrite, words in [
        (source, "visits", False, "already exists"),
        (source, "patients", True, "is an input"),
        (f"{database.address}#cohort", "patients", True, "is an input|depend on it"),
    ]:
        with pytest.raises(InputError, match=words):
            reticent.anonymize(table, output=f"{other}#{output}", overwrite=overwrite, **GROUPING)
    assert database.sql("select count(distinct id) from patients") == [["60"]]
    reticent.anonymize(source, output=f"{other}#visits", overwrite=True, **GROUPING)
    assert database.sql("select count(*) from visits") == [["60"]]


def test_several_tables_are_written_whole_or_not_at_all(database, monkeypatch):
    plan, write = clinic_plan(), database.kind.write

    def spoiling(self, table, frame, types):
        write(self, table, frame.head(9) if table == "visits" else frame, types)

    with monkeypatch.context() as patch:
        patch.setattr(database.kind, "write", spoiling)
        with pytest.raises(PromiseError, match="would not hold the cells"):
            reticent.release(plan, output="out", database=database.address, overwrite=True)
    assert database.sql("select min(id) from patients") == [["zq0x000"]]
    assert not Path("out").exists()
    reticent.release(plan, output="out", database=database.address, overwrite=True)
    for name in ("patients", "visits"):
        shared = [list(row.values()) for row in read_rows(f"out/share/{name}.csv")]
        assert sorted(database.sql(f"select * from {name}")) == sorted(shared)


def test_a_plan_reads_one_snapshot_and_never_replaces_its_sources(database, monkeypatch):
    if database.kind is sqlite.SQLite:
        database.sql("pragma journal_mode = wal;")
    Path("plans").mkdir()
    reticent.init(f"{database.address}#visits", f"{database.address}#patients", output="plans/plan.toml")
    with pytest.raises(InputError, match="is an input"):
        reticent.release("plans/plan.toml", output="out", database=database.address, overwrite=True)
    reticent.release("plans/plan.toml", output="first")
    assert reticent.verify("first").ok
    read = database.kind.read

    def disturbed(self, table):
        found = read(self, table)
        database.sql("insert into visits (patient) values ('newcomer');")
        return found

    monkeypatch.setattr(database.kind, "read", disturbed)
    reticent.release("plans/plan.toml", output="out")
    assert len(read_rows("out/share/visits.csv")) == len(VISITS)
    assert smallest_group(read_rows("out/share/patients.csv"), ["age", "sex"]) >= 5


def test_several_tables_can_go_to_a_schema(server):
    reticent.release(clinic_plan(), output="out", database=f"{server.address}#shared")
    assert server.sql("select count(*) from shared.visits join shared.patients on id = patient") == [[str(len(VISITS))]]
    assert reticent.risk(f"{server.address}#shared.patients", quasi="age,sex").figures["k"] >= 5
    drafted = reticent.init(
        *(f"{server.address}#shared.{name}" for name in ("patients", "visits")), output="again.toml"
    )
    assert [each["name"] for each in drafted.figures["tables"]] == ["patients", "visits"]
    server.sql('create table "shared.patients" (a int);')
    with pytest.raises(InputError, match="also reads as a table of the schema"):
        reticent.risk(f"{server.address}#shared.patients")


def test_no_partition_is_lost_and_no_row_is_hidden(server):
    server.sql(f"""create table whole (id int, age int) partition by range (id);
        create table part partition of whole default;
        insert into whole select n, n % 3 from generate_series(1, 20) n;
        create role reader login password '{PASSWORD}';
        grant usage on schema public to reader; grant select on whole to reader;
        alter table whole enable row level security; create policy some_rows on whole using (id < 9);""")
    for source, target in (("part", "whole"), ("whole", "part")):
        with pytest.raises(InputError, match="has partitions or children, or is one"):
            reticent.erase(
                f"{server.address}#{source}",
                id="id",
                subjects=[15],
                output=f"{server.address}#{target}",
                overwrite=True,
                **LEDGER,
            )
    assert server.sql("select count(*) from part") == [["20"]]
    with pytest.raises(InputError, match="would miss the hidden rows"):
        reticent.erase(server.address.replace("steward", "reader") + "#whole", id="id", check=True, **LEDGER)


def test_a_file_of_sqlite_shows_no_replaced_row_and_what_else_it_holds_is_named():
    frame = pl.DataFrame({"age": [1, 1, 1, 2, 2, 2], "x": [math.nan, math.inf, -0.0, None, 0.1, 1e308]})
    grouping = {"quasi": "age", "k": 2, "output": "sqlite:///clinic.db#t", "overwrite": True}
    assert not reticent.anonymize(frame, **grouping).warnings
    in_sqlite("pragma journal_mode = wal; insert into t values (3, 'zq0x');")
    with closing(sqlite3.connect("clinic.db")) as reader:
        reader.execute("select * from t").fetchall()
        reticent.anonymize(frame, **grouping)
        assert b"zq0x" not in Path("clinic.db").read_bytes()
    in_sqlite("create table original (a); create table gone (a); drop table gone;")
    assert "1 other table ('original') and pages of deleted" in reticent.anonymize(frame, **grouping).warnings[0]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_password_reaches_no_file_and_no_message(database, server, cli, monkeypatch):
    monkeypatch.delenv("PGPASSWORD")
    secret, in_query = server.with_password, f"{server.address}?password={quote(PASSWORD, safe='')}"
    said = [cli("init", f"{secret}#patients", f"{in_query}#visits", "-o", "plan.toml", "--json")]
    assert "fe_sendauth" in cli("release", "plan.toml", "-o", "out").err
    Path("own.toml").write_text(Path("plan.toml").read_text().replace(server.address, secret))
    said.append(cli("release", "own.toml", "-o", "out", "--json"))
    Path("own.toml").unlink()
    said.append(cli("risk", f"{secret}#patients", "--report", "risk.html", "--json"))
    assert [outcome.code for outcome in said] == [0, 0, 0]
    for arguments in (
        ["risk", secret],
        ["risk", f"{secret}#absent"],
        ["risk", f"{secret}x#patients"],
        ["risk", f"{in_query}&nonsense=1#patients"],
        ["risk", f"{secret}#patients", f"{secret}#visits"],
        ["risk", f"{secret}#patients", "--report", f"{secret}#report"],
        ["risk", secret.replace("postgresql", "mysql")],
        ["release", "plan.toml", "-o", secret],
        ["verify", secret],
        ["risk", f"jdbc:{secret}#absent"],
        ["risk", Path(f"{secret}#patients")],
        ["risk", f"host=127.0.0.1 password={PASSWORD}"],
    ):
        said += [cli(*arguments), cli(*arguments, "--json")]
        assert said[-1].code == 2
    files = [path.read_text(encoding="utf-8") for path in Path().rglob("*") if path.is_file()]
    for text in [*files, *(outcome.out + outcome.err for outcome in said)]:
        assert not [part for part in ("zq0x/", "zq0x%", "p@ss", "w:rd") if part in text], text
    assert PASSWORD.encode() not in pickle.dumps(reticent.risk(f"{secret}#patients"))
    Path("pgpass").write_text("*:*:*:steward:" + PASSWORD.replace(":", "\\:"))
    Path("pgpass").chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", "pgpass")
    assert cli("verify", "out").code == 0


def test_what_goes_wrong_is_named(database):
    with pytest.raises(InputError, match=r"has no table 'patient'. Did you mean 'patients'"):
        reticent.risk(f"{database.address}#patient")
    with pytest.raises(InputError, match="names no table"):
        reticent.risk(database.address)
    with pytest.raises(InputError, match=r'database "postgresx" does not exist|no file clinic.dbx'):
        reticent.risk(f"{database.address}x#patients")
    with pytest.raises(InputError, match="file is not a database"):
        reticent.risk(f"sqlite:///{write_rows('in.csv', PATIENTS)}#t")
    assert not Path("clinic.dbx").exists()


def test_a_server_that_is_not_there_or_goes_away(server, monkeypatch):
    with socket.socket() as ours:  # bound, but not listening
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"Can't connect to .*refused"):
            reticent.risk(f"postgresql://steward@127.0.0.1:{ours.getsockname()[1]}/postgres#t")
    server.sql(
        """create view cut as select n, n < 90000 or pg_terminate_backend(pg_backend_pid()) as goes_on
        from generate_series(1, 99999) n"""
    )
    with pytest.raises(InputError, match=r"connection to .* was lost"):
        reticent.risk(f"{server.address}#cut")
    write = postgresql.PostgreSQL.write

    def cut_off(self, *arguments):
        write(self, *arguments)
        server.sql("select pg_terminate_backend(pid, 5000) from pg_stat_activity where state like 'idle in%'")

    monkeypatch.setattr(postgresql.PostgreSQL, "write", cut_off)
    with pytest.raises(InputError, match=r"connection to .* was lost"):
        reticent.anonymize(write_rows("in.csv", PATIENTS), output=f"{server.address}#t", report="r.html", **GROUPING)
    assert server.sql("select to_regclass('t') is null") == [["t"]]
    assert not Path("r.html").exists()
