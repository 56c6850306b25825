import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference
from verifiedml.testing import claim, strategies, tolerances

from . import PAPER

# How far behind the nearest rival the others are put, to approach the lower bound.
FAR = 30.0
# Below minus this margin the loss nears the end of the doubles, and only its logarithm is checked.
HOPELESS = 600.0

sizes = strategies.magnitudes(-3, 1) | strategies.magnitudes(-1, 4)


@st.composite
def instances(draw):
    codewords = draw(strategies.codeword_sets(draw(strategies.class_counts())))
    classes, dimension = codewords.shape
    size = draw(sizes)
    return {
        "codewords": codewords,
        "label": draw(st.integers(0, classes - 1)),
        "f": draw(strategies.arrays(dimension)) * size,
    }


@claim("mcboost/margin-bound", paper=PAPER, source="Appendix A", instances=instances())
def margin_bound(check, codewords, label, f, *, library=multiclass):
    """1 + e^(−m) ≤ L(y, f) ≤ 1 + (M − 1)·e^(−m), where m is the margin.

    For any M unit codewords. Both bounds are equalities for M = 2. For the simplex the upper
    bound is attained at every margin, and the lower one approached.

    Without unit length: the bounds still hold, as they use only the gaps ½⟨f, y − yᵏ⟩.
    """
    classes, dimension = codewords.shape
    gaps = np.where(np.arange(classes) == label, np.inf, (codewords[label] - codewords) @ f / 2)
    m = multiclass.margin(f, label, codewords)
    allowed = tolerances.rounding(np.linalg.norm(f) + np.log(classes), dimension + classes)
    check.equal(m, gaps.min(), allowed, "the margin is the gap to the nearest rival")

    log_lower, log_upper = np.logaddexp(0, -m), np.logaddexp(0, np.log(classes - 1) - m)
    log_loss = multiclass.log_margin_loss(f, label, codewords)
    check.at_most(log_lower, log_loss, allowed, "the lower bound, (44)")
    check.at_most(log_loss, log_upper, allowed, "the upper bound")
    check.equal(log_loss, np.logaddexp(0, np.logaddexp.reduce(-gaps)), allowed, "log L")

    simplex = library.simplex_codewords(classes)
    all_tied = 2 * m * (classes - 1) / classes * simplex[0]
    tied_loss = multiclass.log_margin_loss(all_tied, 0, simplex)
    check.equal(tied_loss, log_upper, allowed, "tied rivals attain the upper bound")
    if m < -HOPELESS:
        return

    lower, loss = np.exp(log_lower), library.margin_loss(f, label, codewords)
    check.equal(loss, 1 + np.exp(-gaps).sum(), allowed * loss, "L = Σₖ exp(−½⟨f, y − yᵏ⟩)")
    if m < -FAR:
        return  # losses of this size are beyond a conic solver

    least = reference.least_loss(codewords, label, gaps.argmin(), m, 1 + np.abs(f).max())
    slack = tolerances.optimal_value(least) + allowed * loss
    check.cvxpy.at_most(lower, least.value, slack, "no f with this gap beats (44)", scale=loss)
    check.cvxpy.at_most(least.value, loss, slack, "the loss is at least the least", scale=loss)

    least = reference.least_loss(simplex, 0, 1, m, 4 * (abs(m) + FAR))
    slack = tolerances.optimal_value(least) + (allowed + classes * np.exp(-FAR)) * lower
    check.cvxpy.equal(lower, least.value, slack, "the lower bound is tight", scale=lower)
