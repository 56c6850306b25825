"""Multiclass boosting. Sources name the supplement's appendices and equations.

A property with the argument `library` takes the simplex, the loss, the risk, its gradient and the
weights from there, so that `claims_for` can put a user's function in the place of one.
"""

PAPER = "Saberian and Vasconcelos, Multiclass Boosting: Theory and Algorithms (NIPS 2011)"
