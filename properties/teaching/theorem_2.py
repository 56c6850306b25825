import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim

from . import PAPER
from ._shared import confirm_dimension, confirm_lower_bound, sets_to_bound


@claim(
    "teaching/theorem-2",
    paper=PAPER,
    source="Theorem 2",
    instances=sets_to_bound(intercept=False),
)
def theorem_2(check, loss, lam, penalty, X, y):
    """For A ≻ 0 and θ* ≠ 0, TD ≥ ⌈λ / sup αg⌉, over α, y and g ∈ −∂₁ℓ(α‖θ*‖²_A, y).

    For a homogeneous learner, which has no intercept. By Corollaries 2 and 3, the bound is tight
    for the SVM and logistic regression. For ridge the supremum is infinite.

    Without A ≻ 0: the bound still holds, but need not be tight. It follows from the KKT condition
    times θ*, for any A.

    Without homogeneity: the bound still holds, as an intercept is a zero row and column of A.

    Without θ* ≠ 0: the supremum is infinite, and the bound is the empty TD ≥ 0.

    Without λ > 0: the bound is at most 0, so it holds, but is not tight.
    """
    learner = vml.Learner(loss, lam, penalty=penalty)
    w = confirm_lower_bound(check, learner, X, y, teaching.homogeneous_bound)
    confirm_dimension(check, learner, w, None, size=teaching.homogeneous_bound(learner, w))
    ridge = vml.Learner("ridge", lam, penalty=penalty)
    check.same(teaching.homogeneous_bound(ridge, w), 0, "the bound says nothing for ridge")
