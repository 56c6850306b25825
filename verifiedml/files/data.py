"""A training set from a file in any supported format."""

import zlib
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TextIO

from verifiedml.errors import InvalidInput
from verifiedml.files.archive import read_archive
from verifiedml.files.cells import SAMPLE_ROWS, is_comment
from verifiedml.files.delimited import read_delimited
from verifiedml.files.labels import targets
from verifiedml.files.libsvm import looks_like_libsvm, read_libsvm
from verifiedml.files.parquet import read_parquet
from verifiedml.files.table import DataOptions, Table
from verifiedml.files.text import as_text, errors_naming
from verifiedml.files.workbook import read_workbook
from verifiedml.numerics.arrays import Floats, Matrix

# By suffix: the reader, and the library that it needs.
_BINARY_FORMATS = {
    ".npz": (read_archive, "numpy"),
    ".parquet": (read_parquet, "pyarrow"),
    ".xlsx": (read_workbook, "openpyxl"),
}
# By suffix: the module that opens it. Some builds of Python lack bz2, so it is loaded on use.
_DECOMPRESSORS = {".gz": "gzip", ".bz2": "bz2"}


@dataclass(frozen=True, eq=False)
class Data:
    """A training set.

    Attributes:
        note: a sentence on how the labels were read, if that is not obvious.
        table: the same as its file has it.
    """

    X: Matrix
    y: Floats
    weights: Floats | None
    note: str
    table: Table

    @property
    def source(self) -> str:
        """Sentences that say which parts of the file were used for what."""
        return self.table.source


def read_data(path: Path, options: DataOptions) -> Data:
    """Read a binary format by its suffix, and text as LIBSVM or as a table by its content."""
    with errors_naming(path):
        if options.decimal not in (None, ".", ","):
            raise InvalidInput(f"--decimal must be '.' or ',', not {options.decimal!r}")
        read = _read_binary if path.suffix.lower() in _BINARY_FORMATS else _read_text
        table = read(path, options)
        if not len(table.rows):
            raise InvalidInput("it has no rows")
        y, note = targets(table, options)
        return Data(table.X, y, table.weights, note, table)


def _read_binary(path: Path, options: DataOptions) -> Table:
    read, library = _BINARY_FORMATS[path.suffix.lower()]
    if find_spec(library) is None:
        raise InvalidInput(
            f'it needs {library}. Install the extra `tables`, as in: pip install ".[tables]"'
        )
    return read(path, options)


def _read_text(path: Path, options: DataOptions) -> Table:
    opener = import_module(_DECOMPRESSORS.get(path.suffix.lower(), "io"))
    try:
        with opener.open(path, "rb") as file:
            text = as_text(file)
            head = _head(text, SAMPLE_ROWS + options.last_header_row)
            if looks_like_libsvm(head):
                return read_libsvm(chain(head, text), options)
            return read_delimited(head, chain(head, text), options)
    except (EOFError, zlib.error) as error:
        raise InvalidInput(f"it cannot be decompressed: {error}") from None


def _head(text: TextIO, count: int) -> list[str]:
    """The first lines, up to `count` of them that are neither empty nor comments."""
    head = []
    while count and (line := text.readline()):
        head.append(line)
        count -= bool(line.strip()) and not is_comment(line)
    return head
