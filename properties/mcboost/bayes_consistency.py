import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference
from verifiedml.testing import claim, erratum, strategies, tolerances

from . import PAPER
from ._shared import least_hessian


def independence(codewords):
    """Zero exactly when the codewords are affinely dependent."""
    return np.linalg.svd(codewords[1:] - codewords[0], compute_uv=False)[-1]


@st.composite
def instances(draw):
    classes = draw(strategies.class_counts())
    sets = strategies.codeword_sets(classes, dimension=classes - 1 + draw(st.integers(0, 2)))
    return {
        "codewords": draw(sets.filter(lambda codewords: independence(codewords) > 1e-8)),
        "beta": draw(strategies.probability_vectors(classes)),
    }


@claim("mcboost/bayes-consistency", paper=PAPER, source="Appendix C", instances=instances())
def bayes_consistency(check, codewords, beta, *, library=multiclass):
    """For affinely independent codewords and β > 0, R is least where ⟨f*, yᵏ⟩ = log βₖ + c.

    So f* makes the Bayes decision, and R(f*) = (Σ √βₖ)². For the simplex,
    f* = ((M − 1)/M)·Σ yᵏ·log βₖ.

    Without unit length: it still holds, as R depends on f only through the scores ⟨f, yᵏ⟩.

    Without Σ βₖ = 1: it still holds. A factor on β multiplies R and moves only c.
    """
    classes = len(beta)
    best = multiclass.bayes_predictor(beta, codewords)
    log_odds = np.log(beta[1:] / beta[0])
    error = tolerances.rounding(np.linalg.norm(best) + np.abs(np.log(beta)).max(), codewords.size)
    check.equal((codewords[1:] - codewords[0]) @ best, log_odds, error, "the scores, (54)")
    check.equal(multiclass.class_probabilities(best, codewords), beta, error * beta, "the softmax")
    chosen = beta[multiclass.predict(best, codewords)]
    check.equal(chosen, beta.max(), error, "f* picks the likeliest class")
    risk = library.conditional_risk(best, beta, codewords)
    check.equal(risk, np.sqrt(beta).sum() ** 2, error * risk, "the least risk")
    check.equal(
        library.risk_gradient(best, beta, codewords), 0, error * risk, "no gradient at f*, (53)"
    )

    simplex = library.simplex_codewords(classes)
    check.true(independence(simplex) > 0.5, "the simplex is affinely independent")
    closed_form = (classes - 1) / classes * np.log(beta) @ simplex
    check.equal((simplex[1:] - simplex[0]) @ closed_form, log_odds, error, "the simplex's scores")
    check.equal(multiclass.bayes_predictor(beta, simplex), closed_form, error, "the simplex's f*")

    found = reference.risk_program(beta, codewords).optimum
    gap = tolerances.optimal_value(found) + error * risk
    check.cvxpy.equal(risk, found.value, gap, "the least risk", scale=risk)
    # In the coordinates ⟨f, yᵏ − y¹⟩, the codewords are the origin and the unit vectors.
    spreads = tolerances.spreads(least_hessian(beta, np.eye(classes)[:, 1:]))
    check.cvxpy.equal(
        log_odds,
        (codewords[1:] - codewords[0]) @ found.point,
        tolerances.location(spreads, gap),
        "the scores",
        scale=1 + np.abs(log_odds).max(),
    )


@erratum(
    "erratum/bayes-needs-independence",
    paper=PAPER,
    source="Appendix C",
    witness={
        "codewords": [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]],
        "beta": [0.40, 0.25, 0.34, 0.01],
    },
    corrected_by=bayes_consistency,
)
def bayes_needs_independence(check, codewords, beta):
    """(50) can always be met, so the minimiser of R picks the likeliest class."""
    found = reference.risk_program(beta, codewords).optimum
    spreads = tolerances.spreads(least_hessian(beta, codewords))
    solver_error = tolerances.location(spreads, tolerances.optimal_value(found)).sum()
    picked = multiclass.predict(found.point, codewords)
    check.true(
        multiclass.margin(found.point, picked, codewords) > solver_error,
        "the solver's error cannot change the decision",
    )
    check.as_printed(
        picked == beta.argmax(),
        f"The minimiser is about ({found.point[0]:.3f}, {found.point[1]:.3f}). It picks class "
        f"{picked + 1}, though class {beta.argmax() + 1} is the likeliest.",
    )
