import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass
from verifiedml.testing import claim, strategies

from . import PAPER
from ._shared import confirm_descent


@st.composite
def instances(draw):
    instance = draw(strategies.labelled_predictions())
    rows, dimension = instance["f"].shape
    return instance | {
        "j": draw(st.integers(0, dimension - 1)),
        "g": draw(strategies.nonzero_vectors(rows)),
    }


@claim(
    "mcboost/cd-direction",
    paper=PAPER,
    source="Appendix F",
    instances=instances(),
    pinned=[
        {"codewords": [[1.0], [-1.0]], "labels": [0], "f": [[1420.0]], "j": 0, "g": [1.0]},
        # Two rivals whose terms fall at speeds eleven decades apart.
        {
            "codewords": [[0.0, 0.0, 1.0], [1 - 2.0**-35, 2.0**-17, 0.0], [1.0, 0.0, 0.0]],
            "labels": [2],
            "f": [[0.0, 0.0, 0.0]],
            "j": 0,
            "g": [1.0],
        },
        # Two slow rows balance at a step of 1e56, where a term that seems level has long risen.
        {
            "codewords": [[1.0, 0.0], [1.0, 1e-54], [0.0, -1.0]],
            "labels": [0, 2, 2],
            "f": [[0.0, 0.0], [0.0, 0.0], [0.0, 0.0]],
            "j": 1,
            "g": [1.0, -1e-54, 1e-100],
        },
    ],
)
def cd_direction(check, codewords, labels, f, j, g, *, library=multiclass):
    """Along g·1ⱼ the empirical risk falls at the rate Σ g(xᵢ)·wᵢʲ, with weights (85) = (86).

    For any unit codewords, any predictor f and any scalar weak learner g.

    Without unit length: it still holds, as the chain rule asks nothing of the codewords.
    """
    weights = library.cd_weights(f, labels, codewords, j)
    along = np.outer(g, np.eye(codewords.shape[1])[j])
    confirm_descent(check, library, g @ weights, codewords, labels, f, along)
