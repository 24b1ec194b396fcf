"""A plan: the role of each column and the promises to keep, as TOML."""

import hashlib
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomli_w

from reticent.core.errors import InputError, suggestion
from reticent.core.files import as_path, read_bytes
from reticent.core.words import joined, quoted
from reticent.tables.options import ReadOptions

FORMAT = 1
ROLES = ("drop", "pseudonymize", "quasi", "sensitive", "other", "keep")

_NUMBER, _NAMES = (int, float), (str, list)
_KEYS: dict[str, dict[str, Any]] = {
    "table": {
        "path": Path,
        **dict.fromkeys(["release_as", "target", "person", "encoding", "separator", "decimal", "date_order"], str),
        "header": (int, str),
        "sheet": (int, str),
        "names": _NAMES,
        "missing": _NAMES,
        "type": dict,
    },
    "erase": {"id": str, "ledger": Path, "key": Path, "other_people": list},
    "tokens": {"key": Path},
    "hide": {
        "rules": list,
        "rules_file": Path,
        "against": _NAMES,
        "freeze": _NAMES,
        "min_leaf": int,
        **dict.fromkeys(["learner", "effort"], str),
        **dict.fromkeys(["binary", "unpruned"], bool),
        **dict.fromkeys(["max_confidence", "max_lift"], _NUMBER),
    },
    "anonymize": {
        **dict.fromkeys(["k", "l", "recursive_l"], int),
        **dict.fromkeys(["entropy_l", "recursive_c", "t", "beta"], _NUMBER),
        **dict.fromkeys(["method", "effort", "publish"], str),
        "hierarchies": Path,
        "weight": dict,
        "coarsen": dict,
        "keep": _NAMES,
    },
    "obfuscate": {"method": str, "bits": int},
    "disguise": {"columns": _NAMES, "clusters": int, "max_ari": _NUMBER, "min_ari": _NUMBER, "decoys": int},
    "harden": {"model": str, "max_leak": _NUMBER, "references": int},
}
_REQUIRED = {
    "erase": ("id", "ledger", "key"),
    "tokens": ("key",),
    "anonymize": ("k",),
    "obfuscate": ("method",),
    "disguise": ("columns", "clusters"),
    "harden": ("model", "max_leak"),
}
_MOST_BYTES, _MOST_DOTS, _MOST_KEY_PARTS = 4 * 2**20, 200_000, 32
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?<![\w\\-])(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{{_MOST_KEY_PARTS}}}")
_ROLE_FLAG = r"--(drop|keep|quasi|pseudonymize|sensitive)\b"
_WORDS = {Path: "a path in quotes", str: "text in quotes", int: "a whole number", float: "a number"}
_WORDS |= {bool: "true or false", list: "a list", dict: "a table such as { age = 2 }"}


@dataclass(frozen=True)
class Plan:
    path: Path
    columns: Mapping[str, str]  # the role of each
    sections: Mapping[str, Mapping[str, Any]]  # with paths as they are seen from here
    seed: int | None

    def __getitem__(self, section: str) -> Mapping[str, Any]:
        return self.sections.get(section, {})

    def __contains__(self, section: str) -> bool:
        return section in self.sections

    def having(self, *roles: str) -> list[str]:
        return [name for name, role in self.columns.items() if role in roles]

    def changed(self, section: str, **values: Any) -> "Plan":
        """A value of None takes the key out."""
        merged = {key: value for key, value in {**self[section], **values}.items() if value is not None}
        return replace(self, sections={**self.sections, section: merged})

    @property
    def reading(self) -> Any:
        return {key: value for key, value in self["table"].items() if key in ReadOptions.__annotations__}

    @property
    def table_name(self) -> str:
        return f"release.{self['table'].get('release_as', 'csv').lstrip('.')}"

    def seed_for(self, purpose: str) -> int:
        """One step's seed, which may reach the recipient in a model's file, says nothing of another's."""
        return int.from_bytes(hashlib.sha256(f"{self.seed} {purpose}".encode()).digest()[:7])

    def as_toml(self, folder: Path, root: Path) -> str:
        """For a file in `folder`. Paths within `root` are relative, so that it can be moved."""

        def stored(value: Any) -> Any:
            if not isinstance(value, Path):
                return value
            is_inside = value.resolve().is_relative_to(root.resolve())
            return Path(os.path.relpath(value.resolve(), folder.resolve()) if is_inside else value.resolve()).as_posix()

        sections = {name: {key: stored(value) for key, value in keys.items()} for name, keys in self.sections.items()}
        return tomli_w.dumps({"format": FORMAT, "seed": self.seed, "columns": dict(self.columns), **sections})


def read_plan(path: Path) -> Plan:
    try:
        stored = tomllib.loads(_within_limits(path))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}. `reticent init` drafts a plan.") from None
    version, seed, columns = (stored.pop(key, None) for key in ("format", "seed", "columns"))
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{path} is a plan of format {version}, from a newer Reticent. Upgrade to use it.")
    sections = {name: _section(path, name, keys) for name, keys in stored.items()}
    if version != FORMAT or not isinstance(columns, dict):
        raise InputError(f"{path} needs `format = {FORMAT}` at its top, and a [columns] section. See `reticent init`.")
    if seed is not None and (type(seed) is not int or seed < 0):
        raise InputError(f"{path}: seed must be a whole number of 0 or more, not {seed!r}.")
    for name, role in columns.items():
        if isinstance(role, dict):
            raise InputError(
                f"{path}: a name with a dot, as {quoted(name + '.' + next(iter(role), ''))}, needs quotes."
            )
        if role not in ROLES:
            raise InputError(f"{path}: {quoted(role)}, for {quoted(name)}, is no role. {suggestion(str(role), ROLES)}")
    return _with_rules(Plan(path, columns, sections, seed))


def _within_limits(path: Path) -> str:
    """The TOML reader takes memory for each part of a dotted key, and the square of that for a deep one."""
    content = read_bytes(path, most=_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES or content.count(b".") > _MOST_DOTS:
        raise InputError(
            f"{path} is over the limit for a plan of {_MOST_BYTES // 2**20} MB and {_MOST_DOTS:,} dots. Is it a plan?"
        )
    if deep := _DEEP_KEY.search(text := content.decode("utf-8-sig")):
        line = text.count("\n", 0, deep.start()) + 1
        raise InputError(
            f"{path}, line {line}: a key has more than the limit of {_MOST_KEY_PARTS} parts with dots between."
        )
    return text


def _section(path: Path, name: str, keys: Any) -> dict[str, Any]:
    if name not in _KEYS or not isinstance(keys, dict):
        raise InputError(f"{path}: {quoted(name)} is unknown. {_advice(name, ['format', 'seed', 'columns', *_KEYS])}")
    checked = {}
    for key, value in keys.items():
        if (wanted := _KEYS[name].get(key)) is None:
            raise InputError(f"{path}: [{name}] has no key {quoted(key)}. {_advice(key, list(_KEYS[name]))}")
        allowed = wanted if isinstance(wanted, tuple) else (wanted,)
        if type(value) not in (str if kind is Path else kind for kind in allowed):
            words = "a number" if wanted == _NUMBER else joined([_WORDS[kind] for kind in allowed], "or")
            raise InputError(f"{path}: {key} in [{name}] must be {words}, not {quoted(value)}.")
        is_file = wanted is Path or (key == "model" and value.endswith(".skops"))
        checked[key] = path.parent / as_path(f"{path}: {key} in [{name}]", value) if is_file else value
    if missing := [key for key in _REQUIRED.get(name, ()) if key not in keys]:
        raise InputError(f"{path}: [{name}] needs {joined(missing)}.")
    return checked


def _advice(key: str, known: list[str]) -> str:
    homes = [f"[{name}]" for name, keys in _KEYS.items() if key in keys]
    return f"It belongs under {joined(homes, 'or')}." if homes else suggestion(key, known)


def _with_rules(plan: Plan) -> Plan:
    if "hide" not in plan:
        return plan
    rules = [str(rule) for rule in plan["hide"].get("rules", [])]
    if path := plan["hide"].get("rules_file"):
        lines = map(str.strip, read_bytes(path).decode("utf-8-sig", errors="replace").splitlines())
        rules += [line for line in lines if line and not line.startswith("#")]
    return plan.changed("hide", rules=rules, rules_file=None)


def without_flags(text: str) -> str:
    """The steps' messages name flags, which in a plan are roles and keys."""
    text = re.sub(r" ?(?:`reticent risk --sensitive`|--no-formula-guard)[^.]*\.", "", text)
    text = text.replace("name it in --keep too", "list it in keep under [anonymize]")
    text = re.sub(rf"(?i)\b(?:name|move|add) (?:it|each|them) (?:in|to) (?={_ROLE_FLAG})", "give it the role ", text)
    text = re.sub(r"\b([Pp])ass (?=--)", lambda found: "Set " if found[1] == "P" else "set ", text)

    def key(found: re.Match[str]) -> str:
        homes = [name for name, keys in _KEYS.items() if found[1].replace("-", "_") in keys]
        return found[1].replace("-", "_") + (
            f" in [{homes[0]}]" if len(homes) == 1 and not found[2] else " = " * bool(found[2])
        )

    return re.sub(
        r"--(?!overwrite|table|seed|jobs)([a-z][a-z-]*)( (?=[0-9']))?", key, re.sub(_ROLE_FLAG, r'"\1"', text)
    )


@contextmanager
def in_the_plans_terms(plan: Plan) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = without_flags(str(error))
        raise InputError(message if str(plan.path) in message else f"{plan.path}: {message}") from None
