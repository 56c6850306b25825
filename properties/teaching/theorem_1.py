import numpy as np
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml import reference, teaching
from verifiedml.testing import claim, strategies, tolerances

from . import PAPER
from ._shared import confirm_teaches, strength

# Square roots of primes: no vector of whole numbers is orthogonal to them.
GENERIC = np.sqrt([2, 3, 5, 7, 11, 13, 17])


@st.composite
def instances(draw):
    loss, dimension = draw(st.sampled_from(["ridge", "svm", "logistic"])), draw(st.integers(1, 6))
    penalty, intercept = draw(strategies.semidefinite_penalties(dimension)), draw(st.booleans())
    # Sizes around the number of unpenalised directions, where the theorem has something to say.
    free = dimension + intercept - np.linalg.matrix_rank(penalty)
    rows = draw(st.integers(max(free - 2, 0), free + 1))
    X, y = draw(strategies.training_sets(loss, rows, dimension))
    return {
        "loss": loss,
        "lam": draw(strategies.magnitudes(-2, 2)),
        "penalty": penalty,
        "X": draw(st.just(X) | strategies.whole_arrays(rows, dimension, bound=1)),
        "y": y,
        "w": draw(strategies.whole_arrays(dimension)),
        "b": draw(st.floats(-3, 3)) if intercept else None,
    }


TINY_LABEL = {
    "loss": "ridge",
    "lam": 1.0,
    "penalty": np.array([[1.0, 1.0, 0.0], [1.0, 1.0, 0.0], [0.0, 0.0, 0.0]]),
    "X": np.array([[0.1257302210933933, -0.1321048632913019, 0.6404226504432821]]),
    "y": np.array([1.1754943508222875e-38]),
    "w": np.zeros(3),
    "b": None,
}


@claim(
    "teaching/theorem-1",
    paper=PAPER,
    source="Theorem 1",
    instances=instances(),
    pinned=[TINY_LABEL],
)
def theorem_1(check, loss, lam, penalty, X, y, w, b):
    """TD ≥ d − rank A, and one more if Aθ* ≠ 0.

    For A ⪰ 0 and a convex loss; θ* includes b, with a zero row and column in A. The property also
    tests two things that are no part of the theorem: a set that is smaller than the bound for its
    own minimiser has a line of them, and ridge attains the bound.

    Without a convex loss: the bound still holds. With at most d − rank A items, either some
    unpenalised direction moves no score, or such directions can undo any change of the scores. In
    the second case the penalty alone is stationary at θ*, so Aθ* = 0.

    Without A ⪰ 0: the bound still holds, as that argument needs only a symmetric A.

    Without λ > 0: the bound still holds. A negative λ is the case of −A, and λ = 0 needs d items.
    """
    learner = vml.Learner(loss, lam, intercept=b is not None, penalty=penalty)
    program = reference.learner_program(learner, X, y)
    found = program.optimum.point[: len(w)]
    is_penalised = strength(learner, found) / 2 > tolerances.optimal_value(program.optimum)
    bound = len(w) + learner.intercept - np.linalg.matrix_rank(penalty) + is_penalised
    check.same(teaching.rank_bound(learner, found * is_penalised), bound, "the bound")
    if len(X) < bound:
        direction = GENERIC[: len(w) + learner.intercept]
        # The solver works in units of the labels, and can follow the line only about that far.
        reach = np.sqrt(program.unit)
        extent = program.extent(direction, tilt=tolerances.tilt(program, 1.0), reach=reach)
        allowed, span = tolerances.far_end(extent), 2 * reach
        check.cvxpy.equal(extent.width, span, allowed, "too few items leave a line", scale=span)

    ridge = vml.Learner("ridge", lam, intercept=b is not None, penalty=penalty)
    X, y = smallest_ridge_set(lam, penalty, w, b)
    check.same(len(X), teaching.rank_bound(ridge, w, b), "the bound is tight")
    confirm_teaches(check, ridge, X, y, w, b)


def smallest_ridge_set(lam, A, w, b):
    """An exact fit along each unpenalised direction, and one item whose gradient cancels λAw."""
    rank = np.linalg.matrix_rank(A)
    points = list(np.linalg.svd(A)[2][rank:])
    residuals = [0.0] * len(points)
    length = np.linalg.norm(A @ w)
    if length:
        points.append(A @ w / length)
        residuals.append(lam * length)
    if b is not None:
        points.append(0 * w)
        residuals.append(-lam * length)
    X = np.reshape(points, (len(points), len(w)))
    return X, X @ w + (b or 0.0) + np.array(residuals)
