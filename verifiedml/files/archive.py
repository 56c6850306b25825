"""NumPy's .npz archives, with arrays X, y and perhaps sample_weight."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.files.labels import as_label
from verifiedml.files.table import DataOptions, Table
from verifiedml.numerics.arrays import finite_floats, require_ndim


def read_archive(path: Path, options: DataOptions) -> Table:
    """Nothing is unpickled. Rows are numbered from 0, as in the arrays."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            names = {name.lower(): name for name in archive.files}

            def load(name: str) -> Any:
                if name.lower() not in names:
                    raise InvalidInput(f"it has no array {name}, only {', '.join(archive.files)}")
                return np.asarray(archive[name if name in archive.files else names[name.lower()]])

            X, y = load("X"), load(options.label or "y")
            has_weights = options.weights or "sample_weight" in names
            weights = load(options.weights or "sample_weight") if has_weights else None
    except InvalidInput:
        raise
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InvalidInput(f"it is not an .npz archive of plain arrays: {error}") from None
    y = y[:, 0] if y.ndim == 2 and y.shape[1] == 1 else y
    require_ndim(y, "y", 1)
    finite_floats(X, "X", 2)
    if y.dtype.kind in "SU":
        labels = [as_label(text) for text in y.astype(str).tolist()]
    else:
        labels = finite_floats(y, "y").tolist()
    source = f"Features: the array 'X'. Label: {options.label or 'y'!r}."
    if has_weights:
        source += f" Weights: {options.weights or 'sample_weight'!r}."
    used = ("x", (options.label or "y").lower(), (options.weights or "sample_weight").lower())
    unused = [spelling for name, spelling in names.items() if name not in used]
    return Table(X, labels, range(len(y)), source, weights, unused=unused)
