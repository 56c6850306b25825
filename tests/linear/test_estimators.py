"""Each translation is right if the estimator, run to convergence, lands on our optimum."""

import numpy as np
import pandas
import pytest
from scipy import sparse
from sklearn import linear_model as lm
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC

import verifiedml as vml

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

rng = np.random.default_rng(0)
X = rng.standard_normal((40, 3))
VALUES = X @ [1, -1, 0.5] + 0.8 + rng.standard_normal(40)
WORDS = np.where(VALUES > 0, "spam", "ham")
WEIGHTS = rng.uniform(0.5, 2, 40) * np.where(VALUES > 0, 1, 0.4)
SGD = {"alpha": 0.1, "tol": None, "max_iter": 30_000, "random_state": 0, "learning_rate": "optimal"}
KINDS = np.array(["a", "b", "c"])[np.digitize(VALUES, [0, 2])]
OUTPUTS = np.column_stack([VALUES, X[:, 0] - VALUES])
TIGHT = {"tol": 1e-12, "max_iter": 10**5}
NEWTON = {"solver": "newton-cholesky", "tol": 1e-13}
HAS_ALPHA = "alpha" in lm.LogisticRegression().get_params()


def logistic(lam=1.0, **settings):
    """A tight fit, with λ in the installed release's spelling."""
    strength = {"alpha": lam} if HAS_ALPHA else {"C": 1 / lam if lam else np.inf}
    return lm.LogisticRegression(
        **strength, **{"solver": "newton-cholesky", "tol": 1e-13} | settings
    )


def labels_for(estimator):
    if isinstance(estimator, lm.PoissonRegressor | lm.GammaRegressor | lm.TweedieRegressor):
        return 100 * np.exp(VALUES / 4)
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
        (lm.SGDRegressor(loss="huber", epsilon=1, **SGD), 5e-3),
        (lm.SGDRegressor(loss="epsilon_insensitive", penalty="elasticnet", **SGD), 5e-3),
        (lm.SGDClassifier(loss="squared_hinge", penalty="l1", **SGD | {"alpha": 0.3}), 5e-3),
        (lm.LinearRegression(positive=True), 1e-12),
        (lm.RidgeCV(), 1e-11),
        (lm.RidgeClassifierCV(class_weight={"ham": 2}), 1e-11),
        (lm.Lasso(0.1, positive=True, **TIGHT), 1e-9),
        (lm.ElasticNet(0.3, l1_ratio=0.7, **TIGHT), 1e-9),
        (lm.LassoCV(alphas=[0.1, 0.2], cv=2, **TIGHT), 1e-9),
        (lm.ElasticNetCV(alphas=[0.1, 0.2], l1_ratio=[0.3, 0.6], cv=2, **TIGHT), 1e-9),
        (lm.BayesianRidge(), 1e-12),
        (lm.HuberRegressor(alpha=2, **TIGHT), 1e-4),
        (lm.QuantileRegressor(quantile=0.33, alpha=0.05), 1e-9),
        (lm.PoissonRegressor(alpha=5, **NEWTON), 1e-9),
        (lm.GammaRegressor(alpha=0.3, **NEWTON), 1e-9),
        (lm.TweedieRegressor(power=1.4, **NEWTON), 1e-9),
        (lm.TweedieRegressor(**NEWTON), 1e-9),
        (logistic(2, solver="saga", l1_ratio=0.6, max_iter=10**4), 1e-6),
        (logistic(2, solver="liblinear", intercept_scaling=3, class_weight="balanced"), 1e-6),
        (logistic(solver="liblinear", intercept_scaling=3, l1_ratio=1, tol=1e-10), 1e-6),
        (lm.LogisticRegressionCV(cv=2, class_weight="balanced", **NEWTON), 1e-8),
        (LinearSVC(C=0.3, intercept_scaling=0.7, **TIGHT), 1e-6),
        (LinearSVC(C=0.3, penalty="l1", **TIGHT), 1e-6),
        (LinearSVR(epsilon=0.2, **TIGHT), 1e-6),
        (LinearSVR(loss="squared_epsilon_insensitive", **TIGHT), 1e-6),
        (SVR(kernel="linear", C=0.5, tol=1e-10), 1e-5),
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


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (lm.Lars(), VALUES),
        (lm.LassoLars(0.1), OUTPUTS),
        (lm.LassoLarsCV(cv=2), VALUES),
        (lm.LassoLarsIC(), VALUES),
        (lm.ARDRegression(threshold_lambda=3), VALUES),
        (lm.Ridge(alpha=np.array([1.0, 9.0])), OUTPUTS),
        (lm.RidgeCV(alpha_per_target=True), OUTPUTS),
        (lm.RidgeClassifier(class_weight={"a": 3}), KINDS),
        (logistic(2, class_weight="balanced"), KINDS),
        (logistic(2, solver="saga", l1_ratio=0.6, max_iter=10**4), KINDS),
        (lm.LogisticRegressionCV(cv=2, **NEWTON), KINDS),
        (LinearSVC(class_weight={"a": 3}, **TIGHT), KINDS),
        (SVC(kernel="linear", class_weight={"a": 3}, tol=1e-10), KINDS),
        (OneVsRestClassifier(logistic(class_weight="balanced")), KINDS),
        (OneVsRestClassifier(logistic()), WORDS),
        (OneVsRestClassifier(logistic()), OUTPUTS > 0),
        (MultiOutputRegressor(lm.LassoLarsIC()), OUTPUTS),
        (TransformedTargetRegressor(lm.Ridge(), transformer=StandardScaler()), VALUES),
        (make_pipeline(StandardScaler(), "passthrough", PCA(2), logistic()), WORDS),
        (GridSearchCV(make_pipeline(lm.Ridge()), {"ridge__alpha": [3, 99]}, cv=2), VALUES),
    ],
    ids=lambda value: type(value).__name__,
)
def test_paths_wrappers_and_several_outputs(estimator, y):
    fitted = clone(estimator).fit(X, y)
    assert vml.certify(fitted, X, y).distance[1] < 1e-5
    assert vml.certify(fitted, X * 1.1, y).converged is False


def test_sgd_weights_only_the_one_class_against_the_rest():
    model = lm.SGDClassifier(loss="log_loss", class_weight={"a": 3}, **SGD).fit(X, KINDS)
    assert vml.certify(model, X, KINDS).distance[1] < 0.01


def test_a_pipeline_encodes_a_frame():
    frame = pandas.DataFrame({"kind": KINDS, "x": X[:, 0]})
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = make_pipeline(encoder, lm.Ridge()).fit(frame, VALUES)
    assert vml.certify(model, frame, VALUES).converged
    with pytest.raises(vml.InvalidInput, match="ColumnTransformer cannot transform X"):
        vml.certify(model, frame[["x"]], VALUES)


@pytest.mark.parametrize(
    ("model", "y"),
    [(lm.Ridge(), OUTPUTS), (LinearSVC(**TIGHT), KINDS), (LinearSVC(**TIGHT), WORDS)],
)
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_errors_in_w_and_b_add_up_over_the_outputs(model, y, form):
    model.fit(X, y)
    model.coef_[0, 1] += 3
    model.coef_[-1, 2] += 4
    model.intercept_[-1] += 12
    certificate = vml.certify(model, form(X), y)
    assert certificate.w_distance == pytest.approx((5, 5))
    assert certificate.b_distance == pytest.approx((12, 12))
    assert certificate.distance == pytest.approx((13, 13))
    assert certificate.norm == pytest.approx(np.linalg.norm([*model.coef_.flat, *model.intercept_]))
    assert certificate.zero.size == model.coef_.size
    assert certificate.unique


def test_one_output_without_a_minimiser_leaves_none():
    counts = np.column_stack([np.exp(VALUES), 0 * VALUES])
    model = MultiOutputRegressor(lm.PoissonRegressor()).fit(X, counts + 1)
    certificate = vml.certify(model, X, counts)
    assert certificate.distance == (np.inf, np.inf)
    assert "There is no minimiser: for output 1, every y is 0" in str(certificate)


def test_a_fitted_scale_is_named():
    certificate = vml.certify(lm.HuberRegressor().fit(X, VALUES), X, VALUES)
    assert "This takes the scale_ as given." in str(certificate)


def test_sparse_coefficients():
    fitted = SVC(kernel="linear", tol=1e-10).fit(sparse.csr_matrix(X), WORDS)
    assert vml.certify(fitted, sparse.csr_matrix(X), WORDS).distance[1] < 1e-5


@pytest.mark.parametrize(
    ("estimator", "setting"),
    [
        (SVC(), "kernel='rbf'.* Refit with kernel='linear'"),
        (lm.SGDClassifier(loss="modified_huber"), "loss='modified_huber'"),
        (lm.SGDRegressor(loss="squared_epsilon_insensitive"), "Refit with epsilon=0"),
        (lm.SGDRegressor(early_stopping=True), "Refit with early_stopping=False"),
        (lm.SGDClassifier(learning_rate="pa1"), "learning_rate='pa1'"),
        (LinearSVC(multi_class="crammer_singer"), "Refit with multi_class='ovr'"),
        (lm.LassoLars(jitter=0.1), "Refit with jitter=None"),
        (lm.Lars(n_nonzero_coefs=2), "n_nonzero_coefs=2"),
        (lm.LogisticRegressionCV(refit=False), "Refit with refit=True"),
        (lm.TweedieRegressor(power=0, link="log"), "link='log'"),
        (lm.TweedieRegressor(power=3), "power=3"),
        (NuSVC(kernel="linear", nu=0.2), "objective of sklearn's NuSVC"),
        (type("Mine", (lm.Ridge,), {})(), "Mine extends Ridge"),
        (GridSearchCV(lm.Ridge(), {"alpha": [1, 2]}, refit=False), "refit=False"),
        (make_pipeline(TargetEncoder(), lm.Ridge()), "TargetEncoder's transform"),
        (make_pipeline(make_union(PCA(2, svd_solver="randomized")), lm.Ridge()), "PCA's transform"),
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
        (lambda: vml.certify(lm.Ridge().fit(X, X), X, VALUES), "3 outputs, but y has 1"),
        (lambda: vml.certify(lm.Ridge().fit(X, VALUES), X, VALUES, WEIGHTS), "brings its own"),
        (lambda: vml.certify(lm.RidgeClassifier().fit(X, WORDS), X, VALUES > 0), "classes are"),
        (lambda: vml.certify(lm.Ridge().fit(X, VALUES)), "needs the X and y"),
        (lambda: vml.certify(vml.Learner("ridge"), w=[1]), "needs the X and y"),
        (lambda: vml.certify(LinearSVC().fit(X, WORDS), X[1:], WORDS), "X has the shape"),
        (lambda: vml.certify(lm.Ridge().fit(X, VALUES), X, VALUES, offset=1), "takes no offset"),
        (lambda: vml.certify(vml.Learner("ridge"), X, VALUES, offset=1), "takes no offset"),
        (lambda: vml.certify(make_pipeline(PCA(), lm.Ridge()), X, VALUES), "not fitted"),
        (lambda: vml.certify("ridge", X, VALUES), "expected a Learner"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()
