import numpy as np

from ._shared import confirm_loss, eighths, optimality, problems


@optimality("objectives/gamma", instances=problems(eighths(0.125, 9)))
def gamma(check, X, y, s, lam, intercept):
    """For λ > 0 and the loss z + y·e^(−z) with y > 0, all minimisers have the same w.

    They are the points that are balanced by aᵢ = yᵢ·e^(−zᵢ) − 1.
    """

    def multiplier(z):
        return y * np.exp(-z) - 1

    confirm_loss(check, "gamma", X, y, s, lam, intercept, multiplier)
