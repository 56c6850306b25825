"""The trusted part of a certificate: it turns a solver's hint into proven bounds.

A hint may be anything. A poor one gives wide bounds, never wrong ones. The checker imports no
solver; docs/certificates.md has its proofs and lists what it trusts.
"""

import numpy as np

from verifiedml.linear.checker.enclosure import Enclosure, Hint
from verifiedml.linear.checker.hinge import enclose_hinge
from verifiedml.linear.checker.smooth import enclose_smooth
from verifiedml.linear.problem import Problem

__all__ = ["Enclosure", "Hint", "enclose"]


@np.errstate(all="ignore")
def enclose(problem: Problem, hint: Hint, depth: int) -> Enclosure:
    """Where the minimisers lie. A larger `depth` computes the residuals more accurately."""
    check = enclose_hinge if problem.learner.loss == "svm" else enclose_smooth
    return check(problem, hint.for_problem(problem), depth)
