"""The step along a direction, also where the descent has no end."""

import math

import numpy as np
import pytest

from verifiedml import multiclass as mc

PAIR, TRIANGLE = mc.simplex_codewords(2), mc.simplex_codewords(3)


def test_an_invisible_direction_gets_no_step():
    codewords = TRIANGLE @ np.linalg.qr(np.random.default_rng(0).standard_normal((3, 3)))[0][:2]
    assert mc.line_search(np.zeros(3), mc.invisible_directions(codewords)[0], 1, codewords) == 0


@pytest.mark.parametrize(("f", "g"), [(-30.0, 1.0), (0.0, 1e-100), (0.0, 5e-324)])
def test_an_unbounded_line_search_ends_at_a_finite_step(f, g):
    step = mc.line_search([f], [g], 0, PAIR)
    assert mc.margin_loss([f + step * g], 0, PAIR) == pytest.approx(1 if g > 1e-150 else 2, 1e-15)


@pytest.mark.parametrize("size", [1e-6, 1, 1e6])
@pytest.mark.parametrize("spread", [0.1, 30])
def test_the_line_search_ends_where_the_slope_vanishes(size, spread):
    rng = np.random.default_rng(0)
    for _ in range(10):
        f, g = (
            spread * rng.normal(size=(6, 2)),
            size * rng.lognormal(0, 2, (6, 1)) * rng.normal(size=(6, 2)),
        )
        labels = rng.integers(0, 3, 6)
        step = mc.line_search(f, g, labels, TRIANGLE)
        slopes = [
            -(mc.gd_weights(f + step * stretch * g, labels, TRIANGLE) * g).sum() * step
            for stretch in (1 - 1e-9, 1 + 1e-9)
        ]
        assert slopes[0] < 0 < slopes[1]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("start", [-50.0, 0.0])
def test_an_endless_descent_stops_just_when_the_loss_reaches_its_floor(sign, start):
    f, g = [[start], [0.0]], [[4.0 * sign], [1.0 * sign]]
    margins = np.ravel(f) + mc.line_search(f, g, [0, 0], PAIR) * np.ravel(g)
    assert margins.min() == pytest.approx(53 * math.log(2))


@pytest.mark.parametrize("sign", [1, -1])
def test_an_endless_descent_does_not_let_a_level_term_rise(sign):
    """Row 1 moves at right angles to the codewords, which rounding makes not quite so."""
    codewords = np.array([[0.6, 0.8], [-0.6, -0.8]])
    f, g = np.zeros((2, 2)), sign * np.array([1e-11 * codewords[0], [0.8e3, -0.6e3]])
    step = mc.line_search(f, g, [0, 1], codewords)
    assert 0 < sign * step * 1e3 * 2.0**-53 < 0.1
    assert mc.margin_loss(f + step * g, [0, 1], codewords).sum() < 3.2
