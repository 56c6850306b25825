import numpy as np
from hypothesis import strategies as st

from verifiedml import multiclass
from verifiedml.testing import claim, strategies

from . import PAPER
from ._shared import confirm_descent


@st.composite
def instances(draw):
    instance = draw(strategies.labelled_predictions())
    codewords, shape = instance["codewords"], instance["f"].shape
    votes = st.lists(st.integers(0, len(codewords) - 1), min_size=shape[0], max_size=shape[0])
    return instance | {"g": draw(strategies.arrays(*shape) | votes.map(codewords.__getitem__))}


@claim(
    "mcboost/gd-direction",
    paper=PAPER,
    source="Appendix G",
    instances=instances(),
    pinned=[{"codewords": [[1.0], [-1.0]], "labels": [0], "f": [[1420.0]], "g": [[1.0]]}],
)
def gd_direction(check, codewords, labels, f, g, *, library=multiclass):
    """Along g the empirical risk falls at the rate Σ ⟨g(xᵢ), wᵢ⟩, with weights (94) = (95).

    For any unit codewords, any predictor f and any vector weak learner g.

    Without unit length: it still holds, as the chain rule asks nothing of the codewords.
    """
    weights = library.gd_weights(f, labels, codewords)
    confirm_descent(check, library, np.sum(g * weights), codewords, labels, f, g)
