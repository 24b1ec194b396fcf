"""The flags of the verbs that join the others into one hand-over."""

from typing import Annotated

from cyclopts import Group, Parameter

from reticent.cli.calls import Call, call
from reticent.cli.options import (
    DEFAULT_COMMON,
    DEFAULT_READING,
    OUTPUT,
    Col,
    Cols,
    Common,
    Jobs,
    Output,
    Reading,
    Report,
    Seed,
)

INPUTS = Group("Other inputs", sort_key=0)

Folder = Annotated[str, Parameter(name=["--output", "-o"], group=OUTPUT, metavar="DIR")]
File = Annotated[str | None, Parameter(group=INPUTS, metavar="FILE")]


def init(
    table: str,
    /,
    *,
    output: Output,
    target: Col = None,
    person: Col = None,
    drop: Cols = None,
    keep: Cols = None,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """Draft a plan for a table, to edit and to keep.

    Args:
        table: The file to look at.
        output: The plan, as a .toml file.
        target: The column of classes, for rules, a model and the cost in accuracy.
        person: Whose row it is, so that k counts people.
        drop: Leave these out.
        keep: Pass these on although they look identifying.
    """
    return call("init", locals())


def release(
    plan: str,
    /,
    *,
    output: Folder,
    table: File = None,
    seed: Seed = None,
    jobs: Jobs = None,
    common: Common = DEFAULT_COMMON,
) -> Call:
    """Run a plan, and check every promise again on the final files.

    Args:
        plan: A TOML file, as init drafts it.
        output: The folder to make: share is for the recipient, and private for you.
        table: Another export, in place of the plan's table.
    """
    return call("release", locals())


def verify(
    folder: str,
    /,
    *,
    table: File = None,
    ledger: File = None,
    key: File = None,
    id: Annotated[str | None, Parameter(group=INPUTS, metavar="COL")] = None,
    jobs: Jobs = None,
    report: Report = None,
    common: Common = DEFAULT_COMMON,
) -> Call:
    """Check a release again, as its recipient or as its owner.

    Args:
        folder: A share folder, for what a recipient can check; or the whole release, for everything.
        table: The original, if it is no longer where the plan says.
        ledger: Check against this ledger, in place of the plan's.
        key: That ledger's key.
        id: The column with that ledger's ids, if it has another name here.
    """
    return call("verify", locals())


def demo(
    *, output: Folder = "reticent-demo", seed: Seed = None, jobs: Jobs = None, common: Common = DEFAULT_COMMON
) -> Call:
    """Take a generated table through a whole hand-over.

    Args:
        output: The folder to make.
    """
    return call("demo", locals())
