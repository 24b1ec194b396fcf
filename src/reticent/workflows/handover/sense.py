"""Refuse a plan that does not fit its table, or whose steps make no sense together, before any work is done."""

from collections.abc import Iterator
from dataclasses import replace

from reticent.core.errors import InputError, suggestion
from reticent.core.words import counted, listed, quoted
from reticent.hiding.secret import ids_in
from reticent.learners.rule import Rule
from reticent.tables import names
from reticent.tables.table import Table
from reticent.workflows.handover.plan import Plan

_EXCLUSIVE = {
    ("obfuscate", "disguise"): "both replace the plain columns",
    ("obfuscate", "hide"): "a rule can't be checked on bits, which may still carry it",
    ("obfuscate", "harden"): "a model trained on bits can't take raw rows, and harden tries the encodings by itself",
    ("disguise", "harden"): "the model would learn from the decoys, or else show which columns are real",
}


def fitted(plan: Plan, table: Table) -> Plan:
    """The plan with the table's own spelling and order of the columns."""
    by_key = {names.key(name): name for name in plan.columns}
    planned = {name: name if name in plan.columns else by_key.get(names.key(name)) for name in table.names}
    absent = [name for name in plan.columns if name not in planned.values()]
    if unknown := [name for name, known in planned.items() if known is None]:
        renamed = f" The plan has {listed(absent)}, which the table lacks." * bool(absent)
        raise InputError(
            f"{table.origin.name} has {counted(len(unknown), 'column')} that the plan does not know: {listed(unknown)}."
            f"{renamed} Give each a role under [columns]."
        )
    if absent:
        raise InputError(
            f"[columns] has {listed(absent)}, but {table.origin.name} does not. {suggestion(absent[0], table.names)} "
            "If it is gone for good, take it out of the plan."
        )
    plan = replace(plan, columns={name: plan.columns[str(known)] for name, known in planned.items()})
    for section, key in (("table", "target"), ("table", "person"), ("erase", "id")):
        if key in plan[section]:
            plan = plan.changed(section, **{key: table.find(f"--{key}", plan[section][key])})
    if "disguise" in plan:
        plan = plan.changed("disguise", columns=table.find_all("--columns", plan["disguise"]["columns"]))
    if "keep" in plan["anonymize"]:
        plan = plan.changed("anonymize", keep=table.find_all("keep in [anonymize]", plan["anonymize"]["keep"]))
    if reason := next(_objections(plan, table), None):
        raise InputError(reason)
    return plan


def _objections(plan: Plan, table: Table) -> Iterator[str]:
    target, person = plan["table"].get("target"), plan["table"].get("person")
    for (first, second), reason in _EXCLUSIVE.items():
        if first in plan and second in plan:
            yield f"[{first}] can't go with [{second}]: {reason}."
    if not plan.having("quasi", "sensitive", "other", "keep"):
        yield "every column is dropped or pseudonymized, so there is nothing to release."
    if ("anonymize" in plan) != bool(plan.having("quasi")):
        yield '[anonymize] and the role "quasi" go together: the one groups the rows by the other.'
    if plan.having("sensitive") and "anonymize" not in plan:
        yield f'{listed(plan.having("sensitive"))} is "sensitive", but without [anonymize] nothing protects it.'
    if strangers := [name for name in plan["anonymize"].get("keep", ()) if plan.columns[name] != "quasi"]:
        yield f'keep in [anonymize] is for columns with the role "quasi", which {listed(strangers)} does not have.'
    if "tokens" in plan and not plan.having("pseudonymize"):
        yield '[tokens] has no use, since no column has the role "pseudonymize".'
    if person and plan.columns[person] not in ("drop", "pseudonymize", "keep"):
        yield f'{quoted(person)} tells whose row it is, so its role must be "drop", "pseudonymize" or "keep".'
    for section in ("hide", "obfuscate", "harden"):
        if section in plan and not target:
            yield f"[{section}] needs the column of classes, as target under [table]."
    if target and plan.columns[target] not in ("sensitive", "other", "keep"):
        yield f'the target {quoted(target)} is "{plan.columns[target]}", so nothing could be learned about it.'
    if target and any(names.key(name) == names.key(target) for name in plan["anonymize"].get("coarsen", {})):
        yield f"the target {quoted(target)} can't be coarsened, since its classes would change. Do that in the table."
    if plan["harden"].get("model") == "knn":
        yield "knn stores its training rows, and would show them to whoever has its file. Choose another model."
    if "obfuscate" in plan and not set(plan.having("other")) - {target}:
        yield '[obfuscate] encodes the columns with the role "other", and there is none beside the target.'
    for name in plan["disguise"].get("columns", ()):
        if plan.columns[name] not in ("other", "keep") or name == target:
            yield (
                f"[disguise] moves values, so it can't take {quoted(name)}: that would undo its role as "
                f"{'the target' if name == target else quoted(plan.columns[name])}."
            )
    if "hide" in plan:
        yield from _on_rules(plan, table)


def _on_rules(plan: Plan, table: Table) -> Iterator[str]:
    if not plan["hide"]["rules"]:
        yield "[hide] has no rule. Give some in rules or rules_file, or take the section out."
    for text in plan["hide"]["rules"]:
        if ids_in([text]):
            yield f"{quoted(text)} looks like a rule's id, which would not hold for the next export. Give its text."
        for condition in Rule.parse(text).conditions:
            if (role := plan.columns[table.find("--rules", condition.column)]) in ("drop", "pseudonymize"):
                yield f'a rule tests {quoted(condition.column)}, whose role is "{role}". Nobody could learn it anyway.'
