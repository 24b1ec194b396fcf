"""The interface through which `release` and `verify` run every protection. CONTRIBUTING.md has a worked example."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

from reticent.core.findings import Check
from reticent.core.options import Options
from reticent.plans.context import PlanContext
from reticent.plans.plan import Plan
from reticent.plans.records import Draft, Evidence, ManifestPart, ReportPart, Share
from reticent.tables.table import Table

S = TypeVar("S", bound=Options)


class Stage(IntEnum):
    """When a protection is applied, and what it may do to the draft then."""

    SELECT = 1  # leave rows of the original out of `sources`
    REPLACE = 2  # once, put new rows in the place of the context's table, with its `stand_in`
    EDIT = 3  # add to `changes`
    GROUP = 4  # generalise and shuffle the rows. Without such a protection they are only shuffled
    RECODE = 5  # put other columns in the place of some
    ATTACH = 6  # add a file to the share folder


class Protection(ABC, Generic[S]):
    """One section of a plan. `verify` makes new instances from the stored plan, so no check can lean on a search."""

    section: ClassVar[str]
    section_options: ClassVar[type[Options]]
    stage: ClassVar[Stage]
    roles: ClassVar[tuple[str, ...]] = ()  # those under [columns] that mean nothing without it
    tolerates: ClassVar[tuple[str, ...]] = ()  # the roles of another section that are protected by this one too
    needs_target: ClassVar[bool] = False
    needs_key: ClassVar[bool] = False  # the one under [tokens]
    continues: ClassVar[bool] = False  # its releases can follow one another, and the context has the earlier ones
    needs_original: ClassVar[bool] = True  # or else `check` runs even where the original has changed since
    conflicts: ClassVar[Mapping[str, str]] = {}  # the sections that it can't go with, and why
    aliases: ClassVar[Mapping[str, str]] = {}  # its key for an option that the verb names otherwise
    figures_if_absent: ClassVar[Mapping[str, Any]] = {}  # a release's JSON has the same keys whatever its plan

    def __init__(self, context: PlanContext) -> None:
        self.context, self.plan = context, context.plan
        self.options = cast(S, self.section_options.checked(self.plan[self.section]))

    @abstractmethod
    def validate(self) -> None:
        """Raise an `InputError` for all that can be refused without a search."""

    @abstractmethod
    def apply(self, draft: Draft) -> None:
        """It is called again for each new draft, so it should keep the result of a slow search."""

    @abstractmethod
    def check(self, evidence: Evidence) -> list[Check]:
        """Test its promises on the final files, with code that shares nothing with `apply`."""

    @abstractmethod
    def manifest(self, names: Mapping[str, str]) -> ManifestPart:
        """`names` has each final column's name in the file, by our name for it."""

    @abstractmethod
    def report(self, draft: Draft, checked: Self, failed: set[str]) -> ReportPart:
        """`checked` is the instance that checked the files, and `failed` has the names of the checks that failed."""

    # Most protections need none of the rest.

    @classmethod
    def is_asked(cls, plan: Plan) -> bool:
        return cls.section in plan.sections

    def restate(self, record: Mapping[str, Any] | None) -> None:
        """Before all else, change the true values that every step starts from, in the context's `tables`.

        `verify` must arrive at the same, so it passes the owner's `record`. `release` passes None.
        """

    def resume(self) -> None:
        """At the stage REPLACE, for `verify`: put the rows that `apply` made in place again, from a private file."""

    @classmethod
    def resolved(cls, keys: dict[str, Any], folder: Path) -> dict[str, Any]:
        """Its keys as they are to be run and stored, given those that are written in a plan in `folder`."""
        return keys

    @classmethod
    def for_verify(cls, plan: Plan, given: Mapping[str, Any]) -> Plan:
        """The stored plan, with what the options of `verify` change in it."""
        return plan

    @classmethod
    def check_share(cls, share: Share, table: Table) -> list[Check]:
        """What a recipient can count. It is asked of every share folder, whose manifest says what was promised."""
        return []

    def guarded_columns(self) -> list[str]:
        """Those with the role "other" that its `validate` has searched for identifying values."""
        return []

    def repair(self, draft: Draft) -> bool:
        """Look at the draft after the stage GROUP. If that has undone its work, mend it, and ask for a new draft."""
        return False

    def conclude(self, draft: Draft) -> None:
        """Once every protection has been applied. It may add to the draft's private files, and no more."""

    def retry(self, checked: Self, failed: set[str]) -> set[str]:
        """After the final files have failed, get ready to do better. Gives the checks that may then pass."""
        return set()

    def unpack(self, evidence: Evidence) -> list[Check]:
        """Before any `check`, and last stage first: take what it added off the evidence, and test that."""
        return []

    def expected(self, edited: Table) -> Table:
        """The true values that the released cells must stand for."""
        return edited
