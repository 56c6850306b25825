"""Excel's .xlsx workbooks. A sheet is read by the rules of any other table."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from verifiedml.errors import InvalidInput
from verifiedml.files.cells import SAMPLE_ROWS, Row
from verifiedml.files.decimals import NumberReader, count_numbers
from verifiedml.files.rows import read_rows
from verifiedml.files.table import DataOptions, Table


def read_workbook(path: Path, options: DataOptions) -> Table:
    """A formula counts as the value that was saved with it."""
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and the like
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        except Exception as error:  # openpyxl has no class of its own for a damaged file
            raise _unreadable(error) from None
        sheet = _sheet(book.worksheets, options.sheet)
        rows = _rows(sheet, options.decimal or ".")
        table = read_rows(rows, NumberReader(options.decimal, ""), options)
    return replace(table, source=f"Sheet: {sheet.title!r}. {table.source}")


def _sheet(sheets: list[Any], name: str | None) -> Any:
    """The sheet of that name, or else the only one that has rows of numbers."""
    if name is None:
        found = [sheet for sheet in sheets if len(sheets) == 1 or _has_numbers(sheet)]
    else:
        found = [sheet for sheet in sheets if sheet.title.casefold() == name.casefold()]
    if len(found) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in found or sheets)
        raise InvalidInput(f"say with --sheet which of its sheets holds the data: {titles}")
    return found[0]


def _has_numbers(sheet: Any) -> bool:
    return any(count_numbers(cells) for _, cells in islice(_rows(sheet, "."), SAMPLE_ROWS))


def _rows(sheet: Any, decimal_mark: str) -> Iterator[Row]:
    """The rows that hold anything, as text that loses no digit."""
    sheet.reset_dimensions()  # some programs state too few, and rows would be cut off
    width = 0
    try:
        for row, values in enumerate(sheet.iter_rows(values_only=True), 1):
            cells = [_text(value, decimal_mark) for value in values]
            if "".join(cells).strip():
                width = max(width, len(cells))
                yield row, cells + [""] * (width - len(cells))
    except Exception as error:
        raise _unreadable(error) from None


def _text(value: object, decimal_mark: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal_mark)
    return "" if value is None else str(value)


def _unreadable(error: Exception) -> InvalidInput:
    return InvalidInput(f"it cannot be read as an .xlsx workbook: {error}")
