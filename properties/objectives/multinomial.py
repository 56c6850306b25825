import numpy as np
from hypothesis import strategies as st

import verifiedml as vml

from ._shared import optimality, problems, solved


@optimality("objectives/multinomial", instances=problems(st.integers(0, 3), (0, 1, 2)))
def multinomial(check, X, y, s, lam, intercept):
    """For λ > 0 and the loss log Σₖ e^(zₖ) − z_y, all minimisers have the same w.

    They are the points at which each class k is balanced by aᵢₖ = [yᵢ = k] − pᵢₖ, where pᵢ is the
    softmax of the scores. So the rows of w sum to 0.
    """
    found = solved(check, vml.Learner("multinomial", lam, intercept=intercept), X, y, s)
    probabilities = np.exp(found.z) / np.exp(found.z).sum(axis=0)
    is_own = y == np.arange(len(found.w))[:, None]
    check.equal(found.a, is_own - probabilities, found.slack, "the multipliers")
    check.equal(lam * found.w, found.force, found.slack, "λw = Σ sᵢaᵢxᵢ")
    check.equal(lam * found.w.sum(axis=0), 0, found.slack, "the rows of w sum to 0")
    is_clear = np.abs(found.w) > found.slack
    check.true(found.certificate.nonzero[is_clear].all(), "no minimiser shifts a weight to 0")
