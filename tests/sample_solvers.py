"""Correct solvers that share no code with the library, and faults to plant in them."""

import functools
import warnings

import clarabel
import numpy as np
from scipy import sparse, special


def _in_good_coordinates(solve):
    """`solve(Z, y, s, penalties)` gets centred columns of size 1, and no more of them than rows."""

    @functools.wraps(solve, assigned=("__name__", "__qualname__"), updated=())
    def fit(X, y, lam, sample_weight=None, *, intercept=True, b_penalty=0.0, **options):
        X = np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float)
        s = np.ones(len(X)) if sample_weight is None else sample_weight.astype(float)
        mean = X.mean(axis=0) * (intercept and not b_penalty)
        is_wide = X.shape[1] > len(X)
        basis = np.linalg.qr((X - mean).T)[0] if is_wide else np.eye(X.shape[1])
        Z = np.column_stack([(X - mean) @ basis, np.ones((len(X), int(intercept)))])
        penalties = lam * np.append(np.ones(basis.shape[1]), [b_penalty] * intercept) / s.mean()
        units = np.sqrt((Z**2).mean(axis=0) + penalties / len(X)) + 1e-300
        scaled = Z / units, np.asarray(y, float), s / s.mean(), penalties / units**2
        point = solve(*scaled, **options) / units
        w = basis @ point[: basis.shape[1]]
        return w, point[-1] - mean @ w if intercept else 0.0

    del fit.__wrapped__  # the audit reads the signature
    return fit


@_in_good_coordinates
def ridge(Z, y, s, penalties):
    return np.linalg.solve((Z.T * s) @ Z + np.diag(penalties), Z.T @ (s * y))


@_in_good_coordinates
def logistic(Z, y, s, penalties):
    point = np.zeros(Z.shape[1])

    def value(at):
        return s @ np.logaddexp(0, -y * (Z @ at)) + penalties @ at**2 / 2

    for _ in range(60):
        share = special.expit(-y * (Z @ point))
        hessian = (Z.T * (s * share * (1 - share))) @ Z + np.diag(penalties)
        step = np.linalg.solve(hessian, penalties * point - Z.T @ (s * y * share))
        while value(point - step) > value(point):
            step /= 2
        point -= step
        if np.linalg.norm(step) <= 1e-10 * np.linalg.norm(point):
            break
    return point


@_in_good_coordinates
def svm(Z, y, s, penalties, squared=False):
    rows, size = Z.shape
    slacks = sparse.eye_array(rows)
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.tol_gap_rel, settings.tol_gap_abs = False, 1e-11, 1e-13
    found = clarabel.DefaultSolver(
        sparse.diags_array(np.append(penalties, 2 * s * squared), format="csc"),
        np.append(np.zeros(size), s * (not squared)),
        -sparse.block_array([[Z * y[:, None], slacks], [None, slacks]], format="csc"),
        np.repeat([-1.0, 0.0], rows),
        [clarabel.NonnegativeConeT(2 * rows)],
        settings,
    ).solve()
    if found.status != clarabel.SolverStatus.Solved:
        warnings.warn("Clarabel did not converge", stacklevel=1)
    return np.array(found.x[:size])


def elastic_net(X, y, lam, sample_weight=None, *, l1_ratio=0.7, bounds=(-np.inf, np.inf)):
    """Coordinate descent, for the ordinary families."""
    s = np.ones(len(X)) if sample_weight is None else sample_weight
    mean, level = np.average(X, axis=0, weights=s), np.average(y, weights=s)
    gram, targets = ((X - mean).T * s) @ (X - mean), (X - mean).T @ (s * (y - level))
    w = np.zeros(X.shape[1])
    for _ in range(10_000):
        before = w.copy()
        for j, row in enumerate(gram):
            alone = targets[j] - row @ w + row[j] * w[j]
            shrunk = np.sign(alone) * max(abs(alone) - lam * l1_ratio, 0)
            w[j] = min(max(shrunk / (row[j] + lam * (1 - l1_ratio) or 1), bounds[0]), bounds[1])
        if np.abs(w - before).max() <= 1e-10 * np.abs(w).max():
            break
    return w, level - mean @ w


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
