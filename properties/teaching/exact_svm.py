import math
from fractions import Fraction

from hypothesis import strategies as st

import verifiedml as vml
from verifiedml.testing import claim, erratum, strategies

from . import BEYOND, PAPER
from ._shared import (
    confirm_carries_less,
    confirm_dimension,
    strength,
)


@st.composite
def instances(draw):
    instance = draw(strategies.teaching_targets("svm", intercept=True))
    return instance | {"split": draw(st.floats(0, 1))}


@claim("teaching/exact-svm", paper=BEYOND, source="New result 1", instances=instances())
def exact_svm(check, lam, penalty, w, b, split):
    """The SVM with an intercept has TD = 2⌈Λ/2⌉.

    For w* ≠ 0 and A ≻ 0. The classes' multipliers have equal sums and none exceeds 1, so
    Λ ≤ 2·min(n₊, n₋): an odd item never helps.
    """
    learner = vml.Learner("svm", lam, intercept=True, penalty=penalty)
    size = 2 * math.ceil(strength(learner, w) / 2)
    confirm_dimension(check, learner, w, b, size)
    for positives in {size // 2, round(split * (size - 1))}:
        confirm_carries_less(check, learner, w, positives, size - 1 - positives)


@erratum(
    "erratum/three-point-svm",
    paper=PAPER,
    source="Section 6.4",
    witness={
        "lam": Fraction("2.247192"),
        "w": [Fraction("-0.5"), Fraction("0.8")],
        "b": 2,
        "X": [[0.0, -1.25], [-30.0, -22.5], [6.0, 0.0]],
        "y": [1.0, -1.0, -1.0],
    },
    corrected_by=exact_svm,
)
def three_point_svm(check, lam, w, b, X, y):
    """These three points teach the SVM w* = (−0.5, 0.8), b* = 2 at λ = 2.247192, so TD = 3."""
    learner = vml.Learner("svm", lam, intercept=True)
    check.true(strength(learner, w) > 2 * min(sum(y > 0), sum(y < 0)), "Λ exceeds 2·min(n₊, n₋)")
    size = vml.teaching_dimension(learner, w, b)
    check.same(size, 4, "the teaching dimension")
    miss, best = vml.certify(learner, X, y, w, b).distance[0], vml.solve(learner, X, y)
    check.as_printed(
        miss == 0,
        f"Λ = {float(strength(learner, w))} > 2, so TD = {size}. The set's optimum is "
        f"w = ({best.w[0]:.8f}, {best.w[1]:.8f}), b = {best.b:.8f}, a proven {miss:.2g} away.",
    )
