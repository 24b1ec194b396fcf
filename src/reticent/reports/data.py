"""The JSON view."""

import copy
import json
from typing import Any

from reticent.core.findings import Findings

FORMAT = 1


def as_object(findings: Findings) -> dict[str, Any]:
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
        "warnings": list(findings.warnings),
        "read": findings.reading,
    }


def as_failure(verb: str, message: str, findings: Findings | None) -> dict[str, Any]:
    return as_object(findings or Findings(verb, "", "", "")) | {"ok": False, "error": message}


def as_json(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=2, allow_nan=False) + "\n"
