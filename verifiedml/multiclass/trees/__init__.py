"""Histogram trees for the boosting loop. Importing a module here imports numba, if it is there."""
