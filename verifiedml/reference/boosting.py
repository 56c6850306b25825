"""The multiclass exponential loss, term by term, as exponential-cone programs."""

import cvxpy as cp
import numpy as np

from verifiedml.numerics.arrays import Floats, Integers
from verifiedml.reference.program import Optimum, Program


def risk_program(probabilities: Floats, codewords: Floats) -> Program:
    """Σₖ βₖ Σⱼ exp(−½⟨f, yᵏ − yʲ⟩) over f."""
    f = cp.Variable(codewords.shape[1])
    classes, rivals = np.nonzero((probabilities > 0)[:, None] & ~np.eye(len(codewords), dtype=bool))
    gaps = (codewords[classes] - codewords[rivals]) @ f
    # Inside the exponential a tiny βₖ cannot leave a huge cone variable behind.
    terms = cp.exp(np.log(probabilities[classes]) - gaps / 2)
    return Program(probabilities.sum() + cp.sum(terms), f)


def span_program(
    labels: Integers, codewords: Floats, dictionary: Floats, start: Floats | None = None
) -> Program:
    """The empirical risk of `start` + Σₜ cₜ·gₜ over the coefficients c.

    `dictionary[t, i]` is the vector gₜ(xᵢ). With a single g this is the line search.
    """
    coefficients = cp.Variable(len(dictionary))
    rows, rivals = np.nonzero(labels[:, None] != np.arange(len(codewords)))
    differences = codewords[labels[rows]] - codewords[rivals]
    gaps = np.einsum("tid,id->it", dictionary[:, rows], differences) @ coefficients
    if start is not None:
        gaps += np.einsum("id,id->i", start[rows], differences)
    return Program(len(labels) + cp.sum(cp.exp(-gaps / 2)), coefficients)


def least_loss(codewords: Floats, label: int, rival: int, gap: float, radius: float) -> Optimum:
    """The least loss with ½⟨f, y − y^rival⟩ = `gap` and every |fⱼ| ≤ `radius`."""
    loss = risk_program(np.eye(len(codewords))[label], codewords)
    f = loss.variable
    fixed_gap = (codewords[label] - codewords[rival]) @ f == 2 * gap
    return Optimum.of(cp.Minimize(loss.objective), f, [fixed_gap, f >= -radius, f <= radius])
