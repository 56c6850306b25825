"""Right code for the formulas of paper.tex, by label."""

import numpy as np
from scipy import optimize, special


def soft_threshold(v, lam):
    return np.sign(v) * np.maximum(np.abs(v) - lam, 0)


def envelope(v, lam):
    return special.huber(lam, v).sum()


def group_threshold(v, lam):
    return v * (1 - lam / max(np.linalg.norm(v), lam))


def onto_simplex(v):
    levels = (np.cumsum(np.sort(v)[::-1]) - 1) / np.arange(1, len(v) + 1)
    return np.maximum(v - levels.max(), 0)


def transport_plan(a, b, C):
    n, d = C.shape
    sums = np.vstack([np.kron(np.eye(n), np.ones(d)), np.kron(np.ones(n), np.eye(d))])
    scaled = C.ravel() / (np.abs(C).max() or 1)
    return optimize.linprog(scaled, A_eq=sums, b_eq=np.append(a, b)).x.reshape(n, d)


def ridge(X, y, lam):
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)


def log_density(v, Sigma):
    solved, log_det = np.linalg.solve(Sigma, v), np.linalg.slogdet(Sigma)[1]
    return -(v @ solved + log_det + len(v) * np.log(2 * np.pi)) / 2


RIGHT = {
    "gradient": lambda X, y, w, lam: X.T @ (X @ w - y) + lam * w,
    "hessian": lambda X, y, w, lam: X.T @ X + lam * np.eye(len(w)),
    "mse": lambda X, y, w: np.mean((X @ w - y) ** 2),
    "ridge": ridge,
    "lse": lambda v: special.logsumexp(v),
    "softmax": lambda v: special.softmax(v),
    "sigmoid": lambda t: special.expit(t),
    "variance": lambda y: np.var(y),
    "entropy": lambda a: special.entr(a).sum(),
    "gaussian": log_density,
    "cross-entropy": lambda v, k: -special.log_softmax(v)[k - 1],
    "ridge-argmin": ridge,
    "prox": soft_threshold,
    "group-prox": group_threshold,
    "envelope": envelope,
    "simplex": onto_simplex,
    "ball": lambda v, lam: v * (lam / max(np.linalg.norm(v), lam)),
    "isotonic": lambda v: optimize.isotonic_regression(v).x,
    "isotonic-st": lambda v: optimize.isotonic_regression(v).x,
    "isotonic-dots": lambda v: optimize.isotonic_regression(v).x,
    "transport": transport_plan,
    "hard": lambda v, lam: v * (np.abs(v) > lam),
    "normalize": lambda v: v / max(np.linalg.norm(v), 1e-12),
    "largest": lambda v: np.argmax(v) + 1,
}
