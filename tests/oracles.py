"""Optima found without the library's solvers: by enumeration in rationals, or in 80 digits."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
from flint import fmpq, fmpq_mat

from verifiedml import Learner, losses

DIGITS = 80
exact = np.vectorize(lambda x: fmpq(*Fraction(x).as_integer_ratio()), otypes=[object])
precise = np.vectorize(lambda q: mpmath.mpf(int(q.p)) / int(q.q), otypes=[object])


@dataclass
class Truth:
    """The optimal w, and the interval of optimal b, in mpmath numbers."""

    w: np.ndarray
    least_b: object
    greatest_b: object
    objective: object

    def distances(self, w, b):
        with mpmath.workdps(DIGITS):
            in_w = mpmath.norm(list(precise(exact(w)) - self.w))
            b = precise(exact(b)).item()
            return in_w, max(self.least_b - b, b - self.greatest_b, 0)

    def distance(self, w, b):
        with mpmath.workdps(DIGITS):
            return mpmath.hypot(*self.distances(w, b))

    @property
    def point(self):
        ends = [end for end in (self.least_b, self.greatest_b) if mpmath.isfinite(end)]
        return np.append(self.w, ends[0] if ends else mpmath.mpf(0))

    @property
    def value(self):
        return self.objective(self.point)


def true_optimum(learner, X, y, weights=None, *, sides=None, start=None):
    """None if the method finds no single optimal w.

    For the SVM `sides` may give each row's place (0 beyond, 1 on, 2 inside the margin), which is
    then confirmed, not searched for. For a smooth loss, `start` may speed the search up.
    """
    rows, features = np.shape(X)
    Z, y = exact(np.column_stack([X, np.ones(rows, dtype=int)])), exact(y)
    s = exact(np.ones(rows) if weights is None else weights)
    A = np.ones(features) if learner.penalty is None else learner.penalty
    A = exact(np.diag(A) if np.ndim(A) == 1 else A)
    P = np.pad((A + A.T) / 2 * exact(learner.lam), (0, 1), constant_values=fmpq(0))
    if not learner.intercept:
        Z[:, -1], P[-1, -1] = fmpq(0), fmpq(1)

    def objective(point):
        with mpmath.workdps(DIGITS):
            losses = map(LOSSES[learner.loss], precise(Z) @ point, precise(y))
            return mpmath.fdot(precise(s), losses) + point @ precise(P) @ point / 2

    with mpmath.workdps(DIGITS):
        if learner.loss == "svm":
            found = _svm(Z, y, s, P, learner.intercept, sides)
            return found and Truth(*found, objective)
        if learner.loss == "ridge":
            point = _solve(Z.T * s @ Z + P, Z.T @ (s * y))
            point = None if point is None else precise(point)
        elif learner.loss == "squared_hinge":
            point = _squared_hinge(Z, y, s, P, start)
        else:
            assert learner.loss == "logistic"
            point = _logistic(*map(precise, (Z, y, s, P)), objective, start)
        return None if point is None else Truth(point[:-1], point[-1], point[-1], objective)


LOSSES = {
    "ridge": lambda z, y: (z - y) ** 2 / 2,
    "svm": lambda z, y: max(1 - y * z, 0),
    "logistic": lambda z, y: mpmath.log1p(mpmath.exp(-y * z)),
    "squared_hinge": lambda z, y: max(1 - y * z, 0) ** 2,
    "poisson": lambda z, y: mpmath.exp(z) - y * z,
    "gamma": lambda z, y: z + y * mpmath.exp(-z),
}
# Those for which `true_optimum` has a method. `face_oracle` covers every loss.
SEARCHED_LOSSES = "ridge", "svm", "logistic", "squared_hinge"
EVERY_LOSS = [
    *LOSSES,
    losses.Tweedie(1.3),
    losses.Huber(0.7),
    losses.Quantile(0.9),
    losses.EpsilonInsensitive(0.3),
    losses.EpsilonInsensitive(0),
]


def formula(loss):
    """ℓ(z, y) in mpmath."""
    match loss:
        case losses.Tweedie(power):
            p = mpmath.mpf(power)
            return lambda z, y: (
                mpmath.exp((2 - p) * z) / (2 - p) - y * mpmath.exp((1 - p) * z) / (1 - p)
            )
        case losses.Huber(delta):
            return lambda z, y: ((y - z) ** 2 - max(abs(y - z) - delta, 0) ** 2) / 2
        case losses.Quantile(q):
            return lambda z, y: (mpmath.mpf(str(q)) - (y < z)) * (y - z)
        case losses.EpsilonInsensitive(epsilon):
            return lambda z, y: max(abs(y - z) - epsilon, 0)
    return LOSSES[loss]


def labels_for(loss, scores, rng):
    """Noisy labels of the kind that the loss takes."""
    function, noisy = Learner(loss).loss_function, scores + rng.standard_normal(len(scores))
    if isinstance(function, losses.Tweedie):
        return np.exp(noisy / 2) if function.power == 2 else np.floor(np.exp(noisy / 2 + 0.5))
    if function.is_classifier:
        return np.where(noisy + rng.standard_normal(len(scores)) > 0.3, 1.0, -1.0)
    return noisy


def _solve(matrix, vector):
    try:
        solution = fmpq_mat(matrix.tolist()).solve(fmpq_mat(vector[:, None].tolist()))
    except ZeroDivisionError:
        return None
    return np.array(solution.entries())


def _svm(Z, y, s, P, intercept, sides):
    for places in product(range(3), repeat=len(y)) if sides is None else [sides]:
        on, inside = np.equal(places, 1), np.equal(places, 2)
        if on.sum() > len(P):
            continue
        system = np.block([[P, -Z[on].T], [Z[on], np.full((on.sum(),) * 2, fmpq(0))]])
        pull = (y * s * inside.astype(int)) @ Z
        solution = _solve(system, np.append(pull, y[on]))
        if solution is None:
            continue
        point, shares = solution[: len(P)], solution[len(P) :] * y[on]
        margins = y * (Z @ point)
        is_placed = np.all(margins[inside] <= 1) and np.all(margins[~on & ~inside] >= 1)
        if is_placed and np.all(shares >= 0) and np.all(shares <= s[on]):
            ends = _optimal_intercepts(Z, y, s, point) if intercept else (mpmath.mpf(0),) * 2
            return precise(point[:-1]), *ends
    return None


def _squared_hinge(Z, y, s, P, start):
    """Ridge regression on the rows inside the margin, for each guess at which those are."""
    guesses = (
        product([False, True], repeat=len(y)) if start is None else [y * (Z @ exact(start)) < 1]
    )
    for inside in map(np.array, guesses):
        weights = 2 * s * inside.astype(int)
        point = _solve(Z.T * weights @ Z + P, Z.T @ (weights * y))
        # Rows exactly on the margin are left out, so that a solution is the only minimiser.
        if point is not None and np.array_equal(y * (Z @ point) < 1, inside):
            return precise(point)
    return None


def _optimal_intercepts(Z, y, s, point):
    scores = Z[:, :-1] @ point[:-1]

    def loss(b):
        return s @ np.maximum(1 - y * (scores + b), 0)

    least = loss(point[-1])
    kinks = sorted(y - scores)
    best = [b for b in kinks if loss(b) == least]
    return (
        -mpmath.inf if loss(kinks[0] - 1) == least else precise(best[0]).item(),
        mpmath.inf if loss(kinks[-1] + 1) == least else precise(best[-1]).item(),
    )


def _logistic(Z, y, s, P, objective, start):
    point = precise(exact(np.zeros(len(P)) if start is None else start))
    for _ in range(150):
        p = np.array([1 / (1 + mpmath.exp(m)) for m in y * (Z @ point)])
        gradient, hessian = P @ point - (s * y * p) @ Z, Z.T * (s * p * (1 - p)) @ Z + P
        try:
            step = np.array(list(mpmath.lu_solve(hessian.tolist(), gradient.tolist())))
        except (ZeroDivisionError, TypeError):
            return None
        if mpmath.norm(list(step)) <= 1e-40 * mpmath.norm(list(point)):
            return point - step
        while max(abs(Z @ step)) > 0.25 and objective(point - step) > objective(point):
            step = step / 2
        point = point - step
    return None
