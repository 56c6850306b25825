"""What a cell or a row of a table holds, judged by itself."""

import re
from typing import TypeAlias

# Its number, as a spreadsheet shows it, and its cells.
Row: TypeAlias = tuple[int, list[str]]

# How many rows are looked at to work out a file's layout.
SAMPLE_ROWS = 60
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "?", "<na>"})
BOOLEANS = {"true": 1.0, "false": 0.0}

# Not #12, and not a spreadsheet's error such as #N/A, #DIV/0! or ####.
_COMMENT = re.compile(r"\s*#(#*\s|$|[A-Za-z][a-z])")


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or says that it has no value."""
    return cell.strip().casefold() in MISSING


def is_comment(start: str) -> bool:
    """Whether a line or row that starts like this can be a comment."""
    return bool(_COMMENT.match(start))


def filled_width(cells: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1].strip()), 0)
