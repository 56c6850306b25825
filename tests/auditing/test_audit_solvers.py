"""Solvers that misbehave, estimators, and the reproducers of their findings."""

import ctypes
import os
import re
import subprocess
import sys
import threading
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from sample_solvers import ridge
from sklearn import linear_model, pipeline, svm

import verifiedml as vml
from verifiedml.auditing import FAMILIES
from verifiedml.auditing.cases import Case
from verifiedml.auditing.contract import Contract
from verifiedml.auditing.instances import Instance
from verifiedml.reporting import Report

FEW = ["full-rank", "one-feature", "strong-penalty"]
FACTOR = 1
DOUBLED = {"penalty_factor": 1}


def rerun(result, tmp_path):
    (tmp_path / "finding.py").write_text(result.reproducer, encoding="utf-8")
    # The reproducer finds this file by itself, but not the helpers that pytest puts on the path.
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, "finding.py"]
    return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8")


def on_one_feature(misbehave):
    return lambda X, y, lam: ridge(X, y, lam) if X.shape[1] > 1 else misbehave(X, y, lam)


def raises(error):
    def misbehave(X, y, lam):
        raise error

    return misbehave


def wraps_its_error(X, y, lam):
    try:
        return X[0, 1], 0
    except IndexError as error:
        raise ValueError("fit failed") from error


def warns(message, category):
    def misbehave(X, y, lam):
        warnings.warn(message, category, stacklevel=1)
        return [0.0], 0.0

    return misbehave


def centres_in_place(X, y, lam):
    answer = ridge(X, y, lam)
    X -= X.mean(axis=0)
    return answer


@pytest.mark.parametrize(
    ("misbehave", "verdict", "words"),
    [
        (lambda X, y, lam: ([np.nan], 0), "crashed", "NaN"),
        (lambda X, y, lam: ([1], np.inf), "crashed", "infinity"),
        (lambda X, y, lam: ([sys.float_info.max], 0), "wrong", "outside"),
        (lambda X, y, lam: ([1, 2], 0), "crashed", "shape (2,)"),
        (lambda X, y, lam: (["a"], 0), "crashed", "cannot be read"),
        (lambda X, y, lam: None, "crashed", "not a pair"),
        (lambda X, y, lam: X.squeeze() @ np.ones(1), "crashed", "raised ValueError"),
        (lambda X, y, lam: sys.exit(0), "crashed", "SystemExit"),
        (centres_in_place, "crashed", "changed its input X"),
        (raises(RuntimeError("boom")), "crashed", "boom"),
        (raises(ValueError("needs two features")), "refused", "needs two features"),
        (raises(ValueError("the iterate is NaN")), "crashed", "NaN"),
        (wraps_its_error, "crashed", "fit failed"),
        (warns("the default convergence test will change", FutureWarning), "wrong", "outside"),
        (warns("converged after 1 iteration", UserWarning), "wrong", "outside"),
        (warns("didn't converge", UserWarning), "unconverged", "didn't"),
        (raises(NotImplementedError()), "refused", "NotImplementedError"),
        (raises(RuntimeError("did not converge")), "unconverged", "did not converge"),
    ],
)
def test_misbehaviour_is_a_result_and_the_audit_goes_on(misbehave, verdict, words):
    report = vml.audit(on_one_feature(misbehave), loss="ridge", families=FEW, isolate=False)
    assert [result.verdict for result in report.results] == ["pass", verdict, "pass"]
    assert words in report.results[1].message
    assert not report.ok
    assert Report.from_json(report.to_json()) == report


@pytest.mark.parametrize(
    ("misbehave", "words"),
    [
        (lambda X, y, lam: time.sleep(600), "no answer within 2 s"),
        (lambda X, y, lam: os.kill(os.getpid(), 9), "signal 9"),
        (lambda X, y, lam: (print("last words", flush=True), os._exit(3)), "printed: last words"),
    ],
)
def test_a_hang_or_a_death_is_survived(misbehave, words, monkeypatch):
    monkeypatch.setattr("verifiedml.auditing.shrinking._MAX_FITS", 2)
    report = vml.audit(
        on_one_feature(misbehave), loss="ridge", families=FEW, timeout=2, instances=1
    )
    assert [result.verdict for result in report.results] == ["pass", "crashed", "pass"]
    assert words in report.results[1].message


def test_the_largest_answer_is_reported_at_a_tight_tolerance():
    report = vml.audit(
        lambda X, y, lam: (np.full(X.shape[1], sys.float_info.max), 0),
        loss="ridge",
        families=FEW,
        tolerance=1e-10,
        isolate=False,
    )
    assert {result.verdict for result in Report.from_json(report.to_json()).results} == {"wrong"}


def test_a_solver_that_never_answers_is_given_up():
    report = vml.audit(lambda X, y, lam: time.sleep(600), loss="ridge", timeout=0.1, jobs=1)
    assert (len(report.results), report.complete, report.ok) == (4, False, False)


def test_a_solver_that_declines_everything_is_not_ok_even_if_that_is_expected():
    declines = raises(NotImplementedError())
    assert not vml.audit(declines, loss="ridge", isolate=False, families=FEW, expected=FEW).ok
    assert not vml.audit(declines, loss="ridge", isolate=False, families="timestamps").ok


def scaled_by_a_global(X, y, lam):
    print("this must not disturb the audit")
    return ridge(X, y, FACTOR * lam)


def test_the_solver_is_audited_as_it_is_now(monkeypatch):
    assert vml.audit(scaled_by_a_global, loss="ridge", families=FEW).ok
    monkeypatch.setitem(globals(), "FACTOR", 2)
    report = vml.audit(scaled_by_a_global, loss="ridge", families=FEW)
    assert not report.ok
    assert "audited in the calling one" in report.notes[-1]


def test_what_cannot_be_pickled_says_what_to_do():
    held = threading.Lock(), ctypes.pointer(ctypes.c_int())

    def fit(X, y, lam):
        return held and ridge(X, y, lam)

    with pytest.raises(vml.InvalidInput, match="isolate=False"):
        vml.audit(fit, loss="ridge")
    assert vml.audit(fit, loss="ridge", isolate=False, families=FEW).ok


def test_a_function_gets_only_what_it_takes():
    seen = set()

    def fit(X, y, lam, max_iter=5):
        seen.add((type(X).__name__, str(X.dtype), max_iter))
        return ridge(X, y, lam)

    report = vml.audit(fit, loss="ridge", isolate=False, instances=1)
    assert seen == {("ndarray", dtype, 5) for dtype in ("float64", "int64", "uint8", "bool")}
    assert "weights, sparse, float32" in " ".join(report.notes)
    vml.audit(fit, loss="ridge", isolate=False, sparse=True, float32=True, instances=1)
    assert {
        ("csr_array", "float64", 5),
        ("csc_array", "float64", 5),
        ("ndarray", "float32", 5),
    } < seen


def test_without_an_intercept_w_alone_is_an_answer():
    def fit(X, y, lam):
        return ridge(X, y, lam, intercept=False)[0].tolist()

    assert vml.audit(fit, loss="ridge", intercept=False, isolate=False, families=FEW).ok


def test_a_budget_draws_more_instances():
    report = vml.audit(ridge, loss="ridge", families=FEW, instances=1, budget=1, isolate=False)
    assert report.ok
    assert sum(result.instances for result in report.results) > 3


def test_the_seed_decides_the_instances():
    def errors(**options):
        report = vml.audit(partial(ridge, b_penalty=1), loss="ridge", families=FEW, **options)
        return [result.errors["w"] for result in report.results]

    assert errors(jobs=2) == pytest.approx(errors(isolate=False))
    assert errors(seed=1, isolate=False) != pytest.approx(errors(isolate=False))


@pytest.mark.parametrize(
    "estimator",
    [
        linear_model.Ridge(),
        linear_model.RidgeClassifier(),
        linear_model.LogisticRegression(solver="newton-cholesky", fit_intercept=False),
    ],
    ids=repr,
)
def test_correct_estimators_pass_everything(estimator):
    before = estimator.get_params()
    report = vml.audit(estimator, isolate=False, instances=1)
    assert report.ok, str(report)
    assert len(report.results) > 0.8 * len(FAMILIES)
    assert "tight settings" in str(report)
    assert estimator.get_params() == before
    assert not hasattr(estimator, "coef_")


@pytest.mark.parametrize(
    "estimator",
    [
        linear_model.LinearRegression(positive=True),
        linear_model.Ridge(solver="lsqr", fit_intercept=False, copy_X=False),
        linear_model.Ridge(positive=True),
        linear_model.Lasso(),
        linear_model.LassoLars(),
        linear_model.ElasticNet(l1_ratio=0.2, positive=True),
        linear_model.LogisticRegression(class_weight="balanced"),
        linear_model.LogisticRegression(class_weight={0: 1, 1: 4}),
        linear_model.PoissonRegressor(),
        linear_model.GammaRegressor(),
        linear_model.TweedieRegressor(power=1.5),
        linear_model.QuantileRegressor(quantile=0.8),
        svm.LinearSVC(fit_intercept=False),
        svm.SVR(kernel="linear"),
    ],
    ids=repr,
)
def test_the_objective_is_read_off_an_estimator(estimator):
    run = partial(vml.audit, estimator, isolate=False, families=["full-rank", "imbalanced"])
    assert run().ok
    if not isinstance(estimator, linear_model.LinearRegression):
        assert not run(penalty_factor=3).ok


def test_several_classes_are_audited():
    run = partial(vml.audit, linear_model.LogisticRegression(), isolate=False, instances=1)
    assert run(families=["three-classes", "classes-weights"]).ok
    (found,) = run(families="three-classes", penalty_factor=1).results
    assert found.diagnosis == "behaves as if λ were 2.00 times smaller"


class QuietAtItsDefaults:
    """It says that it failed only if it is asked for more than it can give."""

    def __init__(self, lam=1.0, tol=1e-4):
        self.lam, self.tol = lam, tol

    def fit(self, X, y):
        self.coef_, self.intercept_ = ridge(X, y, self.lam)
        if X.mean() > 1e3:
            self.coef_ = self.coef_ / 2
            if self.tol < 1e-6:
                warnings.warn("did not converge", stacklevel=1)


def test_a_tight_setting_does_not_excuse_a_silent_fault_at_the_defaults():
    families = ["full-rank", "large-mean"]
    report = vml.audit(QuietAtItsDefaults(), loss="ridge", families=families, isolate=False)
    assert [result.verdict for result in report.results] == ["pass", "wrong"]
    assert "at the default settings" in report.results[1].message


@pytest.mark.parametrize(("lam", "is_within_gap"), [(0.99, True), (0.98, False)])
def test_a_lasso_may_stop_at_the_usual_duality_gap_but_only_at_its_defaults(lam, is_within_gap):
    # The optimal weight is λ − 1. At w = 0 the objective is too high by (1 − λ)² of itself.
    contract = Contract("ridge", mean_loss=True, l1_ratio=1)
    case = Case.of(contract, Instance(np.array([[1.0], [3.0]]), np.array([6.0, 4.0]), lam), 1e-3)
    assert not case.accepts([0.0], 5.0)
    assert case.at_default_settings().accepts([0.0], 5.0) == is_within_gap


def test_a_model_without_an_l1_term_is_not_allowed_that_gap():
    # At w = 0 the objective is too high by 1/(1 + λ) of itself.
    instance = Instance(np.array([[1.0], [3.0]]), np.array([6.0, 4.0]), 1e4)
    case = Case.of(Contract("ridge", mean_loss=True), instance, 1e-3).at_default_settings()
    assert case.accepts(case.w, case.b)
    assert not case.accepts([0.0], 5.0)


def test_the_mean_loss_of_stochastic_descent_is_translated():
    report = vml.audit(linear_model.SGDRegressor(), families="strong-penalty", tolerance=0.02)
    assert report.results[0].verdict == "pass"


def test_the_settings_can_be_tested_as_given():
    sloppy = linear_model.LogisticRegression(tol=0.1)
    assert vml.audit(sloppy, families=FEW, isolate=False).ok
    report = vml.audit(sloppy, families=FEW, isolate=False, as_given=True)
    assert not report.ok
    assert "at the given settings" in str(report)
    assert vml.audit(linear_model.LogisticRegression(), families=FEW, as_given=True).ok


@pytest.mark.parametrize(
    ("estimator", "family", "words"),
    [
        (svm.LinearSVC(loss="hinge"), "strong-penalty", "is penalised"),
        (svm.SVC(kernel="linear"), "offset", "feature means far from 0"),
        (linear_model.LogisticRegression(), "large-mean", "feature means far from 0|stops early"),
        (linear_model.PoissonRegressor(), "mixed-units", "unusual scale|stops early"),
    ],
)
def test_the_known_faults_of_scikit_learn_are_found(estimator, family, words, tmp_path):
    report = vml.audit(estimator, families=family, isolate=False)
    assert not report.ok
    assert re.search(words, report.results[0].diagnosis)
    assert "Reproduced: the answer is not the optimum" in rerun(report.results[0], tmp_path).stderr


def test_a_fault_that_needs_weights_is_traced_to_them():
    def fit(X, y, lam, sample_weight=None):
        w, b = ridge(X, y, lam, sample_weight)
        return (w if sample_weight is None else w[::-1]), b

    (found,) = vml.audit(fit, loss="ridge", families="heavy-weights", isolate=False).results
    assert "depends on weights" in found.diagnosis


def test_a_declared_penalty_on_the_intercept_follows_its_scaling():
    estimator = svm.LinearSVC(loss="hinge", intercept_scaling=3)
    assert vml.audit(estimator, penalised_intercept=True, families=FEW, isolate=False).ok


class DoubledRidge(linear_model.Ridge):
    def fit(self, X, y, sample_weight=None):
        self.coef_, self.intercept_ = ridge(X, y, 2 * self.alpha, sample_weight)


class CachingRidge:
    """No base class and no get_params. It keeps the data of its first fit."""

    def __init__(self, lam=1.0):
        self.lam, self.X = lam, None

    def fit(self, X, y):
        self.X = X if self.X is None else self.X
        self.coef_, self.intercept_ = ridge(self.X, y, self.lam)


@pytest.mark.parametrize(
    ("solver", "options", "diagnosis", "last_words"),
    [
        (DoubledRidge, {"families": "sparse-float32"}, "2.00 times larger", "not the optimum."),
        (CachingRidge(), {"instances": 1}, "an earlier fit leaks", "not the optimum."),
        (centres_in_place, {"loss": "ridge", "families": FEW}, "", "changed its input."),
        (linear_model.Lasso(), DOUBLED | {"families": "sparse-unsorted"}, "", "not the optimum."),
        (
            linear_model.LogisticRegression(),
            DOUBLED | {"families": "three-classes"},
            "",
            "optimum.",
        ),
        (linear_model.QuantileRegressor(), DOUBLED | {"families": "ties"}, "", "not the optimum."),
    ],
)
def test_a_reproducer_needs_only_numpy_and_the_solver(
    solver, options, diagnosis, last_words, tmp_path
):
    report = vml.audit(solver, isolate=False, reproducers=tmp_path / "out", **options)
    (found,) = (result for result in report.results if result.reproducer)
    assert diagnosis in found.diagnosis
    assert Path(found.replay.split()[-1]).read_text(encoding="utf-8") == found.reproducer
    assert "import verifiedml" not in found.reproducer
    done = rerun(found, tmp_path)
    assert (done.returncode, done.stderr.strip()[-len(last_words) :]) == (1, last_words)


class LookAlikeRidge:
    def __init__(self, alpha=0.01, lam=1.0, **options):
        self.alpha, self.lam, self.options, self._derived = alpha, lam, options, lam

    def fit(self, X, y, weights=None):
        lam = self._derived * self.options.get("factor", 1)
        self.coef_, self.intercept_ = ridge(X, y, lam, weights)


def test_a_look_alike_keeps_its_options(tmp_path):
    report = vml.audit(LookAlikeRidge(), isolate=False, instances=1)
    assert report.ok
    assert "uneven-weights" in [result.id for result in report.results]
    (found,) = vml.audit(LookAlikeRidge(factor=2), isolate=False, families="wide").results
    assert "Reproduced: the answer is not" in rerun(found, tmp_path).stderr
    (found,) = vml.audit(LookAlikeRidge(factor=2, x=len), isolate=False, families="wide").results
    assert rerun(found, tmp_path).returncode == 2


def test_a_classifier_gets_whole_labels():
    class Counting(linear_model.LogisticRegression):
        def fit(self, X, y):
            assert np.bincount(y).all()
            return super().fit(X, y)

    assert vml.audit(Counting(), families=FEW, isolate=False).ok


def test_a_script_without_a_guard_is_not_imported_but_its_solver_can_be_pasted(tmp_path):
    solver = (
        "def solver(X, y, lam):\n"
        "    return np.linalg.solve(X.T @ X + 2 * lam * np.eye(X.shape[1]), X.T @ y), 0\n"
    )
    (tmp_path / "script.py").write_text(
        f"import numpy as np, verifiedml as vml\n{solver}"
        "print(vml.audit(solver, loss='ridge', intercept=False, families='wide', reproducers='.'))"
    )
    run = partial(subprocess.run, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert "2.00 times larger" in run([sys.executable, "script.py"]).stdout
    (path,) = tmp_path.glob("reproduce_*")
    reproducer = path.read_text("utf-8")
    for pasted, status in (("", 2), (solver, 1), (solver.replace("2 * lam", "lam"), 0)):
        path.write_text(pasted + reproducer, "utf-8")
        assert run([sys.executable, path]).returncode == status


def test_a_file_is_never_mistaken_for_an_imported_module_of_its_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "sample_solvers.py").write_text("def ridge(X, y, lam): return X[0], 0")
    with pytest.raises(vml.InvalidInput, match="'sample_solvers' is taken by"):
        vml.audit(f"{tmp_path}/sample_solvers.py:ridge", loss="ridge", families="wide")


def test_an_unwritable_folder_costs_no_verdict(tmp_path):
    (tmp_path / "file").touch()
    options = {"families": "wide", "isolate": False, "reproducers": tmp_path / "file"}
    (found,) = vml.audit(DoubledRidge, **options).results
    assert (found.verdict, found.replay) == ("wrong", None)
    assert "cannot write" in found.message


def test_a_nameless_solver_is_asked_for_and_its_words_stay_text(tmp_path):
    fit = raises(RuntimeError('"""\rprint("ran")'))
    (found,) = vml.audit(fit, loss="ridge", families="wide", isolate=False).results
    done = rerun(found, tmp_path)
    assert done.returncode == 2
    assert done.stdout.startswith("The solver cannot be imported")


@pytest.mark.parametrize(
    ("solver", "options", "words"),
    [
        (ridge, {}, "say which loss"),
        (ridge, {"loss": "lasso"}, "loss must be one of"),
        (ridge, {"loss": "ridge", "l1_ratio": 2}, "from 0 to 1"),
        (ridge, {"loss": "ridge", "bounds": ([0, 0], None)}, "one number"),
        (ridge, {"loss": "ridge", "class_weight": "balanced"}, "for a classifier"),
        (ridge, {"loss": "svm", "class_weight": {0: 2}}, "no label"),
        (ridge, {"loss": "ridge", "expected": "wyde"}, "nearest are wide"),
        (ridge, {"loss": "ridge", "sprase": True}, "no option 'sprase'"),
        (ridge, {"loss": "ridge", "families": ["wyde"]}, "nearest are wide"),
        (ridge, {"loss": "ridge", "families": []}, "empty"),
        (ridge, {"loss": "ridge", "families": "sparse"}, "declared to take sparse"),
        (ridge, {"loss": "ridge", "instances": 0}, "instances must be"),
        (ridge, {"loss": "ridge", "tolerance": float("nan")}, "tolerance must be"),
        (ridge, {"loss": "ridge", "tolerance": 5}, "at most 0.5"),
        (ridge, {"loss": "ridge", "as_given": True}, "for an estimator"),
        (ridge, {"loss": "svm", "labels": (1, 1)}, "labels must be"),
        (ridge, {"loss": "ridge", "command": "x"}, "either"),
        (lambda X, y: 0, {"loss": "ridge"}, "cannot be called as"),
        (lambda X, y, lam: 0, {"loss": "ridge", "weights": True}, "cannot be called as"),
        ("ridge", {"loss": "ridge"}, "MODULE:NAME"),
        (3, {"loss": "ridge"}, "not a int"),
        (lambda X, y, lam, tol=1: 0, {"loss": "ridge", "weights": True}, "cannot be called as"),
        (svm.SVC(), {}, "linear"),
        (linear_model.ElasticNet(), {"bounds": (0, 1)}, "not what is declared"),
        (linear_model.Lasso(), {"loss": "svm"}, "not what is declared"),
        (linear_model.LassoCV(), {}, "only its fit sets"),
        (linear_model.Perceptron(), {}, "is not known|perceptron"),
        (pipeline.make_pipeline(linear_model.Ridge()), {}, "wrap it in a function"),
    ],
)
def test_wrong_use_names_its_cause(solver, options, words):
    with pytest.raises(vml.InvalidInput, match=words):
        vml.audit(solver, **options)
