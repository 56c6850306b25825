"""Where a formula takes a point or a margin as given, `construct` gets the choices that lead to it.

Those are Fractions, so that nothing is rounded on the way.
"""

from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
from hypothesis import assume

import verifiedml as vml
from verifiedml import teaching
from verifiedml.testing import matches

from ..teaching import PAPER
from ..teaching._shared import DIGITS, strength

exactly = np.vectorize(Fraction, otypes=[object])


def proposition(number, label, name):
    path = f"../teaching/proposition_{number}.tex"
    return matches(path, label, id=f"formulas/{name}", paper=PAPER, examples=50)


def construct(loss, lam, A, w, b=None, **choices):
    assume(w.any())
    learner = vml.Learner(loss, lam, intercept=b is not None, penalty=A)
    return teaching.construct(learner, w, b, **choices)


def with_strength(loss, wanted, A, w, b=None, **choices):
    """The set for the λ that makes Λ = `wanted`."""
    assume(w.any())
    return construct(
        loss, wanted / strength(vml.Learner(loss, 1, penalty=A), w), A, w, b, **choices
    )


def at_margin(t, items, A, w, b=None, **choices):
    """The logistic set of so many items, for which τ⁻¹(Λ/n) = t."""
    assume(0 < t < 500)  # λ must be a double
    with localcontext(prec=DIGITS):
        tau = Fraction(Decimal(t) / (1 + Decimal(t).exp()))
    branch = "lower" if t < 1 + teaching.TAU_MAX else "upper"
    return with_strength("logistic", items * tau, A, w, b, branch=branch, **choices)


def ridge_pair(w, x_1, b, a, A, lam):
    middle = exactly(x_1) - Fraction(a) * exactly(A) @ exactly(w) / 2
    return construct("ridge", lam, A, w, b, a=a, offset=middle)


@proposition(1, "eq:x", "point-ridge")
def ridge_point(theta_star, A, lam, a):
    return construct("ridge", lam, A, theta_star, a=a).X[0]


@proposition(1, "eq:y", "label-ridge")
def ridge_label(theta_star, A, lam, a):
    return construct("ridge", lam, A, theta_star, a=a).y[0]


@proposition(2, "eq:x", "point-svm")
def svm_point(theta_star, A, lam, n):
    return construct("svm", lam, A, theta_star).X[n - 1]


@proposition(3, "eq:x", "point-logistic")
def logistic_point(theta_star, A, t):
    return at_margin(t, 1, A, theta_star).X[0]


@proposition(4, "eq:x2", "second-point-ridge")
def second_ridge_point(w_star, x_1, b_star, a, A, lam):
    return ridge_pair(w_star, x_1, b_star, a, A, lam).X[1]


@proposition(4, "eq:y1", "first-label-ridge")
def first_ridge_label(w_star, x_1, b_star, a, A, lam):
    return ridge_pair(w_star, x_1, b_star, a, A, lam).y[0]


@proposition(4, "eq:y2", "second-label-ridge")
def second_ridge_label(w_star, x_1, b_star, a, A, lam):
    return ridge_pair(w_star, x_1, b_star, a, A, lam).y[1]


@proposition(5, "eq:x-", "negative-point-svm")
def negative_svm_point(w_star, x_plus, A):
    b = 1 - exactly(x_plus) @ exactly(w_star)
    return with_strength("svm", 1, A, w_star, b, offset=x_plus).X[-1]


@proposition(6, "eq:x-", "negative-point-logistic")
def negative_logistic_point(w_star, x_plus, A, t):
    b = Fraction(t) - exactly(x_plus) @ exactly(w_star)
    return at_margin(t, 2, A, w_star, b, offset=x_plus).X[-1]
