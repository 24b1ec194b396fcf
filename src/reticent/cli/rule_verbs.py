"""The flags of the verbs that show and hide the rules that a table teaches."""

from typing import Annotated, Literal

from cyclopts import Group, Parameter

from reticent.cli.calls import Call, call
from reticent.cli.options import (
    DEFAULT_COMMON,
    DEFAULT_READING,
    OUTPUT,
    SEARCH,
    WHOLE,
    Cols,
    Common,
    FormulaGuard,
    Output,
    Reading,
    Report,
    Seed,
    Target,
)

LEARNER = Group("Learner", sort_key=0)
HIDING = Group("What hidden means", sort_key=-1)

Learner = Annotated[
    Literal["c45", "part", "bftree", "adtree", "cart"],
    Parameter(group=LEARNER, help="c45 is Weka's J48, and cart is scikit-learn's tree."),
]
Binary = Annotated[bool, Parameter(group=LEARNER, help="Test a category for one value against the rest.")]
MinLeaf = Annotated[
    int | None, WHOLE, Parameter(group=LEARNER, help="The least rows in a leaf. The default is 2, or 1 for cart.")
]
Unpruned = Annotated[bool, Parameter(group=LEARNER, help="Keep the whole tree.")]


def rules(
    table: str,
    /,
    *,
    target: Target,
    learner: Learner = "c45",
    binary: Binary = False,
    min_leaf: MinLeaf = None,
    unpruned: Unpruned = False,
    seed: Annotated[int | None, WHOLE, Parameter(group=LEARNER)] = None,
    drop: Cols = None,
    keep: Cols = None,
    report: Report = None,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """See the rules that a recipient would learn from a table.

    Args:
        table: The file to learn from.
        seed: For bftree and cart. The default is 0, so that ids stay the same.
        drop: Leave these out.
        keep: Learn from these although they look identifying.
    """
    return call("rules", locals())


def hide(
    table: str,
    /,
    *,
    target: Target,
    rule: Annotated[list[str], Parameter(group=HIDING, metavar="ID|TEXT...", consume_multiple=True)],
    output: Output,
    level: Annotated[Literal["prediction", "rule"] | None, Parameter(group=HIDING)] = None,
    against: Annotated[list[str] | None, Parameter(group=HIDING, metavar="LEARNERS")] = None,
    max_confidence: Annotated[float, Parameter(group=HIDING, metavar="X")] = 0.5,
    max_lift: Annotated[float, Parameter(group=HIDING, metavar="X")] = 2.0,
    learner: Learner = "c45",
    binary: Binary = False,
    min_leaf: MinLeaf = None,
    unpruned: Unpruned = False,
    freeze: Cols = None,
    drop: Cols = None,
    keep: Cols = None,
    method: Annotated[
        Literal["search", "ldh", "ldh-strong", "rebuild", "rcrh", "natwichai"], Parameter(group=SEARCH)
    ] = "search",
    effort: Annotated[Literal["fast", "normal", "best"], Parameter(group=SEARCH)] = "normal",
    seed: Seed = None,
    changes: Annotated[str | None, Parameter(group=OUTPUT, metavar="FILE.csv")] = None,
    report: Report = None,
    formula_guard: FormulaGuard = True,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """Hide chosen rules from a table, and check that they stay hidden.

    Args:
        table: The file to protect. It is never changed.
        rule: An id from `rules` with the same options, or a text such as 'age > 40 AND job = cook THEN yes'.
        output: The release. Its extension picks the format.
        level: rule: the learner no longer yields it. prediction, the default for search: nor is its class predicted.
        against: The learners that must not predict it. The default is the rule's own, part and cart.
        max_confidence: The most that its confidence may be in the release.
        max_lift: The most that this may be, as a multiple of its class's share.
        freeze: Never edit these. The target can be one.
        drop: Leave these out.
        keep: Pass these on although they look identifying.
        method: search and ldh edit cells; the last three make new rows.
        effort: More effort loses fewer other rules.
        changes: List the changed cells, for the table's owner.
    """
    return call("hide", locals())
