"""The conditional risk R(f) = Σₖ βₖ·L(yᵏ, f) at one point, and its minimiser.

`f` and the class probabilities β are vectors, or matrices with one row for each point.
"""

import numpy as np

from verifiedml.errors import InvalidInput, NoMinimiser
from verifiedml.multiclass.codewords import as_codewords, invisible_directions
from verifiedml.multiclass.margins import class_scores
from verifiedml.numerics.arrays import Floats, Numbers, finite_floats
from verifiedml.numerics.logspace import log_sum_exp, shifted_exp, times_exp


def conditional_risk(f: Numbers, probabilities: Numbers, codewords: Numbers) -> Floats:
    """R(f), equation (47), as the product Σₖ βₖe^(−sₖ) · Σⱼ e^(sⱼ) with s = ½⟨f, y⟩."""
    own, rival = _factors(f, probabilities, as_codewords(codewords))
    with np.errstate(over="ignore"):
        return np.exp(log_sum_exp(own, axis=-1) + log_sum_exp(rival, axis=-1))


def risk_gradient(f: Numbers, probabilities: Numbers, codewords: Numbers) -> Floats:
    """∇R(f) = −½ Σₖⱼ βₖ·ηₖⱼ·exp(−½⟨f, ηₖⱼ⟩) with ηₖⱼ = yᵏ − yʲ, equation (48)."""
    matrix = as_codewords(codewords)
    terms, shift = _pair_terms(f, probabilities, matrix)
    return times_exp(0.5 * (terms.sum(axis=-2) - terms.sum(axis=-1)) @ matrix, shift[..., 0])


def risk_hessian(f: Numbers, probabilities: Numbers, codewords: Numbers) -> Floats:
    """∇²R(f) = ¼ Σₖⱼ βₖ·ηₖⱼηₖⱼᵀ·exp(−½⟨f, ηₖⱼ⟩), equation (49)."""
    matrix = as_codewords(codewords)
    terms, shift = _pair_terms(f, probabilities, matrix)
    # The sum over pairs is the Laplacian of the graph on the classes with these edge weights.
    edges = terms + terms.swapaxes(-1, -2)
    laplacian = edges.sum(axis=-1)[..., None] * np.eye(len(matrix)) - edges
    hessian = matrix.T @ laplacian @ matrix
    return times_exp((hessian + hessian.swapaxes(-1, -2)) / 8, shift)


def bayes_predictor(probabilities: Numbers, codewords: Numbers) -> Floats:
    """The shortest f* with ⟨f*, yᵏ⟩ = log βₖ + c, which minimises R.

    The codewords must be affinely independent, and every probability positive.
    """
    matrix = as_codewords(codewords)
    beta = _probabilities(probabilities, len(matrix))
    if matrix.shape[1] - len(invisible_directions(matrix)) < len(matrix) - 1:
        raise InvalidInput(
            "the codewords are affinely dependent, so the risk's minimiser need not follow Bayes"
        )
    if not beta.all():
        raise NoMinimiser("a class has probability 0, so the risk has no minimiser")
    log_odds = np.log(beta[..., 1:]) - np.log(beta[..., :1])
    return np.asarray(np.linalg.lstsq(matrix[1:] - matrix[0], log_odds.T, rcond=0)[0].T, float)


def _probabilities(values: Numbers, classes: int) -> Floats:
    beta = finite_floats(values, "probabilities", 1, 2)
    if beta.shape[-1] != classes:
        raise InvalidInput(f"there are {beta.shape[-1]} probabilities for {classes} codewords")
    if (beta < 0).any() or (np.abs(beta.sum(axis=-1) - 1) > 1e-6).any():
        raise InvalidInput("probabilities must not be negative, and must sum to 1")
    return beta


def _factors(f: Numbers, probabilities: Numbers, codewords: Floats) -> tuple[Floats, Floats]:
    """log βₖ − sₖ and sⱼ, whose sum is the logarithm of term (k, j) of R."""
    halves = class_scores(f, codewords) / 2
    beta = _probabilities(probabilities, len(codewords))
    if halves.ndim == beta.ndim == 2 and len(halves) != len(beta):
        raise InvalidInput(f"f has {len(halves)} rows, but probabilities has {len(beta)}")
    with np.errstate(divide="ignore"):
        return np.log(beta) - halves, halves


def _pair_terms(f: Numbers, probabilities: Numbers, codewords: Floats) -> tuple[Floats, Floats]:
    """The terms of R with k ≠ j, scaled. Those with k = j would only cancel, and cost digits."""
    own, rival = _factors(f, probabilities, codewords)
    same = np.eye(len(codewords), dtype=bool)
    exponents = np.where(same, -np.inf, own[..., :, None] + rival[..., None, :])
    terms, shift = shifted_exp(exponents.reshape(*exponents.shape[:-2], same.size), axis=-1)
    return terms.reshape(exponents.shape), shift[..., None]
