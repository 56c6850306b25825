"""Bounds, over all points, on a piecewise quadratic function and its derivatives.

Each raises `Indeterminate` if it finds none.
"""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np
from flint import fmpq

from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.classes.piecewise import (
    Piece,
    Piecewise,
    PiecewiseFactor,
    Terms,
    components,
    pieces,
    quadratic_form,
    terms_of,
)
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.relations import clipped
from verifiedml.derivations.refuter.scalars import (
    UNIT,
    ZERO,
    Indeterminate,
    Scalar,
    from_float,
    total,
)

# Each bound symbol has this many variables to itself.
_STRIDE = 1 << 20
_MAX_CORNER_VARIABLES = 6

Ends = dict[int, fmpq]


def every_point(number: Entries, like: Entries, budget: Budget) -> Entries:
    """The variables of the bound symbol with that number."""
    first = int(_rational(number[0]).p) * _STRIDE
    return [Piecewise({(PiecewiseFactor(first + j),): UNIT}, budget) for j in range(len(like))]


def same_everywhere(entries: Entries) -> Entries:
    if any(factors for x in entries for factors in terms_of(x)):
        raise Indeterminate
    return [terms_of(x).get((), ZERO) for x in entries]


def least(entries: Entries, *limits: Entries) -> Entries:
    """A lower bound on each entry, over a box.

    The limits come in threes: variables, 1 for lower ends or −1 for upper ones, and those ends.
    """
    lows: Ends = {}
    highs: Ends = {}
    for variables, [side], ends in zip(limits[::3], limits[1::3], limits[2::3], strict=True):
        for variable, end in zip(variables, ends, strict=True):
            [(factor,)] = terms_of(variable)
            (lows if side == 1 else highs)[factor.variable] = _rational(end)
    return [
        terms_of(x).get((), ZERO) + total(_least(*each, lows, highs) for each in components(x))
        for x in entries
    ]


def _least(variables: list[int], terms: Terms, lows: Ends, highs: Ends) -> fmpq:
    if len(variables) == 1:
        parts = pieces(terms, lows.get(variables[0]), highs.get(variables[0]))
        return min(map(_least_on, parts))
    form = quadratic_form(variables, terms)
    is_bounded = len(variables) <= _MAX_CORNER_VARIABLES and all(
        v in lows and v in highs and form[j][j] <= 0 for j, v in enumerate(variables)
    )
    if not is_bounded:
        return _schur_complement(form)
    # It is concave in each variable, and so least at a corner.
    corners = product(*((lows[v], highs[v]) for v in variables), [UNIT])
    return min(
        total(m * u[i] * u[j] for i, row in enumerate(form) for j, m in enumerate(row))
        for u in corners
    )


def _least_on(piece: Piece) -> fmpq:
    low, high, _, b, c = piece
    falls_left = low is None and (c < 0 or (c == 0 and b > 0))
    falls_right = high is None and (c < 0 or (c == 0 and b < 0))
    if falls_left or falls_right:
        raise Indeterminate
    inside = -b / (2 * c) if c > 0 else ZERO
    inside = inside if low is None else max(inside, low)
    inside = inside if high is None else min(inside, high)
    return min(piece.value(u) for u in (low, inside, high) if u is not None)


def _schur_complement(form: list[list[fmpq]]) -> fmpq:
    """The least value of (u, 1)ᵀM(u, 1) over all u."""
    while len(form) > 1:
        (pivot, *top), *rows = form
        if pivot < 0 or (pivot == 0 and any(top)):
            raise Indeterminate
        form = [
            [x - first * y / (pivot or UNIT) for x, y in zip(rest, top, strict=True)]
            for first, *rest in rows
        ]
    return form[0][0]


def least_curvature(value: Entries, point: Entries) -> Entries:
    """A number μ for which the function less μ/2·‖u‖² is convex."""
    bounds = []
    for variables, terms in _by_coordinate(value[0], point):
        if len(variables) > 1:
            bounds.append(2 * _least_eigenvalue(quadratic_form(variables, terms)))
            continue
        parts = pieces(terms) if terms else [Piece(None, None, ZERO, ZERO, ZERO)]
        if any(left.slope(left.high) > right.slope(left.high) for left, right in pairwise(parts)):
            raise Indeterminate
        bounds += [2 * part.c for part in parts]
    return [min(bounds)]


def greatest_curvature(value: Entries, point: Entries) -> Entries:
    """A Lipschitz constant of the gradient."""
    return [-min(least_curvature([side], point)[0] for side in (value[0], -value[0]))]


def greatest_squared_slope(value: Entries) -> Entries:
    """The square of a Lipschitz constant."""
    squares = []
    for variables, terms in components(value[0]):
        if len(variables) > 1:
            raise Indeterminate
        parts = pieces(terms)
        if parts[0].c or parts[-1].c:
            raise Indeterminate
        slopes = [p.slope(end or ZERO) for p in parts for end in (p.low, p.high)]
        squares.append(max(x * x for x in slopes))
    return [total(squares)]


def _by_coordinate(x: Scalar, point: Entries) -> Iterator[tuple[list[int], Terms]]:
    """The components, and one with no terms if a coordinate is in none."""
    found = list(components(x))
    yield from found
    present = {variable for variables, _ in found for variable in variables}
    if any(factor.variable not in present for u in point for (factor,) in terms_of(u)):
        yield [0], {}


def _least_eigenvalue(form: list[list[fmpq]]) -> fmpq:
    """A lower bound, for the form without its last row and column."""
    square = [row[:-1] for row in form[:-1]]
    values = np.linalg.eigvalsh([[clipped(x) for x in row] for row in square])
    for guess in (values[0], values[0] - 1e-3 * np.abs(values).max()):
        shift = from_float(guess, 6) if abs(guess) > 1e-9 else ZERO
        moved = [[x - shift * (i == j) for j, x in enumerate(row)] for i, row in enumerate(square)]
        try:
            _schur_complement([*([*row, ZERO] for row in moved), [ZERO] * len(form)])
        except Indeterminate:
            continue
        return shift
    raise Indeterminate


def _rational(x: Scalar) -> fmpq:
    if type(x) is not fmpq:
        raise Indeterminate
    return x
