"""The teaching construction as a generator: a few more rows make any target the optimum.

At the target, each background row has a multiplier aᵢ. The added rows supply what is missing
from λAw = Σ aᵢxᵢ and Σ aᵢ = 0, so nothing has to be solved.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from verifiedml.errors import InvalidInput, LostToRounding, TooLarge
from verifiedml.linear.certificate import Certificate, certificate_for
from verifiedml.linear.checker import Hint
from verifiedml.linear.kkt import residuals_for
from verifiedml.linear.learner import Learner
from verifiedml.linear.locate import locate
from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Matrix, Numbers, is_sparse
from verifiedml.numerics.balls import Ball, norm_above
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import Real
from verifiedml.numerics.logspace import sigmoid
from verifiedml.teaching.constructions import MAX_ENTRIES
from verifiedml.teaching.target import require_theory
from verifiedml.teaching.tau_function import TAU_MAX, tau_inverse

TOLERANCE = 1e-6
_FARTHEST = 4
_ON_MARGIN = 1e-10


@dataclass(frozen=True, eq=False)
class PlantedSet:
    """The background rows and then `added` more, with the certificate of (`w`, `b`) on them all."""

    X: Matrix
    y: Floats
    sample_weight: Floats | None
    w: Floats
    b: float
    added: int
    certificate: Certificate


@dataclass(frozen=True, eq=False)
class _Copies:
    """`count` equal rows of weight 1, each with this `multiplier`."""

    x: Floats
    y: float
    multiplier: float
    count: int


@dataclass(frozen=True, eq=False)
class Planting:
    """Rows to add to a problem, with the optimum and the background's multipliers there."""

    background: Problem
    point: Floats
    multipliers: Floats
    rows: list[_Copies]

    def listed(self) -> tuple[Problem, Hint]:
        """The grown problem with a row for each copy, and its optimum."""
        return self._grown([row.count for row in self.rows], [1] * len(self.rows))

    def merged(self) -> tuple[Problem, Hint]:
        """The same with one weighted row for each set of copies."""
        return self._grown([1] * len(self.rows), [row.count for row in self.rows])

    def _grown(self, repeats: list[int], weights: list[int]) -> tuple[Problem, Hint]:
        old = self.background
        table = [
            np.append(row.x, [row.y, weight, weight * row.multiplier])
            for row, weight in zip(self.rows, weights, strict=True)
        ]
        new = np.repeat(table, repeats, axis=0)
        y, sample_weight, multipliers = map(
            np.append, (old.y, old.weights, self.multipliers), new[:, -3:].T
        )
        grown = Problem(old.learner, _stacked(old.X, new[:, :-3]), y, sample_weight)
        return grown, Hint.in_doubles(self.point, multipliers)


@ieee_defaults()
def plant(
    learner: Learner,
    X: Numbers,
    y: Numbers,
    w: Numbers,
    b: Real | None = None,
    sample_weight: Numbers = None,
) -> PlantedSet:
    """Add rows to any data, so that (w, b) becomes the learner's optimum.

    Ridge needs two rows. A classifier's multipliers are bounded, so it needs copies of up to four
    points: the more, the worse the target fits the data. Its labels come back as ±1.

    Raises:
        LostToRounding: if the optimum is not proven to lie within 1e-6·‖(w, b)‖ of the target.
        TooLarge: if the added rows would hold more than 10⁸ numbers.
    """
    require_theory(learner)
    background = Problem.of(learner, X, y, sample_weight)
    w, b = background.model(w, b)
    planting = plan(background, w, b)
    # Copies as one heavier row are the same objective, and keep the proof well conditioned.
    merged, hint = planting.merged()
    problem, point = merged.without_unweighted_rows(), planting.point
    located = locate(problem, hint=Hint(hint.point, hint.multipliers[merged.weights > 0]))
    found = certificate_for(problem, Point(Ball(point, 0 * point)), located.enclosure, None)
    if not found.distance[1] <= TOLERANCE * (norm_above(point) if point.any() else 1.0):
        raise LostToRounding(
            "in doubles, the added rows are not proven to make the target the optimum: "
            "rescale X, λ or the target towards 1, and use a positive definite penalty"
        )
    grown, hint = planting.listed()
    scores = grown.X @ w + b
    found = replace(found, kkt=residuals_for(grown, w, scores, hint.multipliers.hi))
    weights = None if sample_weight is None else grown.weights
    return PlantedSet(grown.X, grown.y, weights, w, b, len(grown.y) - len(background.y), found)


@np.errstate(all="ignore")
def plan(background: Problem, w: Floats, b: float) -> Planting:
    """The rows that the target needs. Nothing is proven here."""
    learner, X = background.learner, background.X
    multipliers, is_pinned = _background_multipliers(background, X @ w + b)
    missing_sum = background.penalty.gradient(w) - multipliers @ X
    balance = -float(multipliers.sum()) if learner.intercept else 0.0
    centre = np.ones(len(multipliers)) @ X / max(len(multipliers), 1)
    if not math.isfinite(missing_sum @ missing_sum + balance + w @ w + b):
        raise LostToRounding("the pull of the data at this target is too large for doubles")
    if learner.loss == "ridge":
        rows = _for_ridge(w, b, missing_sum, balance, centre)
    else:
        reach = max(Point(background.design.scale).w.max(), 1 / (np.abs(w).max() or 1.0))
        balancing = _balancing(learner, balance, is_pinned)
        rows = _for_classifier(learner, w, b, missing_sum, balancing, centre, reach)

    added = sum(row.count for row in rows)
    if added * len(w) > MAX_ENTRIES:
        raise TooLarge(
            f"this target needs {added:.3g} more rows of {len(w)} features, and the limit is "
            f"{MAX_ENTRIES:,} numbers; choose one that fits the data better, or a smaller λ"
        )
    return Planting(background, stack(w, b), multipliers, rows)


def _background_multipliers(background: Problem, scores: Floats) -> tuple[Floats, bool]:
    """Each row's multiplier, and whether rows on the SVM's margin make b unique.

    Such a row may take any multiplier in a range. It takes the middle, shifted so that all the
    multipliers add up to a whole number.
    """
    low, high = background.loss.slopes(scores, background.y, _ON_MARGIN)
    multipliers, widths = -background.weights * (low + high) / 2, background.weights * (high - low)
    excess = multipliers.sum() - np.round(multipliers.sum())
    if not (background.learner.intercept and abs(excess) < 0.49 * widths.sum()):
        return multipliers, False
    return multipliers - excess * widths / widths.sum(), True


def _balancing(
    learner: Learner, balance: float, is_pinned: bool
) -> Iterator[tuple[float, float, float, int]]:
    """The label, margin, dual variable and number of the rows that make Σ aᵢ = 0."""
    if is_pinned:  # one more row on the margin could be one too many to keep there
        yield math.copysign(1.0, balance), 0.5, 1.0, round(abs(balance))
        return
    for label in (1.0, -1.0) if learner.intercept else ():
        # The extra ½ keeps the SVM's dual variable strictly inside (0, 1), which makes b unique.
        mass = max(label * balance, 0.0) + 0.5
        count = math.floor(mass + 1.5)
        dual = mass / count
        yield label, 1.0 if learner.loss == "svm" else math.log((1 - dual) / dual), dual, count


def _for_ridge(
    w: Floats, b: float, missing_sum: Floats, balance: float, centre: Floats
) -> list[_Copies]:
    """Proposition 4's pair, about the centre of the data. Any multiplier is a residual."""
    missing = missing_sum - balance * centre
    half = math.sqrt(np.abs(missing).max() / 2) or 1.0
    pair = [(centre + sign * missing / (2 * half), balance / 2 + sign * half) for sign in (1, -1)]
    return [_Copies(x, float(x @ w) + b + residual, residual, 1) for x, residual in pair]


def _for_classifier(
    learner: Learner,
    w: Floats,
    b: float,
    missing_sum: Floats,
    balancing: Iterable[tuple[float, float, float, int]],
    centre: Floats,
    reach: float,
) -> list[_Copies]:
    """The rows that balance the classes, and the pair of Proposition 5 or 6 for the rest."""
    if not w @ w > 0:
        raise InvalidInput("a classifier's target needs w ≠ 0: at w = 0 no row has a chosen margin")
    is_svm, rows = learner.loss == "svm", []

    def at_margin(margin: float, label: float) -> Floats:
        return centre + (label * margin - b - float(centre @ w)) * w / float(w @ w)

    for label, margin, dual, count in balancing:
        rows.append(_Copies(at_margin(margin, label), label, label * dual, count))
        missing_sum = missing_sum - label * dual * count * rows[-1].x

    strength = float(missing_sum @ w)
    # A little short of the most that a row can carry, so that none lands on the SVM's margin.
    carried = strength / (1.8 * (1.0 if is_svm else TAU_MAX))
    # One far point could do the work of many near ones, but would leave the data ill-scaled.
    half = math.ceil(max(carried, np.abs(missing_sum).max() / (_FARTHEST * reach), 1))
    margin = strength / (2 * half) if is_svm else float(tau_inverse(strength / (2 * half)))
    dual = 1.0 if is_svm else float(sigmoid(np.array(-margin)))
    across = (missing_sum - strength * w / float(w @ w)) / (2 * half * dual)
    return rows + [
        _Copies(at_margin(margin, label) + label * across, label, label * dual, half)
        for label in (1.0, -1.0)
    ]


def _stacked(X: Matrix, rows: Floats) -> Matrix:
    if not is_sparse(X):
        return np.vstack([X, rows])
    from scipy import sparse

    return sparse.vstack([X, sparse.csr_array(rows)], format="csr")
