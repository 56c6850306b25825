import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim, strategies

from . import PAPER
from ._shared import confirm_carries_less, confirm_dimension, multiples_of_tau_max, strength


@claim(
    "teaching/corollary-6",
    paper=PAPER,
    source="Corollary 6",
    instances=strategies.teaching_targets("logistic", intercept=True),
)
def corollary_6(check, lam, penalty, w, b):
    """Logistic regression with an intercept has ⌈Λ/τmax⌉ ≤ TD ≤ 2⌈Λ/(2τmax)⌉.

    For w* ≠ 0 and A ≻ 0. The lower bound is that of Theorem 3.
    """
    learner = vml.Learner("logistic", lam, intercept=True, penalty=penalty)
    lower = multiples_of_tau_max(strength(learner, w))
    upper = 2 * multiples_of_tau_max(strength(learner, w) / 2)
    check.same(teaching.intercept_bound(learner, w, b), lower, "the lower bound")
    size = vml.teaching_dimension(learner, w, b)
    check.true(lower <= size <= upper, f"{lower} ≤ TD = {size} ≤ {upper}")
    confirm_dimension(check, learner, w, b, size)
    if lower > 1:
        confirm_carries_less(check, learner, w, lower - 1)
