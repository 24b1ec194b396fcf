"""Each verb's signature, which editors read, agrees with the declarations from which everything else is made."""

import inspect
from typing import get_type_hints

import pytest
from options_page import page
from pydantic import ValidationError
from support import ROOT

import reticent
from reticent.cli.flags import options_of
from reticent.cli.verbs import VERBS
from reticent.core.forms import Number
from reticent.core.options import option
from reticent.people.options import RiskOptions
from reticent.tables.options import ReadOptions

PLAIN_TYPES = {"true or false": bool, "a whole number": int, "a number": float}


def disagreements(function, options):
    parameters, declared = dict(inspect.signature(function).parameters), options.declarations()
    parameters.pop("more", None)  # further values for the first
    reading = ReadOptions.__annotations__.keys() if parameters.pop("reading", None) else set()
    found = sorted((parameters.keys() | reading) ^ declared.keys())
    hints = get_type_hints(function)
    for name in parameters.keys() & declared.keys():
        default, field = parameters[name].default, declared[name].field
        if field.is_required() != (default is inspect.Parameter.empty):
            found.append(f"{name}: required")
        elif not field.is_required() and default is not None and str(default) != str(field.default):
            found.append(f"{name}: default")
        if (plain := PLAIN_TYPES.get(declared[name].form.words)) and hints[name] not in (plain, plain | None):
            found.append(f"{name}: type")
    return found


def test_every_verb_has_a_command():
    assert VERBS.keys() == {name for name in reticent.__all__ if name.islower()}


@pytest.mark.parametrize("verb", VERBS)
def test_the_signature_agrees_with_the_options(verb):
    assert disagreements(getattr(reticent, verb), options_of(verb)) == []


def test_a_disagreement_is_noticed():
    class Other(RiskOptions):
        jobs: Number = option("Now required, and no whole number.")
        extra: Number = option("New.", 1)

    assert disagreements(reticent.risk, Other) == ["extra", "jobs: required", "jobs: type"]


@pytest.mark.parametrize("verb", VERBS)
def test_a_misspelt_keyword_suggests_the_right_one(verb):
    with pytest.raises(TypeError, match=rf"{verb}\(\) has no option 'overwite'. Did you mean 'overwrite'"):
        getattr(reticent, verb)(overwite=True)


@pytest.mark.parametrize("verb", VERBS)
def test_the_docstring_has_every_option(verb):
    for name in options_of(verb).model_fields:
        assert f"\n    {name} (" in getattr(reticent, verb).__doc__


@pytest.mark.parametrize("verb", VERBS)
def test_every_declared_bound_is_enforced(verb):
    options = options_of(verb)
    for name, declared in options.declarations().items():
        beyond = [-0.1, 1.1] if declared.expected.startswith("a share") else []
        for bound in declared.field.metadata:
            beyond += [
                getattr(bound, kind) + step for kind, step in (("ge", -1), ("gt", 0), ("le", 1)) if hasattr(bound, kind)
            ]
        for value in beyond:
            with pytest.raises(ValidationError) as error:
                options(**{name: value})
            assert (name,) in [problem["loc"] for problem in error.value.errors()]


def test_the_page_of_options_is_current():
    assert (ROOT / "docs" / "options.md").read_text(encoding="utf-8") == page(), "Run `make docs`."
