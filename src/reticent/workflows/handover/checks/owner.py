"""What only the owner can check, from the final files, the original and the plan as run."""

from dataclasses import replace
from itertools import chain

from reticent.core import progress
from reticent.core.findings import Check, none_allowed
from reticent.core.keys import open_key
from reticent.outcome.readback import Cells
from reticent.plans.context import PlanContext
from reticent.plans.decoding import respelt_alike
from reticent.plans.plan import UNGROUPED
from reticent.plans.protection import Stage
from reticent.plans.records import Evidence
from reticent.tables.spellings import plain
from reticent.tables.table import Table
from reticent.tables.tokens import tokens
from reticent.workflows.handover.protections import Protections


def check_against_original(protections: Protections, evidence: Evidence) -> list[Check]:
    context, bound = protections.context, [each for each in protections.people_first if each.needs_original]
    progress.current().step("Checking the release against the original")
    evidence.edited, evidence.sources = context.edited(evidence.changes), context.rows.searchsorted(evidence.originals)
    unpacked = protections.each(lambda protection: protection.unpack(evidence), bound[::-1])
    expected = evidence.edited
    for protection in bound:
        expected = protection.expected(expected)
    evidence.cells = _in_our_spelling(context, evidence, expected)
    checks = [*chain(*unpacked), _identifiers(context, evidence)]
    checked = protections.each(lambda protection: protection.check(evidence), bound)
    promised = list(chain(*checked))
    for protection, early, late in zip(bound, reversed(unpacked), checked, strict=True):
        if not early and not late:  # the verdict would make its claim with nothing behind it
            promised.append(Check(protection.section, 0, None, False, f"[{protection.section}] has a check"))
    if not any(check.name == "other_columns" for check in promised):
        checks.append(_passed_on(context, evidence))
    checks += promised
    if protections.at(Stage.EDIT):
        for place, check in enumerate(checks):
            if check.name in ("other_columns", "true_values"):
                checks[place] = replace(check, promise=f"{check.promise}, apart from the listed changes")
    return checks


def _identifiers(context: PlanContext, evidence: Evidence) -> Check:
    plan, cells = context.plan, evidence.cells
    wanted = set(plan.columns) - {*plan.having("drop"), *context.replaced}
    wrong = len(set(cells) ^ wanted)
    for name in plan.having("pseudonymize"):
        true_tokens = tokens(evidence.edited.column(name), open_key(plan["tokens"]["key"]))
        wrong += int((cells[name] != true_tokens.gather(evidence.sources)).sum())
    return none_allowed("identifiers", wrong, "Dropped columns are gone, and tokens are the key's")


def _passed_on(context: PlanContext, evidence: Evidence) -> Check:
    roles = ("quasi", "sensitive", *UNGROUPED) if context.is_synthetic else UNGROUPED
    passed = [name for name in context.plan.having(*roles) if name not in context.replaced]
    changed = sum(int((evidence.cells[n] != evidence.edited.text(n).gather(evidence.sources)).sum()) for n in passed)
    promise = "Every cell is as it was drawn" if context.is_synthetic else "No cell of the other columns has changed"
    return none_allowed("other_columns", changed, promise)


def _in_our_spelling(context: PlanContext, evidence: Evidence, expected: Table) -> Cells:
    """A format may write 1.5 for 1.50, guard a formula, or have its own missing codes."""
    seen, cells = evidence.cells, dict(evidence.cells)
    marks = ["", "?", *(gap for known in seen.table.declared.values() for gap in known.gaps)]
    for name, text in seen.items():
        role = context.plan.columns.get(name)
        if role == "quasi" and not context.is_synthetic:
            cells[name] = respelt_alike(text, expected.column(name))
        elif role in ("quasi", "sensitive", *UNGROUPED):
            own = expected.text(name).gather(evidence.sources)
            is_missing_code = own.is_in(expected.column(name).declared.gaps)
            cells[name] = own.zip_with((plain(own) == plain(text)) | (is_missing_code & text.is_in(marks)), text)
    return Cells(cells, seen.table)
