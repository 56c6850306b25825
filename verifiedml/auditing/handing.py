"""The form in which a Python solver gets its arrays. A reproducer holds a copy of this function."""

from typing import Any

import numpy as np


def as_handed(
    X: Any,
    y: Any,
    weights: Any,
    *,
    sparse: bool,
    float32: bool,
    column_major: bool,
    storage: str | None,
    whole_labels: bool,
) -> list[Any]:
    """Fresh copies of the same numbers."""
    dtype = np.float32 if float32 else np.float64
    is_whole = storage in ("int64", "uint8", "bool")
    X = np.array(X, storage if is_whole else dtype, order="F" if column_major else "C")
    y = y.astype(int if whole_labels or (is_whole and (y == y.round()).all()) else dtype)
    arrays = [X, y]
    if weights is not None:
        arrays.append(weights.astype(int if is_whole and (weights % 1 == 0).all() else dtype))
    if storage == "strided":  # every other entry of a larger array
        arrays = [np.stack([array, array + 7], axis=-1)[..., 0] for array in arrays]
    if storage == "sliced":  # every other row
        arrays = [np.repeat(array, 2, axis=0)[1::2] for array in arrays]
    if storage == "reversed":
        arrays = [np.flip(np.flip(array).copy()) for array in arrays]
    if storage == "read-only":
        for array in arrays:
            array.flags.writeable = False
    if sparse:
        from scipy.sparse import csc_array, csr_array

        kind = csc_array if column_major else csr_array
        arrays[0] = stored = kind(X)
        if storage == "unsorted":  # with some zeros stored too
            is_stored = (X != 0) | (np.indices(X.shape).sum(axis=0) % 3 == 0)
            stored = kind((X[is_stored], np.int32(is_stored.nonzero())), X.shape)
        if storage in ("unsorted", "repeated"):
            # Each line's entries in reverse, and for "repeated" each as two halves.
            copies = 2 if storage == "repeated" else 1
            lines = np.repeat(np.arange(len(stored.indptr) - 1), np.diff(stored.indptr))
            order = np.repeat(np.lexsort((-stored.indices, lines)), copies)
            parts = stored.data[order] / copies, stored.indices[order], stored.indptr * copies
            arrays[0] = kind(parts, X.shape)
    return [*arrays, None][:3]
