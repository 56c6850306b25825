"""C(n): the largest Λ that n items can teach to logistic regression with an intercept.

If each class's slopes sum to s, then Λ ≤ φ(s) = s·(m₊ + m₋) with margins m± = log(n±/s − 1).
φ is concave, and C(n) is its maximum at the most even split. docs/mathematics.md has the proof.
"""

import math

from flint import arb, ctx, fmpq

from verifiedml.numerics.arrays import whole_number
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.precision import decide
from verifiedml.teaching.tau_function import TAU_MAX, Branch, inverse_of_exact, require_branch


def even_split(items: int) -> tuple[int, int]:
    """(n₊, n₋), as equal as they can be."""
    return items // 2, items - items // 2


@ieee_defaults()
def logistic_capacity(items: int) -> float:
    """C(n) for n ≥ 2. It equals n·τmax for even n, and is a little less for odd n."""
    items = whole_number(items, "items", 2)
    return decide("C(n)", lambda: float(_capacity_ball(items)))


def can_carry(items: int, strength: fmpq) -> bool:
    """Whether C(n) ≥ Λ, exactly."""

    def attempt() -> bool | None:
        spare = _capacity_ball(items) - strength
        return True if spare >= 0 else False if spare < 0 else None

    return decide(f"whether {items} items are enough", attempt)


def class_margins(items: int, strength: fmpq, branch: Branch) -> tuple[float, float]:
    """(m₊, m₋) at which the most even split carries Λ ≤ C(n). The upper branch has the larger."""
    require_branch(branch)
    split = even_split(items)
    if items % 2 == 0:
        margin = inverse_of_exact(strength / items, branch)
        return margin, margin

    def attempt() -> tuple[float, float] | None:
        # φ(s) < 0 from s = n₊n₋/n on, and φ(s) < Λ where s is small enough.
        outside = arb(split[0] * split[1]) / items
        if branch == "upper":
            outside = (arb(strength) / (4 * items)) ** 2
        # Newton's method on a concave function nears the root from outside, without passing it.
        for _ in range(ctx.prec):
            value, slope, _ = _phi(outside, split)
            if abs(value / strength - 1) < 2.0**-70:
                return float(_margin(outside, split[0])), float(_margin(outside, split[1]))
            outside = (outside + (strength - value) / slope).mid()
        return None

    return decide("the margins of the two classes", attempt)


def _margin(s: arb, count: int) -> arb:
    return (count / s - 1).log()


def _phi(s: arb, split: tuple[int, int]) -> tuple[arb, arb, arb]:
    """φ(s) and its first two derivatives."""
    margins = sum(_margin(s, count) for count in split)
    slope = margins - sum(count / (count - s) for count in split)
    return s * margins, slope, -sum((count / (count - s)) ** 2 for count in split) / s


def _capacity_ball(items: int) -> arb:
    split = even_split(items)
    s = (arb(items) * (TAU_MAX / (1 + TAU_MAX) / 2)).mid()
    for _ in range(math.ceil(math.log2(ctx.prec))):
        _, slope, curvature = _phi(s, split)
        s = (s - slope / curvature).mid()
    value, slope, _ = _phi(s, split)
    # Wherever Newton's method ended, the tangent there bounds φ on all of (0, n).
    return value.union(value + abs(slope) * items)
