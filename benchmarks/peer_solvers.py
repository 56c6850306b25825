"""The solvers of scikit-learn, statsmodels and cvxpy, each with its documented conventions.

Each library is imported where it is used, so that a reproducer needs only the one in question.
"""

from functools import partial

import numpy as np


def statsmodels_ridge(X, y, lam, sample_weight=None):
    from statsmodels.regression.linear_model import OLS, WLS

    Z, alpha = _with_constant(X, lam)
    model = OLS(y, Z) if sample_weight is None else WLS(y, Z, weights=sample_weight)
    point = model.fit_regularized(alpha=alpha, L1_wt=0).params
    return point[:-1], point[-1]


def statsmodels_logistic(X, y, lam):
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    Z, alpha = _with_constant(X, lam)
    point = GLM(y, Z, family=Binomial()).fit_regularized(alpha=alpha, L1_wt=0).params
    return point[:-1], point[-1]


def _with_constant(X, lam):
    """A column of ones that is not penalised."""
    return np.column_stack([X, np.ones(len(X))]), np.append(np.full(X.shape[1], lam), 0)


def with_cvxpy(loss, solver, X, y, lam, sample_weight=None, **settings):
    """The textbook program."""
    import cvxpy as cp

    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    scores = X @ w + b
    if loss == "ridge":
        total = cp.sum_squares(cp.multiply(np.sqrt(weights), scores - y)) / 2
    else:
        margins = cp.multiply(y, scores)
        total = weights @ (cp.pos(1 - margins) if loss == "svm" else cp.logistic(-margins))
    problem = cp.Problem(cp.Minimize(total + lam / 2 * cp.sum_squares(w)))
    problem.solve(solver=solver, **settings)
    return w.value, b.value


_TIGHT = {"eps_abs": 1e-9, "eps_rel": 1e-9}
clarabel_ridge = partial(with_cvxpy, "ridge", "CLARABEL")
clarabel_svm = partial(with_cvxpy, "svm", "CLARABEL")
clarabel_logistic = partial(with_cvxpy, "logistic", "CLARABEL")
osqp_ridge = partial(with_cvxpy, "ridge", "OSQP", **_TIGHT)
osqp_svm = partial(with_cvxpy, "svm", "OSQP", **_TIGHT)
scs_svm = partial(with_cvxpy, "svm", "SCS", max_iters=10_000, **_TIGHT)


def catalogue():
    """Each solver by name, with the options of its audit."""
    from sklearn import linear_model, svm

    solvers = {}
    for solver in ("cholesky", "svd", "lsqr", "sparse_cg", "sag", "saga"):
        solvers[f"Ridge {solver}"] = linear_model.Ridge(solver=solver), {}
    logistic_solvers = ["lbfgs", "newton-cg", "newton-cholesky", "sag", "saga"]
    if "alpha" in linear_model.LogisticRegression().get_params():  # from 1.10 on
        logistic_solvers += ["newton-cd", "newton-cd-gram"]
    for solver in logistic_solvers:
        solvers[f"LogisticRegression {solver}"] = linear_model.LogisticRegression(solver=solver), {}
    cvxpy_takes = {"sparse": True}
    return solvers | {
        "LinearSVC": (svm.LinearSVC(loss="hinge"), {}),
        "LinearSVC, b penalised": (svm.LinearSVC(loss="hinge"), {"penalised_intercept": True}),
        "SVC": (svm.SVC(kernel="linear"), {}),
        "SGDRegressor": (linear_model.SGDRegressor(), {}),
        "SGDClassifier hinge": (linear_model.SGDClassifier(), {}),
        "SGDClassifier log_loss": (linear_model.SGDClassifier(loss="log_loss"), {}),
        "statsmodels OLS and WLS": (statsmodels_ridge, {"loss": "ridge", "mean_loss": True}),
        "statsmodels GLM": (
            statsmodels_logistic,
            {"loss": "logistic", "mean_loss": True, "labels": (0, 1)},
        ),
        "cvxpy Clarabel ridge": (clarabel_ridge, {"loss": "ridge", **cvxpy_takes}),
        "cvxpy Clarabel SVM": (clarabel_svm, {"loss": "svm", **cvxpy_takes}),
        "cvxpy Clarabel logistic": (clarabel_logistic, {"loss": "logistic", **cvxpy_takes}),
        "cvxpy OSQP ridge": (osqp_ridge, {"loss": "ridge", **cvxpy_takes}),
        "cvxpy OSQP SVM": (osqp_svm, {"loss": "svm", **cvxpy_takes}),
        "cvxpy SCS SVM": (scs_svm, {"loss": "svm", **cvxpy_takes}),
    }
