"""Tables as spreadsheets save them: any usual separator, a title, a header, empty rows."""

import csv
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.files.decimals import NumberReader, is_number, not_a_number
from verifiedml.files.table import MISSING, DataOptions, Table

_LABEL_NAMES = ("y", "label", "labels", "target", "class")
_WEIGHT_NAME = "sample_weight"
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class _Layout:
    """Which rows and columns hold what. Columns count from 0."""

    first_row: int
    width: int
    names: list[str]
    label: int
    numeric: list[int]  # the features, then the weights if there are any


def read_delimited(head: list[str], lines: Iterable[str], options: DataOptions) -> Table:
    """`head` holds the first of the `lines`, from which the layout is worked out."""
    # The comma comes after the separators that a file with decimal commas would use.
    delimiter = max(";\t|, ", key=lambda candidate: _regularity(head, candidate, options))
    layout = _layout(list(_rows(head, delimiter, is_sample=True)), options)
    numbers = NumberReader(options.decimal, delimiter)
    values, rows = array("d"), array("q")
    labels: list[float | str] = []
    for row, cells in _rows(lines, delimiter):
        if row < layout.first_row:
            continue
        if len(cells) < layout.width or "".join(cells[layout.width :]).strip():
            raise InvalidInput(
                f"row {row} has {_width(cells)} cells, but the table has {layout.width} columns"
            )
        chosen = [cells[column] for column in layout.numeric]
        values.extend(numbers.row(chosen) or _cell_by_cell(numbers, row, cells, layout))
        label = numbers.cell(cells[layout.label], row)
        labels.append(cells[layout.label].strip() if label is None else label)
        rows.append(row)
    numbers.confirm_marks()

    table = np.frombuffer(values).reshape(len(rows), len(layout.numeric))
    weights = table[:, -1] if len(layout.numeric) > options.features else None
    if weights is not None and (weights < 0).any():
        raise InvalidInput(f"row {rows[int(np.argmax(weights < 0))]}: the weight is negative")
    return Table(table[:, : options.features], labels, rows, weights)


def _rows(lines: Iterable[str], delimiter: str, *, is_sample: bool = False) -> Iterator[Row]:
    """The rows that hold anything, numbered as a spreadsheet shows them."""
    text = lines
    if delimiter == " ":  # numpy.savetxt starts its header with "# ", which is not a column
        text = (line.strip().replace("# ", "#", 1) + "\n" for line in lines)
    row = 0
    try:
        for row, cells in enumerate(
            csv.reader(text, delimiter=delimiter, skipinitialspace=True), 1
        ):
            if "".join(cells).strip():
                yield row, cells
    except csv.Error as error:
        if not is_sample:
            raise InvalidInput(f"row {row + 1}: {error}") from None


def _width(cells: list[str]) -> int:
    return max(column for column, cell in enumerate(cells, 1) if cell.strip())


def _count_numbers(cells: list[str]) -> int:
    return sum(map(is_number, cells[:100]))


def _regularity(head: list[str], delimiter: str, options: DataOptions) -> tuple[bool, int]:
    """Whether this delimiter yields a table of numbers, and how many rows share a length."""
    rows = [cells for _, cells in _rows(head, delimiter, is_sample=True) if len(cells) > 1]
    lengths = Counter(len(cells) for cells in rows if _count_numbers(cells))
    length, count = max(lengths.items(), key=lambda item: item[1], default=(0, 0))
    is_table = 2 * count >= len(rows) and length > options.features
    return is_table, 0 if is_table and delimiter != " " else count - len(head)


def _layout(sample: list[Row], options: DataOptions) -> _Layout:
    widths = Counter(_width(cells) for _, cells in sample if _count_numbers(cells))
    if not widths:
        raise InvalidInput("it has no rows of numbers")
    width = max(widths, key=lambda candidate: (widths[candidate], candidate))

    def is_header(cells: list[str]) -> bool:
        words = [cell for cell in cells if cell.strip().casefold() not in MISSING]
        counting = [cell.strip() for cell in words if is_number(cell)]
        if not counting or len(counting) == len(words):
            return not counting
        # pandas calls unnamed columns 0, 1, 2, …, and then only the label's name is a word.
        has_label_name = any(cell.strip().casefold() in _LABEL_NAMES for cell in words)
        return has_label_name and counting == list(map(str, range(len(counting))))

    def is_title(cells: list[str]) -> bool:
        return not is_number(cells[0]) and 2 * _count_numbers(cells) < min(width, 100) - 1

    # The data starts below the last header that has only headers and titles above it.
    start, header = 0, None
    for at, (_, cells) in enumerate(sample):
        if is_header(cells):
            start, header = at + 1, cells if _width(cells) >= width - 1 else header
        elif not is_title(cells) and (header is not None or _width(cells) >= width):
            break
    if start == len(sample):
        raise InvalidInput("it has a header but no rows of numbers")
    return _columns(sample[start:], header, width, options)


def _columns(
    data: list[Row], header: list[str] | None, width: int, options: DataOptions
) -> _Layout:
    names = [cell.strip().lstrip("#").strip() for cell in header or []]
    width = max(width, _width(header)) if header else width
    names = (names + [""] * width)[:width]

    def is_spare(column: int) -> bool:
        """An empty column, or the unnamed row labels that pandas and R write first."""
        is_empty = not any("".join(cells[column : column + 1]).strip() for _, cells in data)
        return not names[column] and (
            is_empty or (column == 0 and bool(header) and width > options.features + 1)
        )

    columns = [column for column in range(width) if not is_spare(column)]
    weights = _find(options.weights, (_WEIGHT_NAME,), names, "--weights")
    label = _find(options.label, _LABEL_NAMES, names, "--label")
    named = [_column_named(name, names) for name in options.names or []]
    others = [column for column in columns if column != weights and column not in named]
    if label is None and (not others or (named and len(others) > 1)):
        raise InvalidInput("say with --label which column holds the labels")
    label = others[-1] if label is None else label
    features = named or [column for column in others if column != label]
    if label in (*features, weights) or weights in features:
        raise InvalidInput("one column cannot be two of the label, the weights and a feature")
    if len(features) != options.features:
        raise InvalidInput(
            f"row {data[0][0]} has {len(features)} columns beside the label, but the model has "
            f'{options.features} weights; a list "features" in the model picks columns by name'
        )
    return _Layout(
        data[0][0], width, names, label, features + ([] if weights is None else [weights])
    )


def _column_named(name: str, names: list[str]) -> int:
    found = [column for column, other in enumerate(names) if other == name]
    found = found or [at for at, other in enumerate(names) if other.casefold() == name.casefold()]
    if len(found) != 1:
        raise InvalidInput(f"{len(found)} columns are headed {name!r}, a feature of the model")
    return found[0]


def _find(given: str | None, usual: tuple[str, ...], names: list[str], option: str) -> int | None:
    wanted = usual if given is None else (given.strip().casefold(),)
    found = [column for column, name in enumerate(names) if name.casefold() in wanted]
    if len(found) > 1:
        candidates = " or ".join(f"{column + 1} ({names[column]})" for column in found)
        raise InvalidInput(f"say with {option} which column it is: {candidates}")
    if found or given is None:
        return found[0] if found else None
    if given.isdecimal() and 1 <= int(given) <= len(names):
        return int(given) - 1
    raise InvalidInput(
        f"{option} {given!r} is no column's name, nor a number from 1 to {len(names)}"
    )


def _cell_by_cell(
    numbers: NumberReader, row: int, cells: list[str], layout: _Layout
) -> list[float]:
    values = []
    for column in layout.numeric:
        value = numbers.cell(cells[column], row)
        if value is None:
            name = f" ({layout.names[column]:.40})" if layout.names[column] else ""
            raise InvalidInput(
                f"row {row}, column {column + 1}{name}: {not_a_number(cells[column])}"
            )
        values.append(value)
    return values
