import hashlib
import hmac
import json
from collections import defaultdict
from datetime import date, datetime, timedelta
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from clinic import clinic
from support import as_json, read_rows, smallest_group, write_rows

import reticent
from reticent import InputError, PromiseError
from reticent.people.shifting import shifter

USUAL = {"quasi": "age", "k": 2, "person": "patient", "key": "k.key", "shift_dates": "seen", "effort": "fast"}
VISITS = clinic(200)[1]


def shifted(rows=VISITS, keep="mark", **options):
    table = rows if hasattr(rows, "columns") else write_rows("in.csv", rows)
    return reticent.anonymize(table, keep=keep, overwrite=True, **{"output": "out.csv"} | USUAL | options)


def shifts(rows=VISITS, name="seen"):
    """All the distances by which each person's dates have moved."""
    before, found = {row["mark"]: row for row in rows}, defaultdict(set)
    for row in read_rows("out.csv"):
        old = before[row["mark"]]
        found[old["patient"]].add(datetime.fromisoformat(row[name]) - datetime.fromisoformat(old[name]))
    return found


def with_column(name, value):
    return [row | {name: str(value(datetime.fromisoformat(row["seen"]), int(row["patient"][4:])))} for row in VISITS]


def born(number):
    return date(1930, 1, 1) + timedelta(number * 7919 % 20000)


@pytest.mark.parametrize(("options", "step", "most"), [({}, 1, 365), ({"max_shift": 20, "whole_weeks": True}, 7, 14)])
def test_each_person_has_one_shift_that_is_never_zero(options, step, most):
    result = shifted(**options)
    days = [by / timedelta(1) for (by,) in shifts().values()]
    assert all(by and by % step == 0 and abs(by) <= most for by in days)
    assert min(days) < -most / 2 < most / 2 < max(days)
    assert {"intervals", "date_shifts"} <= {check.name for check in result.checks}
    assert "Shifted dates" in result._repr_html_()


def test_the_shift_is_the_documented_function_of_the_key_and_the_id():
    shifted()
    first, secret = shifts(), bytes.fromhex(json.loads(Path("k.key").read_text())["secret"])
    for person, (by,) in first.items():
        drawn = int.from_bytes(hmac.digest(secret, b"date shift\0" + person.encode(), hashlib.sha256)[:8]) % 730 - 365
        assert by.days == (drawn if drawn < 0 else drawn + 1)
    shifted([row | {"patient": f" {row['patient'].upper()}"} for row in VISITS[::-2]])
    assert shifts().items() <= first.items()
    shifted(key="other.key")
    assert shifts() != first


@pytest.mark.parametrize("layout", ["%d.%m.%Y %H:%M", "%a %b %d %H:%M:%S %Y", "%Y-%m-%dT%H:%M:%S"])
def test_any_spelling_gives_the_same_dates(layout):
    shifted()
    first = shifts()
    shifted(with_column("seen", lambda seen, _: seen.strftime(layout)))
    assert shifts() == first


@pytest.mark.parametrize("output", ["out.parquet", "out.xlsx", "out.sav", "out.dta"])
def test_types_and_gaps_are_kept(output):
    frame = pl.DataFrame(VISITS).with_columns(pl.col("seen").str.to_datetime())
    frame = frame.with_columns(day=pl.when(pl.col("code") != "flu").then(pl.col("seen").dt.date()))
    result = shifted(frame, shift_dates="seen,day", output=output)
    assert (result.table.schema["seen"], result.table.schema["day"]) == (pl.Datetime("us"), pl.Date)
    assert result.table.select((pl.col("day") == pl.col("seen").dt.date()).sum()).item() == frame["day"].count()
    assert shifted(pl.DataFrame(VISITS).to_pandas().astype({"seen": "datetime64[ns]"})).table["seen"].dtype.kind == "M"


def test_summer_time_changes_no_interval_and_shows_no_season():
    frame = pd.DataFrame(VISITS)
    frame["seen"] = pd.to_datetime(frame["seen"], utc=True).dt.tz_convert("Europe/Berlin")
    both = shifted(frame).table.merge(frame, on="mark")
    assert str(both["seen_x"].dt.tz) == "UTC"
    assert set((both["seen_x"] - both["seen_y"]).groupby(both["patient"]).nunique()) == {1}


def test_the_ends_of_the_study_are_reported_and_trimmed():
    days = {row["mark"]: date.fromisoformat(row["seen"][:10]) for row in VISITS}
    first, last, year = min(days.values()), max(days.values()), timedelta(365)
    figures, whole = shifted(pseudonymize="patient").figures["shift"], read_rows("out.csv")
    own = defaultdict(list)
    for row in whole:
        own[row["patient"]].append(date.fromisoformat(row["seen"][:10]))
    every = [timedelta(by) for by in range(-365, 366) if by]
    left = [sum(all(first <= day - by <= last for day in some) for by in every) for some in own.values()]
    assert figures["narrowed_people"] == sum(count < 730 for count in left) > 0
    assert figures["fewest_possible_shifts"] == min(left)

    result = shifted(trim_dates=True)
    middle = {row["mark"] for row in whole if first + year <= date.fromisoformat(row["seen"][:10]) <= last - year}
    assert {row["mark"] for row in read_rows("out.csv") if row["seen"]} == middle
    assert result.figures["people"] == len(own)
    assert (
        result.figures["rows"] - len(middle)
        == len(own.keys() - {r["patient"] for r in whole if r["mark"] in middle})
        > 0
    )
    assert f"{len(whole)} rows" in result.to_dict()["read"]
    assert (result.figures["shift"]["narrowed_people"], result.figures["shift"]["trimmed_dates"]) == (
        0,
        len(whole) - len(middle),
    )


def test_a_date_that_many_share_is_warned_of():
    assert not [warning for warning in shifted().warnings if "same true date" in warning]
    rows = with_column("until", lambda seen, number: date(2019, 6, 30) if number % 2 else seen.date() + timedelta(9))
    assert any("same true date, 2019-06-30, in 'until'" in w for w in shifted(rows, shift_dates="seen,until").warnings)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (lambda seen, number: seen if number % 3 else seen.replace(day=1), "fall on day 1 of a month"),
        (lambda seen, number: seen if number % 12 else seen.replace(day=1, month=1), "fall on 1 January"),
        (lambda seen, _: seen - timedelta(2) if seen.weekday() > 4 else seen, "avoid a day of the week"),
    ],
)
def test_a_pattern_in_the_true_dates_is_warned_of(value, words):
    assert not [warning for warning in shifted().warnings if "true dates in" in warning]
    assert any(words in warning for warning in shifted(with_column("seen", value)).warnings)


def test_a_shifted_birth_date_is_still_grouped():
    rows = with_column("birth_date", lambda _, number: born(number))
    with pytest.raises(InputError, match="date of birth"):
        shifted(rows, shift_dates="seen,birth_date")
    shifted(rows, shift_dates="seen,birth_date", quasi="birth_date", drop="age", k=3, pseudonymize="patient")
    assert smallest_group({row["patient"]: row for row in read_rows("out.csv")}.values(), ["birth_date"]) >= 3


@pytest.mark.parametrize(
    ("name", "value", "id"),
    [
        ("discharged", lambda seen, _: seen.date() + timedelta(3), "unshifted_date"),
        ("year", lambda seen, _: seen.year, "column_undoes_shift"),
        ("month", lambda seen, _: seen.month, "column_undoes_shift"),
        ("weekday", lambda seen, _: seen.strftime("%A"), "column_undoes_shift"),
        ("ts", lambda seen, _: int(seen.timestamp() * 1000), "column_undoes_shift"),
        ("weekend", lambda seen, _: seen.weekday() > 4, "column_undoes_shift"),
        ("summer", lambda seen, _: "CEST" if 3 < seen.month < 11 else "CET", "column_undoes_shift"),
        ("wk", lambda seen, _: seen.isocalendar().week, "column_undoes_shift"),
        ("run", lambda seen, _: (seen.toordinal() - 731_000) ** 3, "column_undoes_shift"),
        ("remark", lambda seen, number: f"{seen:rpt %d%b%y}" if number == 5 else "ok", "date_inside_text"),
        ("since", lambda seen, _: (seen - datetime(2000, 1, 1)).days, "column_undoes_shift"),
        ("ago", lambda seen, _: (datetime(2026, 1, 1) - seen).days // 30, "column_undoes_shift"),
        ("seen", lambda seen, number: "9999-12-31" if number == 5 else seen.date(), "placeholder_date_not_shifted"),
        ("seen", lambda seen, number: "2010-03" if number == 5 else seen.date(), "partial_date_not_shifted"),
        ("seen", lambda seen, _: seen.day, "shifted_column_has_no_dates"),
    ],
)
def test_what_would_undo_the_shift_stops_the_run(name, value, id):
    with pytest.raises(InputError, match=name) as error:
        shifted(with_column(name, value), keep=["mark", name])
    assert error.value.id == id
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv"]


def test_an_age_is_harmless_only_between_shifted_dates():
    def aged(until):
        rows = with_column("dob", lambda _, number: born(number))
        return [row | {"age": str(int((until(row) - date.fromisoformat(row["dob"])).days / 365.25))} for row in rows]

    at_visit, today = aged(lambda row: date.fromisoformat(row["seen"][:10])), aged(lambda _: date(2026, 1, 1))
    assert any("gives back 'dob'" in w for w in shifted(at_visit, quasi="dob", shift_dates="seen,dob").warnings)
    assert shifted(today, quasi="dob").ok
    with pytest.raises(InputError, match="'age' counts from the unshifted 'dob'"):
        shifted(at_visit, quasi="dob")
    with pytest.raises(InputError, match="'age' follows the true date in 'dob'"):
        shifted(today, quasi="dob", shift_dates="seen,dob")
    assert shifted(with_column("weekday", lambda seen, _: seen.strftime("%A")), whole_weeks=True).ok


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda days: days * 0, "date_shifts"),
        (lambda days: days * 3, "date_shifts"),
        (lambda days: days[::-1], "intervals"),
    ],
)
def test_the_checks_can_fail(monkeypatch, change, name):
    moved = shifter.moved
    monkeypatch.setattr(shifter, "moved", lambda table, column, days: moved(table, column, change(days)))
    with pytest.raises(PromiseError) as error:
        shifted()
    assert [check.name for check in error.value.checks if not check.passed] == [name]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--shift-dates seen --key k.key", "needs --person"),
        ("--shift-dates seen --person patient", "--key FILE"),
        ("--max-shift 30", "no use without --shift-dates"),
        ("--shift-dates seen --person patient --key k.key --max-shift 0", "from 1 to"),
        ("--shift-dates seen --person patient --key k.key --max-shift 6 --whole-weeks", "7 or more"),
        ("--shift-dates seen --person patient --key k.key --max-shift 9000 --trim-dates", "would leave none"),
    ],
)
def test_options_that_do_not_fit(cli, flags, words):
    write_rows("in.csv", VISITS)
    outcome = cli("anonymize", "in.csv", "--quasi", "age", "--k", 2, "--keep", "mark", "-o", "o.csv", *flags.split())
    assert (outcome.code, words in outcome.err) == (2, True), outcome.err


def test_safe_harbor_lists_each_kind_and_pardons_nothing(cli):
    cells = {
        "names": ("last_name", lambda n: f"Smith{'abcdefghij'[n % 10]}"),
        "places": ("county", lambda n: "abcdefghij"[n % 10]),
        "dates": ("a", lambda n: date(2020, 1, 1) + timedelta(n)),
        "phone_numbers": ("b", lambda n: f"(617) 555-01{n:02}"),
        "fax_numbers": ("fax", lambda n: f"(617) 555-02{n:02}"),
        "email_addresses": ("c", lambda n: f"p{n}@example.org"),
        "social_security_numbers": ("d", lambda n: f"900-12-34{n:02}"),
        "medical_record_numbers": ("MRN", lambda n: 7000 + 3 * n),
        "health_plan_numbers": ("member_id", lambda n: f"H{n:05}"),
        "account_numbers": ("account_no", lambda n: 500_000 + 7 * n),
        "licence_numbers": ("drivers_license", lambda n: f"S{n:08}"),
        "vehicle_numbers": ("plate", lambda n: f"AB{n:03}"),
        "device_numbers": ("pump_serial", lambda n: f"X{n:04}"),
        "urls": ("e", lambda n: f"https://example.org/{n}"),
        "ip_addresses": ("f", lambda n: f"192.0.2.{n}"),
        "biometrics": ("fingerprint", lambda n: f"{n:x}" * 9),
        "photographs": ("g", lambda n: f"face{n}.jpg"),
        "other_identifiers": ("subject_id", lambda n: n),
    }
    harmless = [{"age": 62 + n, "sex": "FM"[n % 2], "year": 2000 + n % 5, "pulse": 60 + n % 7} for n in range(30)]
    write_rows("in.csv", [row | {name: cell(n) for name, cell in cells.values()} for n, row in enumerate(harmless)])
    found = as_json(cli("risk", "in.csv", "--safe-harbor", "--json", "--report", "r.html"))["figures"]["safe_harbor"]
    expected = {kind: [name] for kind, (name, _) in cells.items()} | {"dates": ["a", "age"]}
    assert {entry["kind"]: entry["columns"] for entry in found["kinds"]} == expected
    assert (found["ages_over_89"], found["dates_finer_than_a_year"]) == ({"age": 2}, ["a"])
    assert Path("r.html").read_text(encoding="utf-8").count("HIPAA Safe Harbor checklist") == 1

    write_rows("in.csv", [row | {"age": "90 or more" if row["age"] > 89 else "80 to 89"} for row in harmless])
    outcome = cli("risk", "in.csv", "--safe-harbor")
    assert "look like 0 of Safe Harbor's 18" in outcome.out
    assert "complian" not in outcome.out.lower()
    shifted()
    assert reticent.risk("out.csv", safe_harbor=True).figures["safe_harbor"]["dates_finer_than_a_year"] == ["seen"]
