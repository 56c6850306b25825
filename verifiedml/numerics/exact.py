"""Exact rationals. A float means its binary value; a Fraction or Decimal means itself."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from flint import arb, fmpq, fmpq_mat, fmpz
from numpy.typing import NDArray

from verifiedml.errors import InvalidInput, TooLarge
from verifiedml.numerics.arrays import (
    Floats,
    Numbers,
    entry_types,
    finite_floats,
    is_pandas,
    numeric_columns,
    place,
    require_ndim,
    require_unmasked,
)

Real: TypeAlias = int | float | Fraction | Decimal | np.integer[Any] | np.floating[Any]
# An array of flint.fmpq, on which numpy's operators are exact.
Rationals: TypeAlias = NDArray[np.object_]

MAX_DECIMAL_EXPONENT = 1000
_FLOATS = float | np.float32 | np.float16
_INTEGERS = int | np.integer | np.bool_


def rational(value: object, name: str) -> fmpq:
    """The exact value of one finite real number."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, fmpq):
        return value
    if isinstance(value, _INTEGERS | fmpz):
        return fmpq(int(value))
    if not isinstance(value, float | np.floating | Fraction | Decimal):
        raise InvalidInput(f"{name} must be a real number, not {value!r:.60}")
    if isinstance(value, Decimal) and abs(value.adjusted()) > MAX_DECIMAL_EXPONENT:
        raise TooLarge(f"{name} has an exponent beyond the limit of ±{MAX_DECIMAL_EXPONENT}")
    try:
        numerator, denominator = value.as_integer_ratio()
    except (ValueError, OverflowError):
        shown = "infinite" if "inf" in str(value).lower() else "NaN"
        raise InvalidInput(f"{name} is {shown}; it must be finite") from None
    return fmpq(int(numerator), int(denominator))


def rationals(values: Numbers, name: str, *ndim: int) -> Rationals:
    """The exact values of an array of finite real numbers."""
    require_unmasked(values, name)
    if isinstance(values, np.ndarray) and values.dtype == np.float64:
        doubles = finite_floats(values, name, *ndim)
        entries = [fmpq(*x.as_integer_ratio()) for x in doubles.ravel().tolist()]
        return np.fromiter(entries, object, len(entries)).reshape(doubles.shape)
    array = as_objects(values, name)
    require_ndim(array, name, *ndim)
    for index, value in np.ndenumerate(array):
        array[index] = rational(value, place(name, index))
    return array


def as_objects(values: Numbers, name: str) -> NDArray[np.object_]:
    """A copy as objects. Any other array would round a long integer that stands beside a float."""
    if is_pandas(values):
        values = values.astype(object)
    elif columns := _columns(values):
        # pyarrow's own scalars are not numbers.
        entries = (getattr(column, "to_pylist", column.__iter__)() for column in columns)
        values = list(zip(*entries, strict=True))
    try:
        return np.array(values, dtype=object)
    except ValueError:
        raise InvalidInput(f"{name} has rows of unequal length") from None


def nearest_float(value: fmpq) -> float:
    """The correctly rounded double, or an infinity on overflow."""
    try:
        return int(value.p) / int(value.q)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def nearest_floats(values: Rationals) -> Floats:
    """`nearest_float` of each entry."""
    return np.fromiter(map(nearest_float, values.flat), float, values.size).reshape(values.shape)


def fraction(value: fmpq) -> Fraction:
    """`value` as the standard library's type, which is what callers get."""
    return Fraction(int(value.p), int(value.q))


def exact_sum(values: Floats) -> fmpq:
    """The sum of doubles, which must not overflow. Each pass of `fsum` takes 53 bits of it."""
    terms, total = values.tolist(), fmpq(0)
    while part := math.fsum(terms):
        total += fmpq(*part.as_integer_ratio())
        terms.append(-part)
    return total


def exact_matrix(values: Rationals) -> fmpq_mat:
    """A two-dimensional array as a flint matrix, for rank and elimination."""
    return fmpq_mat(*values.shape, values.ravel().tolist())


def exact_product(left: Any, right: Any) -> Rationals:
    """left·right for arrays or flint matrices, many times faster than numpy's loop."""
    a, b = (exact_matrix(m) if isinstance(m, np.ndarray) else m for m in (left, right))
    return _as_array(a * b)


def exact_solution(matrix: Rationals, columns: Rationals) -> Rationals:
    """matrix⁻¹·columns."""
    return _as_array(exact_matrix(matrix).solve(exact_matrix(columns)))


def unrounded(values: Numbers, rounded: Floats, name: str) -> Rationals | None:
    """The exact `values`, or None if the doubles in `rounded` already are."""
    if fits_doubles(values, rounded):
        return None
    exact = rationals(values, name)
    return None if np.array_equal(exact, rationals(rounded, name)) else exact


def fits_doubles(values: Numbers, rounded: Floats) -> bool:
    """Whether the types and sizes alone show that nothing was rounded."""
    if (dtypes := numeric_columns(values)) is not None:
        is_whole = np.array([dtype.kind in "iu" for dtype in dtypes], dtype=bool)
        return _is_short(np.atleast_2d(rounded.T)[is_whole])
    types: set[type] = set()
    # Column by column, because polars rounds a decimal that stands beside a float.
    for array in map(np.asarray, _columns(values) or [values]):
        types |= entry_types(array) if array.dtype == object else {array.dtype.type}
    if isinstance(values, np.ndarray) and all(issubclass(kind, _FLOATS) for kind in types):
        return True
    return all(issubclass(kind, _FLOATS | _INTEGERS) for kind in types) and _is_short(rounded)


def _columns(values: Numbers) -> list[Any]:
    """The columns of a polars frame or an Arrow table. Anything else has none."""
    if is_pandas(values) or not hasattr(values, "columns"):
        return []
    return [values[name] for name in getattr(values, "column_names", values.columns)]


def _is_short(rounded: Floats) -> bool:
    """Whether every integer that rounds to one of these is a double itself."""
    return bool(max(rounded.max(initial=0), -rounded.min(initial=0)) < 2.0**53)


def _as_array(matrix: fmpq_mat) -> Rationals:
    shape = matrix.nrows(), matrix.ncols()
    return np.fromiter(matrix.entries(), object, shape[0] * shape[1]).reshape(shape)


def pivot_columns(matrix: fmpq_mat) -> list[int]:
    """The first columns that form a basis of the column space."""
    reduced, rank = matrix.rref()
    return [next(j for j, x in enumerate(row) if x != 0) for row in reduced.tolist()[:rank]]


def binary_exponent(value: fmpq) -> int:
    """log₂|value| to within 1, at any magnitude."""
    return int(value.p.bit_length() - value.q.bit_length())


def brief(value: fmpq | int) -> str:
    """`value` for a message, at any magnitude."""
    rounded = nearest_float(fmpq(value))
    in_range = value == 0 or 0 < abs(rounded) < math.inf
    return f"{rounded:.9g}" if in_range else str(arb(value).str(3, radius=False))
