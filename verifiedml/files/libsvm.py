"""The LIBSVM format: a label, then index:value pairs."""

import math
import re
from array import array
from collections.abc import Iterable

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.files.labels import as_label
from verifiedml.files.table import DataOptions, Table
from verifiedml.numerics.arrays import Integers

_LINE = re.compile(r"\s*[^\s,;#]+(\s+(\d+|qid):[^\s,;:]+)+\s*$")
# As scikit-learn's dump_svmlight_file writes it.
_HEADER = re.compile(r"\s*#\s*column\s+indices\s+are\s+(zero|one)-based", re.IGNORECASE)
_LARGEST_INDEX = 2**31


def looks_like_libsvm(lines: Iterable[str]) -> bool:
    """Whether most of the lines that hold more than a label have this form."""
    texts = (line.partition("#")[0] for line in lines)
    matches = [bool(_LINE.match(text)) for text in texts if re.search(r"\S[\s,;]+\S", text)]
    return 2 * sum(matches) > len(matches)


def read_libsvm(lines: Iterable[str], options: DataOptions) -> Table:
    """Indices count from 0 or from 1, as the options, the header or the indices show."""
    from scipy.sparse import csr_array

    if options.label or options.weights:
        raise InvalidInput("a LIBSVM file has no columns for --label or --weights")
    first = options.first_index
    labels, rows = [], array("q")
    values, indices, ends = array("d"), array("q"), array("q", [0])
    for row, line in enumerate(lines, 1):
        words = line.partition("#")[0].split()
        if not words:
            if first is None and (header := _HEADER.match(line)):
                first = ("zero", "one").index(header[1].lower())
            continue
        if ":" in words[0]:
            raise InvalidInput(f"row {row}: the label is missing")
        pairs = [_pair(word, row) for word in words[1:] if not word.startswith("qid:")]
        if len({index for index, _ in pairs}) < len(pairs):
            raise InvalidInput(f"row {row}: an index appears twice")
        for index, value in pairs:
            if index > (options.features or _LARGEST_INDEX):
                end = f"the model's {options.features} weights" if options.features else "the limit"
                raise InvalidInput(f"row {row}: index {index} is past {end}")
            indices.append(index)
            values.append(value)
        ends.append(len(values))
        labels.append(as_label(words[0]))
        rows.append(row)

    columns = np.array(indices)
    features = options.features or int(columns.max(initial=0)) + (
        0 in (first, columns.min(initial=1))
    )
    first = _first_index(columns, features) if first is None else first
    columns -= first
    if columns.min(initial=0) < 0 or columns.max(initial=0) >= features:
        at = int(np.argmax((columns < 0) | (columns >= features)))
        raise InvalidInput(
            f"row {rows[np.searchsorted(ends, at, 'right') - 1]}: index {indices[at]} is outside "
            f"the model's {features} weights, which count from {first}"
        )
    X = csr_array((np.array(values), columns, np.array(ends)), (len(rows), features))
    source = f"Features: indices {first} to {first + features - 1}. Label: the first value."
    return Table(X, labels, rows, source)


def _first_index(indices: Integers, features: int) -> int:
    """Only an index 0, or one as large as the number of features, shows where they start."""
    if indices.min(initial=1) == 0:
        return 0
    if not len(indices) or indices.max() == features:
        return 1
    raise InvalidInput(
        f"its indices run from {indices.min()} to {indices.max()}, so for {features} weights they "
        "could count from 0, as scikit-learn writes them, or from 1, as LIBSVM does; give "
        "--first-index 0 or --first-index 1"
    )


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
