"""Small problems, and what it takes to confirm their optimality conditions."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml import linear, reference
from verifiedml.linear.degenerate.deciding import FLAT_IN_B
from verifiedml.testing import claim, strategies, tolerances

from . import PAPER

# `solve` aims for nine digits.
ACCURACY = tolerances.SAFETY * 1e-9

optimality = partial(claim, paper=PAPER, source="Optimality conditions", examples=30)


def eighths(low, high):
    """Coarse numbers, so that ties are common."""
    return st.integers(int(8 * low), int(8 * high)).map(lambda count: count / 8)


def vectors(entries, size):
    return st.lists(entries, min_size=size, max_size=size).map(np.array)


@st.composite
def problems(draw, labels, first_labels=(), **others):
    """`first_labels` see to it that there is a minimiser. `others` take the number of features."""
    features, rows = draw(st.integers(1, 3)), draw(st.integers(3, 8))
    y = draw(vectors(labels, rows)).astype(float)
    y[: len(first_labels)] = first_labels
    return {
        "X": draw(vectors(eighths(-2, 2), rows * features)).reshape(rows, features),
        "y": y,
        "s": draw(vectors(eighths(0.25, 2), rows)),
        "lam": draw(strategies.magnitudes(-1, 1)),
        "intercept": draw(st.booleans()),
    } | {name: draw(strategy(features)) for name, strategy in others.items()}


regression = partial(problems, eighths(-3, 3))
classification = partial(problems, st.sampled_from([1, -1]), (1, -1))


@dataclass(frozen=True)
class Solved:
    """A minimiser, its scores z and multipliers a, and the force Σ sᵢaᵢxᵢ on w.

    For several classes, each has a row for each class. `slack` bounds the errors of z and of
    the force.
    """

    w: np.ndarray
    z: np.ndarray
    a: np.ndarray
    force: np.ndarray
    slack: float
    certificate: vml.Certificate


def solved(check, learner, X, y, s):
    """The result of `solve`, once cvxpy agrees with it, and b's condition holds."""
    best = vml.solve(learner, X, y, s)
    w, b, weighted = best.w, np.asarray(best.b)[..., None], best.certificate.kkt.multipliers
    slack = ACCURACY * (1 + best.certificate.norm + np.abs(weighted).sum()) * (1 + np.abs(X).sum())
    if learner.intercept:
        check.equal(weighted.sum(axis=-1), 0, slack, "Σ sᵢaᵢ = 0")
    # The one case in which a ridge does not give the checker an enclosure. cvxpy still confirms w.
    is_beyond_checker = best.certificate.reason == FLAT_IN_B
    if (ends := best.certificate.optimal_w) and not is_beyond_checker:
        check.at_most(ends[1] - ends[0], 0, slack, "all minimisers are proven to share w")

    optimum = reference.learner_program(learner, X, y, s).optimum
    value, size = linear.objective(learner, X, y, w, best.b, s), s.sum() + abs(optimum.value)
    gap = tolerances.optimal_value(optimum) + tolerances.rounding(size, X.size)
    check.cvxpy.equal(value, optimum.value, gap, "the least value", scale=size)
    # The penalty alone makes the objective this strongly convex in w.
    A = np.eye(X.shape[1]) if learner.penalty is None else learner.penalty
    spreads = tolerances.spreads(learner.lam * (np.diag(A) if A.ndim == 1 else A))
    other_w = optimum.point.reshape(*w.shape[:-1], -1)[..., : X.shape[1]]
    allowed = np.broadcast_to(tolerances.location(spreads, gap), w.shape)
    check.cvxpy.equal(w, other_w, allowed, "the minimiser", scale=1 + np.abs(w).max())
    return Solved(w, w @ X.T + b, weighted / s, weighted @ X, slack, best.certificate)


def confirm_loss(check, loss, X, y, s, lam, intercept, multiplier):
    """`multiplier` maps the scores to the aᵢ, off the kinks. It never rises with the score."""
    found = solved(check, vml.Learner(loss, lam, intercept=intercept), X, y, s)
    least, greatest = multiplier(found.z + found.slack), multiplier(found.z - found.slack)
    check.at_most(least, found.a, found.slack, "the multipliers are not too small")
    check.at_most(found.a, greatest, found.slack, "the multipliers are not too large")
    check.equal(lam * found.w, found.force, found.slack, "λw = Σ sᵢaᵢxᵢ")
