import numpy as np

import verifiedml as vml

from ._shared import eighths, optimality, regression, solved, vectors


def definite(size):
    factors = vectors(eighths(-1, 1), size**2).map(lambda entries: entries.reshape(size, size))
    return factors.map(lambda factor: factor.T @ factor + np.eye(size) / 4)


@optimality("objectives/quadratic", instances=regression(A=definite))
def quadratic(check, X, y, s, lam, intercept, A):
    """For λ > 0, the loss ½r² and the penalty (λ/2)·wᵀAw with A ≻ 0, all minimisers share their w.

    They are the points with λAw = Σ sᵢrᵢxᵢ and, with an intercept, Σ sᵢrᵢ = 0.
    """
    found = solved(check, vml.Learner("ridge", lam, intercept=intercept, penalty=A), X, y, s)
    check.equal(found.a, y - found.z, found.slack, "the multipliers")
    check.equal(lam * A @ found.w, found.force, found.slack, "λAw = Σ sᵢaᵢxᵢ")
