"""τ(t) = t/(1 + eᵗ): the share of Λ that one logistic item at margin t can carry."""

from typing import Literal, TypeAlias

import numpy as np
from flint import arb, fmpq

from verifiedml.errors import InvalidInput
from verifiedml.numerics.arrays import Floats, Numbers, finite_floats
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import brief, rational, rationals
from verifiedml.numerics.logspace import sigmoid
from verifiedml.numerics.precision import decide

Branch: TypeAlias = Literal["lower", "upper"]


def tau_max_ball() -> arb:
    """τmax = W(1/e), at the working precision."""
    return arb(-1).exp().lambertw()


TAU_MAX: float = decide("τmax", lambda: float(tau_max_ball()))
"""The double nearest to τmax. It lies just above it."""


@ieee_defaults()
def tau(t: Numbers) -> Floats:
    """t/(1 + eᵗ), entry by entry."""
    margins = finite_floats(t, "t")
    return np.minimum(margins * sigmoid(-margins), TAU_MAX)


@ieee_defaults()
def tau_inverse(a: Numbers, *, branch: Branch = "lower") -> Floats:
    """The t with τ(t) = a, entry by entry and accurate to the last digit.

    τ peaks at t = 1 + τmax. The "lower" branch lies left of the peak and takes any a ≤ τmax;
    the "upper" one lies right of it and needs a > 0. `TAU_MAX` itself stands for τmax.
    """
    values = rationals(a, "a")
    roots = [inverse_of_exact(value, branch) for value in values.flat]
    return np.array(roots).reshape(values.shape)[()]


def require_branch(branch: str) -> None:
    """Refuse an unknown name of a branch."""
    if branch not in ("lower", "upper"):
        raise InvalidInput(f'branch must be "lower" or "upper", not {branch!r}')


def inverse_of_exact(a: fmpq, branch: Branch) -> float:
    """τ⁻¹(a) = a − W(−a·eᵃ). Doubles lose half their digits in this near the peak."""
    require_branch(branch)
    if a == rational(TAU_MAX, "τmax"):
        return 1 + TAU_MAX
    if a <= 0 and branch == "upper":
        raise InvalidInput(f"τ(t) = {brief(a)} has no solution on the upper branch, where τ > 0")

    def attempt() -> float | None:
        ball = arb(a)
        if ball > tau_max_ball():
            raise InvalidInput(f"τ(t) = {brief(a)} has no solution: τ never exceeds {TAU_MAX}")
        root = ball - (-ball * ball.exp()).lambertw(0 if branch == "lower" else -1)
        return float(root) if root.is_finite() and root.rel_accuracy_bits() > 70 else None

    return decide("τ⁻¹", attempt)
