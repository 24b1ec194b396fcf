"""Rules for the source that no linter knows. Most messages are rare, so their templates are checked here."""

import ast
import re
import tomllib
from collections import Counter
from string import Formatter

import pytest
from support import ROOT

from reticent.cli.flags import options_of
from reticent.cli.verbs import VERBS

SOURCE = ROOT / "src" / "reticent"
MODULES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in sorted(SOURCE.rglob("*.py"))}
CATALOGUES = {path: tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(SOURCE.rglob("messages.toml"))}
PLAN_TEMPLATES = {id: text for catalogue in CATALOGUES.values() for id, text in catalogue.pop("plan", {}).items()}
TEMPLATES = {id: text for catalogue in CATALOGUES.values() for id, text in catalogue.items()}
PACKAGES = sorted({path.parent.name for path in SOURCE.glob("*/__init__.py")})
OPTIONS = {name for verb in VERBS for name in options_of(verb).model_fields}
FLAG = re.compile(r"(?<![\w-])(--[a-z]|-o\b)")


def nodes(package, kind):
    for path, module in MODULES.items():
        if path.is_relative_to(SOURCE / package):
            yield from ((f"{path.relative_to(SOURCE)}:{n.lineno}", n) for n in ast.walk(module) if isinstance(n, kind))


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def calls(package, *names):
    return [(place, call) for place, call in nodes(package, ast.Call) if getattr(call.func, "id", "") in names]


def faults_of_message(call):
    first = call.args[0]
    if isinstance(first, ast.JoinedStr | ast.BinOp):
        return ["is a text, not an id"]
    if not isinstance(first, ast.Constant):
        return []
    if first.value not in TEMPLATES:
        return [f"{first.value!r} has no template"]
    given, wanted = {keyword.arg for keyword in call.keywords}, fields(TEMPLATES[first.value])
    if None in given:  # some values come from a mapping
        return []
    return [f"{name} is missing or unused" for name in given ^ {name for name in wanted if name[0] != "@"}]


@pytest.mark.parametrize("package", PACKAGES)
def test_every_message_has_a_template_with_its_values(package):
    found = calls(package, "Message", "InputError", "PromiseError")
    assert [(place, fault) for place, call in found for fault in faults_of_message(call)] == []


@pytest.mark.parametrize("code", ["M('nowhere')", "M('no_file')", "M('no_file', path=1, more=2)", "M(f'{x}.')"])
def test_a_faulty_message_is_noticed(code):
    assert faults_of_message(ast.parse(code).body[0].value)


def test_each_id_is_declared_once_and_used():
    ids = Counter(id for catalogue in CATALOGUES.values() for id in catalogue)
    texts = {node.value for _, node in nodes("", ast.Constant)}
    assert [id for id, count in ids.items() if count > 1 or id not in texts] == []
    for id, template in PLAN_TEMPLATES.items():
        assert {name for name in fields(template) if name[0] != "@"} <= fields(TEMPLATES[id])


def test_only_real_options_are_mentioned():
    templates = [*TEMPLATES.values(), *PLAN_TEMPLATES.values()]
    named = {name[1:].partition("=")[0] for template in templates for name in fields(template) if name[0] == "@"}
    named |= {call.args[0].value for _, call in calls("", "Option") if isinstance(call.args[0], ast.Constant)}
    assert named - OPTIONS == set()


@pytest.mark.parametrize("package", sorted(set(PACKAGES) - {"cli"}))
def test_the_library_spells_no_flag(package):
    docstrings = {id(node.value) for _, node in nodes(package, ast.Expr)}
    texts = [(place, node.value) for place, node in nodes(package, ast.Constant) if id(node) not in docstrings]
    for path in (SOURCE / package).rglob("messages.toml"):
        texts += CATALOGUES[path].items()
    texts = [(place, text) for place, text in texts if isinstance(text, str) and not place.startswith("core/messages")]
    assert [place for place, text in texts if FLAG.search(text)] == []


def is_boolean(node):
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", "") in ("bool", "any", "all", "isinstance")
    name = getattr(node, "id", "") or getattr(node, "attr", "")
    is_negated = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    return isinstance(node, ast.Compare | ast.BoolOp) or is_negated or name.startswith(("is_", "has_"))


def is_sequence(node):
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return is_text or isinstance(node, ast.List | ast.Tuple | ast.JoinedStr)


@pytest.mark.parametrize("package", PACKAGES)
def test_no_sequence_is_multiplied_by_a_boolean(package):
    products = [(place, node) for place, node in nodes(package, ast.BinOp) if isinstance(node.op, ast.Mult)]
    assert [place for place, node in products if is_sequence(node.left) and is_boolean(node.right)] == []


def test_no_class_name_is_used_twice():
    names = Counter(node.name.lstrip("_") for _, node in nodes("", ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("feature", ["people", "membership", "hiding", "camouflage", "erasure"])
def test_every_feature_has_the_same_parts(feature):
    parts = {path.stem for path in (SOURCE / feature).iterdir()}
    assert parts >= {"options", "messages", "checks", "report", "protection"}
