import numpy as np

import verifiedml as vml

from ._shared import confirm_loss, eighths, optimality, problems


@optimality(
    "objectives/tweedie", instances=problems(eighths(0, 9), (1,), p=lambda _: eighths(1.125, 1.875))
)
def tweedie(check, X, y, s, lam, intercept, p):
    """For λ > 0 and the Tweedie loss with 1 < p < 2 and y ≥ 0, all minimisers have the same w.

    They are the points that are balanced by aᵢ = (yᵢ − μᵢ)·μᵢ^(1−p), for the means μᵢ = e^(zᵢ).
    """

    def multiplier(z):
        return (y - np.exp(z)) * np.exp(z) ** (1 - p)

    confirm_loss(check, vml.losses.Tweedie(p), X, y, s, lam, intercept, multiplier)
