import numpy as np

from ._shared import classification, confirm_loss, optimality


@optimality("objectives/logistic", instances=classification())
def logistic(check, X, y, s, lam, intercept):
    """For λ > 0 and the loss log(1 + e^(−yz)), all minimisers have the same w.

    They are the points that are balanced by aᵢ = yᵢ/(1 + e^(yᵢzᵢ)).
    """

    def multiplier(z):
        return y / (1 + np.exp(y * z))

    confirm_loss(check, "logistic", X, y, s, lam, intercept, multiplier)
