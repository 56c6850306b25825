"""What several of these properties need, written as the supplement writes it."""

import numpy as np

from verifiedml import multiclass, reference
from verifiedml.testing import tolerances

# Beyond this, the order of summation decides an exponent, so no substitute is asked for its loss.
FARTHEST = 1e12


def differences(codewords):
    """η[k, j] = yᵏ − yʲ."""
    return codewords[:, None] - codewords[None, :]


def outer_sum(weights, eta):
    """¼ Σₖⱼ weights[k, j]·ηₖⱼηₖⱼᵀ."""
    return np.einsum("kj,kja,kjb->ab", weights, eta, eta) / 4


def least_hessian(beta, codewords):
    """A floor under the risk's Hessian at every f, since βₖe⁻ᵗ + βⱼeᵗ ≥ 2√(βₖβⱼ)."""
    return outer_sum(np.sqrt(np.outer(beta, beta)), differences(codewords))


def rival_terms(codewords, labels, f):
    """E[i, k] = exp(−½⟨f(xᵢ), yᵢ − yᵏ⟩) for k ≠ yᵢ, and 0 for k = yᵢ."""
    eta = differences(codewords)[labels]
    is_rival = labels[:, None] != np.arange(len(codewords))
    return is_rival * np.exp(-np.einsum("id,ikd->ik", f, eta) / 2)


def weight_sizes(library, terms):
    """For each row, the size of the terms that `library` may round in its weight.

    The term k = y is ½(y − y)·1. Ours leaves it out, and so keeps the digits of a tiny weight.
    Another implementation may add it and take it away again.
    """
    return terms.sum(axis=1) + (library is not multiclass)


def confirm_descent(check, library, rate, codewords, labels, f, g):
    """The risk falls along g at `rate`, and the line search finds the least risk there."""
    line = reference.span_program(labels, codewords, g[None], start=f)
    size = weight_sizes(library, rival_terms(codewords, labels, f)) @ np.abs(g).sum(axis=1)
    allowed = tolerances.exponentials(size, f, f.size * len(codewords))
    check.cvxpy.equal(rate, -line.gradient_at(np.zeros(1))[0], allowed, "the rate", scale=size)

    step = multiclass.line_search(f, g, labels, codewords)
    # The tolerances below grow with the step, so a wild one would only be set aside there.
    before, after = line.value_at(np.zeros(1)), line.value_at(np.array([step]))
    check.at_most(after, before, before, "our line search does not double the risk")
    moved = f + step * g
    loss = library.margin_loss if np.abs(moved).max() < FARTHEST else multiclass.margin_loss
    risk = loss(moved, labels, codewords).sum()
    allowed = tolerances.exponentials(risk, np.abs(f) + np.abs(step * g), len(f) * len(codewords))
    check.cvxpy.equal(risk, after, allowed, "the new risk", scale=risk)
    allowed += tolerances.optimal_value(line.optimum)
    check.cvxpy.at_most(risk, line.optimum.value, allowed, "no step is better", scale=risk)


def stump_signs(X):
    """Every stump on the rows of X with leaves +1 and −1, up to sign; one of them is constant."""
    signs = [np.where(column <= value, 1.0, -1.0) for column in X.T for value in np.unique(column)]
    return np.unique(signs, axis=0)
