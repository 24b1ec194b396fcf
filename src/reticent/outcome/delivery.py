"""Where a verb's files go, and the rule that none goes there unchecked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reticent.core import (
    InputError,
    Message,
    Option,
    PathLike,
    Pending,
    PromiseError,
    as_path,
    check_targets,
    commit,
    progress,
)
from reticent.core.addresses import Address, Place
from reticent.core.files import as_place
from reticent.core.findings import Check, Findings
from reticent.core.keys import Key
from reticent.outcome.readback import Cells, ReadBack, read_back
from reticent.tables.databases.writing import need_free_tables, storing
from reticent.tables.files import need_writable
from reticent.tables.table import Table


@dataclass(frozen=True)
class Release:
    """A table for a recipient, with the test of its promises. The test is given the cells as they read back."""

    table: Table
    verify: Callable[[Cells], list[Check]]
    formula_guard: bool = True
    finish: Callable[[bytes], bytes] = bytes  # a last change to the file, which must prove itself
    companions: Mapping[str, bytes] = field(default_factory=dict)  # more files, by what follows the table's stem

    def checked(self, path: Place | None) -> tuple[ReadBack, list[Check]]:
        progress.current().step("Checking the result")
        seen = read_back(self.table, path, self.formula_guard)
        return replace(seen, content=self.finish(seen.content)), self.verify(seen.cells)

    def beside(self, path: Place | None) -> list[Pending]:
        return [Pending(companion(path, end), content) for end, content in self.companions.items() if path]


def companion(table: Place, ending: str) -> Path:
    if isinstance(table, Address):
        raise InputError("network_needs_files")
    return table.with_name(Path(table.name.removesuffix(".gz")).stem + ending)


@dataclass(frozen=True)
class SavedModel:
    """A model's file, and the model as it loaded from those bytes."""

    content: bytes
    loaded: Any


@dataclass(frozen=True)
class Destination:
    output: Place | None
    report: Path | None
    overwrite: bool
    inputs: tuple[Place, ...]
    is_model: bool = False

    def guarding(self, inputs: Sequence[Place]) -> "Destination":
        """The same, checked against inputs that came to light later."""
        return destination(self.output, self.report, self.overwrite, [*self.inputs, *inputs], self.is_model)

    def deliver(
        self, findings: Findings, content: bytes = b"", key: Key | None = None, beside: Sequence[Pending] = ()
    ) -> None:
        """Write everything or, if a check failed, nothing. A new key goes first, as tokens are useless without it."""
        need_promises_kept(findings)
        files = [key.as_file()] if key and key.is_new else []
        files += beside
        if isinstance(self.output, Path):
            files.append(Pending(self.output, content))
        self.write(findings, files, {self.output: content} if isinstance(self.output, Address) else {})

    def write(
        self, findings: Findings, files: Sequence[Pending] = (), tables: Mapping[Address, bytes] | None = None
    ) -> None:
        """The files and the report. A report alone may go out though a check failed: it is how the owner sees why."""
        files = list(files)
        findings.written = [*(str(file.path) for file in files), *map(str, tables or ())]
        if self.report:
            findings.written.append(str(self.report))
            progress.current().step("Drawing the report")
            files.append(Pending(self.report, report_page(findings).encode()))
        with storing(tables or {}, self.inputs, self.overwrite):
            commit(files, self.overwrite)


def destination(
    output: PathLike | Address | None,
    report: PathLike | None,
    overwrite: bool,
    inputs: Sequence[object],
    is_model: bool = False,
) -> Destination:
    """Check the targets before any work is done. Those `inputs` that are paths or addresses are never written to."""
    output = None if output is None else as_place(Option("output"), output)
    report = None if report is None else as_path(Option("report"), report)
    sources = places_among(inputs)
    given = {Option("output"): output, Option("report"): report}
    check_targets({option: place for option, place in given.items() if place}, sources, overwrite)
    if isinstance(output, Address):
        need_free_tables([output], sources, overwrite)
    elif output:
        (need_model_name if is_model else need_writable)(output)
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError("report_is_not_html", path=report)
    return Destination(output, report, overwrite, sources, is_model)


def places_among(inputs: Sequence[object]) -> tuple[Place, ...]:
    """The others are frames, models and the like."""
    named = [each for each in inputs if isinstance(each, str | Address) or hasattr(type(each), "__fspath__")]
    return tuple(as_place("An input", each) for each in named)


def need_model_name(path: Place) -> None:
    if isinstance(path, Address) or path.suffix.lower() != ".skops":
        raise InputError("model_is_not_skops", name=path.name if isinstance(path, Path) else path)


def need_promises_kept(findings: Findings) -> None:
    if failed := [check for check in findings.checks if not check.passed]:
        broken = " ".join(
            f"'{c.promise}' failed."
            if c.measured is None
            else f"'{c.promise}' gave {round(c.measured, 4):,}, where {c.required:,} is required."
            for c in failed
        )
        raise PromiseError(Message("promise_failed", broken=broken, remedy=findings.remedy), findings)


def report_page(findings: Findings) -> str:
    from reticent.reports.html import page  # Matplotlib is slow to import

    return page(findings)
