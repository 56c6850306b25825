import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference
from verifiedml.testing import claim, strategies, tolerances

from . import PAPER
from ._shared import differences, outer_sum


@st.composite
def instances(draw):
    codewords = draw(strategies.codeword_sets(draw(strategies.class_counts())))
    classes, dimension = codewords.shape
    return {
        "codewords": codewords,
        "beta": draw(strategies.probability_vectors(classes, zeros=True)),
        "f": draw(strategies.arrays(dimension)) * draw(strategies.magnitudes(-3, 1)),
        "direction": draw(strategies.nonzero_vectors(dimension)),
    }


@claim("mcboost/risk-derivatives", paper=PAPER, source="Appendix B", instances=instances())
def risk_derivatives(check, codewords, beta, f, direction, *, library=multiclass):
    """(48) and (49) are the gradient and the Hessian of the conditional risk R.

    With ηₖⱼ = yᵏ − yʲ, they are −½ Σ βₖηₖⱼ·exp(−½⟨f, ηₖⱼ⟩) and ¼ Σ βₖηₖⱼηₖⱼᵀ·exp(−½⟨f, ηₖⱼ⟩),
    for any unit codewords and any class probabilities β.

    Without unit length: it still holds, as the chain rule asks nothing of ηₖⱼ.

    Without Σ βₖ = 1: it still holds, as R and both formulas are linear in β.

    Without β ≥ 0: it still holds, for the same reason.
    """
    eta = differences(codewords)
    terms = beta[:, None] * np.exp(-eta @ f / 2)
    risk = library.conditional_risk(f, beta, codewords)
    gradient = library.risk_gradient(f, beta, codewords)
    hessian = multiclass.risk_hessian(f, beta, codewords)
    allowed = tolerances.risk_terms(risk, f, beta)
    check.equal(risk, terms.sum(), allowed, "the risk is (47)")
    check.equal(gradient, -np.einsum("kj,kja->a", terms, eta) / 2, allowed, "the gradient is (48)")
    check.equal(hessian, outer_sum(terms, eta), allowed, "the Hessian is (49)")

    program = reference.risk_program(beta, codewords)
    check.cvxpy.equal(risk, program.value_at(f), allowed, "the risk", scale=risk)
    check.cvxpy.equal(gradient, program.gradient_at(f), allowed, "the gradient", scale=risk)

    # No derivative of R along a unit vector exceeds R, since every ‖½η‖ ≤ 1.
    unit = direction / np.linalg.norm(direction)
    h, slack = tolerances.central_difference(noise=allowed, third_derivative=risk)
    change = (program.gradient_at(f + h * unit) - program.gradient_at(f - h * unit)) / (2 * h)
    check.cvxpy.equal(hessian @ unit, change, slack, "the Hessian", scale=risk)
