"""Every verb is a function that declares its flags, and returns the call that they ask for."""

from collections.abc import Callable
from typing import Annotated

from cyclopts import Parameter

from reticent.cli.calls import Call, call
from reticent.cli.cluster_verbs import disguise, restore
from reticent.cli.erasure_verbs import erase, impact
from reticent.cli.membership_verbs import audit, harden, obfuscate
from reticent.cli.options import (
    DEFAULT_COMMON,
    OUTPUT,
    Common,
    Jobs,
    Seed,
)
from reticent.cli.people_verbs import anonymize, hierarchy, risk
from reticent.cli.rule_verbs import hide, rules


def demo(
    *,
    output: Annotated[str, Parameter(name=["--output", "-o"], group=OUTPUT, metavar="DIR")] = "reticent-demo",
    seed: Seed = None,
    jobs: Jobs = None,
    common: Common = DEFAULT_COMMON,
) -> Call:
    """Run the main job on a generated table.

    Args:
        output: The folder to write to.
    """
    return call("demo", locals())


VERBS: tuple[Callable[..., Call], ...] = (
    risk,
    anonymize,
    hierarchy,
    erase,
    audit,
    harden,
    obfuscate,
    rules,
    hide,
    disguise,
    restore,
    impact,
    demo,
)
