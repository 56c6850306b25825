from itertools import islice

import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference
from verifiedml.testing import claim, strategies, tolerances

from . import PAPER
from ._shared import stump_signs

ROUNDS = 6


@st.composite
def instances(draw):
    rows, dimension = draw(st.integers(2, 30)), draw(st.integers(1, 3))
    X, y = draw(strategies.training_sets("svm", rows, dimension))
    return {"X": X * draw(strategies.magnitudes(-6, 6)), "y": y}


@claim("mcboost/adaboost-reduction", paper=PAPER, source="Abstract", instances=instances())
def adaboost_reduction(check, X, y, *, library=multiclass):
    """For M = 2, with codewords ±1, both algorithms are AdaBoost.

    Each round takes a stump of least weighted error ε, steps by ½·log((1 − ε)/ε), and so
    multiplies the mean exponential loss by 2√(ε(1 − ε)). That is for ε > 0.

    Without ε > 0: it has no meaning, as AdaBoost's step is infinite.
    """
    check.equal(multiclass.simplex_codewords(2), [[1], [-1]], 0, "our codewords are +1, then −1")
    labels, codewords = (y < 0).astype(int), library.simplex_codewords(2)
    first = np.sign(codewords[0, 0])  # either class may be the positive one
    check.equal(first * codewords, [[1], [-1]], tolerances.rounding(1.0), "the codewords are ±1")
    y = first * y
    signs = stump_signs(X)
    mistakes = np.vstack([signs != y, signs == y])

    for variant in ("cd", "gd"):
        rounds = multiclass.boosting_rounds(X, labels, variant=variant, codewords=codewords)
        # AdaBoost's own state. It follows MCBoost's stumps, since ties may break either way.
        D, mean_loss, f = np.full(len(y), 1 / len(y)), 1.0, np.zeros((len(y), 1))
        for count, update in enumerate(islice(rounds, ROUNDS), 1):
            h = update.direction(X, 1)
            error = D @ (h[:, 0] * y <= 0)
            noise = count * tolerances.exponentials(1.0, f, len(y))
            check.equal(error, (mistakes @ D).min(), noise, "the stump has the least error")
            mean_loss *= 2 * np.sqrt(error * (1 - error))
            check.equal(update.risk / len(y) - 1, mean_loss, noise, "the exponential loss")
            if error == 0:
                break  # AdaBoost's step is infinite
            alpha = np.log((1 - error) / error) / 2
            check.equal(update.step, alpha, noise * (1 + alpha), "the step is AdaBoost's")
            line = reference.span_program(labels, codewords, h[None], start=f)
            D = D * np.exp(-alpha * y * h[:, 0])
            D, f = D / D.sum(), f + alpha * h
            if count == ROUNDS:
                gap = tolerances.optimal_value(line.optimum) + noise * len(y)
                spread = tolerances.spreads(np.array([[mean_loss * len(y)]]))
                allowed = tolerances.location(spread, gap)
                check.cvxpy.equal(line.optimum.point, alpha, allowed, "the step", scale=1 + alpha)
