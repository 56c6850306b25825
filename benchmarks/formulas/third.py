"""A draw, with seed 0, from the docstrings of PyProximal and Optax that have a displayed formula.

Of the twenty, `pyproximal.Nonlinear` is left out: it is a template, with no code to test.
"""

import numpy as np
import pylops
import pyproximal
from jax import Array
from optax import losses, projections

from .documents import case, printed

PENALTY = r"size n; let \mathbf{x} \in \R^n; let \sigma, \gamma, \tau \in \R_{>0}"
MATRIX = r"size m, n; let \mathbf{X}, X, Z, M \in \R^{m \times n}; let \sigma, \tau, r \in \R_{>0}"
POINTS = r"size n; let x, y, p, a \in \R^n; let b \in \R; let \text{scale} \in \R_{>0}"
LOGITS = r"size n, K; let x \in \R^{n \times K}"


def least_squares(x, Op, b, q, sigma, alpha, tau):
    operator = pylops.MatrixMult(Op)
    return pyproximal.L2(operator, b, q, sigma, alpha, densesolver="numpy").prox(x, tau)


def dice(p: Array, t: Array, alpha, beta, smooth):
    options = {"smooth": smooth, "alpha": alpha, "beta": beta, "apply_softmax": False}
    return losses.dice_loss(p[None], t[None], reduction="none", **options)


def focal(x: Array, y: Array, alpha, gamma):
    return losses.sigmoid_focal_loss(x, y, alpha=alpha, gamma=gamma)


CASES = {
    **case("pyproximal.ETP", PENALTY, lambda x, sigma, gamma: pyproximal.ETP(sigma, gamma)(x)),
    **case(
        "pyproximal.L1",
        PENALTY + r"; let \mathbf{g} \in \R^n; let i \in 1..n",
        lambda x, g, sigma, tau, i: pyproximal.L1(sigma, g).prox(x, tau)[i - 1],
    ),
    **case(
        "pyproximal.L2",
        PENALTY + r"; size m; let \mathbf{Op} \in \R^{m \times n}; let \mathbf{b} \in \R^m;"
        r"let \mathbf{q} \in \R^n; let \alpha \in \R",
        least_squares,
    ),
    **case("pyproximal.Log", PENALTY, lambda x, sigma, gamma: pyproximal.Log(sigma, gamma)(x)),
    **case(
        "pyproximal.Nuclear",
        MATRIX,
        lambda X, sigma, tau: pyproximal.Nuclear(X.shape, sigma).prox(X, tau).reshape(X.shape),
        printed("pyproximal.Nuclear", 1),
    ),
    **case(
        "pyproximal.NuclearBallProj",
        MATRIX,
        lambda X, r: pyproximal.projection.NuclearBallProj(min(X.shape), r)(X),
        printed("pyproximal.projection.NuclearBallProj", 1),
    ),
    **case(
        "pyproximal.QuadraticEnvelopeCard",
        r"size n; let x \in \R^n; let \mu \in \R_+",
        lambda x, mu: pyproximal.QuadraticEnvelopeCard(mu)(x),
    ),
    **case(
        "pyproximal.QuadraticEnvelopeCardIndicator",
        r"size n; let x \in \R^n; let r_0 \in 1..n",
        lambda x, r_0: pyproximal.QuadraticEnvelopeCardIndicator(r_0)(x),
        printed("pyproximal.QuadraticEnvelopeCardIndicator", 1),
    ),
    **case(
        "pyproximal.QuadraticEnvelopeRankL2",
        MATRIX + r"; let r_0 \in 1..n",
        lambda X, M, r_0, tau: pyproximal.QuadraticEnvelopeRankL2(X.shape, r_0, M).prox(X, tau),
        printed("pyproximal.QuadraticEnvelopeRankL2", 1),
    ),
    **case(
        "optax.losses.dice_loss",
        r"size N, C; let p, t \in [0, 1]^{N \times C}; let \alpha, \beta, smooth \in \R_{>0};"
        r"define P_c = \sum_i p_{i,c} for c = 1..C; define T_c = \sum_i t_{i,c} for c = 1..C",
        dice,
    ),
    **case(
        "optax.losses.ranking_softmax_loss",
        r"size n; let s \in \R^n; let y \in \R_+^n",
        lambda s, y: losses.ranking_softmax_loss(s, y),
    ),
    **case(
        "optax.losses.sigmoid_focal_loss",
        r"let x \in \R; let y \in \{0, 1\}; let \alpha \in [0, 1]; let \gamma \in \R_+;"
        r"define p = 1 / (1 + e^{-x}); define p_t = y p + (1 - y) (1 - p);"
        r"define \alpha_t = y \alpha + (1 - y) (1 - \alpha)",
        focal,
    ),
    **case(
        "optax.losses.softmax_cross_entropy",
        LOGITS + r"; let y \in \R_+^{n \times K}",
        lambda x, y: losses.softmax_cross_entropy(x, y),
    ),
    **case(
        "optax.losses.softmax_cross_entropy_with_integer_labels",
        LOGITS + r"; let y_i \in 1..K for i = 1..n",
        lambda x, y: losses.softmax_cross_entropy_with_integer_labels(x, np.asarray(y) - 1),
    ),
    **case(
        "optax.projections.projection_halfspace",
        POINTS + r"; assume a \neq 0",
        lambda x, a, b: projections.projection_halfspace(x, a, b),
    ),
    **case(
        "optax.projections.projection_hypercube",
        POINTS,
        lambda x, scale: projections.projection_hypercube(x, scale),
    ),
    **case(
        "optax.projections.projection_l1_ball",
        POINTS,
        lambda x, scale: projections.projection_l1_ball(x, scale),
    ),
    **case(
        "optax.projections.projection_non_negative",
        POINTS,
        lambda x: projections.projection_non_negative(x),
    ),
    **case(
        "optax.projections.projection_vector",
        POINTS,
        lambda x, a: projections.projection_vector(x, a),
    ),
}
