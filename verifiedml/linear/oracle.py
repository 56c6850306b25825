"""`solve` and `certify`."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from verifiedml.errors import InvalidInput, NoMinimiser, Undecided
from verifiedml.linear.certificate import Certificate, certificate_for
from verifiedml.linear.estimators import translate
from verifiedml.linear.learner import Learner
from verifiedml.linear.locate import Located, locate
from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Numbers
from verifiedml.numerics.balls import Ball, norm_above
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import Real


@dataclass(frozen=True, eq=False)
class Solution:
    """A minimiser and its certificate. Without an intercept, b is 0."""

    w: Floats
    b: float
    certificate: Certificate


@ieee_defaults()
def solve(learner: Learner, X: Numbers, y: Numbers, sample_weight: Numbers = None) -> Solution:
    """The learner's optimum on dense or scipy.sparse X, with proven bounds on its error.

    A classifier's labels are ±1 or 0/1. Where the SVM's optimal b fill an interval, b is its
    middle. If the error cannot be proven below 1e-6·(1 + ‖optimum‖), this warns.

    Raises:
        NoMinimiser: if there is provably none, as for logistic regression on one class.
    """
    given = Problem.of(learner, X, y, sample_weight)
    problem = given.without_unweighted_rows()
    if reason := _why_no_minimiser(problem):
        raise NoMinimiser(f"there is no minimiser: {reason}")
    located = locate(problem)
    found = located.enclosure
    point = stack(found.w, _central_b(located) if learner.intercept else 0.0) + 0.0  # no −0
    if not np.isfinite(point).all():
        raise Undecided("the solver overflowed: rescale X, y or λ towards 1")
    model = Point(Ball(point, 0 * point))
    certificate = certificate_for(problem, model, found, located.multipliers)
    if not certificate.distance[1] <= 1e-6 * (1 + norm_above(point)) < math.inf:
        warnings.warn(f"this solution is not proven accurate. {certificate}", stacklevel=3)
    return Solution(model.w.mid, float(model.b.mid), _for_all_rows(certificate, given))


@ieee_defaults()
def certify(
    learner: Learner | Any,
    X: Numbers,
    y: Numbers,
    w: Numbers = None,
    b: Real | None = None,
    sample_weight: Numbers = None,
) -> Certificate:
    """Proven bounds on how far (w, b) is from the learner's optimum on this data.

    In place of a learner and its (w, b), this takes a fitted scikit-learn estimator, with the X, y
    and `sample_weight` that it was fitted on.
    """
    if not isinstance(learner, Learner):
        if w is not None or b is not None:
            raise InvalidInput("w and b go with a Learner; an estimator brings its own")
        fit = translate(learner, X, y, sample_weight)
        return certify(fit.learner, X, fit.y, fit.w, fit.b, fit.weights)
    if w is None or (b is None and learner.intercept):
        raise InvalidInput(f"certify needs the model's {'w' if w is None else 'intercept b'}")
    given = Problem.of(learner, X, y, sample_weight)
    model = Point(Ball.rounded(stack(*given.model(w, b))))
    problem = given.without_unweighted_rows()
    if reason := _why_no_minimiser(problem):
        certificate = replace(certificate_for(problem, model, None, None), reason=reason)
        return _for_all_rows(certificate, given)
    located = locate(problem)
    certificate = certificate_for(problem, model, located.enclosure, located.multipliers)
    return _for_all_rows(certificate, given)


def _central_b(located: Located) -> float:
    """The middle of the optimal intercepts, or their finite end."""
    found = located.enclosure
    middles = (low / 2 + high / 2 for low, high in (found.least_b, found.greatest_b))
    ends = [middle for middle in middles if math.isfinite(middle)]
    return ends[0] / 2 + ends[-1] / 2 if ends else located.b


def _why_no_minimiser(problem: Problem) -> str | None:
    answer = problem.loss.has_minimiser(problem.y, problem.learner.intercept)
    return answer if isinstance(answer, str) else None


def _for_all_rows(certificate: Certificate, given: Problem) -> Certificate:
    """Puts back the multipliers, all zero, of the rows without weight."""
    multipliers = np.zeros(len(given.y))
    multipliers[given.weights > 0] = certificate.kkt.multipliers
    return replace(certificate, kkt=replace(certificate.kkt, multipliers=multipliers))
