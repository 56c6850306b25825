import numpy as np

from verifiedml.testing import matches


@matches("notes.tex", "eq:gradient")
def gradient(X, y, w, lam):
    return X.T @ (X @ w - y) / len(y) + lam * w


@matches("notes.tex", "eq:prox")
def prox(z, lam):
    return z - np.clip(z, -lam, lam)
