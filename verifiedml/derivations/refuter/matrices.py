"""Matrices as flat sequences of scalars, row by row."""

from collections.abc import Sequence
from operator import mul
from typing import TypeAlias

from flint import fmpq

from verifiedml.derivations.refuter.scalars import (
    UNIT,
    ZERO,
    Indeterminate,
    OutsideDomain,
    Scalar,
    bounded,
    is_zero,
    known_sign,
    reciprocal,
    total,
)

Entries: TypeAlias = Sequence[Scalar]


def diagonal(entries: Entries) -> list[Scalar]:
    matrix = [ZERO] * len(entries) ** 2
    matrix[:: len(entries) + 1] = entries
    return matrix


def identity(order: int) -> list[Scalar]:
    return diagonal([UNIT] * order)


def inclusion(sizes: Sequence[int], part: int) -> list[Scalar]:
    """Zeros, but for the identity in that block of rows."""
    width = sizes[part]
    above, below = sum(sizes[:part]), sum(sizes[part + 1 :])
    return [ZERO] * (above * width) + identity(width) + [ZERO] * (below * width)


def split_rows(matrix: Entries, columns: int) -> list[list[Scalar]]:
    return [list(matrix[start : start + columns]) for start in range(0, len(matrix), columns)]


def transpose(matrix: Entries, columns: int) -> list[Scalar]:
    return [x for j in range(columns) for x in matrix[j::columns]]


def mirrored(matrix: Entries, order: int) -> list[Scalar]:
    """The symmetric matrix that has this upper triangle."""
    return [matrix[min(i, j) * order + max(i, j)] for i in range(order) for j in range(order)]


def is_rational(matrix: Entries) -> bool:
    return all(type(x) is fmpq for x in matrix)


def product(left: Entries, right: Entries, inner: int) -> list[Scalar]:
    width = len(right) // inner
    columns = [right[j::width] for j in range(width)]
    return [total(map(mul, row, column)) for row in split_rows(left, inner) for column in columns]


def inverse(matrix: Entries, order: int) -> list[Scalar]:
    """By Gauss–Jordan elimination, with pivots that are provably not 0."""
    halves = zip(split_rows(matrix, order), split_rows(identity(order), order), strict=True)
    rows = [left + right for left, right in halves]
    for j in range(order):
        pivot = next((i for i in range(j, order) if known_sign(rows[i][j])), None)
        if pivot is None:
            if all(is_zero(row[j]) for row in rows[j:]):
                raise OutsideDomain("invertible")
            raise Indeterminate
        rows[j], rows[pivot] = rows[pivot], rows[j]
        scale = reciprocal(rows[j][j])
        rows[j] = [bounded(x * scale) for x in rows[j]]
        for i, row in enumerate(rows):
            if i != j and not is_zero(row[j]):
                rows[i] = [x - row[j] * y for x, y in zip(row, rows[j], strict=True)]
    return [x for row in rows for x in row[order:]]
