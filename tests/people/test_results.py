"""What other code relies on: results that survive a pickle, ids in the findings, and the wording for a plan."""

import pickle
from pathlib import Path

import polars as pl
import pytest
from support import people, write_rows

import reticent
from reticent.core.messages import wording
from reticent.outcome.result import findings_in

GROUPING = {"quasi": "age,job", "k": 3, "drop": "born,zip", "keep": "row", "effort": "fast", "seed": 0}
EDGES = pl.DataFrame({"a": range(20), "b": range(1, 21)})
FORMS = {
    "risk": ("risk", {"quasi": "age,job", "sensitive": "illness"}),
    "suggestions": ("risk", {}),
    "hierarchy": ("hierarchy", {"column": "job"}),
    "release": ("anonymize", GROUPING | {"sensitive": "illness", "l": 2, "coarsen": "height=top:180"}),
    "typical": ("anonymize", GROUPING | {"publish": "typical", "keep": None, "pseudonymize": "row", "key": "my.key"}),
    "several k": ("anonymize", GROUPING | {"k": [2, 5]}),
    "network": ("anonymize", GROUPING | {"keep": None, "id": "row", "edges": EDGES}),
}


@pytest.fixture
def table():
    return write_rows("in.csv", [row | {"row": place} for place, row in enumerate(people(60))])


@pytest.mark.parametrize("form", FORMS)
def test_a_result_survives_a_pickle(table, form):
    verb, options = FORMS[form]
    result = getattr(reticent, verb)(table, **options)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict() == result.to_dict()
    assert "<h1" in copy.save("report.html").read_text()
    if result.table is None:
        assert copy.table is None
    else:
        assert copy.table.equals(result.table)
        assert copy.save("copy.csv").read_bytes() == result.save("first.csv").read_bytes()
        assert Path("copy.graphml").exists() == (form == "network")


def test_the_parts_that_a_release_report_picks_have_ids():
    columns = {"age": range(20, 40), "patient_id": [f"P{n // 2}" for n in range(20)], "hiv": ["no"] * 20}
    frame, options = (
        pl.DataFrame(columns | {"mood": ["up", "up", "down", "down"] * 5}),
        {"quasi": "age", "k": 4, "effort": "fast"},
    )
    plain = findings_in(reticent.anonymize(frame, drop="patient_id", **options))
    assert [detail.id for detail in plain.details[:3]] == [
        "rows_not_people",
        "passed_unprotected",
        "group_discloses_value",
    ]
    diverse = findings_in(reticent.anonymize(frame, person="patient_id", sensitive="mood", l=2, **options))
    assert diverse.details[0].id == "passed_with_sensitive"
    assert {tile.id for tile in diverse.tiles} >= {"k", "unique_rows", "loss", "read_off"}
    assert {section.id for section in diverse.sections()} >= {"risk", "sensitive", "columns"}


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"quasi": "age"}, 'use the role "drop" or the role "pseudonymize" for it.'),
        ({"quasi": "age,contact"}, "list it in keep under [anonymize]."),
        ({"quasi": "age", "sensitive": "contact"}, "l = 2 is the mildest."),
    ],
)
def test_the_reader_of_a_plan_gets_advice_in_its_terms(options, advice):
    frame = pl.DataFrame({"age": range(30), "contact": [f"u{n}@example.org" for n in range(30)]})
    with pytest.raises(reticent.InputError) as raised:
        reticent.anonymize(frame, k=3, **options)
    with wording(plan_keys={"k": "[anonymize] k"}, plan_roles=("quasi", "drop", "keep", "pseudonymize", "sensitive")):
        assert advice in str(raised.value)
        assert "reticent risk" not in str(raised.value)
