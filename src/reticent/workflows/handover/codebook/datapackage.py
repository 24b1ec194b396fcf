"""The codebook as a Frictionless Data Package."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from reticent.workflows.handover.codebook.variables import Codebook, Variable


def datapackage(books: Sequence[Codebook], description: str) -> bytes:
    """The table of people comes first."""
    resources = [_resource(book, "release") for book in books[:1]]
    for place, book in enumerate(books[1:], start=1):
        name = re.sub("[^a-z0-9._-]", "-", book.manifest["name"].lower())
        resources.append(_resource(book, f"{name}-{place}" if any(r["name"] == name for r in resources) else name))
        resources[0]["schema"]["primaryKey"] = [person := books[0].manifest["person"]]
        reference = {"resource": "release", "fields": [person]}
        resources[-1]["schema"]["foreignKeys"] = [{"fields": [book.manifest["person"]], "reference": reference}]
    package = {"name": "release", "title": "Codebook", "description": description, "resources": resources}
    return (json.dumps(package, indent=2, ensure_ascii=False) + "\n").encode()


def _resource(book: Codebook, name: str) -> dict[str, Any]:
    path = PurePath(book.manifest["table"])
    resource: dict[str, Any] = {"name": name, "path": path.name, "profile": "data-resource"}
    if path.suffix.lower() == ".gz":
        path, resource["compression"] = PurePath(path.stem), "gz"
    resource["format"] = path.suffix[1:].lower()
    if dialect := book.dialect:
        resource |= {"profile": "tabular-data-resource", "format": "csv", "mediatype": "text/csv"}
        resource["encoding"] = dialect.encoding
        resource["dialect"] = {
            "delimiter": dialect.separator,
            "lineTerminator": dialect.line_end,
            "skipInitialSpace": dialect.padded,
        }
    resource["schema"] = {"fields": [_field(each, book) for each in book.variables], "missingValues": book.gap_marks}
    return resource


def _field(variable: Variable, book: Codebook) -> dict[str, Any]:
    field: dict[str, Any] = {"name": variable.name, "type": variable.type}
    if variable.type == "integer" and variable.missing and book.manifest["table"].endswith((".parquet", ".pq")):
        field["type"] = "number"  # Frictionless reads such a column through pandas, which makes it one of floats
    if variable.label:
        field["title"] = variable.label
    field["description"] = f"{variable.meaning} {variable.remark}".strip()
    if variable.layout:
        field["format"] = variable.layout
    if variable.type == "number" and book.decimal != ".":
        field["decimalChar"] = book.decimal
    if categories := variable.categories:
        field["categories"] = [category.text for category in categories]
        if all(isinstance(category.code, float | int) and category.code % 1 == 0 for category in categories):
            field["type"] = "integer"
            field["categories"] = [{"value": int(each.code or 0), "label": each.text} for each in categories]
        else:
            field["constraints"] = {"enum": field["categories"]}  # for readers of the standard's first version
        field["categoriesOrdered"] = variable.is_ordered
    return field
