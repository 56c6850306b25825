"""A piecewise linear loss with any penalty, by Mehrotra's interior-point method.

Every kink is a term: one of a row's, or a weight's at 0 or at a bound. A term has the shortfall
u = kink − score = p − q and a multiplier c between two ends, of which one may be infinite. At a
minimiser, p·(high − c) = q·(c − low) = 0. Each array has a row for each of those two conditions.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verifiedml.linear.losses.base import PiecewiseLinearLoss
from verifiedml.linear.point import stack
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.faces import stiffened
from verifiedml.linear.solvers.newton import Iterate
from verifiedml.linear.solvers.system import (
    StepSolver,
    penalty_gradient,
    row_sum,
    scores,
    step_solver,
)
from verifiedml.numerics.arrays import Floats, Integers, Mask, Matrix

_MAX_STEPS = 100
# The mean of the products falls to this share of its first value.
_REDUCTION = 1e-14
# As a share of the least that a row has. It keeps a flat direction solvable.
_LEAST_CURVATURE = 1e-12
_TO_BOUNDARY = 0.995
# How c enters (high − c, c − low).
_SIDES = np.array([[-1.0], [1.0]])


@dataclass(frozen=True, eq=False)
class _KinkTerms:
    """The rows' terms, kink by kink, and then those of the weights in `columns`."""

    problem: Problem
    X: Matrix
    kinks_per_row: int
    columns: Integers
    kinks: Floats
    ends: Floats

    @classmethod
    def of(cls, problem: Problem, loss: PiecewiseLinearLoss, X: Matrix) -> "_KinkTerms":
        levels = loss.levels(problem.y, problem.weights).hi
        parts = [(problem.y + at, *levels[k : k + 2]) for k, at in enumerate(loss.offsets)]
        columns = [np.zeros(0, np.intp)]
        if separable := problem.separable:
            l1, zero = separable.l1.mid, np.zeros(X.shape[1])
            for kink, high, low in (
                (np.where(l1 > 0, 0.0, np.inf), l1, -l1),
                (separable.lower, zero + np.inf, zero),
                (separable.upper, zero, zero - np.inf),
            ):
                columns.append(at := np.flatnonzero(np.isfinite(kink)))
                parts.append((kink[at], high[at], low[at]))
        kinks, *ends = map(np.concatenate, zip(*parts, strict=True))
        return cls(problem, X, len(loss.offsets), np.concatenate(columns), kinks, np.array(ends))

    def scores(self, point: Floats) -> Floats:
        return np.concatenate([*[scores(self.X, point)] * self.kinks_per_row, point[self.columns]])

    def sums(self, values: Floats) -> tuple[Floats, Floats]:
        """For each row and for each weight, the sum over its terms."""
        of_rows, of_weights = np.split(values, [len(values) - len(self.columns)])
        by_weight = np.bincount(self.columns, of_weights, self.X.shape[1]).astype(float)
        return of_rows.reshape(self.kinks_per_row, -1).sum(axis=0), by_weight

    @cached_property
    def column_sizes(self) -> Floats:
        """Their root mean squares; 1 for a column of zeros."""
        squares = np.ravel((self.X * self.X).mean(axis=0))
        return np.sqrt(np.where(squares > 0, squares, 1.0))

    def solver(self, curvatures: Floats) -> StepSolver:
        """(imbalance, q) ↦ (step, Δc), where Δc = q − curvatures·(the step's scores)."""
        of_rows, of_weights = self.sums(curvatures)
        problem = self.problem
        if len(self.columns) or problem.penalty.A.nullity:
            least = _LEAST_CURVATURE * of_rows.min() * self.column_sizes**2
            problem = stiffened(problem, of_weights + least)
        solve_rows = step_solver(problem, self.X, of_rows)

        def solve(imbalance: Floats, q: Floats) -> tuple[Floats, Floats]:
            q_of_rows, q_of_weights = self.sums(q)
            step, change = solve_rows(imbalance + stack(q_of_weights, 0.0), q_of_rows)
            # On wide data these moves are far more accurate than the step's own scores.
            moves = [(q_of_rows - change) / of_rows] * self.kinks_per_row
            return step, q - curvatures * np.concatenate([*moves, step[self.columns]])

        return solve

    def imbalance(self, point: Floats, c: Floats) -> Floats:
        """The multipliers' pull, less the quadratic penalty's gradient."""
        of_rows, of_weights = self.sums(c)
        pull = row_sum(self.X, of_rows) + stack(of_weights, 0.0)
        return pull - penalty_gradient(self.problem, point)


def minimise_by_interior_point(problem: Problem, loss: PiecewiseLinearLoss, X: Matrix) -> Iterate:
    """A minimiser whose multipliers tell which rows are on their kinks."""
    if not len(problem.y):
        return Iterate.zero(X)
    terms = _KinkTerms.of(problem, loss, X)
    exists = np.isfinite(terms.ends)
    point, c, parts, room = _start(terms)
    history = [(float((parts * room).sum()), parts / room)]
    for _ in range(_MAX_STEPS):
        total, misfit = history[-1][0], terms.kinks - terms.scores(point)
        curvatures = 1 / (parts / room).sum(axis=0)
        solve, aims, lengths = terms.solver(curvatures), np.zeros_like(parts), np.ones(2)
        imbalance = terms.imbalance(point, c)
        for is_corrector in (False, True):
            q = curvatures * (misfit + (_SIDES * aims / room).sum(axis=0))
            step, change = solve(imbalance, q)
            room_step = _SIDES * change * exists
            parts_step = (aims - parts * room_step) / room - parts
            falls = np.array([(-parts_step / (parts + ~exists)).max(), (-room_step / room).max()])
            lengths = _TO_BOUNDARY / np.maximum(falls, _TO_BOUNDARY)
            if problem.learner.exact_lam:  # which ties the point to the multipliers
                lengths[:] = lengths.min()
            if not is_corrector:
                reached = (
                    (parts + lengths[0] * parts_step) * (room + lengths[1] * room_step)
                ).sum()
                mean = (reached / total) ** 3 * total / exists.sum()
                aims = (mean - lengths.prod() * parts_step * room_step) * exists
        if not np.isfinite(step).all() or not lengths.max() > 1e-8:
            break
        point, parts = point + lengths[0] * step, parts + lengths[0] * parts_step
        c, room = c + lengths[1] * change, room + lengths[1] * room_step
        history = [*history[-2:], (float((parts * room).sum()), parts / room)]
        if len(history) == 2:
            goal = _REDUCTION * total
        if not history[-1][0] > goal:
            break
    return _on_kinks(terms, point, c, np.asarray(history[-1][1] > history[0][1]))


def _start(terms: _KinkTerms) -> tuple[Floats, Floats, Floats, Floats]:
    """A least-squares point, and c, (p, q) and (high − c, c − low) with about equal products."""
    problem, rows = terms.problem, len(terms.kinks) - len(terms.columns)
    exists, (high, low) = np.isfinite(terms.ends), terms.ends
    y = problem.y
    spread = float(np.abs(y - problem.learner.intercept * np.median(y)).mean()) or 1.0
    # The size of a weight that moves the scores by `spread`, and of the multiplier that holds it.
    scale = terms.column_sizes[terms.columns]
    units = np.append(np.full(rows, spread), spread / scale)
    forces = np.append(np.zeros(rows), scale * problem.weights.sum() / 10)
    c = np.where(exists.all(axis=0), high / 2 + low / 2, np.where(exists[0], -forces, forces))
    room = np.where(exists, _SIDES * (c - terms.ends), 1.0)
    curvatures = np.where(exists.all(axis=0), room[0], 1e-3 * forces) / units
    zero = np.zeros(terms.X.shape[1] + 1)
    point, _ = terms.solver(curvatures)(zero, curvatures * terms.kinks)
    shortfall = terms.kinks - terms.scores(point)
    parts = np.maximum(-_SIDES * shortfall, 0) * exists
    mean = max((parts * room).mean(), 1e-3 * spread * problem.weights.mean())
    return point, c, (parts + mean / room) * exists, room


def _on_kinks(terms: _KinkTerms, point: Floats, c: Floats, is_at_end: Mask) -> Iterate:
    """Rounds to a face. A term is at an end if its distance from it fell faster than p or q did."""
    high, low = terms.ends
    c = np.where(is_at_end[0], high, np.where(is_at_end[1], low, c))
    rows = len(c) - len(terms.columns)
    on_kinks = ~(is_at_end[0] | is_at_end[1])[rows:]
    point[terms.columns[on_kinks]] = terms.kinks[rows:][on_kinks]
    # Two kinks of a row share the level 0, so its multiplier is the sum of theirs.
    return Iterate(point, scores(terms.X, point), terms.sums(c)[0])
