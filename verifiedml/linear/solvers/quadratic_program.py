"""A convex quadratic plus an L1 penalty in a box, by an active-set method.

A weight that ends on a kink is exactly there.
"""

from collections.abc import Callable
from dataclasses import dataclass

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
    """A Hessian H. `times` takes several rows, and `solve` inverts H on the chosen entries."""

    times: LinearMap
    solve: Callable[[Mask, Floats], Floats]

    @classmethod
    def of(cls, matrix: Floats) -> "QuadraticForm":
        def solve(chosen: Mask, right: Floats) -> Floats:
            step = np.zeros(len(right))
            step[chosen] = direct_inverse(matrix[chosen][:, chosen], _DAMPING)(right[chosen])
            return step

        return cls(lambda steps: steps @ matrix, solve)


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
        step = _newton_step(form, violations, ~on_kinks, leaving)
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


def _newton_step(form: QuadraticForm, violations: Floats, free: Mask, leaving: Mask) -> Floats:
    """Without the weights that would leave their kinks on the wrong side."""
    while True:
        step = form.solve(free | leaving, -violations)
        is_wrong = leaving & (step * np.sign(violations) >= 0)
        if not is_wrong.any():
            return step
        leaving = leaving & ~is_wrong
