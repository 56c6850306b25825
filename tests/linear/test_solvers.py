"""The untrusted solvers: a fault in one costs only digits or work, so these tests count both."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_iris, load_wine

import verifiedml as vml
from verifiedml.linear import locate
from verifiedml.linear.checker import Enclosure, Hint, enclose, exact
from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers import (
    exact_svm,
    multinomial,
    newton,
    piecewise_linear,
    refine,
    system,
)
from verifiedml.linear.solvers.centring import Centred
from verifiedml.numerics import inverses
from verifiedml.numerics.wide import Wide

either_way = pytest.mark.parametrize("intercept", [False, True])


@pytest.fixture(autouse=True)
def _as_inside_locate():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture
def calls(monkeypatch):
    """Counts the calls of each function that is handed to `calls.watch`."""

    class Calls(Counter):
        def watch(self, owner, *names):
            for name in names:
                monkeypatch.setattr(owner, name, self.counted(name, getattr(owner, name)))

        def counted(self, name, function):
            def call(*given, **named):
                self[name] += 1
                return function(*given, **named)

            return call

    return Calls()


def problem_of(
    loss, intercept, shape=(150, 5), lam=0.7, penalty=None, change=np.asarray, weight=1, noise=1
):
    rng = np.random.default_rng(0)
    X = rng.standard_normal(shape)
    y = np.sign(X[:, 0] + 0.3 + noise * rng.standard_normal(len(X)))
    diagonal = np.geomspace(0.1, 10, shape[1])
    A = {
        None: None,
        "diagonal": diagonal,
        "full": np.diag(diagonal) + 0.2,
        "singular": np.append(0, diagonal[1:]),
        "singular and full": np.eye(shape[1]) * shape[1] - 1,
    }[penalty]
    learner = vml.Learner(loss, lam, intercept=intercept, penalty=A)
    return Problem.of(learner, change(X), y, weight * rng.uniform(0.5, 2, len(y)))


def thinned(X):
    return sparse.csr_array(X * (np.abs(X) > 0.7))


def ill_scaled(X):
    return X * np.geomspace(1e-3, 1e3, X.shape[1])


KINDS = {
    "plain": {},
    "tall": {"shape": (3000, 4)},
    "wide": {"shape": (15, 60), "penalty": "diagonal"},
    "wide, weak penalty": {"shape": (15, 60), "lam": 1e-5},
    "sparse": {"change": thinned, "penalty": "full"},
    "ill-scaled": {"change": ill_scaled},
    "large": {"change": lambda X: X * 1e4},
    "small": {"change": lambda X: X * 1e-4},
    "off centre": {"change": lambda X: X + 300},
    "heavy": {"weight": 1e6, "lam": 1e6},
    "light": {"weight": 1e-6, "lam": 1e-6},
    "separable": {"noise": 0, "lam": 1e-5},
    "strong penalty": {"lam": 1e7},
    "singular": {"penalty": "singular"},
}


@either_way
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("loss", ["ridge", "logistic"])
def test_newtons_method_is_certified_at_the_first_attempt(loss, kind, intercept, calls):
    calls.watch(locate, "refine")
    calls.watch(newton, "step_solver", "scores", "line_search")
    found = locate.locate(problem_of(loss, intercept, **KINDS[kind])).enclosure
    assert locate.is_settled(found)
    assert not calls["refine"]
    if loss == "ridge":
        assert calls == {"step_solver": 1, "scores": 2}
    assert calls["scores"] <= (12 if kind in ("separable", "wide, weak penalty") else 8)
    # Once the steps are short, they need neither a new Hessian nor a search.
    assert calls["step_solver"] <= calls["line_search"] + 1


@either_way
@pytest.mark.parametrize("kind", KINDS)
def test_a_piecewise_quadratic_loss_needs_few_hessians(kind, intercept, calls):
    calls.watch(newton, "step_solver")
    found = locate.locate(problem_of("squared_hinge", intercept, **KINDS[kind])).enclosure
    assert locate.is_settled(found)
    assert calls["step_solver"] <= (25 if kind == "separable" else 6)


def test_a_nearly_hard_margin_is_found_on_features_of_very_different_scales():
    X, y = load_wine(return_X_y=True)
    learner, y = vml.Learner("squared_hinge", 1e-10), np.where(y == 0, 1.0, -1.0)
    problem = Problem.of(learner, X, y, None)
    # The hinge's optimum separates the classes, so its objective is a bound on the least one.
    separating = vml.solve(vml.Learner("svm", 1e-10), X, y).w
    found = locate.locate(problem).enclosure
    assert problem.value(found.w, 0.0) <= 1.001 * problem.value(separating, 0.0)


def test_tiny_shortfalls_still_give_a_proof():
    X, y = load_iris(return_X_y=True)
    best = vml.solve(vml.Learner("squared_hinge", 1e-12, intercept=True), X, y == 0)
    assert best.certificate.distance[1] < 1e-9


def test_newtons_method_stops_where_doubles_cannot_tell_the_pieces_apart(calls):
    calls.watch(newton, "step_solver")
    locate.locate(Problem.of(vml.Learner("squared_hinge", 1e-20), [[1], [2]], [1, 1], None))
    assert calls["step_solver"] < 9


@pytest.fixture
def passes(calls, monkeypatch):
    """Counts the SVM's steps, the trials of their line searches, and the rows that those visit."""

    def search(problem, respond, state, *rest):
        before = calls["trials"]
        found = newton.line_search(problem, calls.counted("trials", respond), state, *rest)
        calls["steps"] += 1
        calls["passes"] += (calls["trials"] - before) * len(state.scores) / len(problem.y)
        return found

    monkeypatch.setattr(piecewise_linear, "line_search", search)
    calls.watch(piecewise_linear, "_Stage")
    return calls


@either_way
@pytest.mark.parametrize("kind", KINDS)
def test_the_svm_is_certified_in_doubles_after_a_few_dozen_steps(kind, intercept, passes):
    problem = problem_of("svm", intercept, **KINDS[kind])
    passes.watch(refine, "scores")
    state, centred = (
        piecewise_linear.minimise_piecewise_linear(problem, problem.loss, Centred.of(problem).X),
        Centred.of(problem),
    )
    assert passes["_Stage"] <= 12
    assert passes["steps"] <= (10 if "wide" in kind else 40)
    assert passes["trials"] <= (7 if kind in ("large", "separable") else 4.5) * passes["steps"]
    assert_allclose(state.scores, system.scores(centred.X, state.point), atol=1e-12)
    margins, shares = problem.y * state.scores, problem.y * state.multipliers / problem.weights
    assert (margins[shares < 1] > 1 - 1e-8).all()
    assert (margins[shares > 0] < 1 + 1e-8).all()

    hint = Hint(Point(Wide(centred.point(state.point), 0 * state.point)), Wide(state.multipliers))
    found = enclose(problem, refine.refine(problem, centred, hint, 1), 1)
    assert found.width < 1e-6 * found.size
    assert found.unique or kind == "singular"
    assert passes["scores"] <= 20


@either_way
def test_the_svms_late_stages_visit_only_the_rows_near_the_margin(intercept, passes):
    problem = problem_of("svm", intercept, **KINDS["tall"])
    piecewise_linear.minimise_piecewise_linear(problem, problem.loss, problem.X)
    assert passes["passes"] < 0.55 * passes["trials"]


@either_way
@pytest.mark.parametrize("lam", [1e-9, 1e-4, 1, 1e4, 1e9, 1e18])
@pytest.mark.parametrize(
    "change",
    [np.sign, np.round, np.zeros_like, lambda X: X[:, [0, 0, 1]], lambda X: X[[0, 1] * 30]],
)
def test_the_svm_ends_soon_on_degenerate_data(change, lam, intercept, passes):
    problem = problem_of("svm", intercept, (60, 3), lam, change=change)
    state = piecewise_linear.minimise_piecewise_linear(problem, problem.loss, problem.X)
    margins, shares = problem.y * state.scores, problem.y * state.multipliers / problem.weights
    assert (margins[shares < 1] > 1 - 1e-6).all()
    assert (margins[shares > 0] < 1 + 1e-6).all()
    assert passes["_Stage"] <= (12 if lam < 1e9 else 24)
    assert passes["steps"] <= 40
    assert passes["trials"] <= 10 * passes["steps"]


@either_way
@pytest.mark.parametrize(("loss", "most"), [("ridge", 80), ("svm", 800)])
def test_frequent_features_cost_few_iterations(loss, most, intercept, calls, monkeypatch):
    rng = np.random.default_rng(0)
    shares = 0.003 + 0.5 / np.arange(1, 3001)
    X = sparse.csr_array(rng.uniform(0.5, 1, (900, 3000)) * (rng.random((900, 3000)) < shares))
    inverse = inverses.iterative_inverse
    monkeypatch.setattr(
        system,
        "iterative_inverse",
        lambda times, *rest: inverse(calls.counted("times", times), *rest),
    )
    best = vml.solve(vml.Learner(loss, intercept=intercept), X, np.sign(rng.normal(size=900)))
    assert best.certificate.distance[1] < 1e-8
    assert 0 < calls["times"] <= most


def test_the_multinomial_solver_does_not_chase_a_shift_of_the_intercepts(calls):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((60, 300)) + rng.standard_normal((60, 1)), np.arange(60) % 5
    calls.watch(multinomial, "_hessian_times")
    vml.solve(vml.Learner("multinomial", intercept=True), X, y)
    assert calls["_hessian_times"] <= 100


class TestTheLinearSystem:
    @either_way
    @pytest.mark.parametrize("shape", [(30, 6), (6, 30)])
    @pytest.mark.parametrize("store", [np.asarray, thinned])
    @pytest.mark.parametrize("penalty", [None, "diagonal", "full", "singular", "singular and full"])
    def test_each_method_solves_it(self, intercept, shape, store, penalty, calls, monkeypatch):
        problem = problem_of("ridge", intercept, shape, penalty=penalty, change=store)
        rng, X = np.random.default_rng(1), problem.X
        h, q = rng.uniform(0.1, 5, shape[0]), rng.standard_normal(shape[0])
        r, size = rng.standard_normal(shape[1] + 1), shape[1] + intercept
        h[::3] = 0  # rows on a flat piece of their loss
        calls.watch(inverses, "direct_inverse")
        for is_direct, accuracy in [(True, 1e-8), (False, 1e-4)]:
            monkeypatch.setattr(Problem, "fits_square", lambda *_, answer=is_direct: answer)
            step, change = system.step_solver(problem, X, h)(r, q)
            left = system.penalty_gradient(problem, step) - system.row_sum(X, change)
            assert_allclose(left[:size], r[:size], atol=accuracy)
            assert_allclose(change, q - h * (X @ step[:-1] + step[-1]), atol=accuracy)
            assert intercept or step[-1] == 0
        assert not calls, "conjugate gradients had to be rescued"

    @pytest.mark.parametrize("rows", [0, 1])
    @pytest.mark.parametrize("penalty", [[0, 0], [1, 0], [[1, 1], [1, 1]]])
    def test_a_flat_direction_gets_a_finite_step_downhill(self, rows, penalty):
        learner = vml.Learner("svm", intercept=True, penalty=penalty)
        problem, r = Problem.of(learner, [[2.0, -3.0]], [1], None), np.array([1.0, -2, 3])
        step, _ = system.step_solver(problem, problem.X[:rows], np.ones(rows))(r, np.zeros(rows))
        assert 0 < step @ r < np.inf


class TestInverses:
    def test_a_singular_matrix_is_solved_within_its_range(self):
        assert inverses.direct_inverse(np.full((2, 2), 4.0))(np.full(2, 8.0)).sum() == (
            pytest.approx(2)
        )

    @pytest.mark.parametrize(("limit", "rescues"), [(30, 1), (29, 0)])
    def test_a_stall_forms_the_matrix_once_or_iterates_longer(
        self, limit, rescues, calls, monkeypatch
    ):
        monkeypatch.setattr(inverses, "_ITERATIONS", 5)
        monkeypatch.setattr(inverses, "MAX_RESCUE_SIZE", limit)
        matrix = 2.1 * np.eye(30) - np.eye(30, k=1) - np.eye(30, k=-1)
        inverse = inverses.iterative_inverse(
            calls.counted("times", matrix.dot),
            matrix.diagonal(),
            calls.counted("form", matrix.copy),
        )
        for vector in (np.ones(30), np.arange(30.0)):
            assert_allclose(matrix @ inverse(vector), vector, atol=1e-4)
        assert calls["form"] == rescues
        assert not rescues or calls["times"] <= 5


class TestCentring:
    def test_only_dense_data_far_from_zero_is_copied(self):
        for intercept, change, is_copied in [
            (True, lambda X: X + np.array([0, 0, 0, 0, -50]), True),
            (True, lambda X: X * [1e-3, 1e3, 1, 1, 1], False),
            (False, lambda X: X + 50, False),
            (True, lambda X: sparse.csr_array(X + 50), False),
        ]:
            problem = problem_of("ridge", intercept, change=change)
            assert (Centred.of(problem).X is not problem.X) == is_copied


@either_way
@pytest.mark.parametrize("loss", ["ridge", "logistic", "svm"])
@pytest.mark.parametrize("kind", ["plain", "wide", "sparse", "off centre", "heavy", "light"])
def test_one_refinement_takes_nine_digits_to_all_of_them(loss, intercept, kind):
    problem = problem_of(loss, intercept, **KINDS[kind])
    centred, found = Centred.of(problem), locate.locate(problem)
    point = np.append(found.enclosure.w, found.b) * (1 + 1e-9)
    start = Hint(
        Point(Wide(point, 0 * point)), Wide(found.multipliers * (1 - 1e-9 * (loss != "svm")))
    )
    once = refine.refine(problem, centred, start, 2)
    twice = refine.refine(problem, centred, once, 2)
    for first, second in [
        (once.point.stacked, twice.point.stacked),
        (once.multipliers, twice.multipliers),
    ]:
        assert np.abs(first.hi - second.hi).max() < 1e-12 * np.abs(second.hi).max()
    assert enclose(problem, once, 2).is_tight
    if loss == "svm":
        shares = problem.y * twice.multipliers.hi / problem.weights
        free = np.flatnonzero((shares > 0) & (shares < 1))
        z = problem.design.times_accurately(twice.point.stacked, 3, free)
        assert np.abs(z.plus(-problem.y[free]).ball.mid).max() < 1e-22


@pytest.mark.parametrize("loss", ["ridge", "logistic"])
def test_refinement_reads_the_low_words_of_its_hint(loss):
    problem = problem_of(loss, True)
    found = locate.locate(problem)
    point, a = np.append(found.enclosure.w, found.b), found.multipliers
    start = Hint(Point(Wide(point * (1 + 1e-9), point * -1e-9)), Wide(a * (1 + 1e-9), a * -1e-9))
    refined = refine.refine(problem, Centred.of(problem), start, 2)
    assert_allclose(refined.point.stacked.hi, point, atol=1e-13, rtol=0)
    assert_allclose(refined.multipliers.hi, a, atol=1e-13, rtol=0)


def test_an_svm_with_no_row_on_its_margin_is_refined_too():
    problem = problem_of("svm", False, lam=1e4, penalty="full")
    best, zero = locate.locate(problem), np.zeros(6)
    start = Hint(Point(Wide(zero, zero)), Wide(problem.y * problem.weights))
    refined = refine.refine(problem, Centred.of(problem), start, 1)
    assert_allclose(refined.point.stacked.hi, np.append(best.enclosure.w, 0), rtol=1e-9)


@either_way
@pytest.mark.parametrize("seed", range(8))
def test_the_rational_solver_reaches_the_optimum_from_any_start(seed, intercept, calls):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-2, 3, (12, 2)) / 4, rng.choice([-1, 1], 12)
    learner = vml.Learner("svm", 4.0 ** -(seed % 4), intercept=intercept, penalty=[1, 2])
    problem = Problem.of(learner, X, y, rng.integers(1, 4, 12) / 4)
    model = exact.ExactSVM.of(problem)
    calls.watch(exact_svm, "_ascent")
    for start in (0 * y, 9 * y, y > 0, np.full(12, np.nan), rng.normal(size=12)):
        calls.clear()
        shares = exact_svm.exact_duals(model, start * 1.0)
        assert model.enclose(shares) is not None
        assert calls["_ascent"] <= 3 * len(y)


@pytest.mark.parametrize(("limit", "value"), [("_WORK", 2 * 60), ("_MAX_PIVOTS", 2)])
def test_the_rational_solver_keeps_to_each_limit(limit, value, calls, monkeypatch):
    model = exact.ExactSVM.of(problem_of("svm", True, (20, 3)))
    monkeypatch.setattr(exact_svm, limit, value)
    calls.watch(exact_svm, "_ascent")
    exact_svm.exact_duals(model, np.zeros(20))
    assert calls["_ascent"] == 2


@pytest.mark.parametrize("label", [1, -1])
def test_the_rational_solver_leaves_one_class_without_shares(label):
    problem = Problem.of(vml.Learner("svm", intercept=True), np.eye(2), [label] * 2, None)
    assert not exact_svm.exact_duals(exact.ExactSVM.of(problem), problem.y).any()


class TestEscalation:
    """`locate`, with a checker that answers from a script."""

    def run(self, monkeypatch, script, problem):
        answers = iter(script)

        def scripted(*_):
            radius, unique = next(answers)
            return Enclosure(np.full(1, 100.0), radius, (0, 0), (0, 0), unique=unique)

        monkeypatch.setattr(locate, "enclose", scripted)
        found = locate.locate(problem).enclosure
        assert not list(answers)
        return found.w_radius, found.unique

    @pytest.mark.parametrize(
        ("script", "kept"),
        [
            ([(0, True)], (0, True)),
            ([(0, None), (0, False)], (0, False)),
            ([(1, True), (0.6, None)], (0.6, True)),
            ([(1, None), (2, True)], (1, True)),
            ([(np.inf, None), (np.inf, None)], (np.inf, None)),
            ([(1, None), (0.4, None), (0.3, None)], (0.3, None)),
            ([(1, None), (0.1, None), (0.01, None), (0.001, None)], (0.001, None)),
        ],
    )
    def test_it_goes_on_while_it_gains_and_keeps_the_best(self, script, kept, monkeypatch):
        assert self.run(monkeypatch, script, problem_of("ridge", False)) == kept

    @pytest.mark.parametrize(
        ("rows", "penalty", "answer", "is_exact"),
        [
            (20, None, (1e-6, True), True),
            (21, None, (1e-6, True), False),
            (21, None, (1e-6, None), True),
            (21, None, (1e-3, True), True),
            (20, "singular", (1e-3, True), False),
        ],
    )
    def test_rationals_are_used_where_cheap_or_needed(
        self, rows, penalty, answer, is_exact, monkeypatch
    ):
        monkeypatch.setattr(locate, "_CHEAP_EXACTLY", 40)
        problem = problem_of("svm", False, (rows, 2), penalty=penalty)
        attempts = 3 if answer[0] > 1e-6 else 2  # wide bounds also try the unrefined hint
        assert (self.run(monkeypatch, [answer] * attempts, problem)[0] < 1e-12) == is_exact

    def test_where_nothing_is_proven_the_solvers_intercept_is_returned(self):
        learner = vml.Learner("ridge", intercept=True, penalty=[0, 0])
        with pytest.warns(UserWarning, match="not proven"):
            best = vml.solve(learner, [[1, 0.1], [2, 0.2], [3, 0.3]], [8, 9, 10])
        assert (best.w @ [1, 0.1], best.b) == pytest.approx((1, 7))
