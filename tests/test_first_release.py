"""Programs written for version 0.1.0 keep working, and the files that it wrote keep opening."""

import json

import interface
import pandas as pd
import pytest
import sklearn
from support import ROOT

import reticent
from reticent.estimators import load_model

PINNED = (ROOT / "tests" / "frozen" / "interface-0.1.0.txt").read_text(encoding="utf-8").splitlines()
WRITTEN = ROOT / "tests" / "frozen" / "written-by-0.1.0"


def breaks(lines):
    """What has gone, and the arguments that an old call would now lack."""
    gone = [line for line in PINNED if line not in lines and not line.endswith(" is required")]
    required = [line for line in lines if line.endswith(" is required") and line not in PINNED]
    return gone + [line for line in required if line.partition("(")[0] in PINNED]


def test_every_name_parameter_flag_and_json_key_is_still_there():
    lines = {*interface.python_names(), *interface.flags(), *interface.json_keys()}
    assert breaks(lines) == []
    assert breaks(lines - {"reticent anonymize --quasi"}) == ["reticent anonymize --quasi"]
    assert breaks(lines | {"reticent.risk(new) is required"}) == ["reticent.risk(new) is required"]


@pytest.mark.parametrize(("folder", "table"), [("visits", "visits.csv"), ("survey", "survey.dta")])
def test_a_release_verifies_by_its_recorded_roles(folder, table):
    """Today's guard would stop both, and today's reader finds dates where that version found none."""
    assert reticent.verify(WRITTEN / folder / "share").ok
    result = reticent.verify(WRITTEN / folder, table=WRITTEN / table)
    assert result.ok
    assert {"k", "identifiers", "other_columns"} <= {check.name for check in result.checks}


def test_a_disguised_table_is_restored():
    keys = [WRITTEN / "disguise" / name for name in ("outer.key", "inner.key")]
    reticent.restore(WRITTEN / "disguise" / "release.dta", key=keys, output="back.dta")
    back, original = pd.read_stata("back.dta"), pd.read_stata(WRITTEN / "survey.dta")
    for name in ("x", "y", "v1", "v3"):
        assert back[name].tolist() == original[name].tolist()


def test_a_model_opens_with_its_scikit_learn_and_names_that_version_to_any_other():
    path = WRITTEN / "model" / "share" / "model.skops"
    if sklearn.__version__ != "1.9.1":  # the version of constraints.txt
        with pytest.raises(reticent.InputError, match=r"saved with scikit-learn 1\.9\.1"):
            load_model(path)
        return
    beliefs = load_model(path).predict_proba(pd.read_csv(WRITTEN / "pupils.csv").head(20))[:, 1]
    assert beliefs.round(6).tolist() == json.loads((WRITTEN / "model-predictions.json").read_text())
    assert reticent.verify(WRITTEN / "model", table=WRITTEN / "pupils.csv").ok


def test_a_release_that_counted_headers_as_people_no_longer_passes():
    result = reticent.verify(WRITTEN / "answers", table=WRITTEN / "answers.csv")
    assert [check.name for check in result.checks if not check.passed] == ["header_rows"]
