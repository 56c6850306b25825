from ._shared import classification, confirm_loss, optimality


@optimality("objectives/svm", instances=classification())
def svm(check, X, y, s, lam, intercept):
    """For λ > 0 and the loss max(1 − yz, 0), all minimisers have the same w.

    They are the points that are balanced by some aᵢ = yᵢαᵢ with αᵢ in [0, 1], which is 1 where
    yᵢzᵢ < 1 and 0 where yᵢzᵢ > 1.
    """

    def multiplier(z):
        return y * (y * z < 1)

    confirm_loss(check, "svm", X, y, s, lam, intercept, multiplier)
