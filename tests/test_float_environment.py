"""Another library may have changed the floating-point mode."""

import sys

import pytest
from float_modes import MODES, float_mode, needs_mxcsr

import verifiedml as vml
from verifiedml.numerics.environment import departures, ieee_defaults

pytestmark = needs_mxcsr


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("flush-to-zero", ["flush-to-zero"]),
        ("denormals-are-zero", ["denormals-are-zero"]),
        ("fast-math", ["flush-to-zero", "denormals-are-zero"]),
        ("downward", ["directed rounding"]),
        ("upward", ["directed rounding"]),
        ("toward zero", ["directed rounding"]),
    ],
)
def test_a_mode_is_named_suspended_and_put_back(mode, expected):
    with float_mode(mode):
        assert departures() == expected
        with ieee_defaults():
            assert departures() == []
        assert departures() == expected
    assert departures() == []


@pytest.mark.parametrize("mode", MODES)
def test_the_mode_is_put_back_after_an_error(mode):
    with float_mode(mode):
        with pytest.raises(KeyError), ieee_defaults():
            raise KeyError
        assert departures()


def test_a_mode_that_cannot_be_reset_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with ieee_defaults():
        assert departures() == []
    refusal = pytest.raises(vml.Undecided, match="has set flush-to-zero, which")
    with float_mode("flush-to-zero"), refusal, ieee_defaults():
        pass
