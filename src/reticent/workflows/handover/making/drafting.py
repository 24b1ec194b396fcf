"""Apply a plan's protections to its table in the order of their stages, and repair what a later one has undone."""

from operator import methodcaller
from typing import Any

import numpy as np

from reticent.core import InputError
from reticent.core.keys import open_key
from reticent.core.randomness import secret_order
from reticent.plans.plan import UNGROUPED, Plan
from reticent.plans.protection import Stage
from reticent.plans.records import Draft
from reticent.tables.roles import guard
from reticent.tables.table import Taken
from reticent.tables.tokens import tokens
from reticent.workflows.handover import registry
from reticent.workflows.handover.protections import Protections


def need_consistent(plan: Plan) -> None:
    """Refuse sections and roles that make no sense together."""
    target, person = plan.table.target, plan.table.person
    if not plan.has_role("quasi", "sensitive", *UNGROUPED):
        raise InputError("nothing_to_release")
    tolerated = {role for kind in registry.PROTECTIONS if kind.is_asked(plan) for role in kind.tolerates}
    for kind in registry.PROTECTIONS:
        if kind.is_asked(plan):
            for other in sorted(kind.conflicts.keys() & plan.sections.keys()):
                raise InputError("sections_conflict", section=kind.section, other=other, reason=kind.conflicts[other])
            if kind.needs_target and not target:
                raise InputError("section_needs_target", section=kind.section)
        elif unprotected := plan.having(*set(kind.roles) - tolerated):
            role = plan.columns[unprotected[0]]
            raise InputError("role_needs_section", section=kind.section, role=role, columns=plan.having(role))
    if "tokens" in plan.sections and not needs_key(plan):
        raise InputError("tokens_unused")
    if person and plan.columns[person] not in ("drop", "pseudonymize", "keep"):
        raise InputError("person_has_wrong_role", column=person)
    if target and plan.columns[target] not in ("sensitive", "other", "keep"):
        raise InputError("target_has_wrong_role", column=target, role=plan.columns[target])
    if plan.events and (not person or plan.columns[person] == "drop"):
        raise InputError("events_need_person")
    tables = [(plan.columns, person, plan.table.links)]
    tables += [(events.columns, events.options.person, events.options.links) for events in plan.events.values()]
    for columns, own, links in tables:
        for name in links or ():
            if not person or name == own or columns[name] not in ("drop", plan.columns[person]):
                raise InputError("link_has_wrong_role", column=name)


def needs_key(plan: Plan) -> bool:
    return plan.has_role("pseudonymize") or any(kind.needs_key and kind.is_asked(plan) for kind in registry.PROTECTIONS)


def prepare(protections: Protections) -> None:
    """Settle which rows are released, and then refuse all that can be refused without a search."""
    context, selecting = protections.context, protections.at(Stage.SELECT)
    protections.each(lambda protection: protection.restate(None))
    selection = Draft(context.original, context.rows)
    protections.each(lambda protection: protection.validate(), selecting)
    protections.each(lambda protection: protection.apply(selection), selecting)
    context.select(selection.sources)
    protections.each(lambda protection: protection.validate(), protections.all[len(selecting) :])
    guarded = {name for protection in protections.all for name in protection.guarded_columns()}
    guard(context.table, [name for name in context.plan.having("other") if name not in guarded], {})


def replace_rows(protections: Protections) -> None:
    """Once all that could be refused has been, since new rows may be paid for. The later steps then start afresh."""
    if replacing := protections.at(Stage.REPLACE):
        context = protections.context
        protections.each(lambda protection: protection.apply(Draft(context.table, context.rows)), replacing)
        protections.renew(after=Stage.REPLACE)


def drafted(protections: Protections) -> Draft:
    """A draft with every protection applied."""
    draft = _grouped(protections)
    while any(protections.each(methodcaller("repair", draft))):
        protections.context.repairs += 1
        draft = _grouped(protections)
    protections.each(lambda protection: protection.apply(draft), protections.at(Stage.RECODE, Stage.ATTACH))
    protections.each(lambda protection: protection.conclude(draft))
    return draft


def _grouped(protections: Protections) -> Draft:
    context = protections.context
    draft = Draft(context.table, np.arange(len(context.rows)))
    protections.each(lambda protection: protection.apply(draft), protections.at(Stage.EDIT))
    draft.table = context.edited(draft.changes)
    draft.changes = context.changes_to(draft.table) if draft.changes else []  # each cell once, whoever edited it
    protections.each(lambda protection: protection.apply(draft), protections.at(Stage.GROUP))
    if not draft.is_shuffled:
        _shuffle(draft, protections)
    if draft.plain is None:
        draft.plain = draft.table
    return draft


def _shuffle(draft: Draft, protections: Protections) -> None:
    """Also drops and pseudonymizes. The order depends on every choice, so that two releases can't be aligned."""
    context, plan, edited = protections.context, protections.context.plan, draft.table
    secret = "".join(edited.text(name).head(10_000).str.join("").item() for name in edited.names).encode()
    recodings = [plan[kind.section] for kind in registry.PROTECTIONS if kind.stage is Stage.RECODE]
    recodings[2:] = filter(
        None, recodings[2:]
    )  # a stored plan's seed must give its order, whatever is registered later
    choices = repr([plan.columns, draft.changes, *recodings]).encode()
    draft.sources = secret_order(len(edited), np.random.default_rng(plan.seed_for("order")), secret + choices)
    parts: dict[str, Any] = {}
    for name, role in plan.columns.items():
        if role == "pseudonymize":
            parts[name] = tokens(edited.column(name), open_key(plan["tokens"]["key"])).gather(draft.sources)
        elif role != "drop" and name not in context.replaced:
            parts[name] = Taken(draft.sources)
    draft.table, draft.is_shuffled = edited.rebuilt(parts), True
