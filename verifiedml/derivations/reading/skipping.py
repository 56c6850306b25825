"""`skip REASON` leaves out the next display, and `skip steps 2, 3: REASON` only those steps."""

import re
from collections.abc import Iterable

from verifiedml.derivations.documents.items import Directive

_SOME_STEPS = re.compile(r"steps? (\d{1,4}(?: ?, ?\d{1,4})*): *(\S.*)")


def skips_some_steps(directive: Directive) -> bool:
    return directive.keyword == "skip" and bool(_SOME_STEPS.fullmatch(directive.argument))


def reason_to_skip(directives: Iterable[Directive], number: int) -> str:
    """For the step with this number in its display, from 1. Empty if it is not skipped."""
    reason = ""
    for argument in (each.argument for each in directives if each.keyword == "skip"):
        if not (some := _SOME_STEPS.fullmatch(argument)):
            reason = argument
        elif number in map(int, some[1].split(",")):
            reason = some[2]
    return reason
