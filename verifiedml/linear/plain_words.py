"""A certificate in sentences. Bounds are rounded outwards, so that what is printed stays true."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from verifiedml.linear.certificate import Certificate
from verifiedml.numerics.environment import ieee_defaults


@ieee_defaults()
def describe(certificate: Certificate) -> str:
    """One line for each fact."""
    lower, upper = certificate.distance
    if certificate.exists is False:
        lines = [f"There is no minimiser: {certificate.reason}."]
    elif upper == math.inf:
        lines = [
            "The distance to the nearest minimiser is undecided. The problem may have a flat "
            "direction or no minimiser, or be too ill-conditioned for doubles."
        ]
    else:
        lines = [
            "The distance to the nearest minimiser is "
            f"at least {_down(lower)} and at most {_up(upper)}."
        ]
    lines.append(
        f"The objective is at most {_up(certificate.objective_gap)} above its least value."
    )
    if certificate.exists is not False:
        lines.append(_uniqueness(certificate))
    kkt = certificate.kkt
    lines.append(
        f"KKT residuals (estimates): stationarity in w {kkt.stationarity:.2g}, "
        f"in b {kkt.intercept:.2g}, feasibility {kkt.feasibility:.2g}, "
        f"complementarity {kkt.complementarity:.2g}."
    )
    return "\n".join(lines)


def _uniqueness(certificate: Certificate) -> str:
    if certificate.unique is None:
        return "Whether the minimiser is unique is undecided."
    if certificate.unique:
        return "The minimiser is unique."
    if certificate.distance[1] == math.inf:
        return "There is no unique minimiser."
    low, high = certificate.optimal_b
    return f"The minimiser is not unique: the optimal b run from about {low:.9g} to {high:.9g}."


def _down(bound: float) -> str:
    return f"{Context(6, ROUND_FLOOR).create_decimal(bound):g}"


def _up(bound: float) -> str:
    return f"{Context(6, ROUND_CEILING).create_decimal(bound):g}"
