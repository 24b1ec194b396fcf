"""Put an encoding into words."""

from typing import Any

import numpy as np

from reticent.core import Message, Option, counted, listed
from reticent.core.findings import Findings, Tile
from reticent.learners.features import LEAST_ROWS, MOST_CATEGORIES
from reticent.membership.encoders import method_of
from reticent.membership.options import ObfuscateOptions
from reticent.tables.reading_summary import reading_summary, reading_warnings
from reticent.tables.table import Table


def describe(
    table: Table, fitted: Any, features: list[str], passed: list[str], bits: Any, options: ObfuscateOptions
) -> Findings:
    method, is_new = method_of(fitted[-1]), options.encoder is None
    sizes = np.unique(np.packbits(bits, axis=1), axis=0, return_counts=True)[1]
    unique = int((sizes == 1).sum())
    details: list[str | Message] = ["The rows are shuffled." if is_new else "The rows keep their order."]
    if passed:
        details.insert(0, f"{listed(passed)} {'is' if len(passed) == 1 else 'are'} passed on unchanged.")
    warnings = reading_warnings(table, features if is_new else [], passed)
    categories = [spec["name"] for spec in fitted[0].columns if spec["kind"] == "category"]
    if categories and method == "hamming":
        warnings.append(Message("hamming_shows_categories", columns=categories, most=MOST_CATEGORIES, least=LEAST_ROWS))
    if unique > len(table) / 2:
        warnings.append(Message("bits_single_out_rows", share=unique / len(table)))
    return Findings(
        "obfuscate",
        "Obfuscated table",
        table.origin.name,
        f"{counted(len(features), 'column')} became {counted(bits.shape[1], 'bit')} a row, by "
        f"{'LSH' if method == 'lsh' else 'Hamming'} encoding.",
        details=details,
        tiles=[
            Tile("Rows", f"{len(table):,}"),
            Tile("Bits a row", f"{bits.shape[1]:,}"),
            Tile("Different codes", f"{len(sizes):,}"),
            Tile("Rows with a code of their own", f"{unique:,}"),
        ],
        checking="Each promise was tested on the finished table as it reads back. The figure counts the wrong cells.",
        figures={
            "rows": len(table),
            "method": method,
            "bits": bits.shape[1],
            "codes": len(sizes),
            "unique_rows": unique,
            "encoded": features,
            "unprotected": passed,
        },
        warnings=warnings,
        reading=reading_summary(table),
        limits=[
            "Bits are coarser than values, but they are not anonymous, and a model trained on them can still leak. "
            f"Measure that with audit {Option('obfuscate')}.",
            "Whoever knows a person's values, and has or estimates the encoder, can work out their bits and look them "
            "up.",
            "A model trained on these bits must be asked about rows that went through the same encoder.",
        ],
    )
