"""Each translation is right if the estimator, run to convergence, lands on our optimum."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model as lm
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC, NuSVC

import verifiedml as vml

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

rng = np.random.default_rng(0)
X = rng.standard_normal((40, 3))
VALUES = X @ [1, -1, 0.5] + 0.8 + rng.standard_normal(40)
WORDS = np.where(VALUES > 0, "spam", "ham")
WEIGHTS = rng.uniform(0.5, 2, 40) * np.where(VALUES > 0, 1, 0.4)
SGD = {"alpha": 0.1, "tol": None, "max_iter": 30_000, "random_state": 0, "learning_rate": "optimal"}
HAS_ALPHA = "alpha" in lm.LogisticRegression().get_params()


def logistic(lam=1.0, **settings):
    """A tight fit, with λ in the installed release's spelling."""
    strength = {"alpha": lam} if HAS_ALPHA else {"C": 1 / lam if lam else np.inf}
    return lm.LogisticRegression(
        **strength, **{"solver": "newton-cholesky", "tol": 1e-13} | settings
    )


def labels_for(estimator):
    return VALUES if estimator.__sklearn_tags__().estimator_type == "regressor" else WORDS


@pytest.mark.parametrize(
    ("estimator", "accuracy"),
    [
        (lm.Ridge(alpha=3), 1e-12),
        (lm.Ridge(alpha=0.3, fit_intercept=False), 1e-12),
        (lm.LinearRegression(), 1e-12),
        (lm.RidgeClassifier(alpha=3, class_weight="balanced"), 1e-12),
        (logistic(3), 1e-9),
        (logistic(0), 1e-9),
        (logistic(class_weight="balanced"), 1e-9),
        (logistic(class_weight={"ham": 3}), 1e-9),
        (logistic(0.5, solver="saga", fit_intercept=False, max_iter=10**4), 1e-6),
        (
            LinearSVC(
                C=0.3,
                loss="hinge",
                fit_intercept=False,
                class_weight="balanced",
                tol=1e-10,
                max_iter=10**6,
            ),
            1e-6,
        ),
        (LinearSVC(C=0.3, fit_intercept=False, class_weight="balanced", tol=1e-12), 1e-6),
        (SVC(C=0.3, kernel="linear", tol=1e-10), 1e-5),
        (SVC(kernel="linear", class_weight="balanced", tol=1e-10), 1e-5),
        (
            lm.SGDClassifier(loss="log_loss", class_weight="balanced", fit_intercept=False, **SGD),
            2e-3,
        ),
        (lm.SGDClassifier(fit_intercept=False, **SGD), 5e-3),
        (lm.SGDRegressor(**SGD), 5e-3),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_a_converged_estimator_is_at_the_optimum(estimator, accuracy, weights):
    y = labels_for(estimator)
    fitted = clone(estimator).fit(X, y, sample_weight=weights)
    assert vml.certify(fitted, X, y, sample_weight=weights).distance[1] < accuracy
    forgotten = WEIGHTS if weights is None else None
    assert vml.certify(fitted, X, y, sample_weight=forgotten).distance[0] > 2 * accuracy


def test_liblinear_is_refused_only_with_an_intercept():
    model = logistic(fit_intercept=False).fit(X, WORDS).set_params(solver="liblinear")
    assert vml.certify(model, X, WORDS).distance[1] < 1e-9
    with pytest.raises(vml.InvalidInput, match="solver='liblinear'"):
        vml.certify(model.set_params(fit_intercept=True), X, WORDS)


def test_sparse_coefficients():
    fitted = SVC(kernel="linear", tol=1e-10).fit(sparse.csr_matrix(X), WORDS)
    assert vml.certify(fitted, sparse.csr_matrix(X), WORDS).distance[1] < 1e-5


@pytest.mark.parametrize(
    ("estimator", "setting"),
    [
        (lm.Ridge(positive=True), "positive=True"),
        (lm.LogisticRegression(solver="saga", l1_ratio=0.5), "l1_ratio=0.5"),
        (LinearSVC(), "fit_intercept=True"),
        (LinearSVC(loss="hinge"), "fit_intercept=True"),
        (SVC(), "kernel='rbf'"),
        (lm.SGDClassifier(loss="modified_huber"), "loss='modified_huber'"),
        (lm.SGDClassifier(penalty="l1"), "penalty='l1'"),
        (lm.SGDRegressor(early_stopping=True), "early_stopping=True"),
        (NuSVC(kernel="linear", nu=0.2), "not NuSVC"),
        (lm.RidgeCV(), "not RidgeCV"),
        (lm.Lasso(), "not Lasso"),
        (make_pipeline(lm.Ridge()), "not Pipeline"),
    ],
)
def test_another_objective_is_refused_by_name(estimator, setting):
    y = labels_for(estimator)
    with pytest.raises(vml.InvalidInput, match=setting):
        vml.certify(estimator.fit(X, y), X, y)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: vml.certify(lm.Ridge(), X, VALUES), "not fitted"),
        (lambda: vml.certify(lm.Ridge().fit(X, X), X, X), "3 outputs"),
        (lambda: vml.certify(lm.Ridge().fit(X, VALUES), X, VALUES, WEIGHTS), "brings its own"),
        (lambda: vml.certify(lm.RidgeClassifier().fit(X, WORDS), X, VALUES > 0), "classes are"),
        (
            lambda: vml.certify(lm.RidgeClassifier().fit(X, np.arange(40) % 3), X, VALUES),
            "3 classes",
        ),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()
