"""The conclusions about multiclass boosting, asserted without their hypotheses."""

from itertools import islice

import cvxpy as cp
import numpy as np
from hypothesis import assume

from verifiedml import multiclass, reference

from .conclusions import CLEAR, confirm_unique


def losses(codewords):
    return [reference.risk_program(label, codewords) for label in np.eye(len(codewords))]


def loss_equals_its_bounds(check, codewords, label, f):
    lower = 1 + np.exp(-np.delete((codewords[label] - codewords) @ f / 2, label).min())
    loss = losses(codewords)[label].value_at(f)
    check.cvxpy.equal(loss, lower, CLEAR, "L = 1 + e^(−m)", scale=1)


def upper_bound_is_attained(check, codewords, label):
    """At margin 1, which takes an f with every rival's gap at 1."""
    f = cp.Variable(codewords.shape[1])
    gaps = np.delete(codewords[label] - codewords, label, axis=0) @ f / 2
    miss = reference.Optimum.of(cp.Minimize(cp.max(cp.abs(gaps - 1))), f).value
    check.cvxpy.at_most(miss, 0, CLEAR, "how far the rivals stay from a tie", scale=1)


def derivatives(check, codewords, beta, f, direction):
    programs, h = losses(codewords), 1e-5

    def gradient(at):
        return beta @ [program.gradient_at(at) for program in programs]

    eta = codewords[:, None] - codewords
    terms = beta[:, None] * np.exp(-eta @ f / 2)
    allowed = CLEAR * (1 + np.abs(terms).sum())
    first = -np.einsum("kj,kja->a", terms, eta) / 2
    check.cvxpy.equal(first, gradient(f), allowed, "(48)", scale=1)
    second = np.einsum("kj,kja->a", terms * (eta @ direction), eta) / 4
    change = (gradient(f + h * direction) - gradient(f - h * direction)) / (2 * h)
    check.cvxpy.equal(second, change, allowed, "(49)", scale=1)


def risk_is_convex(check, codewords, beta, f, direction):
    left, middle, right = (
        beta @ [program.value_at(f + t * direction) for program in losses(codewords)]
        for t in (-1, 0, 1)
    )
    check.cvxpy.at_most(middle, (left + right) / 2, CLEAR, "R at a chord's middle", scale=1)


def risk_has_one_minimiser(check, codewords, beta):
    confirm_unique(check, reference.risk_program(beta, codewords))


def risk_is_strictly_convex(check, codewords, beta, f, direction):
    risk_is_convex(check, codewords, beta, f, direction)
    risk_has_one_minimiser(check, codewords, beta)


def confirm_attained(check, gaps):
    """Σ exp(−gaps·v) has no minimiser if some v widens a gap and narrows none."""
    v = cp.Variable(gaps.shape[1])
    found = reference.Optimum.of(cp.Maximize(cp.sum(gaps @ v)), v, [gaps @ v >= 0, cp.abs(v) <= 1])
    check.cvxpy.at_most(found.value, 0, CLEAR, "the risk falls forever along no ray", scale=1)


def risk_has_a_minimiser(check, codewords, beta):
    confirm_attained(check, np.vstack(codewords[beta > 0, None] - codewords))


def minimiser_follows_bayes(check, codewords, beta):
    best = reference.risk_program(beta, codewords).optimum
    check.cvxpy.equal(best.value, np.sqrt(beta).sum() ** 2, CLEAR, "the least risk", scale=1)
    shifts = codewords @ best.point - np.log(beta)
    check.cvxpy.equal(shifts, shifts[0], 10 * CLEAR, "⟨f*, yᵏ⟩ − log βₖ is constant", scale=1)


def closed_form_minimises(check, codewords, beta):
    program = reference.risk_program(beta, codewords)
    risk = program.value_at((1 - 1 / len(beta)) * np.log(beta) @ codewords)
    check.cvxpy.at_most(risk, program.optimum.value, CLEAR, "R at the closed form", scale=1)


def some_direction_is_invisible(check, codewords):
    axes = np.eye(codewords.shape[1])
    reach = max(reference.largest_invisible_component(codewords, axis).value for axis in axes)
    check.cvxpy.equal(reach, 1, CLEAR, "the largest entry of such a v in the unit box", scale=1)


def simplex_attains_the_bound(check, rotation):
    codewords = multiclass.simplex_codewords(len(rotation) + 1) @ rotation
    distances = np.sum((codewords[:, None] - codewords) ** 2, axis=-1)
    nearest = distances[np.triu_indices(len(codewords), 1)].min()
    best = reference.best_gram_matrix(len(codewords))
    check.cvxpy.equal(nearest, best.value, CLEAR, "the minimum distance", scale=1)


def span_of_stumps(X, dimension):
    """A spanning set, as [predictor, row, coordinate]."""
    sides = np.array([column <= value for column in X.T for value in np.unique(column)])
    return np.einsum("ti,jd->tjid", sides, np.eye(dimension)).reshape(-1, len(X), dimension)


def gd_stops_only_at_the_least_risk(check, codewords, X, labels):
    """A step of 0 leaves the weights as they were, so every later round repeats it."""
    last = list(islice(multiclass.boosting_rounds(X, labels, codewords=codewords), 5))[-1]
    if last.step == 0:
        stumps = span_of_stumps(X, codewords.shape[1])
        least = reference.span_program(labels, codewords, stumps).optimum.value
        check.cvxpy.at_most(last.risk, least, CLEAR, "the risk where GD stops for good", scale=1)


def empirical_risk_has_a_minimiser(check, codewords, X, labels):
    stumps = span_of_stumps(X, codewords.shape[1])
    gaps = np.einsum("tid,ikd->ikt", stumps, codewords[labels, None] - codewords)
    confirm_attained(check, np.vstack(gaps))


def first_step_is_adaboosts(check, codewords, X, labels):
    update = next(multiclass.boosting_rounds(X, labels, codewords=codewords))
    g = update.direction(X, codewords.shape[1])
    error = np.mean(multiclass.predict(g, codewords) != labels)
    assume(0 < error < 1)
    step = reference.span_program(labels, codewords, g[None]).optimum.point[0]
    check.cvxpy.equal(step, np.log(1 / error - 1) / 2, 10 * CLEAR, "the first step", scale=1)
