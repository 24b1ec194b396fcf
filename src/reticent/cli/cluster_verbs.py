"""The flags of the verbs that disguise a table's clusters, and restore it."""

from typing import Annotated, Literal

from cyclopts import Group, Parameter

from reticent.cli.calls import Call, call
from reticent.cli.options import (
    COLUMNS,
    DEFAULT_COMMON,
    DEFAULT_READING,
    OUTPUT,
    WHOLE,
    Cols,
    Common,
    FormulaGuard,
    Output,
    Reading,
    Report,
)

DISGUISE = Group("Disguise", sort_key=-2)
SINGLE = Group("For --method single", sort_key=2)

Limit = Annotated[float | None, Parameter(group=DISGUISE, metavar="X")]
Setting = Annotated[float | None, Parameter(group=SINGLE, metavar="X")]


def disguise(
    table: str,
    /,
    *,
    columns: Annotated[list[str], Parameter(group=COLUMNS, metavar="COLS")],
    clusters: Annotated[int, WHOLE, Parameter(group=DISGUISE)],
    keys: Annotated[str, Parameter(group=OUTPUT, metavar="DIR")],
    output: Output,
    method: Annotated[Literal["decoys", "single"], Parameter(group=DISGUISE)] = "decoys",
    max_ari: Limit = None,
    min_ari: Limit = None,
    decoys: Annotated[int | None, WHOLE, Parameter(group=DISGUISE)] = None,
    decoy_names: Annotated[list[str] | None, Parameter(group=DISGUISE, metavar="NAMES")] = None,
    r: Annotated[Setting, Parameter(name="--r")] = None,
    q: Annotated[Setting, Parameter(name="--q")] = None,
    tt: Annotated[int | None, WHOLE, Parameter(group=SINGLE)] = None,
    tr1: Setting = None,
    tr2: Setting = None,
    ask_passphrase: Annotated[bool, Parameter(group=OUTPUT)] = False,
    drop: Cols = None,
    keep: Cols = None,
    seed: Annotated[int | None, WHOLE, Parameter(group=DISGUISE)] = None,
    report: Report = None,
    formula_guard: FormulaGuard = True,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """Give a table false clusters, with two keys that undo it.

    Args:
        table: The file to protect. It is never changed.
        columns: The columns of numbers whose clusters are the secret.
        clusters: The number of clusters that an analyst would ask for.
        keys: The folder for outer.key and inner.key. A key is never overwritten.
        output: The release. Its extension picks the format.
        method: single is the paper's one noise column.
        max_ari: The most that a routine analysis may recover. The default is 0.45.
        min_ari: The least that k-means must recover after the outer key. The default is 0.8.
        decoys: The number of decoy columns. The default is three for each real one.
        decoy_names: A name for each new column. The real columns then keep theirs.
        r: The first strength, and the factor by which it shrinks. The default is 0.5.
        q: The first width of the noise column. The default is the range of all values.
        tt: The attempts in each phase. The default is 10.
        tr1: The share that RC' must be under. The default is 0.05.
        tr2: The share that RC'' must be over. The default is 0.5.
        ask_passphrase: Lock the keys. A script sets RETICENT_OUTER_PASSPHRASE and RETICENT_INNER_PASSPHRASE instead.
        drop: Leave these out. The inner key holds them.
        keep: Pass these on although they look identifying.
        seed: Fixes the starts of the analyses. The keys, and so the release, are new in every run.
    """
    return call("disguise", locals())


def restore(
    table: str,
    /,
    *,
    key: Annotated[list[str], Parameter(group=Group("Keys", sort_key=0), metavar="FILE...", consume_multiple=True)],
    output: Output,
    report: Report = None,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """Undo a disguise with its keys.

    Args:
        table: The release that disguise wrote.
        key: outer.key removes the decoys. With inner.key as well, the original comes back.
        output: The file to write. Its extension picks the format.
    """
    return call("restore", locals())
