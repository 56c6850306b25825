import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference
from verifiedml.testing import claim, strategies, tolerances

from . import PAPER

CASES = ("d > M", "d = M, dependent", "d = M, independent")


@st.composite
def instances(draw):
    classes, case = draw(strategies.class_counts()), draw(st.sampled_from(CASES))
    dimension = classes + (draw(strategies.dimensions(largest=20)) if case == CASES[0] else 0)
    if case == CASES[1]:
        flat = draw(strategies.codeword_sets(classes, dimension=classes - 1))
        codewords = flat @ draw(strategies.orthogonal_matrices(classes))[1:]
    elif case == CASES[2]:
        # Strict diagonal dominance makes the rows independent.
        rows = draw(strategies.arrays(classes, classes))
        np.fill_diagonal(rows, 0)
        np.fill_diagonal(rows, np.abs(rows).sum(axis=1) + draw(strategies.magnitudes(-3, 1)))
        codewords = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    else:
        codewords = draw(strategies.codeword_sets(classes, dimension=dimension))
    return {
        "case": case,
        "codewords": codewords,
        "beta": draw(strategies.probability_vectors(classes, zeros=True)),
        "f": draw(strategies.arrays(dimension)),
    }


@claim("mcboost/underdetermined", paper=PAPER, source="Appendix D", instances=instances())
def underdetermined(check, case, codewords, beta, f, *, library=multiclass):
    """If d > M − 1, some v ≠ 0 has all ⟨v, yᵏ⟩ equal, so f and f + v have the same risk.

    The proof has three cases: d > M, and d = M with dependent or with independent codewords.
    The bound on d is tight, as the simplex in ℝ^(M−1) has no such v.

    Without unit length: it still holds, as M − 1 linear equations in more unknowns always have a
    nonzero solution.
    """
    classes, dimension = codewords.shape
    noise = tolerances.rounding(1.0, codewords.size)
    invisible = multiclass.invisible_directions(codewords)
    check.true(len(invisible) > 0, "some v ≠ 0 has equal scores")
    check.true(len(invisible) >= dimension - (classes - 1), "there are d − M + 1 such directions")
    check.equal(invisible @ invisible.T, np.eye(len(invisible)), noise, "they are orthonormal")
    check.equal(np.ptp(invisible @ codewords.T, axis=1), 0, noise, "their scores are equal, (20)")
    simplex = library.simplex_codewords(classes)
    check.same(len(multiclass.invisible_directions(simplex)), 0, "the simplex has none")

    if case == CASES[2]:
        from_proof = np.linalg.solve(codewords, np.ones(classes))  # (57)
    else:
        from_proof = np.linalg.svd(codewords)[2][-1]  # orthogonal to every codeword, (56)
    risk = library.conditional_risk(f, beta, codewords)
    program = reference.risk_program(beta, codewords)
    for v in (from_proof, invisible[0]):
        allowed = tolerances.risk_terms(risk, np.abs(f) + np.abs(v), beta) + noise * risk
        check.cvxpy.equal(risk, program.value_at(f + v), allowed, "R(f + v) = R(f)", scale=risk)

    v = invisible[0]
    found = reference.largest_invisible_component(codewords, v)
    allowed = tolerances.optimal_value(found) + noise
    check.cvxpy.at_most(1 / np.abs(v).max(), found.value, allowed, "the LP finds a v", scale=1.0)
