"""A convex quadratic plus an L1 penalty in a box, by an active-set method.

A weight that ends on a kink is exactly there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from verifiedml.linear.penalties.separable import SeparablePenalty
from verifiedml.numerics.arrays import Floats, Mask
from verifiedml.numerics.inverses import LinearMap, direct_inverse

# As a share of the diagonal. It makes a flat direction one of descent, if the kinks fall along it.
_DAMPING = 1e-13
# Of n stops, those with the ranks n^power are tried.
_RANKS_TRIED = 0, 0.3, 0.5, 0.7, 0.85, 1


@dataclass(frozen=True)
class QuadraticForm:
    """A Hessian H. `times` takes several rows.

    `step` takes the violations, the free entries, and those that want to leave their kinks.
    """

    times: LinearMap
    step: Callable[[Floats, Mask, Mask], Floats]

    @classmethod
    def of(cls, matrix: Floats) -> "QuadraticForm":
        """Overwrites the matrix."""
        matrix.flat[:: len(matrix) + 1] *= 1 + _DAMPING
        return cls(lambda steps: steps @ matrix, partial(_step_by_cholesky, matrix))


def minimise_quadratic(
    form: QuadraticForm, separable: SeparablePenalty, point: Floats, gradient: Floats, noise: Floats
) -> Floats:
    """The quadratic has this gradient at this point. A violation within `noise` counts as 0."""
    is_level = False
    for _ in range(50 + 5 * len(point)):
        violations, on_kinks = separable.violations(point, gradient), separable.on_kinks(point)
        leaving = on_kinks & (np.abs(violations) > noise)
        if is_level and not leaving.any():
            break
        step = form.step(violations, ~on_kinks, leaving)
        stops = separable.next_kinks(point, step)
        lengths = np.where(step != 0, (stops - point) / step, np.inf)
        # Each weight stops at its next kink. The first stop is sure to lower the objective.
        early = np.sort(lengths[lengths < 1])
        ranks = {int(len(early) ** power) for power in _RANKS_TRIED if len(early)}
        tried = np.array([1.0, *(early[rank - 1] for rank in ranks)])[:, None]
        points = np.where(lengths <= tried, stops, point + tried * step)
        changes = form.times(points - point)
        gains = -np.vecdot(points - point, violations + changes / 2)
        best = int(np.argmax(gains))
        if not gains[best] > 0:
            break
        point, gradient, is_level = points[best], gradient + changes[best], not len(early)
    return point


def newton_step(
    solve: Callable[[Mask, Floats], Floats], violations: Floats, free: Mask, leaving: Mask
) -> Floats:
    """Without the weights that would leave their kinks on the wrong side.

    `solve` inverts the Hessian on the chosen entries.
    """
    while True:
        step = solve(free | leaving, -violations)
        is_wrong = leaving & (step * np.sign(violations) >= 0)
        if not is_wrong.any():
            return step
        leaving = leaving & ~is_wrong


def _step_by_cholesky(matrix: Floats, violations: Floats, free: Mask, leaving: Mask) -> Floats:
    """`newton_step`, with the free entries eliminated once for all its trials."""
    from scipy.linalg import lapack

    order, known = np.append(np.flatnonzero(free), np.flatnonzero(leaving)), np.count_nonzero(free)
    step = np.zeros(len(free))
    if not len(order):
        return step
    for damping in 0.0, 1e3 * _DAMPING, 1e7 * _DAMPING, 1.0:
        part = matrix.take(order, 0).take(order, 1)
        part.flat[:: len(part) + 1] *= 1 + damping
        root, has_failed = lapack.dpotrf(part.T, lower=1, overwrite_a=1)
        if not has_failed:
            break
    half = lapack.dtrtrs(root, -violations[order], lower=1)[0]
    whole = lapack.dtrtrs(root, half, lower=1, trans=1)[0]
    wanted = violations[order[known:]]
    if (whole[known:] * np.sign(wanted) >= 0).any():
        corner = root[known:, known:]
        complement, right = corner @ corner.T, corner @ half[known:]

        def solve(chosen: Mask, _: Floats) -> Floats:
            moves = np.zeros(len(chosen))
            moves[chosen] = direct_inverse(complement[chosen][:, chosen])(right[chosen])
            return moves

        still = whole[known:] * np.sign(wanted) < 0
        moves = newton_step(solve, wanted, np.zeros_like(still), still)
        half[known:] = moves @ corner
        whole = lapack.dtrtrs(root, half, lower=1, trans=1)[0]
        whole[known:] = moves
    step[order] = whole
    return step
