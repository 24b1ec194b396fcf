"""A plan: the role of each column, and a section of options for each protection."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from reticent.plans.options import EventsSection, TableSection

FORMAT = 1
UNGROUPED = ("other", "keep", "shift")  # the roles of the columns that grouping leaves alone
ROLES = ("drop", "pseudonymize", "quasi", "sensitive", *UNGROUPED)


@dataclass(frozen=True)
class EventsPlan:
    columns: Mapping[str, str]  # the role of each
    keys: Mapping[str, Any]  # as for a section

    @cached_property
    def options(self) -> EventsSection:
        return EventsSection.checked(self.keys)


@dataclass(frozen=True)
class Plan:
    path: Path
    columns: Mapping[str, str]  # the role of each
    sections: Mapping[str, Mapping[str, Any]]  # as written, but with paths as they are seen from here
    seed: int | None
    events: Mapping[str, EventsPlan] = field(default_factory=dict)  # by their names in the share folder

    def __getitem__(self, section: str) -> Mapping[str, Any]:
        return self.sections.get(section, {})

    @cached_property
    def table(self) -> TableSection:
        return TableSection.checked(self["table"])

    @property
    def table_name(self) -> str:
        return self.file_name(self.table.name if self.events and self.table.name else "release")

    def file_name(self, stem: str) -> str:
        return f"{stem}.{self.table.release_as.lstrip('.')}"

    def has_role(self, *roles: str) -> bool:
        """In any of its tables."""
        every = [self.columns, *(events.columns for events in self.events.values())]
        return any(role in roles for columns in every for role in columns.values())

    def having(self, *roles: str) -> list[str]:
        return [name for name, role in self.columns.items() if role in roles]

    def changed(self, section: str, **values: Any) -> "Plan":
        """A value of None takes the key out."""
        merged = {key: value for key, value in {**self[section], **values}.items() if value is not None}
        return replace(self, sections={**self.sections, section: merged})

    def seed_for(self, purpose: str) -> int:
        """One step's seed, which may reach the recipient in a model's file, says nothing of another's."""
        return int.from_bytes(hashlib.sha256(f"{self.seed} {purpose}".encode()).digest()[:7])
