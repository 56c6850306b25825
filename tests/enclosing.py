"""What the tests of balls and of the certificate checker share."""

import numpy as np
from oracles import exact

import verifiedml as vml
from verifiedml.linear.problem import Problem


def holds(ball, value):
    return np.all(abs(exact(ball.mid) - value) <= exact(ball.rad))


def wide_holds(wide, value):
    return np.all(abs(exact(wide.hi) + exact(wide.lo) - value) <= exact(wide.rad))


def problem_of(loss, X, y, lam=1.0, weights=None, **options):
    return Problem.of(vml.Learner(loss, lam, **options), X, y, weights)
