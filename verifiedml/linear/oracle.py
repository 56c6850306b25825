"""`solve` and `certify`."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from verifiedml.errors import InvalidInput, NoMinimiser, Undecided
from verifiedml.linear.certificate import Certificate, certificate_for, class_certificate
from verifiedml.linear.checker.separation import why_no_class_minimiser
from verifiedml.linear.degenerate.deciding import (
    degeneracy_of,
    why_classes_undecided,
    why_undecided,
)
from verifiedml.linear.degenerate.separation import why_unbounded
from verifiedml.linear.learner import Learner
from verifiedml.linear.locate import Located, locate
from verifiedml.linear.losses.multinomial import Multinomial
from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.linear.several_classes import locate_classes
from verifiedml.numerics.arrays import Floats, Numbers
from verifiedml.numerics.balls import Ball, norm_above, norm_bounds
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import Real


@dataclass(frozen=True, eq=False)
class Solution:
    """A minimiser and its certificate. Without an intercept, b is 0.

    For the multinomial loss, w has a row and b an entry for each class.
    """

    w: Floats
    b: Any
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
    point, certificate = judged(given, None)
    if certificate.exists is False:
        raise NoMinimiser(f"there is no minimiser: {certificate.reason}")
    if not certificate.distance[1] <= 1e-6 * (1 + norm_above(point)) < math.inf:
        warnings.warn(f"this solution is not proven accurate. {certificate}", stacklevel=3)
    b = point[:, -1] if point.ndim == 2 else float(point[-1])
    return Solution(Point(point).w, b, certificate)


def _finite(point: Floats) -> Floats:
    if not np.isfinite(point).all():
        raise Undecided("the solver overflowed: rescale X, y or λ towards 1")
    return point + 0.0  # no −0


@ieee_defaults()
def certify(
    learner: Learner | Any,
    X: Numbers = None,
    y: Numbers = None,
    w: Numbers = None,
    b: Real | Numbers | None = None,
    sample_weight: Numbers = None,
    *,
    offset: Numbers = None,
) -> Certificate:
    """Proven bounds on how far (w, b) is from the learner's optimum on this data.

    In place of a learner and its (w, b), this takes a fitted estimator of scikit-learn, glum, skglm
    or celer, with the X, y, `sample_weight` and glum's `offset` that it was fitted on. The results
    of statsmodels bring their own data.
    """
    if not isinstance(learner, Learner):
        if w is not None or b is not None:
            raise InvalidInput("w and b go with a Learner; an estimator brings its own")
        return _certify_estimator(learner, X, y, sample_weight, offset)
    if X is None or y is None:
        raise InvalidInput("certify needs the X and y that the model was fitted on")
    if offset is not None:
        raise InvalidInput("a Learner takes no offset; add it to X, with a weight bounded to 1")
    if w is None or (b is None and learner.intercept):
        raise InvalidInput(f"certify needs the model's {'w' if w is None else 'intercept b'}")
    given = Problem.of(learner, X, y, sample_weight)
    return judged(given, stack(*given.model(w, b)))[1]


def judged(given: Problem, point: Floats | None) -> tuple[Floats, Certificate]:
    """The point and its certificate. For None, the point is a minimiser if there is one."""
    problem = given.without_unweighted_rows()
    if isinstance(problem.loss, Multinomial):
        point, certificate = _with_several_classes(problem, given.classes, point)
    else:
        point, certificate = _with_one_score(problem, point)
    if certificate.distance[1] == math.inf and not certificate.reason:
        certificate = replace(certificate, reason=why_undecided(problem))
    return point, _for_all_rows(replace(certificate, norm=norm_bounds(point)[0]), given)


def _with_one_score(problem: Problem, given: Floats | None) -> tuple[Floats, Certificate]:
    reason = problem.loss.has_minimiser(problem.y, problem.learner.intercept)
    if not isinstance(reason, str):
        located = locate(problem)
        degeneracy = degeneracy_of(problem, located)
        if not degeneracy.has_none:
            point = given
            if point is None:
                b = _central_b(located) if problem.learner.intercept else 0.0
                point = _finite(stack(located.enclosure.w, b))
                point = _finite(degeneracy.smallest_minimiser(point))
            model = Ball(point, 0 * point) if given is None else Ball.rounded(point)
            certificate = certificate_for(
                problem, Point(model), located.enclosure, located.multipliers
            )
            return point, degeneracy.amended(problem, model, certificate)
        reason = degeneracy.reason
    point = np.zeros(problem.X.shape[1] + 1) if given is None else given
    certificate = certificate_for(problem, Point(Ball.rounded(point)), None, None)
    return point, replace(certificate, reason=reason)


def _with_several_classes(
    problem: Problem, classes: int, given: Floats | None
) -> tuple[Floats, Certificate]:
    if not (reason := why_no_class_minimiser(problem, classes)):
        found = locate_classes(problem, classes)
        if found.w_radius < math.inf or not (reason := why_unbounded(problem, found.point)):
            point = _finite(found.point) if given is None else given
            model = Ball(point, 0 * point) if given is None else Ball.rounded(point)
            certificate = class_certificate(problem, model, found)
            if found.w_radius < math.inf:
                return point, certificate
            return point, replace(certificate, reason=why_classes_undecided(problem, found.point))
    point = np.zeros((classes, problem.X.shape[1] + 1)) if given is None else given
    certificate = class_certificate(problem, Ball.rounded(point), None)
    return point, replace(certificate, reason=reason)


def _certify_estimator(estimator: Any, *data: Numbers) -> Certificate:
    from verifiedml.linear.estimators import Training, translate
    from verifiedml.linear.estimators.certificates import combined, in_own_terms

    parts = []
    for fit in translate(estimator, Training(*data)):
        certificate = certify(fit.objective.learner(), fit.X, fit.y, fit.w, fit.b, fit.weights)
        parts.append(in_own_terms(fit, certificate))
    return combined(parts)


def _central_b(located: Located) -> float:
    """The middle of the optimal intercepts, or their finite end."""
    found = located.enclosure
    middles = (low / 2 + high / 2 for low, high in (found.least_b, found.greatest_b))
    ends = [middle for middle in middles if math.isfinite(middle)]
    return ends[0] / 2 + ends[-1] / 2 if ends else located.b


def _for_all_rows(certificate: Certificate, given: Problem) -> Certificate:
    """Puts back the multipliers, all zero, of the rows without weight."""
    multipliers = np.zeros((*certificate.kkt.multipliers.shape[:-1], len(given.y)))
    multipliers[..., given.weights > 0] = certificate.kkt.multipliers
    return replace(certificate, kkt=replace(certificate.kkt, multipliers=multipliers))
