"""Ties each construction and weight to the formula that the proofs are about."""
