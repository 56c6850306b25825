import numpy as np

from ._shared import classification, confirm_loss, optimality


@optimality("objectives/squared-hinge", instances=classification())
def squared_hinge(check, X, y, s, lam, intercept):
    """For λ > 0 and the loss max(1 − yz, 0)², all minimisers have the same w.

    They are the points that are balanced by aᵢ = 2yᵢ·max(1 − yᵢzᵢ, 0).
    """

    def multiplier(z):
        return 2 * y * np.maximum(1 - y * z, 0)

    confirm_loss(check, "squared_hinge", X, y, s, lam, intercept, multiplier)
