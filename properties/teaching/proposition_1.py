import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import claim

from . import PAPER
from ._shared import confirm_certified, confirm_teaches, with_choices


@claim(
    "teaching/proposition-1",
    paper=PAPER,
    source="Proposition 1",
    instances=with_choices("ridge", intercept=False),
)
def proposition_1(check, lam, penalty, w, a):
    """One item teaches ridge regression: x = aθ*, y = (λ + ‖x‖²)/a, for any a ≠ 0.

    For θ* ≠ 0. With any A ≻ 0 in place of the identity, x = aAθ* and y = xᵀθ* + λ/a.

    Without θ* ≠ 0: it still holds. The item is at x = 0, which leaves the penalty to teach 0.

    Without a ≠ 0: it has no meaning, as the label divides by a.
    """
    learner = vml.Learner("ridge", lam, penalty=penalty)
    data = teaching.construct(learner, w, a=a)
    check.same(len(data.y), 1, "the size")
    confirm_teaches(check, learner, data.X, data.y, w)
    confirm_certified(check, learner, data.X, data.y, w)
