"""The LIBSVM format: a label, then index:value pairs."""

import math
import re
from array import array
from collections.abc import Iterable

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.files.labels import as_label
from verifiedml.files.table import DataOptions, Table

_LINE = re.compile(r"\s*[^\s,;#]+(\s+(\d+|qid):[^\s,;:]+)+\s*(#.*)?$")


def looks_like_libsvm(lines: Iterable[str]) -> bool:
    """Whether most of the lines that hold more than a label have this form."""
    matches = [
        bool(_LINE.match(line)) for line in lines if re.search(r"^[^#]*\S[\s,;]+[^\s#]", line)
    ]
    return 2 * sum(matches) > len(matches)


def read_libsvm(lines: Iterable[str], options: DataOptions) -> Table:
    """Indices count from 1, or from 0 in a file that has an index 0."""
    from scipy.sparse import csr_array

    labels, rows = [], array("q")
    values, indices, ends = array("d"), array("q"), array("q", [0])
    for row, line in enumerate(lines, 1):
        words = line.partition("#")[0].split()
        if not words:
            continue
        if ":" in words[0]:
            raise InvalidInput(f"row {row}: the label is missing")
        pairs = [_pair(word, row) for word in words[1:] if not word.startswith("qid:")]
        if len({index for index, _ in pairs}) < len(pairs):
            raise InvalidInput(f"row {row}: an index appears twice")
        for index, value in pairs:
            if index > options.features:
                raise _beyond(row, index, options)
            indices.append(index)
            values.append(value)
        ends.append(len(values))
        labels.append(as_label(words[0]))
        rows.append(row)

    columns = np.array(indices)
    columns -= columns.min(initial=1)
    if columns.max(initial=0) == options.features:
        at = np.searchsorted(ends, columns.argmax(), "right") - 1
        raise _beyond(rows[at], options.features, options)
    X = csr_array((np.array(values), columns, np.array(ends)), (len(rows), options.features))
    return Table(X, labels, rows)


def _pair(word: str, row: int) -> tuple[int, float]:
    try:
        index, value = word.split(":")
        pair = int(index), float(value)
    except ValueError:
        pair = -1, math.nan
    if pair[0] < 0 or not math.isfinite(pair[1]):
        raise InvalidInput(
            f"row {row}: {word!r:.40} is not an index and a finite value, as in 3:0.5"
        )
    return pair


def _beyond(row: int, index: int, options: DataOptions) -> InvalidInput:
    return InvalidInput(f"row {row}: index {index} is past the model's {options.features} weights")
