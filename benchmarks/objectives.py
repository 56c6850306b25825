"""`solve`, certificate included, beside peers at equal accuracy: python benchmarks/objectives.py

Needs the extra `bench`. Each peer gets the loosest tolerance, in steps of 100, that brings it
within 1e-8·(1 + ‖optimum‖) of the certified optimum. One that never gets there shows its error.
Times are processor times, so set OMP_NUM_THREADS=1.
"""

import argparse
import time
import tracemalloc
import warnings
from functools import partial

import celer
import glum
import numpy as np
import skglm
from oracle import text_like_data
from scipy import sparse
from sklearn import linear_model as linear
from sklearn import svm
from timing import duration, print_header, print_row

import verifiedml as vml
from verifiedml import reference

SHAPES = {"small": (40, 5), "usual": (5000, 50), "wide": (400, 4000), "tall": (200_000, 50)}
TOLERANCES = 1e-4, 1e-6, 1e-8, 1e-10, 1e-12
ACCURACY, PATIENCE, MANY = 1e-8, 3.0, 100_000


def least_time(run, budget=0.3):
    times = []
    while sum(times) < budget and len(times) < 50:
        start = time.process_time()
        result = run()
        times.append(time.process_time() - start)
    return result, min(times)


def data(shape, seed):
    """Correlated features, and scores that a tenth of them explain."""
    if shape.startswith("sparse"):
        return text_like_data(seed, rows=20_000 if shape == "sparse" else 2000)
    rng, (rows, features) = np.random.default_rng(seed), SHAPES[shape]
    X = rng.standard_normal((rows, features)) + 0.6 * rng.standard_normal((rows, 1))
    w = rng.standard_normal(features) * (np.arange(features) % 10 == 0)
    scores = X @ w
    return X, scores / scores.std() + 0.5 * rng.standard_normal(rows)


def cases(X, target, seed):
    """For each objective: its learner, its labels, and its peers as functions of a tolerance."""
    rows, is_narrow, rng = X.shape[0], X.shape[1] <= 1000, np.random.default_rng(seed)
    signs, counts = np.sign(target), rng.poisson(np.exp(target / 2)).astype(float)
    classes = np.digitize(target + rng.normal(size=rows), [-1.2, -0.4, 0.4, 1.2])
    l1, logistic_l1 = (0.05 * np.abs((y - y.mean()) @ X).max() for y in (target, signs / 2))
    make, newton = partial(vml.Learner, intercept=True), ["newton-cholesky"] * is_narrow

    def glm(family, alpha=1 / rows, l1_ratio=0):
        settings = {"family": family, "alpha": alpha, "l1_ratio": l1_ratio, "max_iter": 1000}
        return {"glum": lambda tol: glum.GeneralizedLinearRegressor(gradient_tol=tol, **settings)}

    def each(kind, solvers, **settings):
        return {name: partial(_with_tol, kind, solver=name, **settings) for name in solvers}

    def one(name, kind, **settings):
        return {name: partial(_with_tol, kind, **settings)}

    logistic = each(linear.LogisticRegression, ["lbfgs", "newton-cg", *newton], max_iter=MANY)
    ridge = each(linear.Ridge, ["sparse_cg"] + ["cholesky"] * (not sparse.issparse(X)))
    yield "ridge", make("ridge"), target, ridge
    lassos = one("scikit-learn", linear.Lasso, alpha=l1 / rows, precompute=is_narrow, max_iter=MANY)
    lassos |= one("skglm", skglm.Lasso, alpha=l1 / rows) | one(
        "celer", celer.Lasso, alpha=l1 / rows
    )
    if not sparse.issparse(X):
        lassos["LARS"] = lambda _: linear.LassoLars(l1 / rows, max_iter=MANY, fit_path=False)
    yield "lasso", make("ridge", 0, l1=l1), target, lassos
    yield "logistic", make("logistic"), signs, logistic
    sparse_logistic = one(
        "skglm", skglm.SparseLogisticRegression, alpha=logistic_l1 / rows, max_iter=200
    )
    sparse_logistic |= glm("binomial", logistic_l1 / rows, 1) if is_narrow else {}
    yield "L1 logistic", make("logistic", 0, l1=logistic_l1), (signs + 1) / 2, sparse_logistic
    yield "multinomial", make("multinomial"), classes, logistic
    for loss, kind, y in (
        ("poisson", linear.PoissonRegressor, counts),
        ("gamma", linear.GammaRegressor, np.exp(target / 2)),
    ):
        peers = each(kind, ["lbfgs", *newton], alpha=1 / rows, max_iter=MANY)
        yield loss, make(loss), y, peers | (glm(loss) if is_narrow else {})
    yield (
        "Tweedie",
        make(vml.losses.Tweedie(1.5)),
        counts,
        each(linear.TweedieRegressor, ["lbfgs", *newton], power=1.5, alpha=1 / rows),
    )
    yield "Huber", make(vml.losses.Huber(0.7)), target, {}
    hinges = {"dual": True, "fit_intercept": False, "max_iter": MANY, "random_state": 0}
    yield "SVM", vml.Learner("svm"), signs, one("LinearSVC", svm.LinearSVC, loss="hinge", **hinges)
    yield (
        "squared hinge",
        vml.Learner("squared_hinge"),
        signs,
        one("LinearSVC", svm.LinearSVC, **hinges | {"dual": "auto"}),
    )
    yield (
        "SVR",
        vml.Learner(vml.losses.EpsilonInsensitive(0.1)),
        target,
        one("LinearSVR", svm.LinearSVR, epsilon=0.1, **hinges),
    )
    median = (
        {"HiGHS": lambda _: linear.QuantileRegressor(alpha=l1 / 4 / rows)} if rows <= 5000 else {}
    )
    yield "quantile", make(vml.losses.Quantile(0.5), 0, l1=l1 / 4), target, median


def _with_tol(kind, tol, **settings):
    return kind(tol=tol, **settings)


def at_equal_accuracy(peer, X, y, best):
    """Its time, and its relative error."""
    optimum = np.append(best.w, best.b)
    for tolerance in TOLERANCES:
        fitted, seconds = least_time(partial(peer(tolerance).fit, X, y), budget=1e-9)
        b = np.ravel(fitted.intercept_) - np.mean(fitted.intercept_) * (np.size(best.b) > 1)
        error = np.linalg.norm(np.append(fitted.coef_, b) - optimum) / (1 + np.linalg.norm(optimum))
        if error <= ACCURACY or (seconds > PATIENCE and tolerance < TOLERANCES[0]):
            break
    if seconds < PATIENCE or tolerance == TOLERANCES[0]:
        seconds = least_time(partial(peer(tolerance).fit, X, y))[1]
    return seconds, error


def row(name, learner, X, y, peers, options):
    best, ours = least_time(partial(vml.solve, learner, X, y))
    size, memory = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes, ""
    if options.memory:
        tracemalloc.start()
        vml.solve(learner, X, y)
        memory = f"{1 + tracemalloc.get_traced_memory()[1] / size:.1f}×"
        tracemalloc.stop()
    fits = {key: at_equal_accuracy(peer, X, y, best) for key, peer in peers.items()}
    cells = ["", ""]
    if fits:
        key = min(fits, key=lambda key: (fits[key][1] > ACCURACY, fits[key][0]))
        seconds, error = fits[key]
        cells[0] = f"{key} {seconds / ours:.2g}×" + (
            f", to {error:.0e}" if error > ACCURACY else ""
        )
    if options.cvxpy:
        labels = 2 * y - 1 if name == "L1 logistic" else y
        seconds = least_time(lambda: reference.learner_program(learner, X, labels).optimum)[1]
        cells[1] = f"{seconds / ours:.0f}×"
    print_row(name, duration(ours), f"{best.certificate.distance[1]:.0e}", memory, *cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=[*SHAPES, "sparse-tenth", "sparse"])
    parser.add_argument("--only", nargs="+", help="names of objectives")
    parser.add_argument("--seed", type=int, default=2027)
    for flag in "--cvxpy", "--memory", "--alone":
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for shape in options.shapes:
        X, target = data(shape, options.seed)
        print_header(
            f"{X.shape[0]:,} × {X.shape[1]:,}", "solve", "bound", "memory", "fastest peer", "cvxpy"
        )
        for name, learner, y, peers in cases(X, target, options.seed):
            if name in (options.only or [name]):
                row(name, learner, X, y, {} if options.alone else peers, options)


if __name__ == "__main__":
    main()
