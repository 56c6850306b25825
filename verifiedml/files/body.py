"""What a table's usual rows look like, so that a title or a header can be told from them."""

import re
from collections import Counter

from verifiedml.errors import InvalidInput
from verifiedml.files.cells import filled_width, is_comment, is_missing
from verifiedml.files.decimals import count_numbers, is_number

# What programs write where a number failed, such as #DIV/0!.
_FAILED_NUMBER = re.compile(r"[-.]|[-+]?[Ii]nf(inity)?|None|#\S+[!?]")


class Body:
    """The usual rows of a sample are those that hold numbers and have the commonest width."""

    def __init__(self, sample: list[list[str]]) -> None:
        numeric = [cells for cells in sample if not is_comment(cells[0]) and count_numbers(cells)]
        widths = Counter(map(filled_width, numeric))
        if not widths:
            raise InvalidInput("it has no rows of numbers")
        self.width = max(widths, key=lambda width: (widths[width], width))
        self.rows = [cells for cells in numeric if filled_width(cells) >= self.width]
        last_rows = self.rows[-5:]  # furthest from any header
        self.number_columns = {
            column
            for column in range(self.width)
            if 2 * sum(is_number(cells[column]) for cells in last_rows) >= len(last_rows)
        }

    def is_complete(self, cells: list[str]) -> bool:
        """Whether the row has a number wherever the usual rows do."""
        return (
            len(cells) >= self.width
            and count_numbers(cells) > 0
            and all(is_number(cells[column]) for column in self.number_columns)
        )

    def words(self, cells: list[str]) -> list[int]:
        """The columns where the row has text that is no value, unlike 2, NA or a class's name."""
        others = [row for row in self.rows if row is not cells]
        return [
            column
            for column, cell in enumerate(cells)
            if not (is_missing(cell) or is_number(cell) or _FAILED_NUMBER.fullmatch(cell.strip()))
            and not (column < self.width and any(row[column] == cell for row in others))
        ]

    def has_row_names(self) -> bool:
        """Whether the first column could name the rows: with words or whole numbers, all unlike."""
        names = [cells[0].strip() for cells in self.rows]
        are_names = all(name.isdecimal() or not is_number(name) for name in names)
        return are_names and len(set(names)) == len(names)
