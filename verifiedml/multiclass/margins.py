"""Decisions, margins, the loss, and the boosting weights.

`f` is one prediction in ℝᵈ or a matrix of them, and `labels` holds their classes, from 0. A value
past the range of doubles is infinite, never NaN, and `log_margin_loss` stays finite.
"""

import numpy as np
from scipy.special import softmax

from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.multiclass.codewords import as_codewords
from verifiedml.numerics.arrays import Floats, Integers, Mask, Numbers, finite_floats, whole_number
from verifiedml.numerics.logspace import log_sum_exp, shifted_exp, times_exp

_LARGEST_PREDICTION = 1e300


def class_scores(f: Numbers, codewords: Floats) -> Floats:
    """⟨f, yᵏ⟩ for checked codewords."""
    predictions = finite_floats(f, "f", 1, 2)
    if predictions.shape[-1] != codewords.shape[1]:
        raise InvalidInput(
            f"f has dimension {predictions.shape[-1]}, but the codewords have {codewords.shape[1]}"
        )
    if np.abs(predictions).max(initial=0.0) > _LARGEST_PREDICTION:
        raise TooLarge(f"f has an entry beyond the limit of {_LARGEST_PREDICTION}")
    return predictions @ codewords.T


def own_class(labels: Numbers, shape: tuple[int, ...]) -> Mask:
    """Marks each row's class in an array of scores of this shape."""
    classes = finite_floats(labels, "labels", 0, 1)
    if classes.shape != shape[:-1]:
        raise InvalidInput(f"labels has shape {classes.shape}, but must have {shape[:-1]}")
    marks: Mask = classes[..., None] == np.arange(shape[-1])
    if not marks.any(axis=-1).all():
        raise InvalidInput(f"labels must be whole numbers from 0 to {shape[-1] - 1}")
    return marks


def rival_exponents(scores: Floats, own: Mask) -> Floats:
    """−½⟨f, y − yᵏ⟩ for each rival class k, and −∞ for the row's own."""
    own_scores = scores[own].reshape(*scores.shape[:-1], 1)
    return np.where(own, -np.inf, scores / 2 - own_scores / 2)


def weighted_differences(terms: Floats, own: Mask, codewords: Floats) -> Floats:
    """½ Σₖ (y − yᵏ)·termₖ, for terms that are zero at the row's own class."""
    return 0.5 * (np.where(own, terms.sum(axis=-1, keepdims=True), -terms) @ codewords)


def predict(f: Numbers, codewords: Numbers) -> Integers:
    """The class whose codeword has the largest ⟨f, yᵏ⟩; the first, in a tie."""
    return np.asarray(class_scores(f, as_codewords(codewords)).argmax(axis=-1))[()]


def class_probabilities(f: Numbers, codewords: Numbers) -> Floats:
    """softmaxₖ ⟨f, yᵏ⟩: the probabilities for which f minimises the conditional risk."""
    return softmax(class_scores(f, as_codewords(codewords)), axis=-1)


def margin(f: Numbers, labels: Numbers, codewords: Numbers) -> Floats:
    """½(⟨f, y⟩ − max over the other classes of ⟨f, yˡ⟩)."""
    exponents, _ = _exponents(f, labels, as_codewords(codewords))
    return np.negative(exponents.max(axis=-1))  # type: ignore[no-any-return]


def margin_loss(f: Numbers, labels: Numbers, codewords: Numbers) -> Floats:
    """L(y, f) = Σₖ exp(−½⟨f, y − yᵏ⟩)."""
    exponents, _ = _exponents(f, labels, as_codewords(codewords))
    terms, shift = shifted_exp(exponents, axis=-1)
    return 1 + times_exp(terms.sum(axis=-1), shift[..., 0])


def log_margin_loss(f: Numbers, labels: Numbers, codewords: Numbers) -> Floats:
    """log L(y, f), accurate at margins of any size."""
    exponents, _ = _exponents(f, labels, as_codewords(codewords))
    return np.logaddexp(0.0, log_sum_exp(exponents, axis=-1))


def gd_weights(f: Numbers, labels: Numbers, codewords: Numbers) -> Floats:
    """wᵢ = ½ Σₖ (yᵢ − yᵏ)·exp(−½⟨f, yᵢ − yᵏ⟩), equation (94): minus the loss's gradient."""
    matrix = as_codewords(codewords)
    exponents, own = _exponents(f, labels, matrix)
    terms, shift = shifted_exp(exponents, axis=-1)
    return times_exp(weighted_differences(terms, own, matrix), shift)


def cd_weights(f: Numbers, labels: Numbers, codewords: Numbers, coordinate: int) -> Floats:
    """wᵢʲ, equation (85): coordinate j of `gd_weights`."""
    weights = gd_weights(f, labels, codewords)
    if whole_number(coordinate, "coordinate", 0) >= weights.shape[-1]:
        raise InvalidInput(f"coordinate must be below {weights.shape[-1]}, not {coordinate}")
    return weights[..., coordinate]


def _exponents(f: Numbers, labels: Numbers, codewords: Floats) -> tuple[Floats, Mask]:
    scores = class_scores(f, codewords)
    own = own_class(labels, scores.shape)
    return rival_exponents(scores, own), own
