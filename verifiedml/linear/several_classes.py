"""Lets the multinomial solver propose and its checker judge, until the proof is good."""

import numpy as np

from verifiedml.linear.checker.multinomial import (
    ClassEnclosure,
    class_scores,
    enclose_multinomial,
    shiftable_columns,
)
from verifiedml.linear.point import stack
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.centring import Centred
from verifiedml.linear.solvers.multinomial import MultinomialSteps, minimise_multinomial
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.wide import Wide

_REFINEMENTS = 3


@np.errstate(all="ignore")
def locate_classes(problem: Problem, classes: int) -> ClassEnclosure:
    """The best enclosure within reach. The shiftable columns of its point sum to about 0."""
    centred = Centred.of(problem)
    point = centred.point(minimise_multinomial(problem, centred.X, classes))
    hint = Wide(point - shiftable_columns(problem) * point.mean(axis=0))
    attempts: list[ClassEnclosure] = []
    for _ in range(_REFINEMENTS):
        found, gradient = enclose_multinomial(problem, hint)
        attempts.append(found)
        if found.is_tight or (len(attempts) > 1 and not found.width < attempts[-2].width / 2):
            break
        # Only kinks need to know where the step starts, and from 0 it keeps its low digits.
        start = stack(hint.hi[:, :-1] * bool(problem.separable), 0.0)
        scores = class_scores(problem, Ball(hint.hi)).mid
        target = MultinomialSteps(problem, centred.X).target(
            start, scores, centred.row_sum(gradient), 1e-8
        )
        hint = hint.moved(centred.point(target - start))
    return min(attempts, key=lambda attempt: attempt.width)
