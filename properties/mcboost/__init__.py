"""Multiclass boosting. Sources name the supplement's appendices and equations."""

PAPER = "Saberian and Vasconcelos, Multiclass Boosting: Theory and Algorithms (NIPS 2011)"
