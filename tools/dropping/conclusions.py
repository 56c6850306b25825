"""What the restated conclusions share. Their instances are small and well scaled."""

import numpy as np

# Far above the solver's error on such instances, so that no counterexample is a near miss.
CLEAR = 1e-4
_TILT, _WIDE = 1e-7, 0.05


def optimal_width(program):
    """How far the optimal set reaches along any axis, up to 2."""
    axes = np.eye(len(program.optimum.point))
    return max(program.extent(axis, tilt=_TILT, reach=1.0).width for axis in axes)


def confirm_unique(check, program):
    check.cvxpy.at_most(optimal_width(program), 0, _WIDE, "the minimisers' width", scale=1)


def is_only_minimiser(program, point):
    is_least = program.value_at(point) <= program.optimum.value + CLEAR
    return is_least and optimal_width(program) <= _WIDE
