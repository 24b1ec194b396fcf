"""The promises of `audit`, `harden` and `obfuscate`."""

from collections.abc import Sequence

import numpy as np

from reticent.core import percent
from reticent.core.arrays import Ints
from reticent.core.findings import Check, none_allowed
from reticent.membership.encoder_files import encoder_from
from reticent.membership.footprint import Footprint
from reticent.outcome.readback import Cells
from reticent.tables.table import Table


def leak_check(found: Sequence[Footprint], limit: float) -> Check:
    """A leak that could not be measured never passes."""
    uppers = [each.upper_leak for each in found if each.upper_leak is not None]
    measured = max(uppers) if len(uppers) == len(found) else None
    promise = f"The leak is at most {percent(limit)}, at the upper end of its interval."
    return Check("leak", limit, measured, measured is not None and measured <= limit, promise)


def saved_model_check(found: Footprint, limit: float, is_confirmed: bool) -> Check:
    """Only the final audit can confirm a model: a low leak in the search does not pass."""
    promise = f"The saved model's leak is at most {percent(limit)}, at the upper end of its interval."
    return Check("leak", limit, found.upper_leak, is_confirmed, promise)


def encoding_checks(
    source: Table, order: Ints, encoder: bytes, bits: list[str], passed: list[str], cells: Cells
) -> list[Check]:
    """The encoder is loaded from the bytes of its file, and reads the raw cells itself."""
    expected = encoder_from(encoder, "The encoder").transform(source)[order].astype(str)
    written = np.column_stack([cells[name].to_numpy() for name in bits])
    differing = int((written != expected).sum())
    changed = sum(int((cells[name] != source.text(name).gather(order)).sum()) for name in passed)
    return [
        none_allowed("bits", int((~np.isin(written, ["0", "1"])).sum()), "Every encoded cell is 0 or 1."),
        none_allowed("encoder", differing, "The encoder, saved and loaded again, gives these very bits."),
        none_allowed("unchanged", changed, "The labels and the kept columns are unchanged, and stay with their rows."),
    ]
