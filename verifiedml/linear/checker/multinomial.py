"""The minorant for the multinomial loss. A point has a row (wₖ, bₖ) for each class.

A row's Hessian gives a move δ of its scores the value Σ pₖpₗ·(δₖ − δₗ)², over the pairs of classes.
No δₖ within reach changes a probability by more than the factor e^½, nor therefore that variance.
So each pair of classes acts as a row of a smooth loss does, with the curvature h = 0.3·s·pₖpₗ. The
multipliers of a row sum to 0, so the error in class k's is charged to its pair with the own class.

A shift of one column by the same amount in every class changes no loss. Where it changes no penalty
either, one class's entry is held fixed, and the minimisers are those found plus any such shift.
"""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from verifiedml.linear.checker.enclosure import TIGHT, Bounds, norm_within
from verifiedml.linear.checker.minorant import penalty_lengths, radius_by_hessian
from verifiedml.linear.checker.separation import free_directions
from verifiedml.linear.checker.terms import stationarity
from verifiedml.linear.checker.weights import with_subgradients
from verifiedml.linear.losses.multinomial import Multinomial, own_class
from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Mask, dense
from verifiedml.numerics.balls import Ball, above, below, gamma, norm_above, sum_above
from verifiedml.numerics.products import Design
from verifiedml.numerics.wide import Wide

_REACH, _CURVATURE_KEPT = 0.25, 0.3
_LOSS = Multinomial()


@dataclass(frozen=True, eq=False)
class ClassEnclosure:
    """Up to shifts of the columns `is_shiftable`, each minimiser is within `radii` of `point`.

    `w_radius` bounds the norm of its error in w. If that is infinite, nothing is known.
    """

    point: Floats
    is_shiftable: Mask
    radii: Floats
    w_radius: float = math.inf
    value_floor: float = -math.inf
    is_unique_up_to_shifts: bool = False

    @property
    def width(self) -> float:
        """How loosely the minimisers are located."""
        return 2 * (self.w_radius + norm_above(self.radii[:, -1]))

    @property
    def is_tight(self) -> bool:
        """Whether they are known to about nine digits in w, and eight in b."""
        size = norm_above(self.point)
        return 2 * self.w_radius <= TIGHT * size and self.width <= 10 * TIGHT * size < math.inf

    def distances(self, model: Ball) -> tuple[Bounds, Bounds]:
        """Bounds on the distance to the nearest minimiser, in w and in b."""
        difference, classes = model - Ball(self.point), len(self.point)
        mean = Ball.rounded(np.full((1, classes), 1 / classes)) @ difference
        rest = Point(difference - mean * Ball(self.is_shiftable.astype(float)))
        b_radius = norm_above(self.radii[:, -1])
        return norm_within(rest.w, self.w_radius), norm_within(rest.b, b_radius)


def class_scores(problem: Problem, point: Ball) -> Ball:
    """To working precision."""
    rows = [problem.design.times(point[k]) for k in range(len(point.mid))]
    return Ball(np.array([row.mid for row in rows]), max(row.rad for row in rows))


def multinomial_value(problem: Problem, point: Ball, scores: Ball) -> Ball:
    """F at `point`, which is taken to lie in the box, and whose scores are given."""
    total = (Ball(problem.weights) * _LOSS.value_bounds(scores, Ball(problem.y))).sum()
    for of_class in (Point(point[k]) for k in range(len(point.mid))):
        total += problem.penalty.value_bounds(of_class)
        total += problem.separable.value_bounds(of_class.w) if problem.separable else Ball(0.0)
    return total


def shiftable_columns(problem: Problem) -> Mask:
    """Those of (w, b) on which no penalty or bound acts."""
    least, greatest = free_directions(problem)
    return np.asarray((least < 0) & (greatest > 0))


@np.errstate(all="ignore")
def enclose_multinomial(problem: Problem, hint: Wide) -> tuple[ClassEnclosure, Floats]:
    """Where the minimisers lie, and an accurate gradient of the smooth part at the hint."""
    keep, classes = stack(np.ones(problem.X.shape[1]), problem.learner.intercept), len(hint.hi)
    point, low_parts = hint.hi * keep, np.full(hint.hi.shape, hint.lo) * keep
    if problem.separable:
        w = problem.separable.moved_inside(Wide(point[:, :-1], low_parts[:, :-1]))
        point[:, :-1], low_parts[:, :-1] = w.hi, w.lo
    exact = [Point(Wide(*rows)) for rows in zip(point, low_parts, strict=True)]
    products = [problem.design.times_accurately(each.stacked, 1).ball for each in exact]
    scores = Ball(np.array([z.mid for z in products]), np.array([z.rad for z in products]))
    low, high = _LOSS.probability_bounds(scores)

    own, weights, scale = own_class(problem.y), problem.weights, problem.design.scale
    pulls = weights * _LOSS.probabilities(scores.mid)
    pulls[own] = 0.0
    errors = _errors(weights, low, high, pulls, own)
    of_own = Wide(pulls[0]).plus(*pulls[1:])
    hi, lo = -pulls, np.zeros_like(pulls)
    hi[own], lo[own] = of_own.hi, of_own.lo

    curvatures = below(below(_CURVATURE_KEPT * weights * low) * low[own])
    curved = curvatures > 1e-8 * pulls
    slack = norm_above(above(errors[curved] / np.sqrt(curvatures[curved])))
    other_errors = Ball(0.0, above((sum_above(errors[~curved]) + sum_above(of_own.rad)) * scale))
    gradients = [stationarity(problem, exact[k], Wide(hi[k], lo[k]), 1) for k in range(classes)]
    parts = [
        with_subgradients(problem, point[k, :-1], Point(gradients[k].stacked + other_errors), hi[k])
        for k in range(classes)
    ]
    residual = np.array([part.stacked.largest for part, _ in parts])
    margins = stack(
        np.array([part for _, part in parts]), 0.0 if problem.learner.intercept else np.inf
    )

    minorant = _PairwiseMinorant(problem, point, low, residual, slack, margins)
    found = minorant.enclose(multinomial_value(problem, Wide(point, low_parts).ball, scores))
    if found.w_radius < math.inf:
        moves = sum_above(above(scale * found.radii.max(axis=0)))
        ends = (
            _LOSS.probability_bounds(scores + Ball(0.0, moves))
            if problem.separable
            else (low, high)
        )
        drift = above(sum_above(_errors(weights, *ends, pulls, own)) + sum_above(of_own.rad))
        found = minorant.with_fixed_weights(found, drift)
        radii = np.where(low_parts == 0, found.radii, above(found.radii + np.abs(low_parts)))
        found = replace(found, radii=radii, w_radius=above(found.w_radius + norm_above(low_parts)))
    return found, np.array([gradient.stacked.mid for gradient in gradients])


def _errors(
    weights: Floats, low: Floats, high: Floats, pulls: Floats, own: tuple[np.ndarray, np.ndarray]
) -> Floats:
    """Bounds |s·pₖ − pulls| for the other classes, given bounds on the probabilities."""
    errors = above(np.maximum(above(weights * high) - pulls, pulls - below(weights * low)))
    errors[own] = 0.0
    return np.asarray(errors)


@dataclass(frozen=True, eq=False)
class _PairwiseMinorant:
    """As `Minorant`, with a lower bound on each probability in place of the curvatures."""

    problem: Problem
    point: Floats
    probabilities: Floats
    residual: Floats
    slack: float
    margins: Floats

    def enclose(self, value: Ball) -> ClassEnclosure:
        problem = self.problem
        cheap = self._enclosure(value, *self._by_penalty())
        is_affordable = problem.fits_square if cheap.width < math.inf else problem.may_form_square
        if cheap.is_tight or not is_affordable(int(np.sum(self.margins == 0))):
            return cheap
        return min(cheap, self._enclosure(value, *self._by_hessian()), key=lambda each: each.width)

    def with_fixed_weights(self, found: ClassEnclosure, drift: float) -> ClassEnclosure:
        """`drift` bounds the sum of the other classes' multipliers' errors at any minimiser."""
        problem, radii = self.problem, found.radii.copy()
        for k in range(len(radii) if problem.separable else 0):
            of_penalty = problem.penalty.gradient_bounds(Point(Ball(0 * radii[k], radii[k])))
            is_fixed = self.margins[k] > above(
                drift * problem.design.scale + of_penalty.stacked.largest
            )
            radii[k, is_fixed] = 0.0
        is_unique = not (problem.penalty.A.nullity and radii[self.margins > 0].any())
        return replace(found, radii=radii, is_unique_up_to_shifts=is_unique)

    @property
    def _reference(self) -> int:
        """The class whose shiftable entries are held."""
        return int(np.argmax(self.probabilities @ self.problem.weights))

    def _curvatures(self, first: int, second: int | slice) -> Floats:
        weighted = below(_CURVATURE_KEPT * self.problem.weights * self.probabilities[first])
        return np.asarray(below(weighted * self.probabilities[second]))

    def _by_penalty(self) -> tuple[float, Floats, float]:
        """R, how far each entry can move per unit of it, and how far a score can."""
        problem, residual = self.problem, Point(self.residual)
        roots, per_score = problem.penalty.curvature_roots, problem.score_per_radius
        b_per_radius = np.zeros(len(self.point))
        if problem.learner.intercept:
            curvatures = self._curvatures(self._reference, slice(None))
            sums = curvatures.sum(axis=1)
            least = below(np.sqrt(below(sums * (1 - gamma(len(problem.y))))))
            # By Jensen's inequality, a pair's term is at least Σh times that of its mean row.
            means = problem.design.mean_sizes(curvatures)
            per_mean_score = [norm_above(above(mean / roots)) for mean in means]
            b_per_radius = above(1 / least + 2 * np.fmin(per_mean_score, per_score))
            b_per_radius[self._reference] = 0.0
        dual_norm = norm_above(above(residual.w / roots)) + sum_above(
            above(residual.b * b_per_radius)
        )
        per_radius = stack(np.full(residual.w.shape, above(1 / roots)), b_per_radius)
        return above(2 * dual_norm + self.slack), per_radius, above(per_score + b_per_radius.max())

    def _by_hessian(self) -> tuple[float, Floats, float]:
        problem, margins = self.problem, self.margins.copy()
        margins[self._reference, shiftable_columns(problem)] = np.inf
        # The sum of h over a class's pairs is at most that of s.
        lengths = above(
            np.sqrt(sum_above(problem.weights)) * problem.design.scale + penalty_lengths(problem)
        )
        radius, roots = radius_by_hessian(
            self._hessian(margins == 0), self.residual, self.slack, margins, lengths
        )
        return (
            radius,
            above(1 / roots) * (margins < np.inf),
            norm_above(above(problem.design.scale / roots)),
        )

    def _hessian(self, is_free: Mask) -> Ball:
        """The quadratic form, in the free entries."""
        problem, A = self.problem, self.problem.penalty.A
        features = np.flatnonzero(is_free[:, :-1].any(axis=0))
        design = Design(problem.X[:, features], rounded=problem.design.rounded)
        own = [np.flatnonzero(row) for row in is_free[:, np.append(features, -1)]]
        ends = np.cumsum([0, *map(len, own)])
        mid, rad = np.zeros((2, ends[-1], ends[-1]))

        def add(first: int, second: int, block: Ball) -> None:
            place = slice(*ends[first : first + 2]), slice(*ends[second : second + 2])
            total = Ball(mid[place], rad[place]) + block[np.ix_(own[first], own[second])]
            mid[place], rad[place] = total.mid, total.rad

        if A.is_full:
            parts = (dense(part[features][:, features]) for part in (A.ball.mid, A.ball.rad))
        else:
            parts = (
                np.diag(np.full(A.size or problem.X.shape[1], p)[features])
                for p in (A.ball.mid, A.ball.rad)
            )
        penalty = Ball.rounded(problem.penalty.lam) * Ball(
            *(np.pad(part, (0, 1)) for part in parts)
        )
        for k in range(len(own)):
            add(k, k, penalty)
        for k, other in combinations(range(len(own)), 2):
            gram = design.gram_ball(below(np.sqrt(self._curvatures(k, other))))
            for first, second, block in (
                (k, k, gram),
                (other, other, gram),
                (k, other, -gram),
                (other, k, -gram),
            ):
                add(first, second, block)
        return Ball(mid, rad)

    def _enclosure(
        self, value: Ball, radius: float, per_radius: Floats, score_per_radius: float
    ) -> ClassEnclosure:
        shiftable = shiftable_columns(self.problem)
        radii = above(radius * per_radius)
        if not (
            above(radius * score_per_radius) < _REACH and np.isfinite(radii + self.point).all()
        ):
            return ClassEnclosure(self.point, shiftable, np.full(self.point.shape, np.inf))
        floor = float(np.fmax((value - Ball(above(radius * radius))).lower, -math.inf))
        return ClassEnclosure(self.point, shiftable, radii, float(radii[:, :-1].max()), floor)
