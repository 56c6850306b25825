"""Each part of the checker keeps its promise on inputs that leave it next to no room."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
from enclosing import holds, problem_of
from flint import fmpq
from oracles import DIGITS, LOSSES, SEARCHED_LOSSES, exact, precise, true_optimum

import verifiedml as vml
from verifiedml.linear.certificate import certificate_for
from verifiedml.linear.checker import Enclosure, Hint, enclose, terms
from verifiedml.linear.checker import kinks as kink_checker
from verifiedml.linear.checker.enclosure import EVERYWHERE, around
from verifiedml.linear.checker.minorant import Minorant
from verifiedml.linear.losses.base import misfits
from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.wide import Wide

PENALTIES = {
    "identity": None,
    "diagonal": [0.25, 9.0],
    "full": [[2.0, 1.0], [1.0, 3.0]],
    "singular": [0.0, 1.0],
}
each_intercept = pytest.mark.parametrize("intercept", [False, True])


def hint_of(point, multipliers, **probe):
    point = np.array(point, dtype=float)
    return replace(Hint.in_doubles(point, np.array(multipliers, dtype=float)), **probe)


class TestEnclosure:
    found = Enclosure(np.array([3.0, 0.0]), 0.5, (4.0, 4.25), (8.0, 8.5))

    @pytest.mark.parametrize(
        ("b", "distances"), [(0, (3, 5.25)), (4, (0, 1.25)), (6, (0, 0)), (12, (2.5, 5))]
    )
    def test_the_distance_to_the_intercepts_spans_every_case(self, b, distances):
        assert self.found.b_distance(Ball(float(b), 1.0)) == pytest.approx(distances)

    def test_the_distance_to_w_spans_every_case(self):
        model = Ball(np.array([6.0, 4.0]), np.array([0.15, 0.2]))
        assert self.found.w_distance(model) == pytest.approx((4.25, 5.75))

    @np.errstate(all="ignore")
    def test_what_is_unknown_may_be_at_any_distance(self):
        blank = Enclosure(np.array([np.nan]))
        assert Enclosure(np.ones(2)).w_distance(Ball(np.ones(2), np.zeros(2))) == (0, math.inf)
        assert blank.w_distance(Ball(np.ones(1), np.zeros(1))) == (0, math.inf)
        assert blank.b_distance(Ball(1.0)) == (0, math.inf)
        assert self.found.b_distance(Ball(np.nan)) == (0, math.inf)
        assert (blank.value_floor, blank.size, blank.is_tight) == (-math.inf, 0, False)

    def test_width_is_the_doubt_and_not_the_interval(self):
        assert self.found.width == 1.5
        assert self.found.size == pytest.approx(5)
        assert replace(self.found, least_b=(-9.0, -4.0)).size == pytest.approx(5)
        endless = replace(self.found, least_b=(4.0, 4.0), greatest_b=(math.inf, math.inf))
        assert endless.width == 1

    @pytest.mark.parametrize("size", [1e-6, 1e6])
    def test_tight_means_nine_digits_of_w_and_of_one_plus_b(self, size):
        for w_error, b_error in product((0.4e-9, 0.6e-9), (0.1e-9, 1.1e-9)):
            ends = 0.0, b_error * (1 + size)
            found = Enclosure(np.array([size]), w_error * size, ends, ends)
            assert found.is_tight == (w_error < 0.5e-9 and b_error < 1e-9)

    def test_the_low_parts_of_a_point_count(self):
        found = around(Point(Wide(np.array([1.0, 2, 5]), np.array([0.3, 0.4, 2]))), 1.0, 0.25, -1.0)
        assert found.w.tolist() == [1, 2]
        assert (found.w_radius, *found.least_b) == pytest.approx((1.5, 6.75, 7.25))
        assert found.value_floor == -1

    @pytest.mark.parametrize(("w", "b"), [(np.inf, 1.0), (1.0, 1e308), (1.0, -1e308)])
    @np.errstate(all="ignore")
    def test_overflow_leaves_no_facts(self, w, b):
        found = around(Point(Wide(np.array([w, 2, b]), np.zeros(3))), 1.0, 1e308, 1.0)
        assert (len(found.w), found.w_radius, found.least_b) == (2, math.inf, EVERYWHERE)


def minorant_cases(intercept, penalty):
    """Minorants with the centre, inverse matrix and squared radius of their sublevel ellipsoids."""
    rng = np.random.default_rng(0)
    for _ in range(12):
        features = 1 if penalty is None else 2
        rows = rng.choice([1, 3]) + 2 * (penalty == "singular")
        X = rng.choice([-0.999, 0.999], (rows, features)) * 2.0 ** rng.integers(-6, 7)
        X[:, 0] /= 16 ** (features - 1)
        X += rng.normal(0, 1e-4, X.shape) * X
        lam, A = 10 ** rng.uniform(-2, 2), PENALTIES.get(penalty)
        problem = problem_of("ridge", X, np.ones(rows), lam, intercept=intercept, penalty=A)
        curvatures, size = np.full(rows, 10 ** rng.uniform(-3, 3)), features + intercept
        Z = np.column_stack([X, np.ones(rows)])
        H = Z.T * curvatures @ Z + lam * np.pad(problem.learner.A.dense(features), (0, 1))
        residual = rng.normal(size=features + 1) * 10.0 ** rng.integers(-4, 1, features + 1)
        residual[size:] = 0
        slack, inverse = rng.choice([0, 0.1]), np.zeros_like(H)
        inverse[:size, :size] = np.linalg.inv(H[:size, :size])
        point = Wide(np.zeros(features + 1), np.zeros(features + 1))
        minorant = Minorant(
            Point(point), Ball(1e9), Point(Ball(residual)), slack, curvatures, math.inf
        )
        yield (
            problem,
            minorant,
            -inverse @ residual,
            inverse,
            residual @ inverse @ residual + slack**2,
        )


@each_intercept
@pytest.mark.parametrize("penalty", [None, "diagonal", "full", "singular"])
@pytest.mark.parametrize("with_matrix", [False, True])
@np.errstate(all="ignore")
def test_a_minorant_encloses_all_that_it_cannot_rule_out(
    intercept, penalty, with_matrix, monkeypatch
):
    monkeypatch.setattr(Problem, "fits_square", lambda *_: with_matrix)
    for problem, minorant, centre, inverse, squared in minorant_cases(intercept, penalty):

        def farthest(rows):
            spread = np.einsum("ij,jk,ik->i", rows, inverse, rows)  # noqa: B023
            return np.abs(rows @ centre) + np.sqrt(squared * spread)  # noqa: B023

        *in_w, in_b = farthest(np.eye(len(centre))) * (1 - 1e-6)
        found = minorant.enclose(problem)
        assert len(found.w) == len(in_w)
        assert found.w_radius >= max(in_w)
        assert found.least_b[0] <= -in_b <= in_b <= found.least_b[1]
        assert found.value_floor <= 1e9 - squared / 2
        if penalty is None and not intercept:  # in one dimension only the triangle inequality loses
            cheap_loss = 1 / (inverse[0, 0] * problem.learner.float_lam)
            assert found.w_radius <= 1.42 * in_w[0] * min(
                cheap_loss, 4 / 3 if with_matrix else np.inf
            )
            assert found.least_b[1] < 1e-300
        reach = farthest(np.column_stack([problem.X, np.ones(len(problem.y))])).max()
        refused = replace(minorant, reach=reach * (1 - 1e-6)).enclose(problem)
        assert (len(refused.w), refused.w_radius) == (len(in_w), math.inf)


def solved_case(loss, intercept, penalty, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(4, 2)) * 2.0 ** rng.integers(-2, 3), np.array([1.0, -1, 1, -1])
    X[:, 0] = np.abs(X[:, 0])  # so that the unpenalised column cannot part the classes
    weights, lam = rng.choice([0.5, 1, 3], 4), 10 ** rng.uniform(-1, 1)
    problem = problem_of(loss, X, y, lam, weights, intercept=intercept, penalty=PENALTIES[penalty])
    best = vml.solve(problem.learner, X, y, weights)
    return problem, np.append(best.w, best.b), best.certificate.kkt.multipliers


def rough_hints(point, multipliers):
    rng = np.random.default_rng(0)
    for in_point, in_multipliers in [(1e-4, 0), (0, 1e-4), (1e-2, 1e-2)]:
        noise = rng.normal(size=len(point)), rng.normal(size=len(multipliers))
        yield point + in_point * noise[0], multipliers + in_multipliers * noise[1]


@each_intercept
@pytest.mark.parametrize("loss", SEARCHED_LOSSES)
@pytest.mark.parametrize("penalty", ["diagonal", "full"])
def test_bounds_do_not_depend_on_units_or_on_which_class_is_positive(
    loss, intercept, penalty, monkeypatch
):
    problem, *best = solved_case(loss, intercept, penalty, seed=1)
    monkeypatch.setattr(Problem, "fits_square", lambda *_: False)  # the choice of norm has units
    for (point, multipliers), (length, cost) in product(
        rough_hints(*best), [(2.0**10, 4.0**-15), (2.0**-10, 4.0**15)]
    ):
        found = enclose(problem, hint_of(point, multipliers), 1)
        learner = problem.learner
        other = problem_of(
            loss,
            -problem.X * length,
            -problem.y,
            learner.float_lam * length**2 * cost,
            problem.weights * cost,
            intercept=intercept,
            penalty=PENALTIES[penalty],
        )
        moved = enclose(other, hint_of(point / [length, length, -1], -multipliers * cost), 1)
        assert moved.w_radius * length == pytest.approx(found.w_radius)
        assert moved.value_floor / cost == pytest.approx(found.value_floor)
        assert [-end for end in moved.least_b[::-1]] == pytest.approx(found.greatest_b)


@each_intercept
@pytest.mark.parametrize("loss", SEARCHED_LOSSES)
@pytest.mark.parametrize("penalty", PENALTIES)
def test_rough_hints_give_true_bounds_and_good_ones_tight_bounds(loss, intercept, penalty):
    problem, *best = solved_case(loss, intercept, penalty, seed=2)
    truth = true_optimum(problem.learner, problem.X, problem.y, problem.weights, start=best[0])
    value = float(truth.value)
    for point, multipliers in rough_hints(*best):
        found = enclose(problem, hint_of(point, multipliers), 1)
        assert found.w_radius >= truth.distances(found.w, 0)[0]
        assert found.least_b[0] <= truth.least_b <= found.least_b[1]
        assert found.greatest_b[0] <= truth.greatest_b <= found.greatest_b[1]
        assert found.value_floor <= value
    for depth in (1, 2):
        found = enclose(problem, hint_of(*best), depth)
        assert found.width < (1e-4 if loss == "svm" else 1e-11)
        assert found.value_floor == pytest.approx(value, rel=1e-10)


class TestTerms:
    X, y = np.array([[0.3, -1.7], [2.1, 0.9], [-0.4, 0.1]]), np.array([1.0, -1, -1])

    @each_intercept
    @pytest.mark.parametrize("penalty", ["diagonal", "full"])
    @pytest.mark.parametrize("depth", [1, 2])
    def test_the_residual(self, intercept, penalty, depth):
        lam, A = Fraction(7, 3), PENALTIES[penalty]
        problem = problem_of("ridge", self.X, self.y, lam, intercept=intercept, penalty=A)
        point = Wide(np.array([0.7, -0.2, 5.0]), np.array([1e-3, 2e-3, 3e-3]))
        multipliers = Wide(np.array([0.1, 0.6, -0.3]), np.array([1e-5, 0, 1e-7]))
        w, a = (exact(each.hi) + exact(each.lo) for each in (point, multipliers))
        pull = exact(lam) * (exact(problem.learner.A.dense(2)) @ w[:-1])
        residual = terms.stationarity(problem, Point(point), multipliers, depth).stacked
        assert holds(residual, np.append(pull - a @ exact(self.X), -a.sum() * int(intercept)))
        assert residual.rad.max() < 1e-13
        gradient = problem.penalty.gradient_bounds(Point(point.ball)).stacked
        assert holds(gradient, np.append(pull, 0))
        assert gradient.rad.max() < 1e-13

    def test_the_residual_keeps_its_digits_under_an_ill_conditioned_penalty(self):
        A = [[1 + 2.0**-30, 1], [1, 1 + 2.0**-30]]
        problem = problem_of("ridge", [[1.0, -1.0]], [1.0], penalty=A)
        point = Wide(np.array([2.0**30, -(2.0**30), 0]), np.zeros(3))
        assert (
            terms.stationarity(problem, Point(point), Wide(np.ones(1)), 2).stacked.largest.max()
            < 1e-20
        )

    @pytest.mark.parametrize("loss", SEARCHED_LOSSES)
    def test_the_objective(self, loss):
        problem = problem_of(loss, self.X, self.y, 3, [0.5, 2, 7], intercept=True)
        model = Ball(np.array([0.7, -0.9, 0.2]), np.zeros(3))
        value = terms.objective_value(problem, Point(model), problem.design.times(model))
        with mpmath.workdps(DIGITS):
            *w, b = precise(exact(model.mid))
            losses = map(LOSSES[loss], precise(exact(self.X)) @ w + b, self.y)
            truth = mpmath.fdot([0.5, 2, 7], losses) + 1.5 * mpmath.fdot(w, w)
            assert abs(value.mid - truth) <= value.rad < 1e-12

    def test_a_target_that_is_not_a_double(self):
        problem = problem_of("ridge", [[1.0]], [Fraction(1, 3)])
        misfit = misfits(Wide(problem.y), problem.label_bounds)
        assert holds(misfit, exact(Fraction(1, 3)) - exact(1 / 3))
        assert misfit.rad < 1e-16
        value = terms.objective_value(problem, Point(Ball(np.zeros(2))), Ball(problem.y))
        assert holds(value, (exact(Fraction(1, 3)) - exact(1 / 3)) ** 2 / 2)


class TestHinge:
    def test_the_slack_covers_both_sides_of_the_margin(self):
        shares, weights = np.array([0.0, 0, 5, 5, 1, 1, 2]), np.full(7, 5.0)
        shortfall = Ball(np.array([-9, 0.5, 9, -0.75, 0.25, -2, 0]), 0.125)
        worst = sum(
            max(s * max(u, 0) - share * u for u in (mid - 0.125, mid + 0.125))
            for share, s, mid in zip(shares, weights, shortfall.mid, strict=True)
        )
        # Only the last row, whose side is unknown, may pay for both.
        assert (
            worst
            <= kink_checker._root_of_gap(weights - shares, shares, shortfall) ** 2
            <= worst + 0.2500001
        )

    @pytest.mark.parametrize(
        "sizes", [[1, 2, 3], [0.1, 0.2, 0.3], [1e-20, 1, 1e20], [1e-9, 3e-9], [1e-3, 1e14]]
    )
    def test_the_optimal_shifts_are_exact(self, sizes):
        rng = np.random.default_rng(0)
        for rows in rng.integers(1, 8, 40):
            kinks, weights = rng.permutation(rows) / 2, rng.choice(sizes, rows).astype(float)
            signs = rng.choice([-1, 1], rows)
            places = [-1, *sorted(kinks), rows]
            losses = [
                sum(Fraction(s) * Fraction(max(u, 0)) for s, u in zip(weights, signs * (kinks - b)))  # noqa: B905
                for b in places
            ]
            places[0], places[-1] = -math.inf, math.inf
            best = [b for b, loss in zip(places, losses, strict=True) if loss == min(losses)]
            found = kink_checker._optimal_shifts(kinks, weights, weights[signs > 0], fmpq(1))
            assert found == (best[0], best[-1])

    @pytest.mark.parametrize("lam", [0.01, 1.9, 2, 2.1, 300])
    @pytest.mark.parametrize("offset", [0, 6.9])
    def test_two_points_under_every_kind_of_wrong_hint(self, lam, offset):
        """Past λ = 2 the points leave the margin, and b gets an interval."""
        X = [[offset + 1], [offset - 1]]
        problem = problem_of("svm", X, [1, -1], lam, intercept=True)
        truth = true_optimum(problem.learner, X, [1, -1])
        w, least, greatest = float(truth.w[0]), float(truth.least_b), float(truth.greatest_b)
        for stretch, shift, tilt in product((0.9, 1, 1.001), (-30, 0, 0.01), (0.5, 0.999, 1)):
            guess, share = w * stretch, lam * w * stretch / 2
            point, probe = [guess, shift - offset * guess], np.array([1, 1 - offset]) / 2
            found = enclose(problem, hint_of(point, [share * tilt, -share], probe=probe), 1)
            assert abs(guess - w) <= found.w_radius < math.inf
            assert found.least_b[0] <= least <= found.least_b[1]
            assert found.greatest_b[0] <= greatest <= found.greatest_b[1]
            assert found.value_floor <= truth.value
            assert found.unique in (None, least == greatest)
            if (stretch, shift, tilt) == (1, 0, 1) and lam != 2:
                assert found.unique is not None

    @pytest.mark.parametrize("intercept", [False, True])
    def test_a_singular_penalty_is_not_called_unique(self, intercept):
        problem = problem_of("svm", [[1.0], [2.0]], [1, 1], intercept=intercept, penalty=[0.0])
        assert enclose(problem, hint_of([1, 0], [1e-9, 0]), 1).unique is None


class TestCertificate:
    def test_the_parts_add_up(self):
        problem = problem_of("ridge", [[1.0, 0.0]], [20.0], intercept=True)
        found = Enclosure(np.array([0.0, 1.0]), 1.0, (1.0, 2.0), (5.0, 6.0), 7.0)
        model = Ball(np.array([0.0, 6.5, 10.0]), np.array([0, 0.5, 1]))
        certificate = certificate_for(problem, Point(model), found, None)
        assert certificate.w_distance == pytest.approx((4, 7))
        assert certificate.b_distance == pytest.approx((3, 6))
        assert certificate.distance == pytest.approx((5, math.hypot(7, 6)))
        assert certificate.optimal_b == (1, 6)
        worst = (20 - 9) ** 2 / 2 + 7**2 / 2 - 7
        assert worst <= certificate.objective_gap < worst + 10

    def test_without_an_intercept_b_is_zero(self):
        certificate = vml.certify(vml.Learner("ridge"), [[1.0]], [2.0], [3.0])
        assert certificate.b_distance == certificate.optimal_b == (0, 0)
        assert certificate.objective_gap == pytest.approx(4)

    @pytest.mark.parametrize(("loss", "exists"), [("logistic", None), ("ridge", True)])
    def test_an_empty_enclosure_proves_no_logistic_minimiser(self, loss, exists):
        problem, model = problem_of(loss, [[1.0]], [1.0]), Ball(np.array([np.nan, 0]), np.zeros(2))
        certificate = certificate_for(problem, Point(model), Enclosure(np.zeros(1)), None)
        assert (certificate.exists, certificate.objective_gap) == (exists, math.inf)

    def test_without_a_minimiser_the_gap_is_the_whole_objective(self):
        certificate = vml.certify(vml.Learner("logistic", intercept=True), [[1.0]], [1], [0], 0)
        assert (certificate.exists, certificate.unique) == (False, False)
        assert certificate.objective_gap == pytest.approx(math.log(2))
        assert certificate.optimal_b[0] > certificate.optimal_b[1]

    def test_a_distance_with_no_doubt_is_still_rounded_outwards(self):
        class Exact(Enclosure):
            w_distance = b_distance = lambda *_: (1.0, 1.0)

        problem = problem_of("ridge", [[1.0]], [1.0], intercept=True)
        model = Ball(np.ones(2), np.zeros(2))
        lower, upper = certificate_for(problem, Point(model), Exact(np.zeros(1)), None).distance
        assert Fraction(lower) ** 2 < 2 < Fraction(upper) ** 2

    def test_the_multipliers_are_the_models_own_except_at_the_svms_kinks(self):
        X, y, weights = [[1.0], [9.0], [-1.0]], [1, 1, -1], [2, 0, 2]
        ridge, svm = (vml.Learner(loss) for loss in ("ridge", "svm"))
        assert vml.certify(ridge, X, y, [0.5], None, weights).kkt.multipliers.tolist() == [1, 0, -1]
        assert vml.certify(svm, X, y, [1], None, weights).kkt.stationarity < 1e-12


@each_intercept
def test_the_radius_of_a_residual_counts_as_much_as_its_midpoint(intercept, monkeypatch):
    for with_matrix, (problem, minorant, *_) in product((0, 1), minorant_cases(intercept, "full")):
        monkeypatch.setattr(Problem, "fits_square", lambda *_, fits=with_matrix: fits)
        vague = replace(
            minorant, residual=Point(Ball(np.zeros(3), np.abs(minorant.residual.stacked.mid)))
        )
        assert vague.enclose(problem).width == pytest.approx(minorant.enclose(problem).width)


class TestSharpness:
    """Where the theory loses nothing, a bound is a small multiple of the true distance."""

    @pytest.mark.parametrize("with_matrix", [False, True])
    def test_the_intercept_of_ridge(self, with_matrix, monkeypatch):
        """Ridge keeps half of its curvature to pay for gaps, which costs another factor 2."""
        monkeypatch.setattr(Problem, "fits_square", lambda *_: with_matrix)
        X = [[1.0], [-1.0]] if with_matrix else [[0.0], [0.0]]
        problem = problem_of("ridge", X, [0, 0], 1e-3, [1.5, 1.5], intercept=True)
        low, high = enclose(problem, hint_of([0, 1], [-1.5, -1.5]), 1).least_b
        assert low <= 0 < high - low <= 2 * 4.01 * (4 / 3 if with_matrix else 1)

    def test_w_of_the_svm(self):
        """Both rows lie inside the margin, so the optimum is w = 2/λ."""
        problem = problem_of("svm", [[1.0], [-1.0]], [1, -1], 8, intercept=True)
        assert 0.25 <= enclose(problem, hint_of([0.5, 0], [1, -1]), 1).w_radius < 0.5001
        assert 0.25 <= enclose(problem, hint_of([0, 0], [0, 0]), 1).w_radius < 1.0001

    def test_unbalanced_shares_cost_nothing_where_b_is_optimal_and_x_is_zero(self):
        problem = problem_of("svm", [[0.0], [0.0]], [1, -1], 1, [2, 1], intercept=True)
        assert enclose(problem, hint_of([0, 1], [0.5, -1]), 1).w_radius < 1e-6

    def test_rows_on_the_margin_get_the_digits_that_a_square_root_needs(self):
        x, share = 3.0, Fraction(1, 18)
        problem = problem_of("svm", [[x], [-x]], [1, -1], 1, intercept=True)
        point = Wide(np.array([1 / x, 0]), np.array([float(Fraction(1, 3) - Fraction(1 / x)), 0]))
        hint = Hint(Point(point), Wide(float(share) * problem.y))
        assert enclose(problem, hint, 1).w_radius < 1e-13
