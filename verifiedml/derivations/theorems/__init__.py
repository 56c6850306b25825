"""Whole theorems: statements, the moves of a proof, and what they leave to the prover.

See docs/theorems.md. A `proved` verdict on a theorem trusts all of this package.
"""
