"""What the recipient is told: the manifest, and the same as a note. Neither holds a figure of the original."""

import re
from datetime import date
from pathlib import Path
from typing import Any

from reticent import __version__
from reticent.core.words import printable
from reticent.people.columns.coarsen import parse_policy
from reticent.people.measures.sensitive import asked_models
from reticent.tables import names
from reticent.tables.options import EDITION, Reading
from reticent.workflows.handover.ground import DEMANDS, Ground
from reticent.workflows.handover.sealed import hashes_in

MANIFEST, NOTE, MODEL = "manifest.json", "README.md", "model.skops"

_CELLS = (
    "`[20, 29]` is a range that holds the true value, ends included. `{a|b}` is one of those values, `410**` is a code "
    "that starts so, and `*` could be anything. A leading backslash marks a value that only looks like one of these."
)


def manifest_of(ground: Ground, columns: dict[str, str], written: Reading, rows: int) -> dict[str, Any]:
    """`columns` has each one's name in the file, by our name for it."""
    plan, asked = ground.plan, ground.plan["anonymize"]
    person, sensitive = plan["table"].get("person"), plan.having("sensitive")
    reading = {key: value for key in ("encoding", "separator", "header") if (value := getattr(written, key))}
    reading |= {key: plan["table"][key] for key in ("missing", "decimal", "date_order") if key in plan["table"]}
    coarsened = ground.task(ground.table).table if sensitive else ground.table
    return {
        "made": date.today().isoformat(),
        "reticent": __version__,
        "reader": EDITION,
        "table": plan.table_name,
        "rows": rows,
        "reading": reading | {"type": {columns[name]: coarsened.column(name).kind.value for name in sensitive}},
        "columns": [{"name": there} | _column(ground, name) for name, there in columns.items()],
        "promises": {key: asked[key] for key in ("k", *DEMANDS) if key in asked},
        "counts": "people" if person else "rows",
        "person": columns.get(person or ""),
        "altered": "hide" in plan or "disguise" in plan or asked.get("publish") == "typical",
        "model": {"target": ground.target, "max_leak": plan["harden"]["max_leak"]} if "harden" in plan else None,
    }


def _column(ground: Ground, name: str) -> dict[str, str]:
    plan, asked = ground.plan, ground.plan["anonymize"]
    role = plan.columns.get(name)
    if "obfuscate" in plan and (role is None or name in ground.encoded):
        return {"role": "bit", "meaning": "0 or 1, in place of other columns."}
    if role in (None, "drop") or name in plan["disguise"].get("columns", ()):
        return {"role": "altered", "meaning": "Altered numbers. Ask the sender before you analyse them."}
    if role == "pseudonymize":
        return {"role": "token", "meaning": "A token in place of an id. Equal tokens stand for equal ids."}
    rules = [rule for column, rule in asked.get("coarsen", {}).items() if names.key(column) == names.key(name)]
    policy = f" It shows {parse_policy(name, rules[0]).meaning}." if rules else ""
    if role != "quasi":
        return {"role": "sensitive" if role == "sensitive" else "other", "meaning": "A value for each row." + policy}
    if asked.get("publish") == "typical":
        return {"role": "quasi", "meaning": "The median or the commonest value of the row's group." + policy}
    return {"role": "quasi", "meaning": "Generalised: the value, or a range, set or label that covers it." + policy}


def with_files(manifest: dict[str, Any], share: Path) -> dict[str, Any]:
    return manifest | {"files": hashes_in(share, [MANIFEST])}


def note(manifest: dict[str, Any], is_edited: bool) -> str:
    by_meaning: dict[str, list[str]] = {}
    for column in manifest["columns"]:
        by_meaning.setdefault(column["meaning"], []).append(_code(column["name"]))
    roles = {role: [c["name"] for c in manifest["columns"] if c["role"] == role] for role in ("quasi", "sensitive")}
    altered = [
        "**Yes.** Some cells were changed on purpose, labels included, and they are not marked." * is_edited,
        "**Yes.** See the columns above." * (manifest["altered"] and not is_edited),
        "Don't use a row to decide anything about a person." * manifest["altered"],
        "No: every cell is true of its row, within the meanings above." * (not manifest["altered"]),
    ]
    parts = [
        "# About this table",
        f"{_code(manifest['table'])} has {manifest['rows']:,} rows in a random order. "
        f"It was made on {manifest['made']}.",
        "## The columns",
        "\n".join(f"- {', '.join(columns)}: {meaning}" for meaning, columns in by_meaning.items()),
        _CELLS * any(meaning.startswith("Generalised") for meaning in by_meaning),
        "## Were values altered?",
        " ".join(filter(None, altered)),
        "## What is promised",
        "\n".join(f"- {promise}" for promise in _promises(manifest, roles)),
        "This is still data about people. Don't try to find out who a row is, and don't join it with other releases.",
        "## To check it",
        "`reticent verify` on this folder counts the table's promises again, and compares each file with its hash in "
        f"`{MANIFEST}`. That catches accidents, but not a forger who rewrites the manifest.",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _code(text: str) -> str:
    """A Markdown code span, in which no markup is live. Its fence is longer than any run of backticks inside it."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def _promises(manifest: dict[str, Any], roles: dict[str, list[str]]) -> list[str]:
    promised, lines = manifest["promises"], []
    if "k" in promised:
        lines.append(
            f"Each combination of the grouped columns is shared by {promised['k']} {manifest['counts']} or more."
        )
    models = asked_models({name: promised.get(name) for name in DEMANDS}, bool(roles["sensitive"]))
    for name in roles["sensitive"]:
        is_ordered = manifest["reading"]["type"][name] in ("number", "date")
        lines += [f"{model.promise(_code(name), is_ordered)}." for model in models]
    if model := manifest["model"]:
        lines.append(
            f"`{MODEL}` predicts {_code(model['target'])} from rows with plain values, and numbers stored as numbers, "
            "and was trained on this table alone. A "
            f"test at 1% false alarms finds at most {model['max_leak']:.1%} of its training rows. Open it with "
            "`reticent.estimators.load_model`."
        )
    return lines or ["Nothing about who a row is, beyond the removal of identifiers."]
