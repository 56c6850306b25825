"""A certificate in sentences. Bounds are rounded outwards, so that what is printed stays true."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from verifiedml.linear.certificate import Certificate
from verifiedml.numerics.arrays import Mask
from verifiedml.numerics.environment import ieee_defaults

_CONVERGENCE = {
    True: "The fit has converged: it is within 1e-6·(1 + its norm) of a minimiser.",
    False: "The fit has not converged: no minimiser is within 1e-6·(1 + its norm) of it.",
    None: "Whether the fit has converged is undecided.",
}
_LISTED_WEIGHTS = 12


@ieee_defaults()
def describe(certificate: Certificate) -> str:
    """One line for each fact."""
    if certificate.exists is False:
        lines = [f"There is no minimiser: {certificate.reason}.", "So the fit cannot converge."]
    else:
        lines = [_CONVERGENCE[certificate.converged], *_distance(certificate)]
    if certificate.held_fixed:
        lines.append(f"This takes {certificate.held_fixed} as given.")
    if certificate.objective_gap < math.inf:
        gap = _up(certificate.objective_gap)
        lines.append(f"The objective is at most {gap} above its least value.")
    else:
        lines.append(
            "The objective is not proven finite: the model is outside the bounds, or overflows."
        )
    if certificate.exists is not False:
        lines.append(_uniqueness(certificate))
    lines += _weights(certificate.zero, certificate.nonzero, "0")
    lines += _weights(certificate.at_bound, certificate.inside_bounds, "at a bound")
    kkt = certificate.kkt
    lines.append(
        f"KKT residuals (estimates): stationarity in w {kkt.stationarity:.2g}, "
        f"in b {kkt.intercept:.2g}, feasibility {kkt.feasibility:.2g}, "
        f"complementarity {kkt.complementarity:.2g}."
    )
    return "\n".join(lines)


def _distance(certificate: Certificate) -> list[str]:
    lower, upper = certificate.distance
    start = "The distance to the nearest minimiser is"
    if upper == math.inf:
        reason = certificate.reason or (
            "the problem may have a flat direction or no minimiser, "
            "or be too ill-conditioned for doubles"
        )
        return [f"{start} undecided: {reason}."]
    lines = [f"{start} at least {_down(lower)} and at most {_up(upper)}."]
    if certificate.norm:
        share = _up(certificate.relative_distance, digits=2)
        lines.append(
            f"Relative to the model's norm of {certificate.norm:.3g}, that is at most {share}."
        )
    return lines


def _uniqueness(certificate: Certificate) -> str:
    if certificate.unique:
        return "The minimiser is unique."
    is_located = certificate.distance[1] < math.inf
    reason = certificate.reason if is_located else ""  # or it went with the distance
    low, high = certificate.optimal_b
    if certificate.unique is None:
        verdict = "Whether the minimiser is unique is undecided"
    elif is_located:
        verdict = "The minimiser is not unique"
        if not reason and f"{low:.9g}" != f"{high:.9g}":
            reason = f"the optimal b run from about {low:.9g} to {high:.9g}"
    else:
        verdict = "There is no unique minimiser"
    return f"{verdict}: {reason}." if reason else f"{verdict}."


def _weights(always: Mask, never: Mask, state: str) -> list[str]:
    """A line if some weight is proven to be in this state."""
    if not always.any():
        return []
    line = f"Proven to be {state} in every minimiser: {_listed(always)}."
    if (undecided := ~always & ~never).any():
        line += f" Undecided: {_listed(undecided)}."
    return [f"{line} The others are proven not to be." if never.any() else line]


def _listed(chosen: Mask) -> str:
    places = np.argwhere(chosen)
    names = ", ".join(f"w{place}" for place in places[:_LISTED_WEIGHTS].tolist())
    more = len(places) - _LISTED_WEIGHTS
    return f"{names} and {more} more" if more > 0 else names


def _down(bound: float) -> str:
    return f"{Context(6, ROUND_FLOOR).create_decimal(bound):g}"


def _up(bound: float, digits: int = 6) -> str:
    return f"{Context(digits, ROUND_CEILING).create_decimal(bound):g}"
