import numpy as np

import verifiedml as vml

from ._shared import confirm_loss, eighths, optimality, regression


@optimality("objectives/quantile", instances=regression(q=lambda _: eighths(0.125, 0.875)))
def quantile(check, X, y, s, lam, intercept, q):
    """For λ > 0 and the loss max(qr, (q − 1)r), all minimisers have the same w.

    They are the points that are balanced by some aᵢ in [q − 1, q], which is q where rᵢ > 0 and
    q − 1 where rᵢ < 0.
    """

    def multiplier(z):
        return np.where(y > z, q, q - 1)

    confirm_loss(check, vml.losses.Quantile(q), X, y, s, lam, intercept, multiplier)
