"""The flags of the verbs that protect what a table teaches."""

from typing import Annotated, Literal

from cyclopts import Group, Parameter

from reticent.cli.calls import Call, call
from reticent.cli.options import DEFAULT_COMMON, DEFAULT_READING, Cols, Common, Reading, Report, Target

LEARNER = Group("Learner", sort_key=0)


def rules(
    table: str,
    /,
    *,
    target: Target,
    learner: Annotated[Literal["c45", "part", "bftree", "adtree", "cart"], Parameter(group=LEARNER)] = "c45",
    binary: Annotated[bool, Parameter(group=LEARNER)] = False,
    min_leaf: Annotated[int | None, Parameter(group=LEARNER, metavar="N")] = None,
    unpruned: Annotated[bool, Parameter(group=LEARNER)] = False,
    seed: Annotated[int | None, Parameter(group=LEARNER, metavar="N")] = None,
    drop: Cols = None,
    keep: Cols = None,
    report: Report = None,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """See the rules that a recipient would learn from a table.

    Args:
        table: The file to learn from.
        learner: c45 is Weka's J48, and cart is scikit-learn's tree.
        binary: Test a category for one value against the rest.
        min_leaf: The least number of rows in a leaf. The default is 2, or 1 for cart.
        unpruned: Keep the whole tree.
        seed: For bftree and cart. The default is 0, so that ids stay the same.
        drop: Leave these out.
        keep: Learn from these although they look identifying.
    """
    return call("rules", locals())
