"""Correct solvers that share no code with the library, and faults to plant in them."""

import clarabel
import numpy as np
from scipy import sparse, special


def _design(X, weights, intercept, b_penalty):
    X = np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float)
    weights = np.ones(len(X)) if weights is None else weights.astype(float)
    penalised = np.append(np.ones(X.shape[1]), [b_penalty] * intercept)
    return np.column_stack([X, np.ones((len(X), int(intercept)))]), weights, penalised


def _split(point, intercept):
    return (point[:-1], point[-1]) if intercept else (point, 0.0)


def ridge(X, y, lam, sample_weight=None, *, intercept=True, b_penalty=0.0):
    Z, s, penalised = _design(X, sample_weight, intercept, b_penalty)
    rows = np.vstack([Z * np.sqrt(s)[:, None], np.diag(np.sqrt(lam * penalised))])
    return _split(np.linalg.lstsq(rows, np.append(np.sqrt(s) * y, 0 * penalised))[0], intercept)


def logistic(X, y, lam, sample_weight=None, *, intercept=True, b_penalty=0.0):
    Z, s, penalised = _design(X, sample_weight, intercept, b_penalty)
    point = np.zeros(Z.shape[1])

    def value(at):
        return s @ np.logaddexp(0, -y * (Z @ at)) + lam * penalised @ at**2 / 2

    for _ in range(60):
        share = special.expit(-y * (Z @ point))
        hessian = (Z.T * (s * share * (1 - share))) @ Z + np.diag(lam * penalised)
        gradient = lam * penalised * point - Z.T @ (s * y * share)
        step = np.linalg.lstsq(hessian, gradient, rcond=1e-18)[0]
        while value(point - step) > value(point):
            step /= 2
        point -= step
        if np.linalg.norm(step) <= 1e-10 * np.linalg.norm(point):
            break
    return _split(point, intercept)


def svm(X, y, lam, sample_weight=None, *, intercept=True, b_penalty=0.0, squared=False):
    Z, s, penalised = _design(X, sample_weight, intercept, b_penalty)
    (rows, size), unit = Z.shape, s.mean()
    slacks = sparse.eye_array(rows)
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.tol_gap_rel, settings.tol_gap_abs = False, 1e-11, 1e-13
    found = clarabel.DefaultSolver(
        sparse.diags_array(np.append(lam * penalised, 2 * s * squared) / unit, format="csc"),
        np.append(np.zeros(size), s * (not squared)) / unit,
        -sparse.block_array([[Z * y[:, None], slacks], [None, slacks]], format="csc"),
        np.repeat([-1.0, 0.0], rows),
        [clarabel.NonnegativeConeT(2 * rows)],
        settings,
    ).solve()
    return _split(np.array(found.x[:size]), intercept)


CORRECT = {"ridge": ridge, "logistic": logistic, "svm": svm}


def _scaled_b(answer, factor):
    return answer[0], factor * answer[1]


def _standardised(fit, X, y, lam, s):
    mean, deviation = X.mean(axis=0), np.where(X.std(axis=0) > 1e-12, X.std(axis=0), 1)
    w, b = fit((X - mean) / deviation, y, lam, s)
    return w / deviation, b - mean @ (w / deviation)


# The diagnosis that each fault must get.
FAULTS = {
    "behaves as if λ were 2.00 times larger": lambda f, X, y, lam, s: f(X, y, 2 * lam, s),
    "behaves as if λ were 2.00 times smaller": lambda f, X, y, lam, s: f(X, y, lam / 2, s),
    "behaves as if λ were 1.10 times larger": lambda f, X, y, lam, s: f(X, y, 1.1 * lam, s),
    "λ is scaled by n": lambda f, X, y, lam, s: f(X, y, lam * len(y), s),
    "λ is ignored: it behaves as if λ were always 1.00": lambda f, X, y, lam, s: f(X, y, 1, s),
    "the intercept is penalised": lambda f, X, y, lam, s: f(X, y, lam, s, b_penalty=1),
    "the intercept is 0.900 times the optimal one": (
        lambda f, X, y, lam, s: _scaled_b(f(X, y, lam, s), 0.9)
    ),
    "weights are ignored": lambda f, X, y, lam, s: f(X, y, lam),
    "behaves as if λ were 1.01 times larger": lambda f, X, y, lam, s: f(X, y, 1.01 * lam, s),
    "features are standardised": _standardised,
    "labels are swapped": lambda f, X, y, lam, s: f(X, -y, lam, s),
}


def with_fault(loss, fault):
    return lambda X, y, lam, sample_weight=None: fault(CORRECT[loss], X, y, lam, sample_weight)
