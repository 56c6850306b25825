from ._shared import confirm_loss, optimality, regression


@optimality("objectives/ridge", instances=regression())
def ridge(check, X, y, s, lam, intercept):
    """For λ > 0 and the loss ½r², all minimisers have the same w.

    They are the points that are balanced by aᵢ = rᵢ.
    """

    def multiplier(z):
        return y - z

    confirm_loss(check, "ridge", X, y, s, lam, intercept, multiplier)
