import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent import InputError
from reticent.estimators import Condition, Rule

texts = st.text(max_size=8) | st.sampled_from(
    ["AND", "in", "?", "a b", "1", "->", "a=b", "TRUE", "it's", '"', "x-", "\\"]
)
numbers = st.integers(-(2**50), 2**50) | st.floats(allow_nan=False, allow_infinity=False)
conditions = st.one_of(
    st.builds(Condition, texts, st.sampled_from(["=", "!="]), texts | st.none()),
    st.builds(Condition, texts, st.sampled_from(["<=", ">"]), numbers | st.dates().map(str)),
    st.builds(Condition, texts, st.just("in"), st.lists(texts, min_size=2, unique=True).map(tuple)),
)


@given(st.lists(conditions, max_size=4), texts)
def test_any_rule_reads_back_from_its_text(parts, label):
    rule = Rule(tuple(parts), label)
    read = Rule.parse(rule.text)
    assert (read.conditions, read.label, read.id) == (rule.conditions, label, rule.id)
    assert "\n" not in rule.text


@pytest.mark.parametrize(
    "text",
    [
        'IF age > 40 AND "home town" in {Bonn, "St. Ives"} THEN yes',
        "home town in {St. Ives,Bonn} and age>40.0 => yes",
        "if age > 4e1 & 'home town' in {'St. Ives', Bonn} then buys = yes",
    ],
)
def test_typed_forms_mean_one_rule_whose_id_never_changes(text):
    assert Rule.parse(text).id == "fecbb0d39e"


def test_another_class_or_threshold_is_another_id():
    assert (
        len({Rule.parse(text).id for text in ("a > 1 => y", "a > 1 => n", "a > 2 => y", "a <= 1 => y", "a = 1 => y")})
        == 5
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age > 40", "ends before AND or THEN"),
        ("age < 40 THEN yes", "x < 5 is x <= 4"),
        ("age > old THEN yes", "has 'old THEN yes' where it needs a number"),
        ('"age > 40 THEN yes', "never closed"),
        ("job in cook THEN yes", "a set such as"),
        ("town = Bonn or Cork => y", "For OR use a set"),
        ("", "ends before a column"),
    ],
)
def test_a_broken_rule_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        Rule.parse(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("n <= 1", [1, 0, 0]),
        ("n != 1", [0, 1, 0]),
        ("n = ?", [0, 0, 1]),
        ("job != cook", [0, 0, 1]),
        ("job in {cook, pilot}", [1, 0, 0]),
        ("day > 2020-01-01 AND job != ?", [0, 0, 1]),
    ],
)
def test_a_gap_meets_no_condition_but_its_own(text, expected):
    rows = pd.DataFrame(
        {"n": [1, 2, None], "job": ["cook", None, "judge"], "day": pd.date_range("2020-01-01", periods=3)}
    )
    assert Rule.parse(f"{text} THEN x").covers(rows).tolist() == expected
