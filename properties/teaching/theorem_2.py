import verifiedml as vml
from verifiedml import linear
from verifiedml.testing import claim

from . import PAPER
from ._shared import confirm_dimension, confirm_lower_bound, sets_to_bound


@claim(
    "teaching/theorem-2",
    paper=PAPER,
    source="Theorem 2",
    instances=sets_to_bound(["svm", "logistic", "ridge"], intercept=False),
)
def theorem_2(check, loss, lam, penalty, X, y):
    """For A ≻ 0 and θ* ≠ 0, TD ≥ ⌈λ / sup αg⌉, over α, y and g ∈ −∂₁ℓ(α‖θ*‖²_A, y).

    The bound is tight for the SVM and logistic regression. For ridge the supremum is infinite.
    """
    learner = vml.Learner(loss, lam, penalty=penalty)
    w = confirm_lower_bound(check, learner, X, y, linear.homogeneous_bound)
    bound = linear.homogeneous_bound(learner, w)
    if loss == "ridge":
        check.same(bound, 0, "the bound says nothing for ridge")
    else:
        confirm_dimension(check, learner, w, None, size=bound)
