import cvxpy as cp
import numpy as np
from hypothesis import strategies as st

from verifiedml.reference import Optimum
from verifiedml.testing import claim, strategies, tolerances


def soft_threshold(z, lam):
    return np.sign(z) * np.maximum(np.abs(z) - lam, 0)


@st.composite
def problems(draw):
    z = draw(strategies.nonzero_vectors(draw(strategies.dimensions(largest=20))))
    return {"z": z, "lam": draw(strategies.magnitudes(-2, 1))}


@claim(
    "lasso/soft-threshold",
    paper="Tibshirani, Regression Shrinkage and Selection via the Lasso",
    source="orthonormal design",
    instances=problems(),
)
def soft_threshold_solves_the_lasso(check, z, lam):
    """For λ > 0, the minimiser of ½‖w − z‖² + λ‖w‖₁ has wⱼ = sign(zⱼ)·max(|zⱼ| − λ, 0)."""
    w = cp.Variable(len(z))
    best = Optimum.of(cp.Minimize(cp.sum_squares(w - z) / 2 + lam * cp.norm1(w)), w)

    curvature = np.eye(len(z))
    allowed = tolerances.location(tolerances.spreads(curvature), tolerances.optimal_value(best))
    check.cvxpy.equal(
        soft_threshold(z, lam), best.point, allowed, "the minimiser", scale=np.abs(z).max()
    )
