import random
import uuid

import polars as pl
import pytest
from support import DATA, need

from reticent.tables.files import read_table
from reticent.tables.identifying import suspicion

rng = random.Random(0)
COUNT = 300


def made(cell):
    return [cell(n) for n in range(COUNT)]


def word():
    return "".join(rng.choice("bcdfgklmnprst") + rng.choice("aeiou") for _ in range(3))


def sign(name, cells):
    found = suspicion(read_table(pl.DataFrame({name: list(map(str, cells))}), {}).column(name))
    return found and found.sign


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("x", made(lambda n: f"{word().title()} {word().title()}"), "names"),
        ("x", made(lambda n: rng.choice(["Anna", "Omar", "Zbigniew", "Mary"])), "names"),
        ("Nachname", made(lambda n: rng.choice("ABCDEFG")), "names"),
        ("x", made(lambda n: "none" if n < COUNT - 1 else "a@example.org"), "e-mail addresses"),
        ("x", made(lambda n: f"+49 170 {rng.randrange(10**7):07}"), "phone numbers"),
        ("x", made(lambda n: f"(555) 010-{n:04}"), "phone numbers"),
        ("x", made(lambda n: f"{n} {word()} Street"), "addresses"),
        ("x", made(lambda n: n + 1), "ids"),
        ("x", made(lambda n: 5000 + n // 4), "ids"),
        ("x", made(lambda n: f"P{n % 40:04}"), "ids"),
        ("x", made(lambda n: uuid.UUID(int=rng.getrandbits(128))), "ids"),
        ("x", made(lambda n: 10**8 + 7919 * (n % 50) + 1), "ids"),
        ("customerID", made(lambda n: n % 9), "ids"),
        ("patient no.", made(lambda n: n % 9), "ids"),
        ("x", made(lambda n: " ".join(word() for _ in range(8))), "free text"),
        ("x", made(lambda n: f"{n % 9 + 1}/02/2020"), "dates"),
        ("x", made(lambda n: rng.choice(["SW1A 1AA", "M1 1AE"])), "postcodes"),
        ("admission date", made(lambda n: 45000 + 7 * n), "dates"),
        ("EMPLID", made(lambda n: rng.randint(1, 99999)), "ids"),
        ("custno", made(lambda n: n % 20), "ids"),
        ("x", rng.sample(range(1000, 9999), COUNT), "ids"),
        ("reason", made(lambda n: "sick" if n else "covering for a colleague whose husband died"), "free text"),
        ("PLZ", made(lambda n: 41074), "postcodes"),
        ("lat", made(lambda n: 50 + rng.random()), "map coordinates"),
    ],
)
def test_identifying_columns_are_found(name, cells, expected):
    assert sign(name, cells) == expected


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("age", made(lambda n: rng.randint(18, 90))),
        ("year", made(lambda n: rng.randint(1950, 2020))),
        ("salary", made(lambda n: rng.randint(100_000, 900_000))),
        ("x", made(lambda n: rng.random())),
        ("icd10", made(lambda n: f"E{n % 90 + 10}.{n % 7}")),
        ("bp", made(lambda n: f"{rng.randint(100, 160)}/{rng.randint(60, 99)}")),
        ("hair", made(lambda n: rng.choice(["brown", "light brown", "red"]))),
        ("paid", made(lambda n: rng.randint(0, 50))),
        ("has_email", made(lambda n: rng.choice(["yes", "no"]))),
        ("product name", made(lambda n: rng.choice(["Tea", "Rice", "Oil", "Salt"]))),
        ("country", made(lambda n: rng.choice(["United States", "South Africa", "New Zealand"]))),
        ("band", made(lambda n: rng.choice(["0-100", "100-200", "200-500", "500+"]))),
        ("name", made(lambda n: "")),
    ],
)
def test_ordinary_columns_are_not(name, cells):
    assert sign(name, cells) is None


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("adult/adult.csv", []),
        ("footprints/bodyPerformance.csv", []),
        ("footprints/customerTargeting.csv", []),
        ("footprints/ecom-user-churn-14col.csv", ["visitorid"]),
        ("graphs/lazega/nodes.csv", ["id"]),
        ("rules/credit-g.arff", []),
        ("rules/mushroom.arff", []),
        ("clusters/segment.csv", []),
    ],
)
def test_real_tables(path, expected):
    table = read_table(need(DATA / path, "the real tables"), {})
    assert [name for name in table.names if suspicion(table.column(name))] == expected


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("CELL_NUMBER", made(lambda n: "555010" + "3" * (n % 5) + str(n) if n < 6 else ""), "phone numbers"),
        ("USUBJID", made(lambda n: f"07-301-{1000 + n // 4}"), "ids"),
        ("x", made(lambda n: f"Mrs Hofer reports jaundice since {n % 28 + 1}.01.2019."), "free text"),
        ("x", made(lambda n: f"{n % 28 + 1:02}JUN2015:15:47:00 CEST"), "dates"),
        ("patient_type_id", made(lambda n: n % 40), "ids"),
        ("x", made(lambda n: f"{2000 + n % 20}Q{n % 3 + 1}"), None),
        ("x", made(lambda n: f"{n % 24:02}:{n % 59:02}:00"), None),
        ("Q4_TEXT", made(lambda n: ["ask Peter", "well", "a farm"][n % 3] if n < 10 else ""), "free text"),
        ("redcap_event_name", made(lambda n: f"visit_{n % 5}_arm_1"), None),
        ("gender_id", made(lambda n: n % 2 + 1), None),
        ("admission_type_id", made(lambda n: n % 8), None),
        ("expend", made(lambda n: 10**7 + 7919 * n + n % 7), None),
        ("red_cell_count", made(lambda n: 4_000_000 + 1013 * n), None),
        ("age", list(range(20, 32)), None),
    ],
)
def test_columns_of_real_exports(name, cells, expected):
    assert sign(name, cells) == expected
