import numpy as np

import verifiedml as vml

from ._shared import eighths, optimality, regression, solved, vectors

instances = regression(
    lower=lambda size: vectors(eighths(-1, 0.5), size),
    width=lambda size: vectors(eighths(0.125, 2), size),
)


@optimality("objectives/box", instances=instances)
def box(check, X, y, s, lam, intercept, lower, width):
    """For λ > 0, the loss ½r² and finite bounds lower ≤ w ≤ upper, all minimisers have the same w.

    They are the points at which w is Σ sᵢrᵢxᵢ/λ, clipped to the bounds, and, with an intercept,
    Σ sᵢrᵢ = 0.
    """
    upper = lower + width
    learner = vml.Learner("ridge", lam, intercept=intercept, bounds=(lower, upper))
    found = solved(check, learner, X, y, s)
    check.equal(found.a, y - found.z, found.slack, "the multipliers")
    clipped = np.clip(found.force, lam * lower, lam * upper)
    check.equal(lam * found.w, clipped, found.slack, "λw is the clipped force")
    is_pressed = np.abs(found.force - clipped) > found.slack
    check.true(found.certificate.at_bound[is_pressed].all(), "weights at a bound are proven so")
