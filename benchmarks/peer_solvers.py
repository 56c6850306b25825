"""Well-known solvers, each with its documented conventions.

Each library is imported where it is used, so that a reproducer needs only the one in question.
"""

import warnings
from functools import partial
from pathlib import Path

import numpy as np

BOX = -0.2, 0.5
SLOW_TO_START = {"skglm": {"timeout": 60}}
GLMNET = ["Rscript", str(Path(__file__).parents[1] / "examples" / "glmnet.R")]


def statsmodels_least_squares(share, X, y, lam, sample_weight=None):
    from statsmodels.regression.linear_model import OLS, WLS

    Z, alpha = _with_constant(X, lam)
    model = OLS(y, Z) if sample_weight is None else WLS(y, Z, weights=sample_weight)
    return _point(model.fit_regularized(alpha=alpha, L1_wt=share))


def statsmodels_glm(family, share, X, y, lam):
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    Z, alpha = _with_constant(X, lam)
    model = GLM(y, Z, family=getattr(families, family)())
    return _point(model.fit_regularized(alpha=alpha, L1_wt=share))


statsmodels_ridge = partial(statsmodels_least_squares, 0)
statsmodels_lasso = partial(statsmodels_least_squares, 1)
statsmodels_logistic = partial(statsmodels_glm, "Binomial", 0)
statsmodels_l1_logistic = partial(statsmodels_glm, "Binomial", 1)


def _point(results):
    if not getattr(results, "converged", True):
        warnings.warn("statsmodels did not converge", stacklevel=1)
    return results.params[:-1], results.params[-1]


def nnls(X, y, _):
    from scipy import optimize

    return optimize.nnls(X, y)[0]


def bounded_least_squares(method, X, y, _):
    from scipy import optimize

    found = optimize.lsq_linear(X, y, BOX, method, tol=1e-13, max_iter=1000)
    if not found.success:
        warnings.warn(f"lsq_linear did not converge: {found.message}", stacklevel=1)
    return found.x


lsq_linear_trf = partial(bounded_least_squares, "trf")
lsq_linear_bvls = partial(bounded_least_squares, "bvls")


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


def catalogue():
    """Each solver by name, with the options of its audit."""
    import celer
    import glum
    import skglm
    from sklearn import linear_model as lm
    from sklearn import svm

    glm = glum.GeneralizedLinearRegressor
    estimators = {
        "scikit-learn": [
            lm.LinearRegression(),
            lm.Ridge(),
            lm.Ridge(solver="saga"),
            lm.Lasso(),
            lm.ElasticNet(positive=True),
            lm.LassoLars(),
            lm.LogisticRegression(),
            lm.LogisticRegression(solver="newton-cholesky", class_weight="balanced"),
            lm.PoissonRegressor(),
            lm.GammaRegressor(solver="newton-cholesky"),
            lm.QuantileRegressor(quantile=0.9),
            svm.LinearSVC(),
            svm.SVC(kernel="linear"),
        ],
        "glum": [
            glm(l1_ratio=0.5),
            glm(family="poisson"),
            glm(family="binomial"),
        ],
        "skglm": [skglm.Lasso(), skglm.SparseLogisticRegression()],
        "celer": [celer.Lasso(), celer.LogisticRegression()],
    }
    solvers = {
        f"{library} {estimator}": {"solver": estimator} | SLOW_TO_START.get(library, {})
        for library, own in estimators.items()
        for estimator in own
    }
    lasso = {"loss": "ridge", "mean_loss": True, "l1_ratio": 1}
    logistic = {"loss": "logistic", "mean_loss": True, "labels": (0, 1)}
    plain = {"loss": "ridge", "intercept": False, "penalty_factor": 0}
    return solvers | {
        "statsmodels OLS and WLS, ridge": lasso | {"solver": statsmodels_ridge, "l1_ratio": 0},
        "statsmodels OLS and WLS, lasso": lasso | {"solver": statsmodels_lasso},
        "statsmodels GLM, logistic": logistic | {"solver": statsmodels_logistic},
        "statsmodels GLM, L1 logistic": logistic
        | {"solver": statsmodels_l1_logistic, "l1_ratio": 1},
        "scipy nnls": plain | {"solver": nnls, "bounds": (0, None)},
        "scipy lsq_linear, trf": plain | {"solver": lsq_linear_trf, "bounds": BOX},
        "scipy lsq_linear, bvls": plain | {"solver": lsq_linear_bvls, "bounds": BOX},
        "glmnet, ridge": lasso | {"command": GLMNET, "l1_ratio": 0},
        "glmnet, lasso": lasso | {"command": GLMNET, "sparse": True},
        "glmnet, logistic elastic net": logistic | {"command": GLMNET, "l1_ratio": 0.5},
    }
