"""Array types, and the checks that turn a caller's values into them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from verifiedml.errors import InvalidInput

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
# Anything numpy reads as numbers, Fractions and Decimals included.
Numbers: TypeAlias = Any
# A dense array of doubles, or a scipy CSR array of them.
Matrix: TypeAlias = Any

_KINDS = ("a number", "a vector", "a matrix")


def is_sparse(values: Any) -> bool:
    """Whether this is a scipy sparse array, found without the cost of importing scipy."""
    return hasattr(values, "tocsr")


def is_pandas(values: Any) -> bool:
    """Whether this is a pandas frame or series, found without importing pandas."""
    return hasattr(values, "iloc")


def dense(values: Any) -> Any:
    """A sparse array as a dense one. Anything else is returned as it is."""
    return values.toarray() if is_sparse(values) else values


def row_lengths(matrix: Matrix) -> Any:
    """How many entries each row stores; one number for a dense array."""
    return np.diff(matrix.indptr) if is_sparse(matrix) else matrix.shape[-1]


def shifted(matrix: Matrix, shift: float) -> Matrix:
    """matrix + shift·I, with one rounding in each diagonal entry."""
    if is_sparse(matrix):
        from scipy.sparse import eye_array

        return (matrix + shift * eye_array(matrix.shape[0])).tocsr()
    result = matrix.copy()
    result.flat[:: len(result) + 1] += shift
    return result


def equal_rows(X: Matrix, rows: Integers, row: int) -> Mask:
    """Which of `rows` hold the same numbers as `row`."""
    wanted = np.ravel(dense(X[[row]]))
    # One column rules out most rows, without a copy of them.
    column = int(np.argmax(np.abs(wanted)))
    is_equal: Mask = np.ravel(dense(X[:, [column]]))[rows] == wanted[column]
    suspects = rows[is_equal]
    differences = X[suspects] != X[np.full(len(suspects), row)]
    is_equal[is_equal.copy()] = differences.sum(axis=1) == 0
    return is_equal


def place(name: str, index: tuple[int, ...] | Integers) -> str:
    """An entry as the caller would type it, such as `X[3, 0]`."""
    return f"{name}[{', '.join(map(str, index))}]" if len(index) else name


def require_ndim(array: NDArray[Any], name: str, *allowed: int) -> None:
    """Refuse an array whose number of axes is not allowed. With none given, any is."""
    if allowed and array.ndim not in allowed:
        kinds = " or ".join(_KINDS[ndim] for ndim in allowed)
        raise InvalidInput(f"{name} must be {kinds}, but has shape {array.shape}")


def require_finite(array: Floats, name: str, nan: str = "NaN") -> None:
    """Refuse NaN and infinities, naming the first."""
    if np.count_nonzero(np.isfinite(array)) < np.size(array):
        index = tuple(np.argwhere(~np.isfinite(array))[0])
        value = nan if np.isnan(array[index]) else array[index]
        raise InvalidInput(f"{place(name, index)} is {value}; it must be finite")


def require_unmasked(values: Numbers, name: str) -> None:
    """Refuse masked entries, which numpy would convert to whatever lies under the mask."""
    parts = values if isinstance(values, list | tuple) else [values]
    if any(hasattr(part, "_mask") and np.ma.is_masked(part) for part in parts):
        raise InvalidInput(f"{name} has masked entries; missing values are not supported")


def entry_types(objects: NDArray[Any]) -> set[type]:
    """The classes that occur in an array of objects."""
    return set(map(type, objects.ravel("K")))


def numeric_columns(values: Numbers) -> list[Any] | None:
    """The dtypes of a pandas frame or series, if all are numbers of at most 64 bits."""
    if not is_pandas(values):
        return None
    declared = list(values.dtypes) if values.ndim == 2 else [values.dtype]
    dtypes = [t.categories.dtype if hasattr(t, "categories") else t for t in declared]
    is_numeric = all(t.kind in "biuf" and t.type is not np.longdouble for t in set(dtypes))
    return dtypes if is_numeric else None


def floats(values: Numbers, name: str, *ndim: int) -> Floats:
    """`values` as doubles, without a copy where they already are."""
    if type(values) is np.ndarray and values.dtype == np.float64:
        require_ndim(values, name, *ndim)
        return values
    require_unmasked(values, name)
    try:
        array = _as_array(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its entries have type {array.dtype}")
        if array.dtype == object and any(issubclass(t, complex | str) for t in entry_types(array)):
            raise TypeError("it holds text or a complex number")
        result = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInput(f"{name} is not an array of real numbers: {error}") from None
    require_ndim(result, name, *ndim)
    return result


def finite_floats(values: Numbers, name: str, *ndim: int) -> Floats:
    """`values` as finite doubles."""
    result = floats(values, name, *ndim)
    require_finite(result, name, "NaN or missing" if is_pandas(values) else "NaN")
    return result


def first_row(w: Numbers) -> Numbers:
    """scikit-learn keeps a classifier's coefficients as a matrix with one row."""
    is_nested = (
        isinstance(w, list | tuple | np.ndarray) and getattr(w, "ndim", 1) != 0 and len(w) == 1
    )
    return w[0] if is_nested and isinstance(w[0], list | tuple | np.ndarray) else w


def whole_number(value: object, name: str, minimum: int) -> int:
    """`value` as an int of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < minimum:
        raise InvalidInput(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    return int(value)


def _as_array(values: Numbers) -> NDArray[Any]:
    """numpy would turn a frame with a bool or nullable column into one object for each entry."""
    if numeric_columns(values) is None:
        return np.asarray(values)
    return np.asarray(values.to_numpy(np.float64, na_value=np.nan))


def scaled_rows(matrix: Matrix, factors: Floats) -> Matrix:
    """diag(factors)·matrix, for a CSR matrix. Scipy's own product would change the format."""
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return type(matrix)((data, matrix.indices, matrix.indptr), matrix.shape)
