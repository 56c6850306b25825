"""The multiclass exponential loss, term by term, as exponential-cone programs."""

import cvxpy as cp
import numpy as np

from verifiedml.numerics.arrays import Floats, Integers
from verifiedml.reference.program import Optimum, Polyhedron, Program
from verifiedml.reference.terms import SumProgram, Terms


def risk_program(probabilities: Floats, codewords: Floats) -> Program:
    """Σₖ βₖ Σⱼ exp(−½⟨f, yᵏ − yʲ⟩) over f."""
    classes, rivals = np.nonzero((probabilities > 0)[:, None] & ~np.eye(len(codewords), dtype=bool))
    gaps = codewords[classes] - codewords[rivals]
    # Inside the exponential a tiny βₖ cannot leave a huge cone variable behind.
    offsets = np.log(probabilities[classes])
    return SumProgram(Terms(cp.exp, -gaps / 2, offsets, constant=float(probabilities.sum())))


def span_program(
    labels: Integers, codewords: Floats, dictionary: Floats, start: Floats | None = None
) -> Program:
    """The empirical risk of `start` + Σₜ cₜ·gₜ over the coefficients c.

    `dictionary[t, i]` is the vector gₜ(xᵢ). With a single g this is the line search.
    """
    rows, rivals = np.nonzero(labels[:, None] != np.arange(len(codewords)))
    differences = codewords[labels[rows]] - codewords[rivals]
    gaps = np.einsum("tid,id->it", dictionary[:, rows], differences)
    lead = np.zeros(len(rows)) if start is None else np.einsum("id,id->i", start[rows], differences)
    return SumProgram(Terms(cp.exp, -gaps / 2, -lead / 2, constant=len(labels)))


def least_loss(codewords: Floats, label: int, rival: int, gap: float, radius: float) -> Optimum:
    """The least loss with ½⟨f, y − y^rival⟩ = `gap` and every |fⱼ| ≤ `radius`."""
    loss = risk_program(np.eye(len(codewords))[label], codewords)
    difference, axes = codewords[label] - codewords[rival], np.eye(codewords.shape[1])
    region = Polyhedron.flat_in_box(difference[None], np.array([2 * gap]), axes, radius)
    return loss.minima([None], region)[0]
