"""Parquet files, whose columns have names and types."""

from pathlib import Path
from typing import Any

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.files.cells import SAMPLE_ROWS
from verifiedml.files.columns import choose_columns
from verifiedml.files.decimals import not_a_number
from verifiedml.files.labels import as_label
from verifiedml.files.table import DataOptions, Table
from verifiedml.numerics.arrays import Floats


def read_parquet(path: Path, options: DataOptions) -> Table:
    """Rows count from 1. The index of a pandas frame is not a column, as in pandas itself."""
    import pyarrow
    import pyarrow.parquet

    try:
        with path.open("rb") as file:
            frame = pyarrow.parquet.ParquetFile(file).read()
        index = (frame.schema.pandas_metadata or {}).get("index_columns", [])
        frame = frame.drop_columns([name for name in index if name in frame.column_names])
        first_cells = [_texts(column[:SAMPLE_ROWS]) for column in frame.columns]
        sample = [list(cells) for cells in zip(*first_cells, strict=True)]
        columns = choose_columns([name.strip() for name in frame.column_names], sample, options)
        labels = list(map(as_label, _texts(frame[columns.label])))
    except pyarrow.ArrowException as error:
        raise InvalidInput(f"it cannot be read as Parquet: {error}") from None

    values = np.empty((len(frame), len(columns.numeric)))
    for at, column in enumerate(columns.numeric):
        try:
            values[:, at] = _doubles(frame[column], columns.place(column))
        except pyarrow.ArrowException as error:
            raise InvalidInput(f"{columns.place(column)} does not hold numbers: {error}") from None
    return columns.table(values, labels, range(1, len(frame) + 1))


def _texts(column: Any) -> list[str]:
    return ["" if value is None else str(value) for value in column.to_pylist()]


def _doubles(column: Any, place: str) -> Floats:
    # Unsafe only in that a long integer may be rounded, as it is in a text file.
    values: Floats = column.cast("float64", safe=False).to_numpy()
    is_finite = np.isfinite(values)
    if not is_finite.all():
        row = int(is_finite.argmin())
        raise InvalidInput(f"row {row + 1}, {place}: {not_a_number(str(values[row]))}")
    return values
