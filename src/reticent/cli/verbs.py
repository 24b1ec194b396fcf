"""Every verb is a function that declares its flags, and returns the call that they ask for."""

from collections.abc import Callable

from reticent.cli.calls import Call
from reticent.cli.cluster_verbs import disguise, restore
from reticent.cli.erasure_verbs import erase, impact
from reticent.cli.handover_verbs import demo, init, release, verify
from reticent.cli.membership_verbs import audit, harden, obfuscate
from reticent.cli.people_verbs import anonymize, hierarchy, risk
from reticent.cli.rule_verbs import hide, rules

VERBS: tuple[Callable[..., Call], ...] = (
    *(demo, init, release, verify, impact),
    *(risk, anonymize, hierarchy, erase),
    *(audit, harden, obfuscate),
    *(rules, hide, disguise, restore),
)
