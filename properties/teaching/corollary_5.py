import math

import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim, strategies

from . import PAPER
from ._shared import (
    confirm_carries_less,
    confirm_dimension,
    strength,
)


@claim(
    "teaching/corollary-5",
    paper=PAPER,
    source="Corollary 5",
    instances=strategies.teaching_targets("svm", intercept=True),
)
def corollary_5(check, lam, penalty, w, b):
    """The SVM with an intercept has ⌈Λ⌉ ≤ TD ≤ 2⌈Λ/2⌉.

    For w* ≠ 0 and A ≻ 0. The lower bound is that of Theorem 3.
    """
    learner = vml.Learner("svm", lam, intercept=True, penalty=penalty)
    lower, upper = math.ceil(strength(learner, w)), 2 * math.ceil(strength(learner, w) / 2)
    check.same(teaching.intercept_bound(learner, w, b), lower, "the lower bound")
    size = vml.teaching_dimension(learner, w, b)
    check.true(lower <= size <= upper, f"{lower} ≤ TD = {size} ≤ {upper}")
    confirm_dimension(check, learner, w, b, size)
    if lower > 1:
        confirm_carries_less(check, learner, w, lower - 1)
