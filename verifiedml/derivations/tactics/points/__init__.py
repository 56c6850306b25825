"""Proofs from what is assumed for all points, at the points that a goal speaks of."""
