"""A training set from a file in any supported format."""

from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from verifiedml.errors import InvalidInput
from verifiedml.files.archive import read_archive
from verifiedml.files.delimited import read_delimited
from verifiedml.files.labels import targets
from verifiedml.files.libsvm import looks_like_libsvm, read_libsvm
from verifiedml.files.table import DataOptions, Table
from verifiedml.files.text import errors_naming, open_text
from verifiedml.numerics.arrays import Floats, Matrix

_HEAD_LINES = 60


@dataclass(frozen=True, eq=False)
class Data:
    """A training set, and a sentence on how its labels were read if that is not obvious."""

    X: Matrix
    y: Floats
    weights: Floats | None
    note: str


def read_data(path: Path, options: DataOptions) -> Data:
    """Read an .npz archive, or a text file as LIBSVM or as a table, by its content."""
    with errors_naming(path):
        if options.decimal not in (None, ".", ","):
            raise InvalidInput(f"--decimal must be '.' or ',', not {options.decimal!r}")
        is_archive = path.suffix.lower() == ".npz"
        table = read_archive(path, options) if is_archive else _read_text(path, options)
        if not len(table.rows):
            raise InvalidInput("it has no rows")
        y, note = targets(table, options)
        return Data(table.X, y, table.weights, note)


def _read_text(path: Path, options: DataOptions) -> Table:
    with open_text(path) as file:
        head = list(islice(file, _HEAD_LINES))
        if not looks_like_libsvm(head):
            return read_delimited(head, chain(head, file), options)
        if options.label or options.weights:
            raise InvalidInput("a LIBSVM file has no columns for --label or --weights")
        return read_libsvm(chain(head, file), options)
