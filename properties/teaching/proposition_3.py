import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim, tolerances

from . import PAPER
from ._shared import (
    confirm_certified,
    confirm_teaches,
    multiples_of_tau_max,
    strength,
    with_choices,
)


@claim(
    "teaching/proposition-3",
    paper=PAPER,
    source="Proposition 3",
    instances=with_choices("logistic", intercept=False),
)
def proposition_3(check, lam, penalty, w, branch):
    """n = ⌈Λ/τmax⌉ copies of (τ⁻¹(Λ/n)·θ*/‖θ*‖², +1) teach logistic regression.

    For θ* ≠ 0 and either branch of τ⁻¹. With any A ≻ 0, the direction is Aθ*/‖θ*‖²_A.

    Without θ* ≠ 0: it still holds, as n = 0 and the empty set teaches 0.
    """
    learner = vml.Learner("logistic", lam, penalty=penalty)
    data = teaching.construct(learner, w, branch=branch)
    n = multiples_of_tau_max(strength(learner, w))
    check.same(data.y.tolist(), [1] * n, "the labels")

    share = strength(learner, w) / n
    t = teaching.tau_inverse(share, branch=branch)
    check.equal(teaching.tau(t), share, tolerances.rounding(float(share) * (1 + t)), "τ(t) = Λ/n")
    side = 1 if branch == "lower" else -1
    check.at_most(side * t, side * (1 + teaching.TAU_MAX), tolerances.rounding(t), "the branch")
    confirm_teaches(check, learner, data.X, data.y, w)
    confirm_certified(check, learner, data.X, data.y, w)
