"""Teaching sets of linear learners. Throughout, Λ = λ‖w*‖²_A and τ(t) = t/(1 + eᵗ)."""

PAPER = "Liu and Zhu, The Teaching Dimension of Linear Learners (ICML 2016)"
BEYOND = f"Left open in {PAPER}; proved in docs/mathematics.md"
