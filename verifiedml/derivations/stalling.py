"""Abandons a call of z3 that stalls between two of the steps that it counts."""

import time
from typing import Any

# Answers within the limits on steps take about a tenth of this much processor time, or less.
_STALL_SECONDS = 0.75
# z3's clock also runs while other programs have the processor, so a busy machine tries again.
_TIMEOUTS_MILLISECONDS = 1_000, 2_000, 4_000, 8_000, 16_000, 32_000


def answer_unless_stalled(solver: Any) -> Any:
    """The answer of the solver's `check`, or None if it stalled."""
    import z3

    for timeout in _TIMEOUTS_MILLISECONDS:
        solver.set(timeout=timeout, ctrl_c=False)  # or z3 would swallow Ctrl-C
        started = time.thread_time()
        answer = solver.check()
        if answer != z3.unknown or solver.reason_unknown() != "timeout":
            return answer
        if time.thread_time() - started > _STALL_SECONDS:
            break
    return None
