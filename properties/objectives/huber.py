import numpy as np

import verifiedml as vml

from ._shared import confirm_loss, eighths, optimality, regression

# Every b from 1/8 to 7/8 is optimal, and leaves no residual below δ.
FLAT = {
    "X": np.zeros((2, 1)),
    "y": np.array([0.0, 1.0]),
    "s": np.ones(2),
    "lam": 1.0,
    "intercept": True,
    "delta": 0.125,
}


@optimality(
    "objectives/huber", instances=regression(delta=lambda _: eighths(0.125, 2)), pinned=[FLAT]
)
def huber(check, X, y, s, lam, intercept, delta):
    """For λ > 0 and Huber's loss, all minimisers have the same w.

    They are the points that are balanced by the rᵢ, clipped to [−δ, δ].
    """

    def multiplier(z):
        return np.clip(y - z, -delta, delta)

    confirm_loss(check, vml.losses.Huber(delta), X, y, s, lam, intercept, multiplier)
