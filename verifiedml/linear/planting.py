"""The teaching construction as a generator: a few more rows make any target the optimum.

At the target, each background row pulls with a multiplier aᵢ. The added rows supply what is missing
from λAw = Σ aᵢxᵢ and Σ aᵢ = 0, so nothing has to be solved.
"""

import math
from dataclasses import dataclass

import numpy as np

from verifiedml.errors import InvalidInput, LostToRounding, TooLarge
from verifiedml.linear.certificate import Certificate, certificate_for
from verifiedml.linear.checker import Hint
from verifiedml.linear.constructions import MAX_ENTRIES
from verifiedml.linear.learner import Learner
from verifiedml.linear.locate import locate
from verifiedml.linear.problem import Problem
from verifiedml.linear.tau_function import TAU_MAX, tau_inverse
from verifiedml.numerics.arrays import Floats, Matrix, Numbers, is_sparse
from verifiedml.numerics.balls import Ball, norm_above
from verifiedml.numerics.exact import Real
from verifiedml.numerics.logspace import sigmoid
from verifiedml.numerics.wide import Wide

TOLERANCE = 1e-6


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
    """`count` equal rows of weight 1, each of which pulls with `multiplier`."""

    x: Floats
    y: float
    multiplier: float
    count: int


def plant(
    learner: Learner,
    X: Numbers,
    y: Numbers,
    w: Numbers,
    b: Real | None = None,
    sample_weight: Numbers = None,
) -> PlantedSet:
    """Add rows to any data, so that (w, b) becomes the learner's optimum.

    Ridge needs two rows. A classifier's row can pull only so hard, so it needs copies of up to four
    points: the more, the worse the target fits the data. Its labels come back as ±1.

    Raises:
        LostToRounding: if the optimum is not proven to lie within 1e-6·‖(w, b)‖ of the target.
        TooLarge: if the added rows would hold more than 10⁸ numbers.
    """
    background = Problem.of(learner, X, y, sample_weight)
    w, b = background.model(w, b)
    grown, hint = with_planted_rows(background, w, b)
    problem, point = grown.without_unweighted_rows(), hint.point.hi
    located = locate(problem, hint=Hint(hint.point, Wide(hint.multipliers.hi[grown.weights > 0])))
    found = certificate_for(problem, Ball(point, 0 * point), located.enclosure, located.multipliers)
    if not found.distance[1] <= TOLERANCE * (norm_above(point) if point.any() else 1.0):
        raise LostToRounding(
            "in doubles, the added rows are not proven to make the target the optimum: "
            "rescale X, λ or the target towards 1, and use a positive definite penalty"
        )
    weights = None if sample_weight is None else grown.weights
    added = len(grown.y) - len(background.y)
    return PlantedSet(grown.X, grown.y, weights, w, b, added, found.for_all_rows(grown))


@np.errstate(all="ignore")
def with_planted_rows(background: Problem, w: Floats, b: float) -> tuple[Problem, Hint]:
    """The grown problem, and the optimum with its multipliers. Nothing is proven here."""
    learner, X = background.learner, background.X
    pulls = -background.weights * background.loss.slopes(X @ w + b, background.y, 0.0)[0]
    force = learner.float_lam * learner.A.times(w) - pulls @ X
    balance = -float(pulls.sum()) if learner.intercept else 0.0
    centre = np.ones(len(pulls)) @ X / max(len(pulls), 1)
    if not math.isfinite(force @ force + balance + w @ w + b):
        raise LostToRounding("the pull of the data at this target is too large for doubles")
    build = _for_ridge if learner.loss == "ridge" else _for_classifier
    rows = build(learner, w, b, force, balance, centre)

    added = sum(row.count for row in rows)
    if added * len(w) > MAX_ENTRIES:
        raise TooLarge(
            f"this target needs {added:.3g} more rows of {len(w)} features, and the limit is "
            f"{MAX_ENTRIES:,} numbers; choose one that fits the data better, or a smaller λ"
        )
    table = [np.append(row.x, [row.y, row.multiplier]) for row in rows]
    new = np.repeat(table, [row.count for row in rows], axis=0)
    grown = Problem(
        learner,
        _stacked(X, new[:, :-2]),
        np.append(background.y, new[:, -2]),
        np.append(background.weights, np.ones(added)),
    )
    point = np.append(w, b)
    return grown, Hint(Wide(point, 0 * point), Wide(np.append(pulls, new[:, -1])))


def _for_ridge(
    learner: Learner, w: Floats, b: float, force: Floats, balance: float, centre: Floats
) -> list[_Copies]:
    """Proposition 4's pair, about the centre of the data. Any multiplier is a residual."""
    missing = force - balance * centre
    half = math.sqrt(np.abs(missing).max() / 2) or 1.0
    pair = [(centre + sign * missing / (2 * half), balance / 2 + sign * half) for sign in (1, -1)]
    return [_Copies(x, float(x @ w) + b + residual, residual, 1) for x, residual in pair]


def _for_classifier(
    learner: Learner, w: Floats, b: float, force: Floats, balance: float, centre: Floats
) -> list[_Copies]:
    """One pair that balances the classes, and the pair of Proposition 5 or 6 for the rest."""
    if not w @ w > 0:
        raise InvalidInput("a classifier's target needs w ≠ 0: at w = 0 no row has a chosen margin")
    is_svm, rows = learner.loss == "svm", []

    def at_margin(margin: float, label: float) -> Floats:
        return centre + (label * margin - b - float(centre @ w)) * w / float(w @ w)

    for label in (1.0, -1.0) if learner.intercept else ():
        # The extra ½ keeps the SVM's share strictly inside (0, 1), which makes b unique.
        mass = max(label * balance, 0.0) + 0.5
        count = math.floor(mass + 1.5)
        share = mass / count
        margin = 1.0 if is_svm else math.log((1 - share) / share)
        rows.append(_Copies(at_margin(margin, label), label, label * share, count))
        force = force - label * mass * rows[-1].x

    strength = float(force @ w)
    # A little short of the most that a row can carry, so that none lands on the SVM's margin.
    half = max(math.ceil(strength / (1.8 * (1.0 if is_svm else TAU_MAX))), 1)
    margin = strength / (2 * half) if is_svm else float(tau_inverse(strength / (2 * half)))
    share = 1.0 if is_svm else float(sigmoid(np.array(-margin)))
    across = (force - strength * w / float(w @ w)) / (2 * half * share)
    return rows + [
        _Copies(at_margin(margin, label) + label * across, label, label * share, half)
        for label in (1.0, -1.0)
    ]


def _stacked(X: Matrix, rows: Floats) -> Matrix:
    if not is_sparse(X):
        return np.vstack([X, rows])
    from scipy import sparse

    return sparse.vstack([X, sparse.csr_array(rows)], format="csr")
