import numpy as np
from hypothesis import strategies as st

from ._shared import confirm_loss, optimality, problems


@optimality("objectives/poisson", instances=problems(st.integers(0, 9), (1,)))
def poisson(check, X, y, s, lam, intercept):
    """For λ > 0 and the loss eᶻ − yz, all minimisers have the same w.

    They are the points that are balanced by aᵢ = yᵢ − e^(zᵢ).
    """

    def multiplier(z):
        return y - np.exp(z)

    confirm_loss(check, "poisson", X, y, s, lam, intercept, multiplier)
