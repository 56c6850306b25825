"""How near to an optimum a correct solver comes. docs/audit.md gives the rule in words."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verifiedml.auditing.minimisation import Minimisation, Optimum
from verifiedml.linear.losses.base import PiecewiseLinearLoss
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import UNIT

DEFAULT_TOLERANCE = 1e-3
# At their default settings, correct solvers of scikit-learn stop up to 5% from the optimum.
LOOSE_TOLERANCE = 0.1
UNLIMITED = 1e200  # JSON has no infinity

# By default, coordinate descent stops at a duality gap of this share of the objective without
# features. Near the L1 threshold, even w = 0 is within it.
_USUAL_DUALITY_GAP = 2e-4
# A solver is not asked to resolve the objective more finely than this fraction of it.
_RESOLUTION = 1e-9
_ROUNDINGS = 8
# A descent method stops once a step lowers the objective f by less than δ·f. That can leave f up to
# κ·δ·f above its minimum, where κ is the Hessian's condition number. This is δ for scikit-learn's
# L-BFGS: 128 times the unit roundoff of a double.
_LEAST_DECREASE = 128 * UNIT
# Conditioning excuses no larger relative error than this.
_MOST_CONDITIONING = 0.05


@dataclass(frozen=True, eq=False)
class Allowance:
    """The errors allowed in w, in b and in the objective, as `relative` to their `sizes`.

    Attributes:
        flat: an answer whose objective is this near the least is right, wherever it lies.
    """

    sizes: Floats
    relative: Floats
    flat: float = 0.0

    @property
    def absolute(self) -> Floats:
        """The same three."""
        return np.where(self.relative < UNLIMITED, self.relative * self.sizes, UNLIMITED)

    @property
    def locates_w(self) -> bool:
        """False where only the objective can judge an answer."""
        return bool(self.relative[0] < UNLIMITED)


@np.errstate(all="ignore")
def allowance(
    task: Minimisation, optimum: Optimum, tolerance: float, *, float32: bool
) -> Allowance | None:
    """None if rounding would hide the difference between a right answer and a wrong one."""
    w, b = optimum.w, optimum.b
    scores, value = task.scores(w, b), task.value(w, b) - task.floor
    level = np.average(scores, axis=-1, weights=task.weights) * task.intercept
    without_features = max(task.value(0 * w, level) - task.floor, value, 0.0)
    sizes = np.append(_sizes(task, optimum, without_features), max(value, 1e-6 * without_features))

    # Rounding may carry a score over a kink, so the slopes on both sides of it count.
    slopes = np.abs(task.loss.slopes(scores, task.y, kink_width=math.inf)).max(axis=0)
    terms = (np.abs(task.X) @ np.abs(w.T) + np.abs(b)).T
    magnitude = value + abs(task.floor) + np.sum(task.weights * slopes * terms)
    unit = float(np.finfo(np.float32 if float32 else np.float64).eps) / 2
    strictness = min(1.0, tolerance / DEFAULT_TOLERANCE) ** 2
    gap = strictness * _RESOLUTION * value + _ROUNDINGS * unit * magnitude
    if not 0 < gap < 0.01 * without_features:
        return None

    moves, flat = np.zeros(2), 0.0
    if not isinstance(task.loss, PiecewiseLinearLoss):
        per_root_gap, condition = _response_to_a_gap(task, optimum, scores)
        most = (_MOST_CONDITIONING * sizes[0] / per_root_gap[0]) ** 2
        stalled = strictness * max(_LEAST_DECREASE, unit) * value * condition
        gap = max(gap, np.fmin(gap + stalled, np.fmin(most, 0.01 * without_features)))
        moves = per_root_gap * math.sqrt(gap)
        # A tiny weight on a feature with a huge mean stands in for b, even if it should be 0.
        means = np.average(task.X, axis=0, weights=task.weights)
        moves[1] = max(moves[1], moves[0] * np.linalg.norm(means))
    elif task.l2:
        # Only the penalty has curvature, and b moves with the score of some row.
        moves[0] = math.sqrt(2 * gap / task.l2)
        moves[1] = moves[0] * np.linalg.norm(task.X, axis=1).max()
        moves[1] += gap / task.weights[task.weights > 0].min()
    else:  # a linear program, one of whose edges may be nearly level
        flat = tolerance**2 / 10 * without_features + gap
    if task.l1 and tolerance >= LOOSE_TOLERANCE:
        flat = max(flat, _USUAL_DUALITY_GAP * without_features)

    conditioning = (moves * [1, task.intercept] + optimum.radius) / sizes[:2]
    if optimum.is_unique and conditioning[0] <= 1.01 * _MOST_CONDITIONING:
        in_value = (tolerance * without_features + gap) / sizes[2]
        return Allowance(sizes, np.append(tolerance + conditioning, in_value), flat)
    in_value = (tolerance / 10 * without_features + gap) / sizes[2]
    return Allowance(sizes, np.array([UNLIMITED, UNLIMITED, in_value]))


def _sizes(task: Minimisation, optimum: Optimum, without_features: float) -> tuple[float, float]:
    """What errors in w and in b are relative to. b is measured against the terms of a score."""
    w = np.abs(np.atleast_2d(optimum.w)).max(axis=0)
    size = float(np.linalg.norm(optimum.w))
    if not size > 10 * optimum.radius:
        # For w = 0: a tenth of the weight with which one feature could explain y.
        size = 0.1 * math.sqrt(without_features / (task.weights @ task.X**2).max())
        w = np.full(len(w), size / math.sqrt(len(w)))
    b = np.linalg.norm(np.clip(0.0, optimum.least_b, optimum.greatest_b))
    return size, float(b + np.mean(np.abs(task.X) @ w))


def _response_to_a_gap(
    task: Minimisation, optimum: Optimum, scores: Floats
) -> tuple[Floats, float]:
    """How far w and b move if the objective rises by 1, and the Hessian's condition number.

    Weights that rest on a kink do not move. Of several classes, the flattest one counts.
    """
    w, (lower, upper) = np.atleast_2d(optimum.w), task.bounds
    is_free = ((lower < w) & (w < upper) & ((w != 0) | (task.l1 == 0))).any(axis=0)
    X = task.X[:, is_free] if is_free.any() else task.X[:, :1]
    by_class = np.atleast_2d(task.weights * task.loss.curvature(scores, task.y))
    curvatures = by_class[by_class.sum(axis=1).argmin()]
    total = curvatures.sum() + task.l2 * task.b_penalty
    centre = curvatures @ X / total * task.intercept
    rows = np.sqrt(curvatures)[:, None] * (X - centre)
    if not np.isfinite(rows).all():
        return np.full(2, math.inf), math.inf
    is_wide = X.shape[1] > len(X) or len(w) > 1  # a shift of all classes changes no loss
    singular = np.linalg.svd(rows, compute_uv=False) ** 2
    least = task.l2 + (0.0 if is_wide and task.l2 else singular[-1])
    in_w = np.sqrt(2 / least)
    in_b = np.hypot(in_w * np.linalg.norm(centre), np.sqrt(2 / total)) * task.intercept
    greatest = singular[0] + task.l2 + task.intercept * total * (1 + centre @ centre)
    return np.array([in_w, in_b]), float(greatest * (in_w**2 + in_b**2) / 2)
