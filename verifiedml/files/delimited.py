"""Text whose cells are separated by commas, semicolons, tabs, bars or blanks."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, tee

from verifiedml.errors import InvalidInput
from verifiedml.files.cells import Row, is_comment
from verifiedml.files.decimals import NumberReader, count_numbers, is_number
from verifiedml.files.rows import read_rows
from verifiedml.files.table import DataOptions, Table

_COMMENT_MARK = re.compile("^#+ +")


def read_delimited(head: list[str], lines: Iterable[str], options: DataOptions) -> Table:
    """`head` holds the first of the `lines`, from which the layout is worked out."""
    # The comma comes after the separators that a file with decimal commas would use.
    delimiter = max(";\t|, ", key=lambda candidate: _regularity(head, candidate, options))
    numbers = NumberReader(options.decimal, delimiter)
    return read_rows(_rows(lines, delimiter), numbers, options)


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The rows that hold anything."""
    if delimiter == " ":  # the "# " that starts a comment is not a column
        lines = (_COMMENT_MARK.sub("#\t", line.strip()) + "\n" for line in lines)
    lines, lines_again = tee(lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    row, lines_read = 1, 0
    try:
        for cells in reader:
            first_line = next(lines_again)
            lines_read += 1
            if reader.line_num > lines_read:
                # A stray quote would swallow the rows below it, so here quotes must be exact.
                own_lines = [first_line, *islice(lines_again, reader.line_num - lines_read)]
                next(csv.reader(own_lines, reader.dialect, strict=True))
                lines_read = reader.line_num
            if "".join(cells).strip():
                yield row, cells
            row += 1
    except csv.Error as error:
        raise InvalidInput(f"row {row} seems to have an unmatched quote: {error}") from None


def _regularity(head: list[str], delimiter: str, options: DataOptions) -> tuple[bool, int]:
    """Whether this delimiter yields a table of numbers, and how many rows share a length."""
    rows = []
    with suppress(InvalidInput):
        for row, cells in _rows(head, delimiter):
            if len(cells) > 1 and not is_comment(cells[0]) and row >= options.last_header_row:
                rows.append(cells)
    lengths = Counter(len(cells) for cells in rows if count_numbers(cells))
    length, count = max(lengths.items(), key=lambda item: item[1], default=(0, 0))
    is_table = 2 * count >= len(rows) and length > (options.features or 1)
    if is_table and delimiter == " " and _has_decimal_commas(rows):
        return is_table, 1
    return is_table, 0 if is_table and delimiter != " " else count - len(head)


def _has_decimal_commas(rows: list[list[str]]) -> bool:
    """Whether the last rows are like 0,5 -2 1,25, perhaps after a row's name."""
    cells = [cell for row in rows[-3:] for cell in row[1:100]]
    are_numbers = all(is_number(cell) and not cell.endswith(",") for cell in cells)
    return are_numbers and len(rows[-1]) > 2 and any("," in cell for cell in cells)
