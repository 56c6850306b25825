"""`LogisticRegression` in each release's form, whichever release is installed."""

from importlib.metadata import version

import numpy as np
import pytest
from sample_solvers import logistic
from sklearn import linear_model as lm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.class_weight import compute_class_weight

import verifiedml as vml

rng = np.random.default_rng(0)
X = rng.standard_normal((40, 3))
IS_POSITIVE = X @ [1, -1, 0.5] + 0.8 + rng.standard_normal(40) > 0
WEIGHTS = rng.uniform(0.5, 2, 40) * np.where(IS_POSITIVE, 1, 0.4)
QUICK = {"families": ["strong-penalty", "uneven-weights"], "isolate": False, "strict": True}


def release(**defaults):
    """A stand-in with just these settings, which passes for scikit-learn's own class."""
    defaults |= {"l1_ratio": 0.0, "class_weight": None, "fit_intercept": True}

    class LogisticRegression(ClassifierMixin, BaseEstimator):
        __module__ = "sklearn.linear_model"

        def __init__(self, **settings):
            assert settings.keys() <= defaults.keys()
            vars(self).update(defaults | settings)

        def get_params(self, deep=True):
            return {name: getattr(self, name) for name in defaults}

        def fit(self, X, y, sample_weight=None):
            C = getattr(self, "C", "deprecated")
            lam = self.alpha if C == "deprecated" else 1 / C
            self.classes_, labels = np.unique(y, return_inverse=True)
            weights = np.ones(len(y)) if sample_weight is None else sample_weight
            factors = compute_class_weight(
                self.class_weight, classes=self.classes_, y=y, sample_weight=weights
            )
            self.coef_, self.intercept_ = logistic(
                X, 2.0 * labels - 1, lam, weights * factors[labels]
            )
            return self

    return LogisticRegression


WITH_C = release(C=1.0, penalty="deprecated", solver="lbfgs", intercept_scaling=1)
WITH_BOTH = release(alpha=1.0, C="deprecated", solver="auto", intercept_scaling="deprecated")
WITH_ALPHA = release(alpha=1.0)
every_form = pytest.mark.parametrize(
    ("kind", "strength"),
    [
        (WITH_C, {"C": 0.25}),
        (WITH_BOTH, {"C": 0.25}),
        (WITH_BOTH, {"alpha": 4}),
        (WITH_ALPHA, {"alpha": 4}),
    ],
    ids=["1.8", "1.10-C", "1.10-alpha", "1.14"],
)


@every_form
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_certify_reads_the_setting_in_use(kind, strength, class_weight):
    model = kind(class_weight=class_weight, **strength).fit(X, IS_POSITIVE, WEIGHTS)
    assert vml.certify(model, X, IS_POSITIVE, sample_weight=WEIGHTS).distance[1] < 1e-6
    vars(model).update(dict.fromkeys(strength, 1.0))
    assert vml.certify(model, X, IS_POSITIVE, sample_weight=WEIGHTS).distance[0] > 0.01


@every_form
def test_an_audit_varies_the_setting_in_use(kind, strength):
    report = vml.audit(kind(**strength), **QUICK)
    assert report.ok, str(report)
    assert f"with {min(strength)} set for each instance" in report.notes[-1]


@pytest.mark.parametrize("estimator", [WITH_ALPHA(alpha=0), WITH_BOTH(C=np.inf)])
def test_an_estimator_without_a_penalty_is_audited_without_one(estimator):
    report = vml.audit(estimator, families="full-rank", isolate=False)
    assert report.ok
    assert "‖w‖" not in report.notes[0]


def test_declared_conventions_hold_beside_deprecated_settings():
    assert vml.audit(WITH_BOTH(), takes_c=True, **QUICK).ok
    report = vml.audit(WITH_BOTH(), penalised_intercept=True, **QUICK)
    assert "(‖w‖² + b²)" in report.notes[0]
    assert not report.ok


def test_a_tolerance_that_float32_cannot_reach_is_no_hang():
    estimator = lm.LogisticRegression(solver="newton-cg")
    report = vml.audit(estimator, families="float32-weights", strict=True, jobs=1)
    if version("scikit-learn").startswith("1.8."):  # whose solver does crash on such input
        assert "Buffer dtype mismatch" in report.results[0].message
    else:
        assert report.ok


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (WITH_ALPHA(alpha=-1), "negative"),
        (WITH_C(C=0), "no loss"),
        (WITH_C(C="large"), "must be a real number"),
    ],
)
def test_a_bad_strength_is_refused_in_each_form(estimator, words):
    with pytest.raises(vml.InvalidInput, match=words):
        vml.audit(estimator)


@pytest.mark.parametrize(
    "estimator",
    [
        lm.LogisticRegression(solver="newton-cholesky", tol=1e-12),
        lm.RidgeClassifier(),
        LinearSVC(loss="hinge", fit_intercept=False, tol=1e-10, max_iter=10**6),
        SVC(kernel="linear", tol=1e-10),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_digits_as_labels_get_the_class_weights_that_the_fit_gave_them(estimator):
    y = np.where(IS_POSITIVE, "1", "0")
    estimator.set_params(class_weight={"0": 2, "1": 3, 0: 5, 1: 0.5}).fit(X, y)
    assert vml.certify(estimator, X, y).distance[1] < 1e-5


def test_class_weights_that_the_installed_release_rejects_are_refused():
    model = lm.RidgeClassifier().fit(X, IS_POSITIVE).set_params(class_weight={"other": 2})
    with pytest.raises(vml.InvalidInput, match="rejects class_weight"):
        vml.certify(model, X, IS_POSITIVE)
