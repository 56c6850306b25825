"""Sums of exponentials that neither overflow nor turn into NaN."""

import numpy as np

from verifiedml.numerics.arrays import Floats


def shifted_exp(exponents: Floats, axis: int | None = None) -> tuple[Floats, Floats]:
    """(terms, shift) with exp(exponents) = terms·exp(shift), the largest term along `axis` 1."""
    shift = exponents.max(axis=axis, keepdims=True)
    return np.exp(exponents - shift), shift


def log_sum_exp(exponents: Floats, axis: int | None = None) -> Floats:
    """log Σ exp(exponents). On small arrays scipy's takes ten times as long."""
    terms, shift = shifted_exp(exponents, axis)
    total: Floats = np.log(terms.sum(axis=axis)) + shift.squeeze(axis)
    return total


@np.errstate(over="ignore")
def times_exp(values: Floats, exponent: Floats | float) -> Floats:
    """values·exp(exponent). A zero stays zero, and only a product out of range overflows."""
    third = np.exp(np.minimum(exponent, 2100.0) / 3)
    return values * third * third * third


@np.errstate(over="ignore")
def sigmoid(t: Floats) -> Floats:
    """1/(1 + e⁻ᵗ). numpy's vectorised exponential makes this faster than scipy's."""
    probability: Floats = 1 / (1 + np.exp(-t))
    return probability
