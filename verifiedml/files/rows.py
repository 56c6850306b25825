"""A table from its rows of cells. Once the data has begun, a row is read or it is an error."""

from array import array
from collections.abc import Iterator
from itertools import chain

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.files.cells import SAMPLE_ROWS, Row, filled_width, is_comment
from verifiedml.files.columns import Columns, choose_columns
from verifiedml.files.decimals import NumberReader, not_a_number
from verifiedml.files.header import find_header
from verifiedml.files.table import DataOptions, Table


def read_rows(rows: Iterator[Row], numbers: NumberReader, options: DataOptions) -> Table:
    """`rows` are those that hold anything, from the top of the file."""
    sample = _sample(rows, options)
    header = find_header(sample, options)
    below = [cells for row, cells in sample if row >= header.first_row and not is_comment(cells[0])]
    columns = choose_columns(header.names, below, options)
    numeric, width = columns.numeric, len(columns.names)
    values, row_numbers = array("d"), array("q")
    labels: list[float | str] = []
    words: dict[str, str] = {}
    for row, cells in chain(sample, rows):
        if row < header.first_row:
            continue
        has_width = len(cells) == width or filled_width(cells) <= width < len(cells)
        # In a column that is not read, such as one of names, # may start a value.
        if "#" in cells[0] and is_comment(cells[0]) and (columns.uses(0) or not has_width):
            continue
        if not has_width:
            count = "one cell" if filled_width(cells) == 1 else f"{filled_width(cells)} cells"
            raise InvalidInput(f"row {row} has {count}, but the table has {width} columns")
        chosen = [cells[column] for column in numeric]
        values.extend(numbers.row(chosen) or _cell_by_cell(numbers, row, cells, columns))
        labels.append(_label(numbers, row, cells[columns.label], words))
        row_numbers.append(row)
    numbers.confirm_marks()
    table = np.frombuffer(values).reshape(len(row_numbers), len(numeric))
    return columns.table(table, labels, row_numbers)


def _sample(rows: Iterator[Row], options: DataOptions) -> list[Row]:
    """The first rows, with enough of them below any comments and any header that was named."""
    sample, wanted = [], SAMPLE_ROWS
    while wanted and (row := next(rows, None)):
        sample.append(row)
        wanted -= row[0] > options.last_header_row and not is_comment(row[1][0])
    return sample


def _label(numbers: NumberReader, row: int, cell: str, words: dict[str, str]) -> float | str:
    """A number, or else a word. `words` remembers those, as they are slow to rule out."""
    if cell in words:
        return words[cell]
    number = plain[0] if (plain := numbers.row([cell])) else numbers.cell(cell, row)
    return words.setdefault(cell, cell.strip()) if number is None else number


def _cell_by_cell(
    numbers: NumberReader, row: int, cells: list[str], columns: Columns
) -> list[float]:
    values = []
    for column in columns.numeric:
        value = numbers.cell(cells[column], row)
        if value is None:
            problem = f"row {row}, {columns.place(column)}: {not_a_number(cells[column])}"
            advice = ". No header was found: --header gives its row, and --label the labels' column"
            raise InvalidInput(problem if any(columns.names) else problem + advice)
        values.append(value)
    return values
