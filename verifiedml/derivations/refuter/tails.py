"""The tail of an infinite series, from where each sequence in it repeats its last member.

There, the j-th term must be a sum of pieces c·jᵖ·rʲ, perhaps over a factorial.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from flint import arb, fmpq, fmpz

from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.operators.exp import exp
from verifiedml.derivations.refuter.powers import power
from verifiedml.derivations.refuter.scalars import (
    UNIT,
    ZERO,
    Indeterminate,
    OutsideDomain,
    Scalar,
    is_zero,
    known_sign,
    reciprocal,
    total,
)

_MAX_PIECES = 64
_MAX_DEGREE = 8
_MAX_RATIO = 50
_TERMS_OVER_FACTORIAL = 400


class Divergent(Exception):
    """The terms provably do not tend to 0."""


class _Piece(NamedTuple):
    coefficient: Entries
    degree: int = 0
    ratio: Scalar = UNIT


def lag(body: t.Term) -> int:
    """How far behind the running index a member may be. Functions cannot be repeated."""
    if isinstance(body, t.Call) and body.indices:
        raise Indeterminate
    own = [-index.offset for index in body.indices] if isinstance(body, t.Variable) else []
    return max([0, *own, *map(lag, t.children(body))])


class Tail:
    """`value_of` evaluates a part of the body with the index `k` at `start`."""

    def __init__(
        self, k: t.IndexVariable, start: int, value_of: Callable[[t.Term], Entries]
    ) -> None:
        self._k, self._start, self._value_of = k, start, value_of

    def sum(self, body: t.Term) -> Entries:
        found = t.times_factorial(body, self._k)
        try:
            pieces = _merged(self._pieces(found[0] if found else body))
        except OutsideDomain:
            raise Indeterminate from None
        sums = [
            _over_factorial(piece, self._start + found[1]) if found else _geometric(piece, pieces)
            for piece in pieces
        ]
        scaled = ([c * s for c in piece.coefficient] for piece, s in zip(pieces, sums, strict=True))
        return [total(entries) for entries in zip(*scaled, strict=True)]

    def _is_constant(self, term: t.Term) -> bool:
        """Whether the index only picks members of sequences in it."""
        match term:
            case t.Variable():
                pairs = zip(term.indices, term.symbol.family, strict=True)
                return all(i.variable is not self._k or r.high == t.ENDLESS for i, r in pairs)
            case t.IndexValue():
                return term.index.variable is not self._k
            case t.Entry() if all(
                i is None or i.variable is not self._k for i in (term.row, term.column)
            ):
                return self._is_constant(term.matrix)
            case t.Number() | t.Pi() | t.Binary() | t.Unary() | t.Call() | t.At():
                return all(map(self._is_constant, t.children(term)))
        return False

    def _pieces(self, term: t.Term) -> list[_Piece]:
        if self._is_constant(term):
            return [_Piece(self._value_of(term))]
        match term:
            case t.IndexValue():
                return [_Piece(self._value_of(term)), _Piece([UNIT], 1)]
            case t.Unary(operator="-"):
                return _product([_Piece([-UNIT])], self._pieces(term.argument))
            case t.Unary(operator="exp"):
                return [_Piece(self._value_of(term), 0, exp(self._slope(term.argument)))]
            case t.Binary(operator="+"):
                return self._pieces(term.left) + self._pieces(term.right)
            case t.Binary(operator="-"):
                return self._pieces(term.left) + self._pieces(t.Unary(term.shape, "-", term.right))
            case t.Binary(operator="*") if t.SCALAR in (term.left.shape, term.right.shape):
                return _product(self._pieces(term.left), self._pieces(term.right))
            case t.Binary(operator="/"):
                (below, degree, ratio), *others = self._pieces(term.right)
                if not (others or degree):
                    inverse = _Piece([reciprocal(below[0])], 0, reciprocal(ratio))
                    return _product(self._pieces(term.left), [inverse])
            case t.Binary(operator="^") if self._is_constant(term.left):
                [base] = self._value_of(term.left)
                return [_Piece(self._value_of(term), 0, power(base, self._slope(term.right)))]
            case t.Binary(operator="^", right=t.Number(value=times)) if times in range(_MAX_DEGREE):
                result = [_Piece([UNIT])]
                for _ in range(int(times)):
                    result = _product(result, self._pieces(term.left))
                return result
        raise Indeterminate

    def _slope(self, exponent: t.Term) -> Scalar:
        pieces = self._pieces(exponent)
        if any(piece.degree > 1 or piece.ratio != UNIT for piece in pieces):
            raise Indeterminate
        return total([ZERO, *(piece.coefficient[0] for piece in pieces if piece.degree)])


def _product(left: list[_Piece], right: list[_Piece]) -> list[_Piece]:
    """One side is a scalar."""
    if len(left) * len(right) > _MAX_PIECES:
        raise Indeterminate
    return _merged(
        [
            _Piece(
                [x * y for x in a.coefficient for y in b.coefficient],
                a.degree + b.degree,
                a.ratio * b.ratio,
            )
            for a in left
            for b in right
        ]
    )


def _merged(pieces: list[_Piece]) -> list[_Piece]:
    """With one piece for each degree and rational ratio."""
    found: dict[object, _Piece] = {}
    for number, piece in enumerate(pieces):
        key = (piece.degree, piece.ratio) if type(piece.ratio) is fmpq else number
        if key in found:
            pairs = zip(found[key].coefficient, piece.coefficient, strict=True)
            piece = piece._replace(coefficient=[a + b for a, b in pairs])
        found[key] = piece
    return list(found.values())


def _geometric(piece: _Piece, pieces: list[_Piece]) -> Scalar:
    """Σ jᵖ·rʲ = Σᵢ S(p, i)·i!·rⁱ/(1 − r)ⁱ⁺¹, with Stirling's numbers of the second kind."""
    r, room = piece.ratio, known_sign(UNIT - piece.ratio * piece.ratio)
    if all(map(is_zero, piece.coefficient)):
        return ZERO
    if room == 1:
        rest = reciprocal(UNIT - r)
        return total(
            power(r * rest, fmpq(i))
            * rest
            * (fmpz.stirling_s2(piece.degree, i) * math.factorial(i))
            for i in range(piece.degree + 1)
        )
    # Pieces of different degrees or ratios cannot cancel.
    is_apart = len(pieces) == 1 or all(type(each.ratio) is fmpq for each in pieces)
    if room is not None and is_apart and any(map(known_sign, piece.coefficient)):
        raise Divergent
    raise Indeterminate


def _over_factorial(piece: _Piece, start: int) -> Scalar:
    """Σ jᵖ·rʲ/(start + j)!. Past the terms that are added, each is at most half the last."""
    r = piece.ratio
    if type(r) not in (fmpq, arb) or not abs(arb(r)) < _MAX_RATIO or piece.degree > _MAX_DEGREE:
        raise Indeterminate
    if start < 0:
        raise Indeterminate
    weight, result = 1 / arb.fac_ui(start), arb(0)
    for j in range(_TERMS_OVER_FACTORIAL):
        result += weight * j**piece.degree
        weight = weight * r / (start + j + 1)
    return result + 2 * weight * _TERMS_OVER_FACTORIAL**piece.degree * arb(0, 1)
