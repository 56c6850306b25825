import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass, reference
from verifiedml.testing import claim, erratum, strategies, tolerances

from . import PAPER
from ._shared import differences


@st.composite
def instances(draw):
    classes = draw(strategies.class_counts())
    if draw(st.booleans()):
        return {"codewords": draw(strategies.codeword_sets(classes))}
    # Sets far from the bound test little, so half are simplices, slightly bent.
    bent = draw(strategies.simplices(classes, dimension=classes - 1 + draw(st.integers(0, 3))))
    bent = bent + draw(strategies.arrays(*bent.shape)) * draw(strategies.magnitudes(-16, -2))
    return {"codewords": bent / np.linalg.norm(bent, axis=1, keepdims=True)}


def total_squared_distance(codewords):
    """Σᵢⱼ ‖yⁱ − yʲ‖²."""
    return np.sum(differences(codewords) ** 2)


@claim("mcboost/distance-bound", paper=PAPER, source="Lemma 1", instances=instances())
def distance_bound(check, codewords):
    """M unit vectors in any dimension have min ‖yⁱ − yʲ‖² ≤ 2M/(M − 1).

    The minimum is at most the average over the M(M − 1) ordered pairs, and
    Σᵢⱼ ‖yⁱ − yʲ‖² = 2M² − 2‖Σ yⁱ‖². No smaller bound holds.
    """
    classes, dimension = codewords.shape
    nearest, bound = multiclass.min_squared_distance(codewords), multiclass.distance_bound(classes)
    total = total_squared_distance(codewords)
    noise = tolerances.rounding(4.0, dimension + classes)
    check.at_most(nearest, bound, noise, "the bound, (60)")
    check.at_most(nearest, total / (classes * (classes - 1)), noise, "(61), corrected")
    centred = 2 * classes**2 - 2 * np.sum(codewords.sum(axis=0) ** 2)
    check.equal(total, centred, noise * classes**2, "the sum of the squared distances")

    best = reference.best_gram_matrix(classes)
    allowed = tolerances.optimal_value(best) + noise
    check.cvxpy.at_most(nearest, best.value, allowed, "no set beats the SDP", scale=bound)
    check.cvxpy.equal(bound, best.value, allowed, "the bound is tight", scale=bound)


@erratum(
    "erratum/average-distance",
    paper=PAPER,
    source="Appendix E",
    witness={"classes": 3},
    corrected_by=distance_bound,
)
def average_distance(check, classes):
    """(61), with its factor 2/(M(M − 1)), and (76) give the bound (60)."""
    total = total_squared_distance(multiclass.simplex_codewords(classes))
    noise = tolerances.rounding(total, classes**2)
    check.equal(total, 2 * classes**2, noise, "(76)")
    printed, claimed = 2 / (classes * (classes - 1)) * total, multiclass.distance_bound(classes)
    check.as_printed(
        printed <= claimed + noise,
        f"They give only 4M/(M − 1), which is {printed:.6g} for M = {classes}, not {claimed:.6g}. "
        "The factor in (61) should be 1/(M(M − 1)).",
    )


@erratum(
    "erratum/stationary-not-maximum",
    paper=PAPER,
    source="Appendix E",
    witness={"codewords": [[1.0, 0.0], [1.0, 0.0], [-1.0, 0.0]], "sigma": [2.0, 2.0, 4.0]},
    corrected_by=distance_bound,
)
def stationary_not_maximum(check, codewords, sigma):
    """Unit vectors and multipliers σ that meet (66) and (67) maximise (62)."""
    classes = len(codewords)
    check.equal(np.linalg.norm(codewords, axis=1), 1, 0, "the vectors have length 1")
    check.equal(codewords * (classes - sigma[:, None]) - codewords.sum(axis=0), 0, 0, "(66)")
    check.at_most(classes - sigma, 1, 0, "(67)")
    value = total_squared_distance(codewords) / 2
    best = total_squared_distance(multiclass.simplex_codewords(classes)) / 2
    check.as_printed(
        value >= best - tolerances.rounding(best, classes**2),
        f"The witness meets both with the value {value:.6g}, and the simplex reaches {best:.6g}.",
    )
