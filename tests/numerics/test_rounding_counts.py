"""Each error bound covers all the roundings that its proof counts, and not only those that occur.

Real inputs seldom use a bound up, so these compare it with the worst case, in rationals.
"""

from fractions import Fraction

import numpy as np
import pytest
from enclosing import holds
from oracles import exact
from scipy import sparse

from verifiedml.numerics import products
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.products import Design
from verifiedml.numerics.wide import Wide

U, LEAST_NORMAL = Fraction(1, 2**53), 2.0**-1022


def directed(roundings):
    """The relative error of so many roundings in one direction."""
    return (1 + 2 * U) ** roundings - 1


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("features", [1, 2])
def test_a_plain_product_of_few_features(stored, features):
    rng = np.random.default_rng(0)
    X, point = rng.uniform(0.9, 1, (50, features)), rng.uniform(0.5, 1, features + 1)
    scores = Design(stored(X)).times(Ball(point))
    assert holds(scores, exact(X) @ exact(point[:-1]) + exact(point[-1]))


def test_an_accurate_product_allows_for_every_term_being_flushed():
    X, point = np.full((1, 500), 1e-200), np.append(np.full(500, 1e-200), 0)
    assert Design(X).times_accurately(Wide(point), 1).rad >= 500 * LEAST_NORMAL


def test_the_longest_sum_runs_through_one_block_and_then_through_the_others(monkeypatch):
    monkeypatch.setattr(products, "_BLOCK", 8)
    design = Design(np.ones((20, 1)))
    lengths = [len(block) for _, block in design._blocks()]
    assert lengths == [8, 8, 4]
    assert design._longest_sum >= max(lengths) + len(lengths) - 1


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_the_remainder_is_rounded_in_its_sum_and_once_for_each_slice(depth):
    cut = products._Cut(np.full(8, 0.5), 0.0, depth)
    remainder = 4 * Fraction(1, 2 ** (depth * cut.matrix_bits))
    assert cut.error(8, False) >= directed(8 + depth + 1) * remainder


def test_the_rounding_of_a_matrix_meets_the_low_parts_too():
    cut = products._Cut(np.full(8, 0.5), -0.5, 1)
    assert cut.error(8, True) - cut.error(8, False) >= 8 * U


def test_a_matrix_product_allows_for_a_subnormal_factor_being_taken_as_zero():
    small, large = np.array([[LEAST_NORMAL / 2]]), np.array([[1e300]])
    for product in Ball(small) @ Ball(large), Ball(large) @ Ball(small):
        assert product.rad >= small * large
