"""The optimality conditions of each loss and penalty, which `solve` must meet.

Throughout, z = Xw + b and r = y − z, the weights sᵢ are positive, and the penalty is (λ/2)·‖w‖²
unless another is named. Multipliers aᵢ *balance* w if λw = Σ sᵢaᵢxᵢ and, with an intercept,
Σ sᵢaᵢ = 0. balance.tex proves that condition for any convex loss, and a loss's derivation
finds its multipliers.
"""

PAPER = "The objectives of docs/certificates.md"
