"""The comparisons that a property makes, and the evidence they add up to."""

import math
from typing import Any, NoReturn

import numpy as np

from verifiedml.numerics.arrays import Floats, Numbers
from verifiedml.testing.tolerances import SHARP


class Violation(AssertionError):
    """A check failed."""


class PrintedStatementFails(Violation):
    """An erratum's own statement failed, as opposed to a fact about its witness."""


class Check:
    """The first argument of a property. `what` says in words what should hold.

    Comparisons with cvxpy go through `check.cvxpy`, and only they make an instance cross-checked.
    """

    def __init__(self) -> None:
        self.count = 0
        self.worst_ratio = 0.0
        self.violation: Violation | None = None
        self.cvxpy = CrossCheck(self)

    def true(self, condition: bool | np.bool_, what: str) -> None:
        """An exact condition holds."""
        if not isinstance(condition, bool | np.bool_):
            raise TypeError(
                f"the condition for {what!r} is a {type(condition).__name__}, not a bool"
            )
        if not condition:
            self._fail(what)
        self.count += 1

    def same(self, actual: object, expected: object, what: str) -> None:
        """Two exact values are equal."""
        is_array = isinstance(actual, np.ndarray) or isinstance(expected, np.ndarray)
        is_same = np.array_equal(actual, expected) if is_array else actual == expected  # type: ignore[arg-type]
        self.true(is_same, f"{what}: got {actual}, expected {expected}")

    def equal(self, actual: Numbers, expected: Numbers, tolerance: Numbers, what: str) -> None:
        """|actual − expected| ≤ tolerance, entry by entry. NaN never passes."""
        self._compare(actual, expected, tolerance, what, one_sided=False)

    def at_most(self, actual: Numbers, limit: Numbers, tolerance: Numbers, what: str) -> None:
        """actual ≤ limit + tolerance, entry by entry. NaN never passes."""
        self._compare(actual, limit, tolerance, what, one_sided=True)

    def as_printed(self, holds: bool | np.bool_, refutation: str) -> None:
        """An erratum's statement. `refutation` says what the witness shows instead."""
        if not holds:
            raise PrintedStatementFails(refutation)
        self.count += 1

    def _fail(self, what: str) -> NoReturn:
        violation = Violation(f"failed: {what}")
        self.violation = self.violation or violation
        raise violation

    def _compare(
        self, actual: Numbers, other: Numbers, tolerance: Numbers, what: str, *, one_sided: bool
    ) -> None:
        # Most comparisons are of single numbers that pass, for which numpy is ten times too slow.
        if isinstance(tolerance, float) and _is_double(actual) and _is_double(other):
            error = float(actual) - float(other)
            error = error if one_sided else abs(error)
            if error <= tolerance and 0 < tolerance < math.inf:
                self.worst_ratio = max(self.worst_ratio, max(error, 0.0) / float(tolerance))
                self.count += 1
                return
        left, right = np.asarray(actual), np.asarray(other)
        if left.ndim and right.ndim and left.shape != right.shape:
            self._fail(f"{what}: got shape {left.shape}, expected {right.shape}")
        allowed = np.asarray(tolerance, dtype=float)
        ratios = _ratios(left, right, allowed, one_sided)
        if not ratios.size:
            return
        worst = int(ratios.argmax())
        if ratios.flat[worst] > 1:
            left, right, allowed = np.broadcast_arrays(left, right, allowed)
            self._fail(
                f"{what}: got {_shown(left.flat[worst])}, expected "
                f"{'at most ' * one_sided}{_shown(right.flat[worst])} "
                f"(tolerance {allowed.flat[worst]:.3g})"
            )
        self.worst_ratio = max(self.worst_ratio, float(ratios.flat[worst]))
        self.count += bool(np.isfinite(allowed).all())


class CrossCheck:
    """Comparisons with cvxpy. `scale` is the size of the quantity that is compared.

    A tolerance above `SHARP`·scale could hide a fault, so such an instance is counted apart.
    """

    def __init__(self, check: Check) -> None:
        self._check = check
        self._sharp: list[bool] = []

    def equal(
        self, actual: Numbers, expected: Numbers, tolerance: Numbers, what: str, *, scale: Numbers
    ) -> None:
        """As `Check.equal`."""
        self._record(self._check.equal, actual, expected, tolerance, what, scale)

    def at_most(
        self, actual: Numbers, limit: Numbers, tolerance: Numbers, what: str, *, scale: Numbers
    ) -> None:
        """As `Check.at_most`."""
        self._record(self._check.at_most, actual, limit, tolerance, what, scale)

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
        compare: Any,
        actual: Numbers,
        other: Numbers,
        tolerance: Numbers,
        what: str,
        scale: Numbers,
    ) -> None:
        before = self._check.count
        compare(actual, other, tolerance, f"{what} (against cvxpy)")
        is_sharp = np.less_equal(tolerance, SHARP * np.asarray(scale)).all()
        self._sharp.append(self._check.count > before and bool(is_sharp))


def _is_double(value: object) -> bool:
    return isinstance(value, float) or (type(value) is int and value == 0)


def _shown(value: Any) -> str:
    return f"{value:.17g}" if isinstance(value, float) else str(value)


def _difference(left: Numbers, right: Numbers, one_sided: bool) -> Floats:
    """Integers and Fractions are subtracted exactly, and complex numbers keep both parts."""
    kinds = {left.dtype.kind, right.dtype.kind}
    if "c" in kinds and one_sided:
        raise TypeError("complex numbers have no order; compare their real parts or moduli")
    dtype = complex if "c" in kinds else float if "f" in kinds else object
    difference = left.astype(dtype, copy=False) - right.astype(dtype, copy=False)
    return np.asarray(difference if one_sided else abs(difference), dtype=float)


@np.errstate(all="ignore")
def _ratios(left: Numbers, right: Numbers, allowed: Floats, one_sided: bool) -> Floats:
    error = np.where(left == right, 0.0, _difference(left, right, one_sided))
    ratios = np.where(error <= 0, 0.0, error / allowed)
    return np.where((ratios >= 0) & (allowed >= 0), ratios, np.inf)
