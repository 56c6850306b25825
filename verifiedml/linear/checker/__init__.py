"""The trusted part of a certificate: it turns a solver's hint into proven bounds.

A hint may be anything. A poor one gives wide bounds, never wrong ones. The checker imports no
solver; docs/certificates.md has its proofs and lists what it trusts.
"""

import numpy as np

from verifiedml.linear.checker.enclosure import Enclosure, Hint
from verifiedml.linear.checker.kinks import enclose_piecewise_linear
from verifiedml.linear.checker.smooth import enclose_smooth
from verifiedml.linear.losses.base import PiecewiseLinearLoss, SmoothLoss
from verifiedml.linear.problem import Problem

__all__ = ["Enclosure", "Hint", "enclose"]


@np.errstate(all="ignore")
def enclose(problem: Problem, hint: Hint, depth: int) -> Enclosure:
    """Where the minimisers lie. A larger `depth` computes the residuals more accurately."""
    hint = hint.for_problem(problem)
    match problem.loss:
        case SmoothLoss() as loss:
            return enclose_smooth(problem, loss, hint, depth)
        case PiecewiseLinearLoss() as loss:
            return enclose_piecewise_linear(problem, loss, hint, depth)
    raise NotImplementedError(f"no checker covers the loss {problem.loss.formula}")
