"""Planted faults are caught and named; correct solvers raise no alarm."""

import warnings
from functools import partial

import numpy as np
import pytest
from sample_solvers import CORRECT, FAULTS, elastic_net, logistic, ridge, svm, with_fault
from scipy import optimize, special

import verifiedml as vml
from verifiedml.auditing import FAMILIES
from verifiedml.auditing.cases import Case
from verifiedml.auditing.contract import Contract
from verifiedml.auditing.instances import Instance

audit = partial(vml.audit, isolate=False)
every_loss = pytest.mark.parametrize("loss", CORRECT)
# A family of each kind. All of them together take seconds.
SOME = "teaching-set full-rank wide one-feature weak-penalty strong-penalty collinear offset"
SOME = [*SOME.split(), "uneven-scales", "imbalanced", "uneven-weights", "heavy-weights"]


def diagnoses(report):
    return {result.diagnosis for result in report.results if not result.ok}


@every_loss
@pytest.mark.parametrize("intercept", [True, False])
def test_a_correct_solver_passes_every_family(loss, intercept):
    fit = partial(CORRECT[loss], intercept=intercept)
    slow = [name for name in FAMILIES if name.startswith("many-")] if loss == "svm" else []
    inputs = {"sparse": True, "float32": True, "instances": 1, "skip": slow}
    report = audit(fit, loss=loss, intercept=intercept, **inputs)
    assert report.ok, str(report)
    assert {r.verdict for r in report.results if not FAMILIES[r.id].harsh} == {"pass"}
    assert len(report.results) > 80


@every_loss
@pytest.mark.parametrize("diagnosis", FAULTS)
def test_a_planted_fault_is_named(loss, diagnosis):
    report = audit(with_fault(loss, FAULTS[diagnosis]), loss=loss, families=SOME, instances=1)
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
    assert diagnoses(audit(with_fault("ridge", fault), loss="ridge", instances=1)) == {diagnosis}


def merges_equal_rows(X, y, lam):
    rows = np.unique(np.column_stack([X, y]), axis=0)
    return ridge(rows[:, :-1], rows[:, -1], lam)


def drops_the_last_block(X, y, lam):
    kept = len(y) // 4096 * 4096 or len(y)
    return ridge(X[:kept], y[:kept], lam)


def scales_y_as_glmnet_does(X, y, lam, sample_weight=None):
    variance = np.cov(y, aweights=sample_weight, bias=True)
    return ridge(X, y, lam / (np.sqrt(variance) or 1), sample_weight)


def standardises_by_weight(X, y, lam, sample_weight=None):
    mean = np.average(X, axis=0, weights=sample_weight)
    variance = np.average((X - mean) ** 2, axis=0, weights=sample_weight)
    deviation = np.where(variance > 1e-24, np.sqrt(variance), 1)
    w, b = ridge((X - mean) / deviation, y, lam, sample_weight)
    return w / deviation, b - mean @ (w / deviation)


@pytest.mark.parametrize(
    ("fit", "diagnosis"),
    [
        (merges_equal_rows, "equal rows count only once"),
        (drops_the_last_block, "rows are ignored after the last full block of 4,096"),
        (scales_y_as_glmnet_does, "λ is divided by the standard deviation of y"),
        (standardises_by_weight, "features are standardised"),
    ],
)
def test_one_cause_has_one_diagnosis_across_all_families(fit, diagnosis):
    assert diagnoses(audit(fit, loss="ridge")) == {diagnosis}


def screens_once(X, y, lam):
    is_kept = np.abs((y - y.mean()) @ X) > 0.7 * lam
    return elastic_net(X * is_kept, y, lam)


def clips(X, y, lam):
    w, b = elastic_net(X, y, lam)
    return np.maximum(w, 0), b


@pytest.mark.parametrize(
    ("fit", "bounds", "diagnoses_wanted"),
    [
        (elastic_net, None, []),
        (partial(elastic_net, bounds=(-0.1, 0.3)), (-0.1, 0.3), []),
        (partial(elastic_net, l1_ratio=0.3), None, ["the L1 and L2 shares are swapped"]),
        (screens_once, None, ["the support is wrong"]),
        (elastic_net, (0, None), ["the bounds are ignored"]),
        (clips, (0, None), ["w is clipped to the bounds after the fit"]),
    ],
)
def test_the_faults_of_an_elastic_net_are_named(fit, bounds, diagnoses_wanted):
    families = ["full-rank", "correlated", "suppressor", "early-suppressor", "threshold"]
    report = audit(fit, loss="ridge", l1_ratio=0.7, bounds=bounds, families=families)
    assert [words.partition(":")[0] for words in diagnoses(report)] == diagnoses_wanted


def test_an_active_set_that_never_drops_a_feature_is_caught():
    def greedy(X, y, _):
        w, active = np.zeros(X.shape[1]), []
        while (slopes := X.T @ (y - X @ w)).max() > 1e-9 and len(active) < len(w):
            active.append(slopes.argmax())
            w[active] = np.linalg.lstsq(X[:, active], y)[0]
        return np.maximum(w, 0)

    conventions = {"loss": "ridge", "intercept": False, "penalty_factor": 0, "bounds": (0, None)}
    run = partial(audit, families="decoy", **conventions)
    assert run(greedy).results[0].verdict == "wrong"
    assert run(lambda X, y, _: optimize.nnls(X, y)[0]).ok


def test_classes_balanced_without_the_sample_weights_are_named():
    def fit(X, y, lam, sample_weight=None):
        factors = len(y) / 2 / np.where(y > 0, (y > 0).sum(), (y < 0).sum())
        return logistic(X, y, lam, factors * (1 if sample_weight is None else sample_weight))

    run = partial(audit, fit, loss="logistic", families=[*SOME, "label-weights"])
    assert diagnoses(run(class_weight="balanced")) == {"classes are balanced by rows, not weights"}
    assert run(class_weight="balanced-rows").ok


def test_a_theory_that_fails_on_one_family_is_not_named():
    def fit(X, y, lam):
        w, b = ridge(X, y, 2 * lam)
        return (w[::-1] if X.shape[1] > len(X) else w), b

    (diagnosis,) = diagnoses(audit(fit, loss="ridge", families=SOME[:-2]))
    assert diagnosis.startswith("the cause is unknown")


def test_a_theory_that_drops_the_only_row_of_a_class_is_passed_over():
    def fit(X, y, lam):
        best = vml.solve(vml.Learner("multinomial", lam, intercept=True), X, y)
        return best.w**3, best.b

    report = audit(fit, loss="multinomial", families=["few-rows", "one-row"])
    assert diagnoses(report).pop().startswith("the cause is unknown")


def test_the_witness_shows_what_the_diagnosis_says():
    report = audit(drops_the_last_block, loss="ridge", families="many-rows")
    assert len(report.results[0].witness["y"]) > 4096


def test_weights_that_slip_after_a_block_of_rows_are_found():
    def fit(X, y, lam, sample_weight=None):
        weights = (
            sample_weight if sample_weight is None else np.resize(sample_weight[:1024], len(y))
        )
        return ridge(X, y, lam, weights)

    failed = [result.id for result in audit(fit, loss="ridge").results if not result.ok]
    assert failed == ["planted-weights", "many-weighted-rows"]


def test_a_missing_penalty_is_named():
    report = audit(lambda X, y, lam: ridge(X, y, 0), loss="ridge", families=["full-rank", "offset"])
    assert diagnoses(report) == {"the penalty is left out"}


def test_the_squared_hinge_is_named():
    report = audit(partial(svm, squared=True), loss="svm", families=SOME, instances=1)
    assert diagnoses(report) == {"the loss is the squared hinge"}


def test_the_squared_hinge_passes_if_it_is_declared():
    assert audit(partial(svm, squared=True), loss="squared-hinge", families=SOME, instances=1).ok


def test_another_loss_is_named():
    report = audit(logistic, loss="svm", families=SOME, instances=1)
    assert diagnoses(report) == {"it minimises the logistic loss"}


def test_centring_without_the_weights_is_found_where_it_hides():
    def fit(X, y, lam, sample_weight=None):
        if isinstance(X, np.ndarray):
            return ridge(X, y, lam, sample_weight)
        X = X.toarray()
        w, _ = ridge(X - X.mean(axis=0), y - y.mean(), lam, sample_weight, intercept=False)
        return w, y.mean() - X.mean(axis=0) @ w

    run = partial(audit, fit, loss="ridge", instances=1)
    assert run().ok
    report = run(sparse=True)
    assert diagnoses(report) == {"centring ignores the weights"}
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
    (diagnosis,) = diagnoses(audit(partial(descend, steps=steps), loss="ridge", families=SOME[:-2]))
    assert diagnosis.startswith("stops early")


def test_stopping_early_is_not_named_without_evidence():
    def hides_its_steps(X, y, lam):
        return descend(X, y, lam, 2)

    def nears_a_wrong_point(X, y, lam, steps=8):
        w, b = descend(X, y, lam, steps)
        return np.sign(w) * w**2, b

    for fit in (hides_its_steps, nears_a_wrong_point):
        report = audit(fit, loss="ridge", families=["full-rank", "weak-penalty", "imbalanced"])
        (diagnosis,) = diagnoses(report)
        assert diagnosis.startswith("the cause is unknown")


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


def test_a_warning_excuses_an_answer_only_on_harsh_or_expected_families():
    run = partial(audit, warning(descend), loss="ridge")
    ordinary, harsh = ["full-rank", "offset"], ["full-rank", "timestamps"]
    for families in (ordinary, harsh):
        assert [r.verdict for r in run(families=families).results] == ["pass", "unconverged"]
    assert not run(families=ordinary).ok
    assert "--expected offset" in str(run(families=ordinary))
    assert run(families=ordinary, expected="offset").ok
    assert run(families=harsh).ok
    assert not run(families=harsh, strict=True).ok
    assert not audit(descend, loss="ridge", families=harsh, expected="timestamps").ok


def test_a_warning_does_not_excuse_the_optimum_of_another_objective():
    doubled = warning(lambda X, y, lam: ridge(X, y, 2 * lam))
    report = audit(doubled, loss="ridge", families=SOME[:-2], expected=SOME)
    assert {result.verdict for result in report.results if not result.ok} == {"wrong"}


def test_the_wrong_labels_are_named():
    run = partial(audit, loss="logistic", families=["full-rank", "weak-penalty", "strong-penalty"])
    report = run(lambda X, y, lam: logistic(X, 2 * y - 1, lam))
    assert diagnoses(report) == {"expects the labels 0 and 1"}
    report = run(lambda X, y, lam: logistic(X, 2 * y - 1, lam * len(y)))
    assert diagnoses(report) == {"expects the labels 0 and 1, and λ is scaled by n"}


def test_an_ignored_lam_is_named_in_the_solver_s_own_terms():
    report = audit(lambda X, y, lam: ridge(X, y, len(y)), loss="ridge", mean_loss=True, instances=1)
    assert diagnoses(report) == {"λ is ignored: it behaves as if λ were always 1.00"}


def test_a_misread_memory_layout_is_named():
    def fit(X, y, lam):
        return ridge(X.ravel(order="K").reshape(X.shape), y, lam)

    assert diagnoses(audit(fit, loss="ridge", instances=1)) == {
        "the cause is unknown; the fault depends on column-major input"
    }


def test_a_trigger_is_not_repeated_with_further_traits():
    def fit(X, y, lam, sample_weight=None):
        w, b = ridge(X, y, lam, sample_weight)
        is_wrong = (sample_weight is not None and len(y) > 20) or np.isfortran(X)
        is_spared = sample_weight is not None and len(y) == 250  # where "many rows" are cut to
        return w + np.sin(w) * (is_wrong and not is_spared), b

    families = ["uneven-weights", "many-weighted-rows", "column-major"]
    assert diagnoses(audit(fit, loss="ridge", families=families, instances=1)) == {
        "the cause is unknown; the fault depends on weights, or depends on column-major input"
    }


def test_an_unused_timestamp_may_stand_in_for_the_intercept():
    rng = np.random.default_rng(0)
    x, time = rng.standard_normal(50), 1e9 + 0.01 * rng.standard_normal(50)
    instance = Instance(np.column_stack([x, time]), x + 3, 1.0)
    case = Case.of(Contract("ridge", l1_ratio=1), instance, 1e-3)
    w, b = case.w, case.b
    assert w[1] == 0
    assert case.accepts([w[0], b / 1e9], 0)
    assert not case.accepts(w, 0)
    assert not case.accepts(w, 0.9 * b)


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
