"""The library takes a label, so each example's codeword z joins the others. Its own term is 0."""

import numpy as np

from verifiedml import multiclass
from verifiedml.testing import matches

from ..mcboost import PAPER


@matches("../mcboost/cd_direction.tex", "85", id="formulas/weights-cd", paper=PAPER)
def cd_weights(y, z, f, j):
    return [
        multiclass.cd_weights(f_i, len(y), np.vstack([y, z_i]), j - 1)
        for z_i, f_i in zip(z, f, strict=True)
    ]


@matches("../mcboost/gd_direction.tex", "94", id="formulas/weights-gd", paper=PAPER)
def gd_weights(y, z, f):
    return [
        multiclass.gd_weights(f_i, len(y), np.vstack([y, z_i]))
        for z_i, f_i in zip(z, f, strict=True)
    ]
