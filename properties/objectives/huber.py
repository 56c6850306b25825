import numpy as np

import verifiedml as vml

from ._shared import confirm_loss, eighths, optimality, regression


@optimality("objectives/huber", instances=regression(delta=lambda _: eighths(0.125, 2)))
def huber(check, X, y, s, lam, intercept, delta):
    """For λ > 0 and Huber's loss, all minimisers have the same w.

    They are the points that are balanced by the rᵢ, clipped to [−δ, δ].
    """

    def multiplier(z):
        return np.clip(y - z, -delta, delta)

    confirm_loss(check, vml.losses.Huber(delta), X, y, s, lam, intercept, multiplier)
