import numpy as np

import verifiedml as vml
from verifiedml import reference, teaching
from verifiedml.testing import claim, strategies, tolerances

from . import PAPER
from ._shared import confirm_dimension


@claim(
    "teaching/corollary-1",
    paper=PAPER,
    source="Corollary 1",
    instances=strategies.teaching_targets("ridge", intercept=False),
)
def corollary_1(check, lam, penalty, w):
    """Ridge regression has TD = 1.

    For θ* ≠ 0 and A ≻ 0. The property also tests that this is the bound of Theorem 1.
    """
    learner = vml.Learner("ridge", lam, penalty=penalty)
    check.same(teaching.rank_bound(learner, w), 1, "the lower bound")
    confirm_dimension(check, learner, w, None, size=1)

    X, y = np.empty((0, len(w))), np.empty(0)
    untaught = reference.learner_program(learner, X, y).optimum
    spreads = tolerances.LinearConditioning(learner, X, y, w).spreads()
    allowed = tolerances.location(spreads, tolerances.optimal_value(untaught))
    check.cvxpy.equal(untaught.point, 0, allowed, "no items teach 0", scale=np.abs(w).max())
