"""The integers that a property is given. They never wrap around.

An array of Python's integers would be exact, but it cannot index, and has no square root. So these
behave as numpy's int64, and each operation with a whole result is repeated in Python's integers.
That result is kept wherever it does not fit in 64 bits.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LONG = 100
# The other types of function, such as that of np.arange, only build arrays.
_COMPUTING = (np.ufunc, type(np.prod))
_INT64 = range(-(2**63), 2**63)
# What numpy raises when an operation needs another type of number.
_WRONG_TYPE = (TypeError, AttributeError, ValueError, ArithmeticError, IndexError)


class _Exact:
    """Takes over each numpy function that is given such a value."""

    __slots__ = ()

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return _exactly(function, args, kwargs)

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        if method == "__call__" and not kwargs and _is_far_from_overflow(ufunc, args):
            return _each(_adopt, ufunc(*map(_plain, args)))
        return _exactly(getattr(ufunc, method), args, kwargs)


class IntegerArray(_Exact, np.ndarray[Any, Any]):
    """Its dtype is int64, object if an entry does not fit, or bool, whose sums are integers."""

    def __getitem__(self, index: Any) -> Any:
        entry = super().__getitem__(index)
        return Integer(entry) if isinstance(entry, np.int64) or type(entry) is int else entry

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class IntegerList(_Exact, list[Any]):
    """A list inside a dictionary, which does not become an array."""


class Integer(_Exact, int):
    """An entry, sum or product of an `IntegerArray`. It can do what numpy's integers can."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.int64(int(self)) if _fits(self) else np.array(int(self)), name)


def exact_array(entries: NDArray[Any]) -> IntegerArray:
    """An array of Python's integers, as a property is to get it."""
    return entries.astype(object if _overflows(entries) else np.int64).view(IntegerArray)


def holds_integers(array: NDArray[Any]) -> bool:
    """Whether each entry is one of Python's integers."""
    return set(map(type, array.flat)) <= {int, Integer}


def call_exactly(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls one of numpy's functions, whose arguments may be plain integers and lists."""
    result = function(*args, **kwargs)
    is_plain = type(result) is np.ndarray or isinstance(result, np.integer)
    if not is_plain or result.dtype.kind not in "iuO":
        return result
    given = (*args, *kwargs.values())
    if "out" in kwargs or any(value is object for value in given):
        return result
    if _is_wide(result):  # an array of objects that the claim made may be meant for Fractions
        return result.view(IntegerArray) if isinstance(given[0], IntegerArray) else result
    if _is_int64(result):
        is_new = not any(result is value for value in given)
        may_wrap = is_new and isinstance(getattr(function, "__self__", function), _COMPUTING)
    else:  # numpy chooses uint64 for integers from 2⁶³ on. A type that was asked for is kept.
        may_wrap = "dtype" not in kwargs and all(map(_is_whole, args))
    return _adopt(_unwrapped(result, function, args, kwargs) if may_wrap else result)


def _exactly(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    def call(convert: Callable[[Any], Any]) -> Any:
        return function(*_each(convert, args), **_each(convert, kwargs))

    out = kwargs.get("out")
    out = out[0] if isinstance(out, tuple) and len(out) == 1 else out
    changed = args[0] if function.__name__ == "at" else out
    if _is_int64(changed):
        _require_room(function, args, kwargs)
    try:
        result = call(_plain)
    except _WRONG_TYPE:  # as for a square root, which Python's integers lack
        if changed is not None:
            raise
        result = call(_narrow)
    if changed is None and _is_int64(result):
        result = _unwrapped(result, function, args, kwargs)
    return out if isinstance(out, np.ndarray) else _each(_adopt, result)


def _unwrapped(result: Any, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """The same call in Python's integers, if its result does not fit in 64 bits."""
    # A plain integer or list may be an operand or an axis. Each try takes one fewer for an operand.
    for operands in range(len(args), -1, -1):
        if operands < len(args) and not _is_whole(args[operands]):
            continue
        with suppress(*_WRONG_TYPE):  # as for np.bincount, which multiplies nothing
            wide = *map(_operand, args[:operands]), *_each(_wide, args[operands:])
            exact = function(*wide, **_each(_wide, kwargs))
            return exact if _overflows(exact) else result
    return result


def _operand(value: Any) -> Any:
    if not _is_whole(value):
        return _each(_wide, value)
    return np.asarray(np.frompyfunc(int, 1, 1)(np.array(value, object)), object)


def _is_whole(value: Any) -> bool:
    """Whether it is an integer, or nested sequences of them."""
    if isinstance(value, list | tuple | range):
        return all(map(_is_whole, value))
    return isinstance(value, int | np.int64)


def _is_far_from_overflow(ufunc: np.ufunc, args: Any) -> bool:
    """A quick look in doubles, for long arrays. Within one entry's operation nothing cancels."""
    is_long = any(isinstance(arg, np.ndarray) and arg.size >= _LONG for arg in args)
    if not is_long or ufunc.signature or not all(_is_int64(np.asarray(arg)) for arg in args):
        return False
    with suppress(*_WRONG_TYPE), np.errstate(all="ignore"):
        return bool(np.abs(ufunc(*(np.asarray(arg, float) for arg in args))).max() < 2**62)
    return False


def _require_room(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> None:
    """An array that is changed in place cannot become wider, so try the change on a copy."""
    copies = _each(_wide, args)
    try:
        result = function(*copies, **_each(_wide, kwargs))
    except _WRONG_TYPE:
        return
    if _overflows(copies[0] if result is None else result):
        raise OverflowError("the result does not fit in place; write x = x * y for x *= y")


def _each(convert: Callable[[Any], Any], value: Any) -> Any:
    """Converts each leaf of numpy's arguments or results."""
    if isinstance(value, IntegerList) and holds_integers(entries := np.array(value, object)):
        return convert(exact_array(entries))
    if isinstance(value, dict):
        return {name: _each(convert, part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        rebuild = getattr(value, "_make", list if isinstance(value, list) else tuple)
        return rebuild(_each(convert, part) for part in value)
    return convert(value)


def _plain(value: Any) -> Any:
    """With numpy's own types, in a view."""
    if isinstance(value, IntegerArray):
        return np.asarray(value)
    if isinstance(value, int) and not _fits(value):
        return np.array(int(value), object)
    return np.int64(int(value)) if isinstance(value, Integer) else value


def _wide(value: Any) -> Any:
    """With Python's integers for int64, in a copy."""
    value = _plain(value)
    if value is int or value is np.int64:  # a dtype
        return object
    return np.array(value).astype(object) if _is_int64(value) else value


def _narrow(value: Any) -> Any:
    """With int64 for Python's integers if they fit, and otherwise with doubles."""
    value = _plain(value)
    if not _is_wide(value) or not holds_integers(value):
        return value
    return value.astype(float if _overflows(value) else np.int64)


def _adopt(value: Any) -> Any:
    """A result, as the property is to get it."""
    if isinstance(value, np.int64) or type(value) is int:
        return Integer(value)
    if type(value) is not np.ndarray:
        return value
    if value.dtype == object and holds_integers(value):
        return exact_array(value)
    if value.dtype == object and all(isinstance(entry, float) for entry in value.flat):
        return value.astype(float)
    return value.view(IntegerArray) if value.dtype in (np.int64, bool) else value


def _fits(number: int) -> bool:
    return int(number) in _INT64


def _is_int64(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype == np.int64


def _is_wide(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object


def _overflows(value: Any) -> bool:
    entries = np.asarray(value, object)
    if not holds_integers(entries):
        return False
    return not (_fits(entries.min(initial=0)) and _fits(entries.max(initial=0)))


def _operator(name: str) -> Callable[..., Any]:
    """Exact between integers. In all else, such as division by zero, it is that of int64."""

    def method(self: Integer, *others: Any) -> Any:
        if any(isinstance(other, np.ndarray) for other in others):
            return NotImplemented  # the array will call a ufunc
        operands = [int(other) if isinstance(other, np.integer) else other for other in others]
        with suppress(ZeroDivisionError):
            if (result := getattr(int, name)(self, *operands)) is not NotImplemented:
                return _each(_as_scalar, result)
        if not _fits(self):
            return getattr(int, name)(self, *operands)
        return getattr(np.int64(int(self)), name)(*_each(_plain, others))

    return method


def _as_scalar(number: float) -> Any:
    return {bool: np.bool_, int: Integer, float: np.float64}[type(number)](number)


def _as_function(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: function(self, *args, **kwargs)


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "divmod", "pow", "lshift"):
    for _side in ("", "r"):
        setattr(Integer, f"__{_side}{_name}__", _operator(f"__{_side}{_name}__"))
for _name in ("rshift", "and", "or", "xor", "neg", "abs", "eq", "ne", "lt", "le", "gt", "ge"):
    setattr(Integer, f"__{_name}__", _operator(f"__{_name}__"))
# These methods bypass numpy's dispatch, or choose their arithmetic by the dtype.
for _name in ("dot", "mean", "var", "std", "take"):
    setattr(IntegerArray, _name, _as_function(getattr(np, _name)))
