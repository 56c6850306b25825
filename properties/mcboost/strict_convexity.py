import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference
from verifiedml.testing import claim, erratum, strategies, tolerances

from . import PAPER
from ._shared import differences, least_hessian


@st.composite
def instances(draw):
    codewords = draw(strategies.codeword_sets(draw(strategies.class_counts(largest=12))))
    classes, dimension = codewords.shape
    return {
        "codewords": codewords,
        "beta": draw(strategies.probability_vectors(classes, zeros=True)),
        "f": draw(strategies.arrays(dimension)),
    }


@claim("mcboost/strict-convexity", paper=PAPER, source="Appendix B", instances=instances())
def strict_convexity(check, codewords, beta, f, *, library=multiclass):
    """R is convex, and strictly so exactly when the differences yⁱ − yʲ span ℝᵈ.

    For unit codewords and class probabilities β. If the differences span and every βₖ > 0, then R
    has exactly one minimiser.

    Without unit length: it still holds, as lengths enter only through the differences.

    Without Σ βₖ = 1: it still holds, as a positive factor on β only multiplies R.
    """
    classes, dimension = codewords.shape
    eta = differences(codewords)[beta > 0]
    terms = beta[beta > 0, None] * np.exp(-eta @ f / 2)
    padded = np.vstack([eta.reshape(-1, dimension), np.zeros((dimension, dimension))])
    _, stretches, axes = np.linalg.svd(padded, full_matrices=False)

    # The smallest stretch σ is zero exactly when the differences do not span.
    sigma = stretches[-1]
    least_curvature = np.linalg.eigvalsh(multiclass.risk_hessian(f, beta, codewords))[0]
    allowed = dimension * tolerances.risk_terms(terms.sum(), f, beta)
    check.at_most(terms.min() * sigma**2 / 4, least_curvature, allowed, "spanning gives curvature")
    check.at_most(least_curvature, terms.max() * sigma**2 / 4, allowed, "only spanning does")
    if not beta.all():
        return

    program = reference.risk_program(beta, codewords)
    best = program.optimum
    risk = library.conditional_risk(best.point, beta, codewords)
    allowed = tolerances.optimal_value(best) + tolerances.risk_terms(risk, best.point, beta)
    check.cvxpy.equal(risk, best.value, allowed, "the least risk", scale=risk)
    if sigma <= tolerances.rounding(1.0, dimension * classes):
        extent = program.extent(axes[-1], tilt=tolerances.tilt(program, 1.0), reach=1.0)
        allowed = tolerances.far_end(extent)
        check.cvxpy.equal(extent.width, 2.0, allowed, "the minimisers form a line", scale=2.0)
    else:
        spread = tolerances.spreads(least_hessian(beta, codewords @ axes.T))[-1]
        extent = program.extent(axes[-1], tilt=tolerances.tilt(program, spread), reach=1.0)
        allowed, size = tolerances.single_point(extent, spread), 1 + np.linalg.norm(best.point)
        check.cvxpy.at_most(extent.width, 0.0, allowed, "there is one minimiser", scale=size)


@erratum(
    "erratum/rank-one-hessian",
    paper=PAPER,
    source="Appendix B",
    witness={"codewords": [[1.0, 0.0], [-1.0, 0.0]], "beta": [0.5, 0.5], "f": [0.0, 0.0]},
    corrected_by=strict_convexity,
)
def rank_one_hessian(check, codewords, beta, f):
    """Each ηηᵀ is positive definite, so distinct codewords make R strictly convex."""
    check.true(multiclass.min_squared_distance(codewords) > 0, "the codewords are distinct")
    hessian = multiclass.risk_hessian(f, beta, codewords)
    check.equal(hessian, np.diag([1.0, 0.0]), tolerances.rounding(1.0), "the Hessian")
    check.as_printed(
        np.linalg.eigvalsh(hessian)[0] > 0,
        "ηηᵀ has rank one. The codewords ±e₁ in ℝ² give the Hessian diag(1, 0) at f = 0.",
    )


@erratum(
    "erratum/minimum-not-attained",
    paper=PAPER,
    source="Appendix B",
    witness={"codewords": [[1.0], [-1.0]], "beta": [1.0, 0.0]},
    corrected_by=strict_convexity,
)
def minimum_not_attained(check, codewords, beta):
    """One positive βₖ is enough for R to have a minimum."""
    f = np.linspace(-700, 700, 281)[:, None]
    risk, slope = (
        multiclass.conditional_risk(f, beta, codewords),
        multiclass.risk_gradient(f, beta, codewords),
    )
    check.equal(risk, 1 + np.exp(-f[:, 0]), tolerances.exponentials(risk, f, 2), "R = 1 + e^(−f)")
    check.equal(slope, -np.exp(-f), tolerances.exponentials(slope, f, 2), "R′ = −e^(−f)")
    check.as_printed(
        (slope >= 0).any(), "With M = 2 and β = (1, 0), R = 1 + e^(−f) falls for every f."
    )
