import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim

from . import PAPER
from ._shared import confirm_dimension, confirm_lower_bound, sets_to_bound


@claim(
    "teaching/theorem-3",
    paper=PAPER,
    source="Theorem 3",
    instances=sets_to_bound(intercept=True),
)
def theorem_3(check, loss, lam, penalty, X, y):
    """With an intercept, TD ≥ ⌈λ / sup αg⌉, over α and g ∈ −∂ℓ(α‖w*‖²_A).

    For a margin loss, A ≻ 0 and w* ≠ 0. For the SVM and logistic regression, the bound is tight
    whenever it is even, by Corollaries 5 and 6.

    Without a margin loss: it has no meaning, as ℓ then has no single argument.

    Without an intercept: it still holds, and is Theorem 2.

    Without A ≻ 0: the bound still holds, but need not be tight. It follows from the KKT conditions
    times (w*, b*), for any A.

    Without w* ≠ 0: the supremum is infinite, and the bound is the empty TD ≥ 0.

    Without λ > 0: the bound is at most 0, so it holds, but is not tight.
    """
    learner = vml.Learner(loss, lam, intercept=True, penalty=penalty)
    w = confirm_lower_bound(check, learner, X, y, teaching.intercept_bound)
    bound = teaching.intercept_bound(learner, w, 1.0)
    if bound % 2 == 0:
        confirm_dimension(check, learner, w, 1.0, size=bound)
