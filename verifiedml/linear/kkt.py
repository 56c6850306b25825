"""How far a model is from meeting the optimality conditions, one condition at a time."""

from dataclasses import dataclass, field

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.linear.learner import Learner
from verifiedml.linear.losses.base import PiecewiseLinearLoss
from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Mask, Numbers, dense
from verifiedml.numerics.balls import TINY, UNIT, gamma
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import Real


@dataclass(frozen=True, eq=False)
class KKTResiduals:
    """Residuals for multipliers aᵢ, which at a minimiser lie in −sᵢ·∂ℓ(xᵢᵀw + b, yᵢ).

    They are computed in plain floating point: a diagnosis, not a proof.

    Attributes:
        stationarity: the largest entry of |λAw − Σ aᵢxᵢ|, less what the L1 term and box cancel.
        intercept: |Σ aᵢ|, or 0 without an intercept.
        feasibility: how far a weight lies outside the box, or an aᵢ outside the loss's slopes.
        complementarity: for a loss with kinks, how far it lies above the lines of slope −aᵢ
            through them, summed over the rows.
    """

    stationarity: float
    intercept: float
    feasibility: float
    complementarity: float
    multipliers: Floats = field(repr=False)


@ieee_defaults()
def kkt_residuals(
    learner: Learner,
    X: Numbers,
    y: Numbers,
    w: Numbers,
    b: Real | None = None,
    sample_weight: Numbers = None,
    *,
    kink_width: float | None = None,
) -> KKTResiduals:
    """The residuals at (w, b), for the best choice from each row's subgradient set.

    A row counts as on the SVM's margin within `kink_width`, by default its rounding error.
    """
    problem = Problem.of(learner, X, y, sample_weight)
    w, b = problem.model(w, b)
    if kink_width is not None and not kink_width >= 0:
        raise InvalidInput(f"kink_width must not be negative, but is {kink_width}")
    if w.ndim == 2:
        return class_residuals(problem, w, (problem.X @ w.T + b).T)
    scores = problem.X @ w + b
    rounding = gamma(len(w) + 2) * (abs(problem.X) @ np.abs(w) + abs(b))
    low, high = problem.loss.slopes(
        scores, problem.y, rounding if kink_width is None else kink_width
    )
    multipliers = -problem.weights * high
    widths = problem.weights * (high - low)
    if widths.any():
        multipliers[widths > 0] += _best_increments(problem, w, multipliers, widths, widths > 0)
    return residuals_for(problem, w, scores, multipliers)


def residuals_for(problem: Problem, w: Floats, scores: Floats, multipliers: Floats) -> KKTResiduals:
    """The residuals for given multipliers."""
    imbalance = Point(_imbalance(problem, w, multipliers))
    feasibility = complementarity = 0.0
    if isinstance(problem.loss, PiecewiseLinearLoss):
        loss, levels = problem.loss, problem.loss.levels(problem.y, problem.weights).hi
        feasibility = np.maximum(levels[-1] - multipliers, multipliers - levels[0]).max(initial=0.0)
        shortfalls = problem.y - scores + np.array(loss.offsets)[:, None]
        parts = np.clip(multipliers, levels[1:], levels[:-1]) if len(levels) > 2 else multipliers
        lost = (np.where(shortfalls > 0, levels[:-1], levels[1:]) - parts) * shortfalls
        complementarity = float(lost.sum())
    if problem.separable:
        imbalance.w[:] = problem.separable.violations(w, imbalance.w)
        outside = np.maximum(problem.separable.lower - w, w - problem.separable.upper)
        feasibility = max(feasibility, outside.max())
    return KKTResiduals(
        stationarity=float(np.abs(imbalance.w).max()),
        intercept=float(abs(imbalance.b)),
        feasibility=abs(float(feasibility)),
        complementarity=abs(float(complementarity)),
        multipliers=multipliers,
    )


def class_residuals(problem: Problem, w: Floats, scores: Floats) -> KKTResiduals:
    """For the multinomial loss. The multipliers have a row for each class."""
    multipliers = -problem.weights * problem.loss.slopes(scores, problem.y, 0.0)[0]
    imbalance = problem.penalty.gradient_of_rows(w) - multipliers @ problem.X
    outside = 0.0
    if box := problem.separable:
        imbalance, outside = (
            box.violations(w, imbalance),
            np.maximum(box.lower - w, w - box.upper).max(),
        )
    in_b = problem.learner.intercept * np.abs(multipliers.sum(axis=1)).max()
    return KKTResiduals(
        float(np.abs(imbalance).max()), float(in_b), max(float(outside), 0.0), 0.0, multipliers
    )


def _imbalance(problem: Problem, w: Floats, multipliers: Floats) -> Floats:
    in_w = problem.penalty.gradient(w) - multipliers @ problem.X
    return stack(in_w, -multipliers.sum() * problem.learner.intercept)


def _best_increments(
    problem: Problem, w: Floats, base: Floats, widths: Floats, free: Mask
) -> Floats:
    """What to add to the free multipliers, each at most its range's width, to balance best."""
    from scipy.optimize import lsq_linear  # slow to import, and only the SVM needs it

    rows = dense(problem.X[free])
    # Copies of a point share one unknown.
    points, copy_of = np.unique(rows, axis=0, return_inverse=True)
    total_width = np.bincount(copy_of, widths[free])
    system = np.vstack([points.T, np.full(len(points), float(problem.learner.intercept))])
    needed = _imbalance(problem, w, base)
    if separable := problem.separable:  # a weight on a kink has a multiplier of its own
        needed[:-1] += separable.l1.mid * np.sign(w)
        held = np.flatnonzero(separable.on_kinks(w))
        system[held], needed[held] = 0.0, 0.0
    # The equations are scaled alike, but count less where they have lost digits: to underflow,
    scale = np.abs(system).max(axis=1) + TINY / UNIT
    A = problem.penalty.A
    if A.is_full:  # or to cancellation in Aw
        cancelled = abs(A.ball.mid) @ np.abs(w) - np.abs(A.times(w))
        scale[:-1] += problem.penalty.lam * np.abs(cancelled) / total_width.sum()
    scale[scale < np.abs(needed) * UNIT] = np.inf  # no multiplier can move these
    system, needed = system / scale[:, None], needed / scale
    unit = np.abs(needed).max(initial=0.0)
    if unit == 0:
        return np.zeros(len(rows))
    with np.errstate(over="ignore"):
        fit = lsq_linear(system, needed / unit, (0, total_width / unit), method="bvls", tol=1e-15)
    increments: Floats = np.clip(unit * fit.x / total_width, 0, 1)[copy_of] * widths[free]
    return increments
