import math
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache

from hypothesis import strategies as st

import verifiedml as vml
from verifiedml import reference, teaching
from verifiedml.testing import claim, strategies, tolerances

from . import BEYOND
from ._shared import (
    DIGITS,
    confirm_carries_less,
    confirm_dimension,
    multiples_of_tau_max,
    strength,
)


@cache
def capacity(items):
    """C(n), by golden-section search in decimal arithmetic."""
    with localcontext(prec=DIGITS):
        sizes, golden = (items // 2, items - items // 2), (Decimal(5).sqrt() - 1) / 2

        def carried(s):
            return s * ((sizes[0] / s - 1) * (sizes[1] / s - 1)).ln()

        low, high = Decimal(0), Decimal(sizes[0])
        while high - low > Decimal(10) ** (-DIGITS // 3):
            left, right = high - golden * (high - low), low + golden * (high - low)
            low, high = (left, high) if carried(left) < carried(right) else (low, right)
        return Fraction(carried(low))


@st.composite
def instances(draw):
    instance = draw(strategies.teaching_targets("logistic", intercept=True))
    return instance | {"split": draw(st.floats(0, 1))}


@claim(
    "teaching/exact-logistic",
    paper=BEYOND,
    source="New result 2",
    instances=instances(),
    # Three items do where Proposition 6 takes four.
    pinned=[{"lam": math.log(10) / 3, "penalty": None, "w": [1.0], "b": 0.0, "split": 0.5}],
)
def exact_logistic(check, lam, penalty, w, b, split):
    """Logistic regression with an intercept has TD = min{n ≥ 2 : C(n) ≥ Λ}.

    For w* ≠ 0 and A ≻ 0. With h(p) = p·log((1 − p)/p), C(n) is the maximum over s of
    n₊·h(s/n₊) + n₋·h(s/n₋) at the most even split. It is n·τmax for even n.
    """
    learner = vml.Learner("logistic", lam, intercept=True, penalty=penalty)
    size = max(2, multiples_of_tau_max(strength(learner, w)))
    while size % 2 and capacity(size) < strength(learner, w):
        size += 1
    confirm_dimension(check, learner, w, b, size)

    most = reference.largest_strength("logistic", size // 2, size - size // 2)
    allowed = tolerances.optimal_value(most)
    check.cvxpy.equal(
        teaching.logistic_capacity(size), most.value, allowed, "C(n)", scale=most.value
    )
    if size > 2:
        for positives in {size // 2, 1 + round(split * (size - 3))}:
            confirm_carries_less(check, learner, w, positives, size - 1 - positives)
