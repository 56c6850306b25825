import numpy as np

import verifiedml as vml

from ._shared import eighths, optimality, regression, solved, vectors


@optimality("objectives/l1", instances=regression(l1=lambda size: vectors(eighths(0, 4), size)))
def elastic_net(check, X, y, s, lam, intercept, l1):
    """For λ > 0, the loss ½r² and the added penalty Σ l1ⱼ·|wⱼ|, all minimisers have the same w.

    They are the points at which λw is the force g = Σ sᵢrᵢxᵢ, soft-thresholded by l1, and, with an
    intercept, Σ sᵢrᵢ = 0. So wⱼ is exactly 0 if and only if |gⱼ| ≤ l1ⱼ.
    """
    found = solved(check, vml.Learner("ridge", lam, intercept=intercept, l1=l1), X, y, s)
    excess = np.abs(found.force) - l1
    check.equal(found.a, y - found.z, found.slack, "the multipliers")
    thresholded = np.sign(found.force) * np.maximum(excess, 0)
    check.equal(lam * found.w, thresholded, found.slack, "λw is the thresholded force")
    check.true(found.certificate.zero[excess < -found.slack].all(), "the zeros are proven")
    check.true(found.certificate.nonzero[excess > found.slack].all(), "so are the others")
