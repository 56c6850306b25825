"""Planted faults are caught and named; correct solvers raise no alarm."""

import warnings
from functools import partial

import numpy as np
import pytest
from sample_solvers import CORRECT, FAULTS, logistic, ridge, svm, with_fault
from scipy import optimize, special

import verifiedml as vml
from verifiedml.auditing import FAMILIES

audit = partial(vml.audit, isolate=False)
every_loss = pytest.mark.parametrize("loss", CORRECT)
# The large family only makes the sample SVM slow.
SMALL = [name for name in FAMILIES if not any(w in name for w in ("planted", "sparse", "float32"))]


def diagnoses(report):
    return {result.diagnosis for result in report.results if not result.ok}


@every_loss
@pytest.mark.parametrize("intercept", [True, False])
def test_a_correct_solver_passes_every_family(loss, intercept):
    fit = partial(CORRECT[loss], intercept=intercept)
    report = audit(fit, loss=loss, intercept=intercept, sparse=True, float32=True)
    assert [(r.id, r.verdict) for r in report.results] == [(name, "pass") for name in FAMILIES]
    assert report.ok


@every_loss
@pytest.mark.parametrize("diagnosis", FAULTS)
def test_a_planted_fault_is_named(loss, diagnosis):
    report = audit(with_fault(loss, FAULTS[diagnosis]), loss=loss, families=SMALL, instances=1)
    assert diagnoses(report) == {diagnosis}
    assert {result.verdict for result in report.results} <= {"wrong", "pass"}
    (witness,) = (result.witness for result in report.results if result.witness)
    assert np.size(witness["X"]) <= 12


@pytest.mark.parametrize(
    ("diagnosis", "fault"),
    [
        ("λ is divided by n twice", lambda f, X, y, lam, s: f(X, y, lam / len(y) ** 2, s)),
        ("λ and C = 1/λ are confused", lambda f, X, y, lam, s: f(X, y, 1 / lam, s)),
        (
            "y is centred, but X is not",
            lambda f, X, y, lam, s: (f(X, y - y.mean(), lam, s, intercept=False)[0], y.mean()),
        ),
        ("no intercept is fitted", lambda f, X, y, lam, s: f(X, y, lam, s, intercept=False)),
        ("weights are squared", lambda f, X, y, lam, s: f(X, y, lam, s if s is None else s**2)),
        (
            "weights are rescaled to a mean of 1",
            lambda f, X, y, lam, s: f(X, y, lam, s if s is None else s / s.mean()),
        ),
        (
            "the last row is ignored",
            lambda f, X, y, lam, s: f(X[:-1], y[:-1], lam, s if s is None else s[:-1]),
        ),
        (
            "the intercept is penalised, and λ is scaled by n",
            lambda f, X, y, lam, s: f(X, y, lam * len(y), s, b_penalty=1),
        ),
    ],
)
def test_other_faults_are_named(diagnosis, fault):
    assert diagnoses(audit(with_fault("ridge", fault), loss="ridge")) == {diagnosis}


def test_weights_that_slip_after_a_block_of_rows_are_found():
    def fit(X, y, lam, sample_weight=None):
        weights = (
            sample_weight if sample_weight is None else np.resize(sample_weight[:1024], len(y))
        )
        return ridge(X, y, lam, weights)

    assert [r.id for r in audit(fit, loss="ridge").results if not r.ok] == ["planted-weights"]


def test_a_missing_penalty_is_named():
    report = audit(lambda X, y, lam: ridge(X, y, 0), loss="ridge", families=["full-rank", "offset"])
    assert diagnoses(report) == {"the penalty is left out"}


def test_the_squared_hinge_is_named():
    report = audit(partial(svm, squared=True), loss="svm", families=SMALL, instances=1)
    assert diagnoses(report) == {"the loss is the squared hinge"}


def test_another_loss_is_named():
    report = audit(logistic, loss="svm", families=SMALL, instances=1)
    assert diagnoses(report) == {"it minimises the logistic loss"}


def test_centring_without_the_weights_is_found_where_it_hides():
    def fit(X, y, lam, sample_weight=None):
        if isinstance(X, np.ndarray):
            return ridge(X, y, lam, sample_weight)
        X = X.toarray()
        w, _ = ridge(X - X.mean(axis=0), y - y.mean(), lam, sample_weight, intercept=False)
        return w, y.mean() - X.mean(axis=0) @ w

    assert audit(fit, loss="ridge").ok
    report = audit(fit, loss="ridge", sparse=True)
    assert [(r.id, r.diagnosis) for r in report.results if not r.ok] == [
        ("sparse-weights", "centring ignores the weights")
    ]
    (witness,) = (result.witness for result in report.results if result.witness)
    assert witness["sparse"]
    assert witness["sample_weight"]


def descend(X, y, lam, steps=100):
    Z = np.column_stack([X, np.ones(len(y))])
    hessian = Z.T @ Z + lam * np.diag(np.append(np.ones(X.shape[1]), 0))
    point, longest = np.zeros(Z.shape[1]), 1 / np.linalg.eigvalsh(hessian)[-1]
    for _ in range(steps):
        point -= longest * (hessian @ point - Z.T @ y)
    return point[:-1], point[-1]


@pytest.mark.parametrize("steps", [2, 15, 1000])
def test_stopping_early_is_named(steps):
    found = diagnoses(audit(partial(descend, steps=steps), loss="ridge"))
    assert found
    assert all(diagnosis.startswith("stops early") for diagnosis in found), found


def test_a_second_stopping_rule_is_found_by_large_means():
    def fit(X, y, lam, ftol):
        def value(point):
            w, margins = point[:-1], y * (X @ point[:-1] + point[-1])
            pulls = y * special.expit(-margins)
            gradient = np.append(lam * w - pulls @ X, -pulls.sum())
            return np.logaddexp(0, -margins).sum() + lam * w @ w / 2, gradient

        options = {"gtol": 1e-10, "ftol": ftol}
        start = np.zeros(X.shape[1] + 1)
        point = optimize.minimize(value, start, jac=True, method="L-BFGS-B", options=options).x
        return point[:-1], point[-1]

    run = partial(audit, loss="logistic", families=["full-rank", "offset"])
    assert run(partial(fit, ftol=1e-15)).ok
    assert [r.verdict for r in run(partial(fit, ftol=2.2e-9)).results] == ["pass", "wrong"]


def warning(fit):
    def doubtful(X, y, lam):
        warnings.warn("failed to converge", stacklevel=1)
        return fit(X, y, lam)

    return doubtful


def test_a_warning_excuses_only_an_unfinished_answer():
    unfinished = audit(warning(descend), loss="ridge")
    assert {result.verdict for result in unfinished.results} == {"pass", "unconverged"}
    assert unfinished.ok
    assert not audit(warning(descend), loss="ridge", strict=True).ok

    elsewhere = audit(warning(lambda X, y, lam: ridge(X, y, 2 * lam)), loss="ridge")
    assert {result.verdict for result in elsewhere.results if not result.ok} == {"wrong"}

    def diverges(X, y, lam):
        return ridge(X, y, lam) if X.shape[1] > 1 else ([1e200], 0)

    (failed,) = (r for r in audit(warning(diverges), loss="ridge").results if not r.ok)
    assert (failed.id, failed.verdict) == ("one-feature", "unconverged")
    assert failed.diagnosis.startswith("diverges")


def test_the_wrong_labels_are_named():
    run = partial(audit, loss="logistic", families=["full-rank", "weak-penalty", "strong-penalty"])
    report = run(lambda X, y, lam: logistic(X, 2 * y - 1, lam))
    assert diagnoses(report) == {"expects the labels 0 and 1"}
    report = run(lambda X, y, lam: logistic(X, 2 * y - 1, lam * len(y)))
    assert diagnoses(report) == {"expects the labels 0 and 1, and λ is scaled by n"}


def test_an_ignored_lam_is_named_in_the_solver_s_own_terms():
    report = audit(lambda X, y, lam: ridge(X, y, len(y)), loss="ridge", mean_loss=True)
    assert diagnoses(report) == {"λ is ignored: it behaves as if λ were always 1.00"}


def test_a_misread_memory_layout_is_named():
    def fit(X, y, lam):
        return ridge(X.ravel(order="K").reshape(X.shape), y, lam)

    assert diagnoses(audit(fit, loss="ridge")) == {"mishandles column-major input"}


def test_any_optimal_intercept_of_the_svm_is_right():
    def at_end(end, beyond):
        def fit(X, y, lam):
            best = vml.solve(vml.Learner("svm", lam, intercept=True), X, y)
            low, high = best.certificate.optimal_b
            assert high - low > 0.01
            return best.w, (low - beyond, high + beyond)[end]

        return audit(fit, loss="svm", families="balanced").results[0].verdict

    verdicts = [at_end(end, beyond) for beyond in (0, 0.01) for end in (0, 1)]
    assert verdicts == ["pass", "pass", "wrong", "wrong"]


def test_the_tolerance_is_honoured_and_follows_the_dtype():
    def off_by(share):
        def fit(X, y, lam):
            w, b = ridge(X, y, lam)
            return w * (1 + share), b

        return partial(audit, fit, loss="ridge", float32=True, families=["full-rank", "float32"])

    assert off_by(9e-4)().ok
    in_doubles, in_singles = off_by(1.2e-3)().results
    assert (in_doubles.verdict, in_singles.verdict) == ("wrong", "pass")
    assert in_doubles.errors["w"] == pytest.approx(1.2e-3, rel=1e-6)
    assert [r.verdict for r in off_by(3e-6)(tolerance=1e-6).results] == ["wrong", "pass"]


@pytest.mark.parametrize(
    ("declared", "fit"),
    [
        ({"takes_c": True}, lambda X, y, C, s: logistic(X, y, 1 / C, s)),
        ({"mean_loss": True}, lambda X, y, lam, s: logistic(X, y, lam, s / s.sum())),
        ({"mean_loss": "rows"}, lambda X, y, lam, s: logistic(X, y, lam, s / len(y))),
        ({"penalty_factor": 1}, lambda X, y, lam, s: logistic(X, y, 2 * lam, s)),
        ({"labels": (0, 1)}, lambda X, y, lam, s: logistic(X, 2 * y - 1, lam, s)),
        ({"labels": (2, 1)}, lambda X, y, lam, s: logistic(X, 3 - 2 * y, lam, s)),
        ({"penalised_intercept": True}, lambda X, y, lam, s: logistic(X, y, lam, s, b_penalty=1)),
        (
            {"takes_c": True, "mean_loss": True, "penalised_intercept": 0.25},
            lambda X, y, C, s: logistic(X, y, 1 / C, s / s.sum(), b_penalty=0.25),
        ),
    ],
)
def test_a_convention_passes_only_if_declared(declared, fit):
    run = partial(audit, fit, loss="logistic", families=["full-rank", "uneven-weights"])
    assert run(**declared).ok
    assert not run().ok
