"""The optimality conditions of each loss and penalty, which `solve` must meet.

Throughout, z = Xw + b and r = y − z, the weights sᵢ are positive, and the penalty is (λ/2)·‖w‖²
unless another is named. Multipliers aᵢ *balance* w if λw = Σ sᵢaᵢxᵢ and, with an intercept,
Σ sᵢaᵢ = 0. Each derivation shows that its term lies above the line whose slope the conditions
name. If the multipliers balance w, those lines sum to a constant, so no point is better.
"""

PAPER = "The objectives of docs/certificates.md"
