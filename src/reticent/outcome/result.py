"""What every verb returns."""

import html
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from reticent.core import InputError, PathLike, Pending, check_targets, commit
from reticent.core.addresses import Address, Place
from reticent.core.files import as_place
from reticent.core.findings import Check, Findings
from reticent.outcome.delivery import Release, SavedModel, need_model_name, need_promises_kept, report_page
from reticent.reports import data
from reticent.tables.databases.writing import need_free_tables, storing
from reticent.tables.frames import to_frame
from reticent.tables.table import Table


class Result:
    """A verb's checks and figures, and the table that it made if it makes one. Only verbs create it.

    It is true if it is `ok`. A pickle of it holds the original table and any key, as `save` needs those to check the
    table again: never send one to a recipient.

    >>> result = reticent.anonymize("patients.csv", quasi="age,sex", k=5, effort="fast")
    >>> bool(result), result.table.height
    (True, 200)
    """

    def __init__(
        self,
        findings: Findings,
        inputs: tuple[Place, ...] = (),
        release: Release | None = None,
        model: SavedModel | None = None,
        encoder: Any = None,
        network: Mapping[str, Table] | None = None,
    ) -> None:
        self._findings, self._inputs, self._release = findings, inputs, release
        self._model, self._encoder, self._network = model, encoder, network

    @property
    def verb(self) -> str:
        return self._findings.verb

    @property
    def ok(self) -> bool:
        """Whether every check passed."""
        return self._findings.ok

    @property
    def checks(self) -> list[Check]:
        return list(self._findings.checks)

    @property
    def figures(self) -> dict[str, Any]:
        """The measurements, as in the JSON output."""
        return self._findings.figures

    @property
    def warnings(self) -> list[str]:
        return list(map(str, self._findings.all_warnings))

    @cached_property
    def table(self) -> Any:
        """The table for the recipient: a pandas frame if one came in, otherwise a Polars frame. None if there is none.

        It is a copy. Changing it does not change what `save` writes.
        """
        return None if self._release is None else to_frame(self._release.table)

    @property
    def model(self) -> Any:
        """The pipeline that `harden`, `train` or `forget` made, or None. Changing it does not change `save`'s file."""
        return None if self._model is None else self._model.loaded

    @property
    def encoder(self) -> Any:
        """The fitted transformer with which `obfuscate` turned raw rows into bits. None for other verbs."""
        return self._encoder

    @cached_property
    def network(self) -> dict[str, Any] | None:
        """The `groups` and the `edges` of a masked network, as Polars frames. None without `edges`."""
        return None if self._network is None else {name: to_frame(table) for name, table in self._network.items()}

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints.

        >>> reticent.risk("patients.csv", quasi="age,sex").to_dict()["verb"]
        'risk'
        """
        return data.as_object(self._findings)

    def save(self, path: PathLike, *, overwrite: bool = False) -> Any:
        """Write the report if `path` ends in .html, the figures if in .json, and otherwise the table or model.

        The table's promises are checked again on that very format. What the format changed is added to `warnings`.
        A masked network's files go beside the table. A table can go to a database's address too. Returns the `Path`,
        or the address without its password.

        >>> reticent.anonymize("patients.csv", quasi="age,sex", k=5, effort="fast").save("release.parquet").name
        'release.parquet'
        """
        target = as_place("The file to save", path)
        beside: list[Pending] = []
        suffix = target.suffix.lower() if isinstance(target, Path) else ""
        check_targets({"The file": target}, self._inputs, overwrite)
        if suffix in (".html", ".htm"):
            content = report_page(self._findings).encode()
        elif suffix == ".json":
            content = data.as_json(self.to_dict()).encode()
        elif self._model is not None:
            need_model_name(target)
            content = self._model.content
        elif self._release is None:
            raise InputError("no_table_to_save", verb=self.verb)
        else:
            beside = self._release.beside(target)
            check_targets({file.path.name: file.path for file in beside}, self._inputs, overwrite)
            seen, checks = self._release.checked(target)
            need_promises_kept(replace(self._findings, checks=checks))
            self._findings.warnings += seen.warnings
            content = seen.content
        if isinstance(target, Address):
            need_free_tables([target], self._inputs, overwrite)
            with storing({target: content}, self._inputs, overwrite):
                return str(target)
        commit([*beside, Pending(target, content)], overwrite)
        return target

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        from reticent.reports.terminal import as_text

        return as_text(self._findings)

    def _repr_html_(self) -> str:
        """The report, in a frame of its own so that its styles and the notebook's leave each other alone."""
        page = html.escape(report_page(self._findings))
        return f'<iframe sandbox srcdoc="{page}" title="Report" style="width:100%;height:44rem;border:0"></iframe>'


def findings_in(result: Result) -> Findings:
    """For the command line and the workflows, which draw more than the public attributes hold."""
    return result._findings


def release_in(result: Result) -> Release:
    """For the workflows, which pass one verb's table on to the next."""
    assert result._release
    return result._release
