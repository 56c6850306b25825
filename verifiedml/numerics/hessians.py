"""How well a Hessian locates a minimiser."""

import numpy as np

from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import gamma


def spreads(hessian: Floats) -> Floats:
    """√(2·(H⁻¹)ᵢᵢ) for each axis i; infinite if H is singular to working precision.

    If an objective grows like ½ΔᵀHΔ, a point within g of its least value has |Δᵢ| ≤ spreadᵢ·√g.
    """
    root = np.sqrt(hessian.diagonal())
    if not (root > 0).all():
        return np.full(len(root), np.inf)
    eigenvalues, vectors = np.linalg.eigh(hessian / root / root[:, None])
    if eigenvalues[0] <= 8 * gamma(len(root)) * eigenvalues[-1]:  # within its rounding error of 0
        return np.full(len(root), np.inf)
    return np.asarray(np.sqrt(2 * vectors**2 @ (1 / eigenvalues)) / root)
