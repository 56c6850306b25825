import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim, strategies

from . import PAPER
from ._shared import confirm_carries_less, confirm_dimension, multiples_of_tau_max, strength


@claim(
    "teaching/corollary-3",
    paper=PAPER,
    source="Corollary 3",
    instances=strategies.teaching_targets("logistic", intercept=False),
)
def corollary_3(check, lam, penalty, w):
    """Logistic regression has TD = ⌈Λ/τmax⌉, the bound of Theorem 2.

    For θ* ≠ 0 and A ≻ 0.

    Without θ* ≠ 0: it still holds, as Λ = 0 and the empty set teaches 0.
    """
    learner = vml.Learner("logistic", lam, penalty=penalty)
    size = multiples_of_tau_max(strength(learner, w))
    check.same(teaching.homogeneous_bound(learner, w), size, "the lower bound")
    confirm_dimension(check, learner, w, None, size)
    if size > 1:
        confirm_carries_less(check, learner, w, size - 1)
