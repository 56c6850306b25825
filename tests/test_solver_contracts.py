"""The untrusted solvers: a fault in one costs only digits or work, so these tests count both."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import verifiedml as vml
from verifiedml.linear import locate
from verifiedml.linear import problem as problems
from verifiedml.linear.checker import Enclosure, Hint, enclose, exact
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers import exact_svm, newton, refine, svm, system
from verifiedml.linear.solvers.centring import Centred
from verifiedml.numerics import inverses
from verifiedml.numerics.arrays import dense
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


@pytest.fixture
def passes(calls, monkeypatch):
    """Counts the SVM's steps, the trials of their line searches, and the rows that those visit."""

    def search(problem, respond, state, *rest):
        before = calls["trials"]
        found = newton.line_search(problem, calls.counted("trials", respond), state, *rest)
        calls["steps"] += 1
        calls["passes"] += (calls["trials"] - before) * len(state.scores) / len(problem.y)
        return found

    monkeypatch.setattr(svm, "line_search", search)
    calls.watch(svm, "_Stage")
    return calls


@either_way
@pytest.mark.parametrize("kind", KINDS)
def test_the_svm_is_certified_in_doubles_after_a_few_dozen_steps(kind, intercept, passes):
    problem = problem_of("svm", intercept, **KINDS[kind])
    passes.watch(refine, "scores")
    state, centred = svm.minimise_svm(problem, Centred.of(problem).X), Centred.of(problem)
    assert passes["_Stage"] <= 12
    assert passes["steps"] <= (10 if "wide" in kind else 40)
    assert passes["trials"] <= (7 if kind in ("large", "separable") else 4.5) * passes["steps"]
    assert_allclose(state.scores, system.scores(centred.X, state.point), atol=1e-12)
    margins, shares = problem.y * state.scores, problem.y * state.multipliers / problem.weights
    assert (margins[shares < 1] > 1 - 1e-8).all()
    assert (margins[shares > 0] < 1 + 1e-8).all()

    hint = Hint(Wide(centred.point(state.point), 0 * state.point), Wide(state.multipliers))
    found = enclose(problem, refine.refine(problem, centred, hint, 1), 1)
    assert found.width < 1e-6 * found.size
    assert found.unique or kind == "singular"
    assert passes["scores"] <= 20


@either_way
def test_the_svms_late_stages_visit_only_the_rows_near_the_margin(intercept, passes):
    problem = problem_of("svm", intercept, **KINDS["tall"])
    svm.minimise_svm(problem, problem.X)
    assert passes["passes"] < 0.55 * passes["trials"]


@either_way
@pytest.mark.parametrize("lam", [1e-9, 1e-4, 1, 1e4, 1e9, 1e18])
@pytest.mark.parametrize(
    "change",
    [np.sign, np.round, np.zeros_like, lambda X: X[:, [0, 0, 1]], lambda X: X[[0, 1] * 30]],
)
def test_the_svm_ends_soon_on_degenerate_data(change, lam, intercept, passes):
    problem = problem_of("svm", intercept, (60, 3), lam, change=change)
    state = svm.minimise_svm(problem, problem.X)
    margins, shares = problem.y * state.scores, problem.y * state.multipliers / problem.weights
    assert (margins[shares < 1] > 1 - 1e-6).all()
    assert (margins[shares > 0] < 1 + 1e-6).all()
    assert passes["_Stage"] <= (12 if lam < 1e9 else 24)
    assert passes["steps"] <= 40
    assert passes["trials"] <= 10 * passes["steps"]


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
        calls.watch(inverses, "direct_inverse")
        for is_direct, accuracy in [(True, 1e-8), (False, 1e-4)]:
            monkeypatch.setattr(Problem, "fits_square", lambda *_, answer=is_direct: answer)
            step, change = system.step_solver(problem, X, h)(r, q)
            left = system.penalty_pull(problem, step) - system.pull(X, change)
            assert_allclose(left[:size], r[:size], atol=accuracy)
            assert_allclose(change, q - h * (X @ step[:-1] + step[-1]), atol=accuracy)
            assert intercept or step[-1] == 0
        assert not calls, "conjugate gradients had to be rescued"

    @pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
    @pytest.mark.parametrize("shape", [(40, 20), (20, 40)])
    def test_orthogonal_data_takes_one_iteration_at_any_scale(self, store, shape, monkeypatch):
        X = store(np.eye(*shape) * np.geomspace(1e-2, 1e2, shape[1]))
        learner = vml.Learner("ridge", 3, penalty=np.geomspace(10, 0.1, shape[1]))
        problem, h = Problem.of(learner, X, np.ones(shape[0]), None), np.linspace(1, 9, shape[0])
        monkeypatch.setattr(Problem, "fits_square", lambda *_: False)
        monkeypatch.setattr(inverses, "_ITERATIONS", 2)
        monkeypatch.setattr(inverses, "direct_inverse", None)
        step, change = system.step_solver(problem, X, h)(np.zeros(shape[1] + 1), h)
        assert_allclose(change, h - h * (X @ step[:-1]), atol=1e-6)

    @pytest.mark.parametrize(
        ("rows", "penalty", "side"), [(4, None, 4), (9, None, 7), (4, "singular", 7), (0, None, 7)]
    )
    def test_it_is_solved_in_the_smaller_space(self, rows, penalty, side, monkeypatch):
        problem, sides = problem_of("ridge", True, (9, 6), penalty=penalty), []
        monkeypatch.setattr(system, "direct_inverse", lambda m: sides.append(len(m)) or np.copy)
        system.step_solver(problem, problem.X[:rows], np.ones(rows))
        assert sides == [side]
        monkeypatch.setattr(Problem, "fits_square", lambda _, side: side < 5)
        assert system.is_direct(problem, rows) == (side < 5)

    @pytest.mark.parametrize("store", [np.asarray, thinned])
    @pytest.mark.parametrize("penalty", [None, "diagonal"])
    def test_lengths_are_the_diagonal_of_the_kernel(self, store, penalty):
        problem = problem_of("svm", True, (7, 3), penalty=penalty, change=store)
        X, A = dense(problem.X), 0.7 * problem.learner.A.dense(3)
        kernel = X @ np.linalg.solve(A, X.T)
        assert_allclose(system.squared_lengths(problem, problem.X), kernel.diagonal())

    @pytest.mark.parametrize("rows", [0, 1])
    @pytest.mark.parametrize("penalty", [[0, 0], [1, 0], [[1, 1], [1, 1]]])
    def test_a_flat_direction_gets_a_finite_step_downhill(self, rows, penalty):
        learner = vml.Learner("svm", intercept=True, penalty=penalty)
        problem, r = Problem.of(learner, [[2.0, -3.0]], [1], None), np.array([1.0, -2, 3])
        step, _ = system.step_solver(problem, problem.X[:rows], np.ones(rows))(r, np.zeros(rows))
        assert 0 < step @ r < np.inf

    @pytest.mark.parametrize("weight", [1e-30, 1, 1e30])
    @pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
    @pytest.mark.parametrize("penalty", [None, [0, 2]])
    def test_with_no_curvature_the_penalised_part_is_still_exact(self, weight, scale, penalty):
        lam = weight * (scale**2 if penalty else 1)
        learner = vml.Learner("svm", lam, intercept=True, penalty=penalty)
        problem = Problem.of(learner, [[2 * scale, -3 * scale]], [1], [weight])
        r, none = np.array([scale, scale, 1]) * weight, np.zeros(0)
        step, _ = system.step_solver(problem, problem.X[:0], none)(r, none)
        assert system.penalty_pull(problem, step)[1] == pytest.approx(r[1], rel=1e-9, abs=0)
        # The flat part is long, so that the line search sets it, and free of the units.
        assert 1e9 < step[-1] < 1e16
        assert not penalty or 1e9 < step[0] * scale < 1e16

    @pytest.mark.parametrize(("penalty", "length"), [([0, 8], 1 / 8), ([0, 0], 1)])
    def test_an_unpenalised_feature_counts_as_the_most_penalised(self, penalty, length):
        problem = Problem.of(vml.Learner("svm", penalty=penalty), [[1.0, 0]], [1], None)
        assert system.squared_lengths(problem, problem.X) == [length]

    @pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
    def test_centred_wide_data_gives_a_well_conditioned_matrix(self, scale, monkeypatch):
        problem = problem_of("ridge", True, (20, 200), change=lambda X: scale * (X - X.mean(0)))
        seen = []
        monkeypatch.setattr(system, "direct_inverse", lambda m: seen.append(m) or np.copy)
        system.step_solver(problem, problem.X, np.ones(20))
        assert np.linalg.cond(seen[0]) < 8

    def test_a_square_matrix_may_be_as_large_as_the_data_or_the_penalty(self, monkeypatch):
        monkeypatch.setattr(problems, "_SMALL_SQUARE", 0)
        for shape, penalty, store, side in [
            ((20, 5), None, np.asarray, 10),
            ((2, 5), "full", np.asarray, 5),
            ((80, 5), None, sparse.csr_array, 10),
        ]:
            problem = problem_of("ridge", False, shape, penalty=penalty, change=store)
            assert (problem.fits_square(side), problem.fits_square(side + 1)) == (True, False)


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

    def test_it_changes_only_the_coordinates(self):
        problem, point = problem_of("ridge", True, change=lambda X: X + 50), np.arange(1.0, 7)
        centred, X, a = Centred.of(problem), problem.X, problem.y
        assert_allclose(problem.weights @ centred.X, 0, atol=1e-9)
        assert_allclose(system.scores(X, centred.point(point)), system.scores(centred.X, point))
        assert_allclose(centred.pull(system.pull(X, a)), system.pull(centred.X, a))


class TestLineSearch:
    def search(self, loss, stretch, calls):
        """Along a multiple of Newton's step. Returns the length, and the slopes at 0 and there."""
        problem = problem_of(loss, True)
        X, respond = problem.X, newton.smooth_response(problem)
        point = np.linspace(-0.3, 0.2, 6)

        def gradient(at):
            return system.penalty_pull(problem, at) - system.pull(
                X, respond(system.scores(X, at))[0]
            )

        z = system.scores(X, point)
        a, h = respond(z)
        step = stretch * system.step_solver(problem, X, h)(-gradient(point), 0 * z)[0]
        state, moves = newton.Iterate(point, z, a), system.scores(X, step)
        length, *response = newton.line_search(
            problem, calls.counted("trials", respond), state, step, moves, a
        )
        assert_allclose(response, respond(z + length * moves))
        return length, gradient(point) @ step, gradient(point + length * step) @ step

    @pytest.mark.parametrize("stretch", [1e-6, 1e-2, 0.5, 1, 3, 1e3, 1e8])
    @pytest.mark.parametrize("loss", ["ridge", "logistic"])
    def test_it_finds_level_ground_from_a_step_of_any_size(self, loss, stretch, calls):
        _, before, after = self.search(loss, stretch, calls)
        assert abs(after) < 0.1 * -before
        assert calls["trials"] <= (2 if loss == "ridge" else 4) + abs(np.log2(stretch)) // 3 * 1.5

    def test_it_stops_where_the_scores_cannot_resolve_a_jump(self, calls):
        problem, one = problem_of("svm", True), np.ones(1)
        respond = calls.counted("trials", lambda z: (np.where(z < 1e15 + 0.5, 1.0, -1.0), 0 * z))
        state = newton.Iterate(np.zeros(6), 1e15 * one, one)
        length, *_ = newton.line_search(problem, respond, state, np.eye(6)[-1], one, one)
        assert 0.25 < length < 0.5
        assert calls["trials"] < 12

    def test_a_search_that_is_cut_short_returns_a_point_downhill(self, calls, monkeypatch):
        monkeypatch.setattr(newton, "_MAX_TRIALS", 1)
        length, before, after = self.search("logistic", 0.5, calls)
        assert length > 0
        assert before < after < 0

    @pytest.mark.parametrize("stretch", [0, -1])
    def test_it_does_not_go_uphill(self, stretch, calls):
        assert self.search("logistic", stretch, calls)[0] == 0
        assert calls["trials"] == 1


@either_way
@pytest.mark.parametrize("loss", ["ridge", "logistic", "svm"])
@pytest.mark.parametrize("kind", ["plain", "wide", "sparse", "off centre", "heavy", "light"])
def test_one_refinement_takes_nine_digits_to_all_of_them(loss, intercept, kind):
    problem = problem_of(loss, intercept, **KINDS[kind])
    centred, found = Centred.of(problem), locate.locate(problem)
    point = np.append(found.enclosure.w, found.b) * (1 + 1e-9)
    start = Hint(Wide(point, 0 * point), Wide(found.multipliers * (1 - 1e-9 * (loss != "svm"))))
    once = refine.refine(problem, centred, start, 2)
    twice = refine.refine(problem, centred, once, 2)
    for first, second in [(once.point, twice.point), (once.multipliers, twice.multipliers)]:
        assert np.abs(first.hi - second.hi).max() < 1e-12 * np.abs(second.hi).max()
    assert enclose(problem, once, 2).is_tight
    if loss == "svm":
        shares = problem.y * twice.multipliers.hi / problem.weights
        free = np.flatnonzero((shares > 0) & (shares < 1))
        z = problem.design.times_accurately(twice.point, 3, free)
        assert np.abs(z.plus(-problem.y[free]).ball.mid).max() < 1e-22


@pytest.mark.parametrize(("lam", "side"), [(1e-6, 1), (1 - 1e-6, -1)])
@pytest.mark.parametrize("label", [1, -1])
@pytest.mark.parametrize("weight", [1e-3, 5, 1e3])
def test_a_row_that_is_nearly_at_a_bound_is_aimed_at_its_cheap_side(lam, side, label, weight):
    problem = Problem.of(vml.Learner("svm", 9 * lam * weight), [[3.0 * label]], [label], [weight])
    point = np.array([1 / 3, 0])
    start = Hint(Wide(point, 0 * point), Wide(np.array([weight * lam * label])))
    w = refine.refine(problem, Centred.of(problem), start, 1).point
    assert 0 < side * (3 * (Fraction(w.hi[0]) + Fraction(w.lo[0])) - 1) < 1e-25


@pytest.mark.parametrize("label", [1, -1])
def test_a_refined_multiplier_stays_within_its_bounds(label):
    # The row is wrongly taken for one on the margin.
    problem = Problem.of(vml.Learner("svm", 0.7), [[0.3 * label]], [label], None)
    start = Hint(Wide(np.zeros(2), np.zeros(2)), Wide(np.array([label / 3])))
    refined = refine.refine(problem, Centred.of(problem), start, 1).multipliers
    assert (refined.hi.item(), refined.lo.item()) == (label, 0)


@pytest.mark.parametrize("loss", ["ridge", "logistic"])
def test_refinement_reads_the_low_words_of_its_hint(loss):
    problem = problem_of(loss, True)
    found = locate.locate(problem)
    point, a = np.append(found.enclosure.w, found.b), found.multipliers
    start = Hint(Wide(point * (1 + 1e-9), point * -1e-9), Wide(a * (1 + 1e-9), a * -1e-9))
    refined = refine.refine(problem, Centred.of(problem), start, 2)
    assert_allclose(refined.point.hi, point, atol=1e-13, rtol=0)
    assert_allclose(refined.multipliers.hi, a, atol=1e-13, rtol=0)


def test_an_svm_with_no_row_on_its_margin_is_refined_too():
    problem = problem_of("svm", False, lam=1e4, penalty="full")
    best, zero = locate.locate(problem), np.zeros(6)
    start = Hint(Wide(zero, zero), Wide(problem.y * problem.weights))
    refined = refine.refine(problem, Centred.of(problem), start, 1)
    assert_allclose(refined.point.hi, np.append(best.enclosure.w, 0), rtol=1e-9)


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
        shares = exact_svm.exact_shares(model, start * 1.0)
        assert model.enclose(shares) is not None
        assert calls["_ascent"] <= 3 * len(y)
    near = locate._locate_exactly(problem, locate.Located(None, 0.0, 1.0 * y)).multipliers
    calls.clear()
    exact_svm.exact_shares(model, near)
    assert calls["_ascent"] <= 2


@pytest.mark.parametrize(("limit", "value"), [("_WORK", 2 * 60), ("_MAX_PIVOTS", 2)])
def test_the_rational_solver_keeps_to_each_limit(limit, value, calls, monkeypatch):
    model = exact.ExactSVM.of(problem_of("svm", True, (20, 3)))
    monkeypatch.setattr(exact_svm, limit, value)
    calls.watch(exact_svm, "_ascent")
    exact_svm.exact_shares(model, np.zeros(20))
    assert calls["_ascent"] == 2


@pytest.mark.parametrize("label", [1, -1])
def test_the_rational_solver_leaves_one_class_without_shares(label):
    problem = Problem.of(vml.Learner("svm", intercept=True), np.eye(2), [label] * 2, None)
    assert not exact_svm.exact_shares(exact.ExactSVM.of(problem), problem.y).any()


def test_refinement_stops_sweeping_when_it_stops_gaining(calls):
    problem, one = problem_of("svm", True, (1, 2)), np.ones(1)
    stuck = calls.counted("sweeps", lambda *_: (np.ones(3), one))
    refine._hold_margins(problem, problem.X, stuck, one, np.zeros(3), one)
    assert calls["sweeps"] == 2


@either_way
@pytest.mark.parametrize("seed", range(12))
def test_each_stage_of_the_svm_ends_at_its_own_minimiser(seed, intercept):
    problem, rng = problem_of("svm", intercept, (12, 2)), np.random.default_rng(seed)
    X, (low, high) = problem.X, svm.multiplier_bounds(problem)
    stiffness, held = problem.weights * 2.0 ** (seed % 4), rng.normal(size=3) * [1, 1, 0]
    stage = svm._Stage(problem, X, problem.y, stiffness, low, high, held)
    point = rng.normal(size=3) * [1, 1, intercept]
    state = newton.Iterate(point, system.scores(X, point), rng.uniform(low, high))
    assert stage.minimise(state, rng.random(12) < seed / 12, 1e-15)
    multipliers = state.multipliers
    left = system.pull(X, multipliers) + held - system.penalty_pull(problem, state.point)
    assert_allclose(left[: 2 + intercept], 0, atol=1e-10)


def test_the_rational_start_repairs_the_balance_without_moving_rows_off_their_bounds():
    problem = Problem.of(vml.Learner("svm", intercept=True), np.eye(4), [1, 1, -1, -1], None)
    model = exact.ExactSVM.of(problem)
    shares = exact_svm._feasible_start(model, np.array([1, 0.5, -1, -0.25]))
    assert [float(share) for share in shares[model.group]] == [1, 0.25, 1, 0.25]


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
            best = vml.solve(learner, [[1, 1], [2, 2], [3, 3]], [8, 9, 10])
        assert (best.w.sum(), best.b) == pytest.approx((1, 7))
