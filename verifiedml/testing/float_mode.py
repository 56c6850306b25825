"""Undoes a floating-point mode that a claim has set, as by loading a library on first use."""

from contextlib import ExitStack

from verifiedml.numerics.environment import departures, ieee_defaults

# It stays open, so that the claim's mode is not put back.
_suspension = ExitStack()


def restore_ieee_defaults() -> None:
    """Hypothesis cannot draw floats under flush-to-zero, and a subnormal witness would read 0."""
    if departures():
        _suspension.close()
        _suspension.enter_context(ieee_defaults())
