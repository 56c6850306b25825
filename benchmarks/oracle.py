"""`solve`, certificate included, beside cvxpy and scikit-learn: python benchmarks/oracle.py

A peer's error is its distance from the certified optimum. Times are processor times, so set
OMP_NUM_THREADS=1.
"""

import argparse
import time
import tracemalloc
import warnings
from functools import partial

import cvxpy as cp
import numpy as np
import timing
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import SVC, LinearSVC
from timing import duration, noisy_linear_data, print_header, print_row

import verifiedml as vml

SHAPES = {"small": (20, 5), "usual": (5000, 50), "wide": (100, 10_000), "tall": (1_000_000, 50)}
# Beyond this many rows, cvxpy and SVC take many minutes.
MAX_SLOW_ROWS = 10_000

timed = partial(timing.timed, clock=time.process_time)


def with_cvxpy(loss, X, y):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    scores = X @ w + b
    if loss == "ridge":
        total = cp.sum_squares(scores - y) / 2
    else:
        margins = cp.multiply(y, scores)
        total = cp.sum(cp.pos(1 - margins) if loss == "svm" else cp.logistic(-margins))
    cp.Problem(cp.Minimize(total + cp.sum_squares(w) / 2)).solve(cp.CLARABEL)
    return w.value, b.value


def peers(loss, X):
    """scikit-learn's solvers at their defaults, but for those that cannot finish."""
    is_narrow, is_dense = X.shape[1] <= 1000, not sparse.issparse(X)
    if loss == "ridge":
        return {
            name: Ridge(solver=name) for name in ["lsqr", "sparse_cg"] + ["cholesky"] * is_dense
        }
    if loss == "logistic":
        names = ["lbfgs", "newton-cg"] + ["newton-cholesky"] * is_narrow
        return {name: LogisticRegression(solver=name) for name in names}
    return {"LinearSVC": LinearSVC(loss="hinge", random_state=0)}


def text_like_data(seed, rows=20_000, features=50_000, per_row=50):
    rng = np.random.default_rng(seed)
    columns = (features * rng.random(rows * per_row) ** 2).astype(np.int32)
    places = np.repeat(np.arange(rows, dtype=np.int32), per_row), columns
    X = sparse.csr_array((rng.random(len(columns)), places), (rows, features))
    scores = X @ rng.standard_normal(features)
    return X, (scores - scores.mean()) / scores.std() + 0.3 * rng.standard_normal(rows)


def compare(loss, X, y):
    learner = vml.Learner(loss, 1.0, intercept=True)
    best, ours = timed(partial(vml.solve, learner, X, y))
    tracemalloc.start()
    vml.solve(learner, X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes

    def cell(seconds, w, b):
        error = np.hypot(np.linalg.norm(np.ravel(w) - best.w), np.ravel(b)[0] - best.b)
        return f"{duration(seconds)}, {seconds / ours:.3g}×, {error:.0e}"

    slow = ["", ""]
    if X.shape[0] <= MAX_SLOW_ROWS:
        model, seconds = timed(partial(with_cvxpy, loss, X, y), budget=3)
        slow[0] = cell(seconds, *model)
        if loss == "svm":
            fitted, seconds = timed(partial(SVC(kernel="linear").fit, X, y))
            slow[1] = cell(seconds, fitted.coef_, fitted.intercept_)
    fits = {name: timed(partial(peer.fit, X, y)) for name, peer in peers(loss, X).items()}
    name, (fitted, seconds) = min(fits.items(), key=lambda item: item[1][1])
    print_row(
        f"{X.shape[0]:,} × {X.shape[1]:,}{' sparse' * sparse.issparse(X)}",
        loss,
        f"{duration(ours)}, {best.certificate.distance[1]:.0e}",
        f"{1 + peak / size:.1f}×" if size > 1e6 else "",
        *slow,
        f"{name} {cell(seconds, fitted.coef_, fitted.intercept_)}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=[*SHAPES, "sparse"])
    parser.add_argument("--seed", type=int, default=2024)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print_header("data", "loss", "solve", "memory", "cvxpy", "SVC", "scikit-learn's fastest")
    for shape in options.shapes:
        make = text_like_data if shape == "sparse" else partial(noisy_linear_data, *SHAPES[shape])
        X, target = make(options.seed)
        for loss in ("ridge", "svm", "logistic"):
            compare(loss, X, target if loss == "ridge" else np.sign(target))


if __name__ == "__main__":
    main()
