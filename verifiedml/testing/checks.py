"""The comparisons that a property makes, and the evidence they add up to."""

import math
from decimal import MAX_EMAX, MIN_EMIN, Context
from fractions import Fraction
from numbers import Number
from typing import Any, NoReturn

import numpy as np

from verifiedml.numerics.arrays import Numbers
from verifiedml.testing.comparing import clear_pass, compare, is_finite, lossless_array
from verifiedml.testing.integers import Integer
from verifiedml.testing.tolerances import SHARP

# Python refuses to print an integer of many more bits.
_MOST_BITS_SHOWN = 10_000


class Violation(AssertionError):
    """A check failed."""


class PrintedStatementFails(Violation):
    """An erratum's own statement failed, as opposed to a fact about its witness."""


class BothSidesNaN(Violation):
    """Both sides are NaN. That fails the claim, but does not show it to be false."""


class CheckMisuse(TypeError):
    """A method of `Check` was called wrongly. The code under test is not to blame."""


class Check:
    """The first argument of a property. `what` says in words what should hold.

    Comparisons with cvxpy go through `check.cvxpy`, and only they make an instance cross-checked.

    Attributes:
        doubt: why a comparison showed nothing, if one did. The instance then does not count.
    """

    def __init__(self) -> None:
        self.count = 0
        self.worst_ratio = 0.0
        self.doubt = ""
        self.violation: Violation | None = None
        self.cvxpy = CrossCheck(self)

    def true(self, condition: bool | np.bool_, what: str) -> None:
        """An exact condition holds."""
        if not isinstance(condition, bool | np.bool_):
            raise CheckMisuse(
                f"the condition for {what!r} is a {type(condition).__name__}, not a bool"
            )
        if not condition:
            self._fail(what)
        self.count += 1

    def same(self, actual: object, expected: object, what: str) -> None:
        """Two exact values are equal."""
        if isinstance(actual, np.ndarray) or isinstance(expected, np.ndarray):
            left, right = lossless_array(actual), lossless_array(expected)
            if left.shape != right.shape:
                self._fail(f"{what}: got shape {left.shape}, expected {right.shape}")
            if left.dtype != right.dtype:  # numpy would round an integer to a double
                left, right = left.astype(object), right.astype(object)
            if np.any(differs := left != right):
                index = tuple(np.argwhere(differs)[0].tolist())
                self._fail_at(index, left[index], right[index], what)
            self.count += bool(left.size)
        else:
            is_same = _in_python(actual) == _in_python(expected)
            if is_same is False:
                self._fail_at(*_first_difference(actual, expected), what)
            self.true(is_same, what)
        if not _is_all_finite(actual):
            self.doubt = f"{what}: both sides are infinite or NaN"

    def equal(
        self,
        actual: Numbers,
        expected: Numbers,
        tolerance: Numbers = 0.0,
        what: str = "equal",
        *,
        relative: float = 0.0,
    ) -> None:
        """|actual − expected| ≤ tolerance + relative·|expected|, entry by entry.

        The shapes must agree, unless `expected` is one number. NaN never passes, and infinity on
        both sides is no evidence. With `relative`, doubles may also differ by the least normal one.
        """
        self._compare(actual, expected, tolerance, relative, what, one_sided=False)

    def at_most(
        self,
        actual: Numbers,
        limit: Numbers,
        tolerance: Numbers = 0.0,
        what: str = "at most",
        *,
        relative: float = 0.0,
    ) -> None:
        """actual ≤ limit + tolerance + relative·|limit|, under the rules of `equal`."""
        self._compare(actual, limit, tolerance, relative, what, one_sided=True)

    def as_printed(self, holds: bool | np.bool_, refutation: str) -> None:
        """An erratum's statement. `refutation` says what the witness shows instead."""
        if not holds:
            raise PrintedStatementFails(refutation)
        self.count += 1

    def _fail(self, what: str, kind: type[Violation] = Violation) -> NoReturn:
        violation = kind(f"failed: {what}")
        self.violation = self.violation or violation
        raise violation

    def _fail_at(
        self, index: tuple[int, ...], actual: Any, expected: Any, what: str, wanted: str = "{}"
    ) -> NoReturn:
        place = f" at index {list(index)}" if index else ""
        found = f"{what}: got {_shown(actual)}, expected {wanted.format(_shown(expected))}{place}"
        self._fail(found, BothSidesNaN if _is_nan(actual) and _is_nan(expected) else Violation)

    def _compare(
        self,
        actual: Numbers,
        other: Numbers,
        tolerance: Numbers,
        relative: float,
        what: str,
        *,
        one_sided: bool,
    ) -> None:
        if not 0 <= relative < math.inf:
            raise CheckMisuse(f"relative must be a finite number of at least 0, not {relative}")
        # Most comparisons are of single numbers that pass, for which numpy is ten times too slow.
        if isinstance(tolerance, float) and _is_double(actual) and _is_double(other):
            error = float(actual) - float(other)
            error = error if one_sided else abs(error)
            if -math.inf < error <= tolerance and 0 < tolerance < math.inf and not relative:
                self.worst_ratio = max(self.worst_ratio, max(error, 0.0) / float(tolerance))
                self.count += 1
                return
        if isinstance(tolerance, str):
            raise CheckMisuse(f"the third argument is the tolerance; write what={tolerance!r}")
        left, right, allowed = lossless_array(actual), lossless_array(other), np.asarray(tolerance)
        if not relative and (ratio := clear_pass(left, right, allowed, one_sided)) is not None:
            self.worst_ratio = max(self.worst_ratio, ratio)
            self.count += 1
            return
        if right.ndim and left.shape != right.shape:
            self._fail(f"{what}: got shape {left.shape}, expected {right.shape}")
        if one_sided and "c" in (left.dtype.kind, right.dtype.kind):
            raise CheckMisuse("complex numbers have no order; compare their real parts or moduli")
        if not left.size:
            return
        worst = compare(left, right, allowed, relative, one_sided=one_sided)
        if worst.ratio > 1:
            index = worst.index if left.ndim or allowed.ndim else ()
            left, right, _ = np.broadcast_arrays(left, right, allowed)
            relation = "at most " if one_sided else ""
            wanted = f"{relation}{{}} (tolerance {_shown(worst.allowed, digits=3)})"
            self._fail_at(index, left[index], right[index], what, wanted)
        if worst.doubt:
            self.doubt = f"{what}: {worst.doubt}"
        else:
            self.worst_ratio = max(self.worst_ratio, worst.ratio)
            self.count += bool(is_finite(allowed).all())


class CrossCheck:
    """Comparisons with cvxpy. `scale` is the size of the quantity that is compared.

    A tolerance above `SHARP`·scale could hide a fault, so such an instance is counted apart.
    """

    def __init__(self, check: Check) -> None:
        self._check = check
        self._sharp: list[bool] = []

    def equal(
        self,
        actual: Numbers,
        expected: Numbers,
        tolerance: Numbers = 0.0,
        what: str = "equal",
        *,
        scale: Numbers,
        relative: float = 0.0,
    ) -> None:
        """As `Check.equal`."""
        self._record(self._check.equal, actual, expected, tolerance, relative, what, scale)

    def at_most(
        self,
        actual: Numbers,
        limit: Numbers,
        tolerance: Numbers = 0.0,
        what: str = "at most",
        *,
        scale: Numbers,
        relative: float = 0.0,
    ) -> None:
        """As `Check.at_most`."""
        self._record(self._check.at_most, actual, limit, tolerance, relative, what, scale)

    @property
    def was_used(self) -> bool:
        """Whether there was a comparison."""
        return bool(self._sharp)

    @property
    def agreed(self) -> bool:
        """Whether there was a comparison, and every one was sharp."""
        return self.was_used and all(self._sharp)

    def _record(
        self,
        method: Any,
        actual: Numbers,
        other: Numbers,
        tolerance: Numbers,
        relative: float,
        what: str,
        scale: Numbers,
    ) -> None:
        before = self._check.count
        method(actual, other, tolerance, f"{what} (against cvxpy)", relative=relative)
        allowed = tolerance + relative * np.abs(other) if relative else tolerance
        is_sharp = np.less_equal(allowed, SHARP * np.asarray(scale)).all()
        self._sharp.append(self._check.count > before and bool(is_sharp))


def _is_double(value: object) -> bool:
    return isinstance(value, float) or (type(value) is int and value == 0)


def _is_nan(value: object) -> bool:
    return isinstance(value, Number) and bool(value != value)


def _is_all_finite(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind not in "fcO" or bool(is_finite(np.asarray(value)).all())
    if isinstance(value, dict | list | tuple | set | frozenset):
        return all(map(_is_all_finite, value.values() if isinstance(value, dict) else value))
    if isinstance(value, int) or not isinstance(value, Number):
        return True
    return bool(is_finite(np.asarray(value)))


def _in_python(value: Any) -> Any:
    """Numpy would round an integer before it compares it with a double."""
    if isinstance(value, np.generic):
        return value.item()
    return int(value) if isinstance(value, Integer) else value


def _first_difference(actual: Any, expected: Any) -> tuple[tuple[int, ...], Any, Any]:
    """The index at which two nested sequences first differ, and what each holds there."""
    are_sequences = isinstance(actual, list | tuple) and isinstance(expected, list | tuple)
    if are_sequences and len(actual) == len(expected):
        for position, (left, right) in enumerate(zip(actual, expected, strict=True)):
            if left != right:
                index, left, right = _first_difference(left, right)
                return (position, *index), left, right
    return (), actual, expected


def _shown(value: Any, digits: int = 17) -> str:
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    if isinstance(value, int | Fraction):
        top, bottom = int(value.numerator), int(value.denominator)
        if digits < 17 or max(abs(top), bottom).bit_length() > _MOST_BITS_SHOWN:
            rounded = Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX).divide(top, bottom)
            return (
                _shown(float(rounded), digits)
                if 0 < abs(float(rounded)) < math.inf
                else f"{rounded:g}"
            )
    return str(value)
