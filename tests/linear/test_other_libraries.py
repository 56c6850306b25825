"""glum, skglm, celer and statsmodels, where they are installed: a tight fit is at our optimum."""

import os
import subprocess
import sys

import numpy as np
import pandas
import pytest
from scipy import sparse

import verifiedml as vml

pytestmark = pytest.mark.filterwarnings("ignore")

rng = np.random.default_rng(1)
X = rng.standard_normal((60, 3)) * [1, 2, 0.5] + 0.3
VALUES = X @ [0.5, -0.3, 0.1] + 0.4 + rng.standard_normal(60) / 2
AMOUNTS, SHARES, BITS = np.exp(VALUES), 1 / (1 + np.exp(-VALUES)), 1.0 * (VALUES > 0.5)
COUNTS, KINDS = rng.poisson(AMOUNTS), np.digitize(VALUES + rng.standard_normal(60), [0, 1])
WEIGHTS, OFFSET, FACTORS = rng.uniform(0.5, 2, 60), rng.uniform(0, 1, 60), np.array([1, 0.3, 2])
FRAME = pandas.DataFrame({"x": X[:, 0], "kind": pandas.Categorical(KINDS), "y": AMOUNTS})
MATRIX = np.array([[2.0, 1, 0], [1, 2, 0], [0, 0, 1]])


@pytest.fixture
def sm():
    return pytest.importorskip("statsmodels.api")


def glm(**settings):
    settings = {"alpha": 0.05, "gradient_tol": 1e-11} | settings
    return pytest.importorskip("glum").GeneralizedLinearRegressor(**settings)


@pytest.mark.parametrize(
    ("settings", "y"),
    [
        ({"P2": MATRIX}, VALUES),
        ({"family": "poisson", "l1_ratio": 0.4, "P1": FACTORS, "P2": FACTORS[::-1]}, COUNTS),
        ({"family": "gamma", "l1_ratio": 0.5, "scale_predictors": True}, AMOUNTS),
        ({"family": "tweedie (1.3)", "lower_bounds": np.zeros(3)}, AMOUNTS),
        ({"family": "binomial", "fit_intercept": False}, BITS),
        ({"family": "binomial", "alpha": None}, SHARES),
        ({"alpha_search": True, "alpha": [0.3, 0.1], "l1_ratio": 1}, VALUES),
    ],
)
@pytest.mark.parametrize("offset", [None, OFFSET], ids=["plain", "offset"])
def test_glum(settings, y, offset):
    model = glm(**settings).fit(X, y, WEIGHTS, offset)
    for features in (X, sparse.csr_array(X)):
        certificate = vml.certify(model, features, y, sample_weight=WEIGHTS, offset=offset)
        assert certificate.distance[1] < 1e-5
        assert (certificate.zero.shape, certificate.kkt.multipliers.shape) == ((3,), (60,))
    assert vml.certify(model, X, y, offset=offset).distance[0] > 1e-3


def test_glum_expands_categories_and_formulas():
    features = FRAME[["x", "kind"]]
    assert vml.certify(glm().fit(features, VALUES), features, VALUES).converged
    assert vml.certify(glm().fit(X, VALUES), pandas.DataFrame(X), VALUES).converged
    assert vml.certify(glm(formula="y ~ x * kind", family="gamma").fit(FRAME), FRAME).converged


@pytest.mark.parametrize(
    "settings",
    [
        {"family": "inverse.gaussian"},
        {"link": "log"},
        {"b_ineq": np.ones(1), "A_ineq": np.ones((1, 3))},
        {"P2": MATRIX, "scale_predictors": True},
    ],
)
def test_glum_refusals(settings):
    with pytest.raises(vml.InvalidInput, match=rf"\({list(settings)[-1]}="):
        vml.certify(glm().fit(X, AMOUNTS).set_params(**settings).fit(X, AMOUNTS), X, AMOUNTS)


@pytest.mark.parametrize(
    ("name", "settings", "y"),
    [
        ("Lasso", {"alpha": 0.05, "positive": True}, VALUES),
        ("ElasticNet", {"alpha": 0.1, "l1_ratio": 0.3, "weights": FACTORS}, VALUES),
        ("Lasso", {"alpha": 0.1, "weights": np.array([1, np.inf, 2])}, VALUES),
        ("LogisticRegression", {"C": 0.5}, KINDS),
    ],
)
def test_celer(name, settings, y):
    model = getattr(pytest.importorskip("celer"), name)(tol=1e-14, **settings).fit(X, y)
    assert vml.certify(model, X, y).distance[1] < 1e-5


SKGLM = """
import numba, numpy
numba.types.bool_ = numpy.bool_  # skglm uses it as a dtype
import pytest, skglm, verifiedml as vml
from skglm import GeneralizedLinearEstimator as General, datafits as d, penalties as p, solvers
from test_other_libraries import *

descent, newton = solvers.AndersonCD(tol=1e-11), solvers.ProxNewton(tol=1e-11)
for model, y in [
    (skglm.WeightedLasso(0.05, FACTORS, positive=True, tol=1e-11), VALUES),
    (skglm.ElasticNet(0.1, 0.3, fit_intercept=False, tol=1e-11), VALUES),
    (skglm.SparseLogisticRegression(0.02, 0.6, tol=1e-11), BITS),
    (skglm.LinearSVC(0.3, tol=1e-11), KINDS),
    (General(d.Huber(0.4), p.L1(0.02), descent), VALUES),
    (General(d.WeightedQuadratic(WEIGHTS), p.L1(0.05), descent), VALUES),
    (General(d.Quadratic(), p.PositiveConstraint(), descent), VALUES),
    (General(d.Poisson(), p.L1_plus_L2(0.1, 0.5), newton), 1.0 * COUNTS),
    (General(d.Gamma(), p.L1(0.02), newton), AMOUNTS),
]:
    assert vml.certify(model.fit(X, y), X, y).distance[1] < 1e-6, model
with pytest.raises(vml.InvalidInput, match="MCPenalty is another objective"):
    vml.certify(General(d.Quadratic(), p.MCPenalty(0.1, 3), descent).fit(X, VALUES), X, VALUES)
"""


def test_skglm():
    """In a process of its own, since compiling would take minutes."""
    pytest.importorskip("skglm")
    uncompiled = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", SKGLM], env=uncompiled, check=True)


def log_link(sm, family, **settings):
    return getattr(sm.families, family)(link=sm.families.links.Log(), **settings)


@pytest.mark.parametrize(
    "fit",
    [
        lambda sm, X: sm.OLS(VALUES, X).fit(),
        lambda sm, X: sm.OLS(VALUES, X, offset=OFFSET).fit(),
        lambda sm, X: sm.WLS(VALUES, X, WEIGHTS).fit(),
        lambda sm, X: sm.GLS(VALUES, X, np.eye(60) + 0.1).fit(),
        lambda sm, X: sm.formula.ols("y ~ x + kind", FRAME).fit(),
        lambda sm, X: sm.GLM(VALUES, X, freq_weights=COUNTS, var_weights=WEIGHTS).fit(),
        lambda sm, X: sm.GLM(np.c_[COUNTS, KINDS + 1], X, sm.families.Binomial()).fit(),
        lambda sm, X: sm.GLM(COUNTS, X, sm.families.Poisson(), OFFSET, WEIGHTS).fit(),
        lambda sm, X: sm.GLM(AMOUNTS, X, log_link(sm, "Gamma")).fit(tol=1e-14),
        lambda sm, X: sm.GLM(COUNTS, X, log_link(sm, "Tweedie", var_power=1.2)).fit(tol=1e-14),
        lambda sm, X: sm.Logit(BITS, X, offset=OFFSET).fit(),
        lambda sm, X: sm.Logit(BITS, X).fit_regularized(alpha=[0, 1, 1, 2], acc=1e-15),
        lambda sm, X: sm.Poisson(COUNTS, X, exposure=WEIGHTS).fit(),
        lambda sm, X: sm.Poisson(COUNTS, X).fit_regularized(alpha=3, acc=1e-15),
        lambda sm, X: sm.MNLogit(KINDS, X).fit(),
        lambda sm, X: sm.QuantReg(VALUES, X).fit(0.33, p_tol=1e-12),
        lambda sm, X: sm.RLM(VALUES, X).fit(conv="coefs", tol=1e-12),
    ],
)
def test_statsmodels(sm, fit):
    results = fit(sm, sm.add_constant(X))
    assert vml.certify(results).distance[1] < 1e-5
    results._results.params[1] += 0.01
    lower, upper = vml.certify(results).distance
    moved = 0.01 * np.size(results._results.params[1]) ** 0.5
    assert moved / 2 < lower < moved + 1e-5
    assert upper > moved - 1e-5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (lambda sm: [sm.OLS(VALUES, X)], "pass the results"),
        (lambda sm: [sm.OLS(VALUES, X).fit(), 2 * X, VALUES], "bring their own data"),
        (lambda sm: [sm.OLS(VALUES, X).fit_regularized(alpha=0.1)], "do not record alpha"),
        (lambda sm: [sm.OLS(VALUES, X).fit_regularized(alpha=0.1, refit=True)], "do not record"),
        (lambda sm: [sm.GLM(VALUES, X).fit_constrained("x1 = 0")], "fit_constrained"),
        (lambda sm: [sm.Poisson(COUNTS, X).fit_constrained("x1 = 0")], "fit_constrained"),
        (lambda sm: [sm.GLM(AMOUNTS, abs(X), sm.families.Gamma()).fit()], "link=InversePower"),
        (lambda sm: [sm.Probit(BITS, X).fit()], "objective of Probit"),
        (lambda sm: [sm.RLM(VALUES, X, sm.robust.norms.TukeyBiweight()).fit()], "M=TukeyBiweight"),
    ],
)
def test_statsmodels_refusals(sm, arguments, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        vml.certify(*arguments(sm))
