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
from reticent.core.findings import Check, Findings
from reticent.core.keys import Key
from reticent.outcome.readback import Cells, ReadBack, read_back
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

    def checked(self, path: Path | None) -> tuple[ReadBack, list[Check]]:
        progress.current().step("Checking the result")
        seen = read_back(self.table, path, self.formula_guard)
        return replace(seen, content=self.finish(seen.content)), self.verify(seen.cells)

    def beside(self, path: Path | None) -> list[Pending]:
        return [Pending(companion(path, end), content) for end, content in self.companions.items() if path]


def companion(table: Path, ending: str) -> Path:
    return table.with_name(Path(table.name.removesuffix(".gz")).stem + ending)


@dataclass(frozen=True)
class SavedModel:
    """A model's file, and the model as it loaded from those bytes."""

    content: bytes
    loaded: Any


@dataclass(frozen=True)
class Destination:
    output: Path | None
    report: Path | None
    overwrite: bool
    inputs: tuple[Path, ...]
    is_model: bool = False

    def guarding(self, inputs: Sequence[Path]) -> "Destination":
        """The same, checked against inputs that came to light later."""
        return destination(self.output, self.report, self.overwrite, [*self.inputs, *inputs], self.is_model)

    def deliver(
        self, findings: Findings, content: bytes = b"", key: Key | None = None, beside: Sequence[Pending] = ()
    ) -> None:
        """Write everything or, if a check failed, nothing. A new key goes first, as tokens are useless without it."""
        need_promises_kept(findings)
        files = [key.as_file()] if key and key.is_new else []
        files += beside
        if self.output:
            files.append(Pending(self.output, content))
        self.write(findings, files)

    def write(self, findings: Findings, files: Sequence[Pending] = ()) -> None:
        """The files and the report. A report alone may go out though a check failed: it is how the owner sees why."""
        files = list(files)
        findings.written = [str(file.path) for file in files]
        if self.report:
            findings.written.append(str(self.report))
            progress.current().step("Drawing the report")
            files.append(Pending(self.report, report_page(findings).encode()))
        commit(files, self.overwrite)


def destination(
    output: PathLike | None, report: PathLike | None, overwrite: bool, inputs: Sequence[object], is_model: bool = False
) -> Destination:
    """Check the targets before any work is done. Those `inputs` that are paths are never written to."""
    given = {Option("output"): output, Option("report"): report}
    targets = {option: as_path(option, path) for option, path in given.items() if path is not None}
    sources = tuple(
        as_path("An input", path) for path in inputs if isinstance(path, str) or hasattr(type(path), "__fspath__")
    )
    check_targets(targets, sources, overwrite)
    output, report = map(targets.get, given)
    if output:
        (need_model_name if is_model else need_writable)(output)
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError("report_is_not_html", path=report)
    return Destination(output, report, overwrite, sources, is_model)


def need_model_name(path: Path) -> None:
    if path.suffix.lower() != ".skops":
        raise InputError("model_is_not_skops", name=path.name)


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
