import numpy as np

import verifiedml as vml

from ._shared import confirm_loss, eighths, optimality, regression


@optimality("objectives/epsilon-insensitive", instances=regression(epsilon=lambda _: eighths(0, 1)))
def epsilon_insensitive(check, X, y, s, lam, intercept, epsilon):
    """For λ > 0 and the loss max(|r| − ε, 0), all minimisers have the same w.

    They are the points that are balanced by some aᵢ in [−1, 1] with aᵢrᵢ ≥ 0, whose size is 1
    where |rᵢ| > ε and 0 where |rᵢ| < ε.
    """

    def multiplier(z):
        return np.sign(y - z) * (np.abs(y - z) > epsilon)

    confirm_loss(check, vml.losses.EpsilonInsensitive(epsilon), X, y, s, lam, intercept, multiplier)
