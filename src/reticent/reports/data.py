"""The JSON view."""

import copy
import json
from typing import Any

from reticent.core import Message
from reticent.core.findings import Findings

FORMAT = 1


def as_object(findings: Findings) -> dict[str, Any]:
    warnings = findings.all_warnings
    checks = [
        {"name": check.name, "required": check.required, "measured": check.measured, "passed": check.passed}
        for check in findings.checks
    ]
    return {
        "format": FORMAT,
        "verb": findings.verb,
        "ok": findings.ok,
        "checks": checks,
        "figures": copy.deepcopy(findings.figures),
        "warnings": list(map(str, warnings)),
        "warning_ids": [getattr(warning, "id", "") for warning in warnings],
        "read": findings.reading,
    }


def as_failure(verb: str, message: Message, findings: Findings | None) -> dict[str, Any]:
    failure = {"ok": False, "error": str(message), "error_id": message.id, "error_option": message.option}
    return as_object(findings or Findings(verb, "", "", "")) | failure


def as_json(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=2, allow_nan=False) + "\n"
