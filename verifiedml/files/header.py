"""Which row of a table names its columns, and where the data begins.

Only the rows above the first complete row of numbers can be titles or a header. Below the header
every row is data, so that a faulty one is an error and is never passed over. Where there are two
readings, the error gives the option that settles it.
"""

import re
from dataclasses import dataclass

from verifiedml.errors import InvalidInput
from verifiedml.files.body import Body
from verifiedml.files.cells import Row, filled_width, is_comment
from verifiedml.files.columns import has_known_name
from verifiedml.files.decimals import count_numbers, is_number
from verifiedml.files.table import DataOptions


@dataclass(frozen=True)
class Header:
    """A name for each column, perhaps empty, and the number of the row where the data begins."""

    names: list[str]
    first_row: int


def find_header(sample: list[Row], options: DataOptions) -> Header:
    """`sample` holds the first rows of the file."""
    body = Body([cells for row, cells in sample if row > options.last_header_row])
    if options.header is not None:
        row = options.header[0] if options.header else None
    else:
        row = _header_row(sample, body, options)

    if row is not None:
        cells = dict(sample).get(row, [""])
        names = _names(cells, body, options)
        if names is None:
            raise InvalidInput(
                f"the header in row {row} has {filled_width(cells)} cells, but the table has "
                f"{body.width} columns; if it is not the header, give --header with the row that "
                "is, or 0 for none"
            )
        return Header(names, max(row, options.last_header_row) + 1)

    row, cells = next((row, cells) for row, cells in sample if not _is_title(cells, body))
    if options.header is None and _could_number_columns(cells, body):
        raise InvalidInput(
            f"row {row} could be data, or numbers that name the columns; give --header {row} if "
            "it is the header, or --header 0 if there is none"
        )
    return Header([""] * body.width, row)


def _header_row(sample: list[Row], body: Body, options: DataOptions) -> int | None:
    """The likeliest row of names. One that is as likely, or lies below it, leaves a doubt."""
    ranks: dict[int, tuple[bool, bool, int]] = {}
    misfit = None
    for row, cells in sample:
        if not (is_comment(cells[0]) or _reads_as_names(cells, body, options)):
            if body.is_complete(cells):
                break
        elif (names := _names(cells, body, options)) is not None:
            is_known = has_known_name(names, options)
            unnamed = sum(not names[column] for column in body.number_columns)
            if is_known or (unnamed <= 1 and filled_width(names) > 1):
                ranks[row] = (is_known, not is_comment(cells[0]), -unnamed)
        elif len(cells) > 1 and has_known_name(cells, options):
            misfit = row
    if not ranks:
        return misfit

    best = max(ranks, key=lambda row: (ranks[row], row))
    for row, cells in sample:
        is_rival = row in ranks and (row > best or (row == best - 1 and ranks[row] == ranks[best]))
        if is_rival and not is_comment(cells[0]):
            upper, lower = sorted((row, best))
            raise InvalidInput(
                f"row {upper} and row {lower} could each be the header; give --header {lower} if "
                f"row {upper} is a title, or --header {upper}-{lower} if row {lower} holds units"
            )
    return best


def _reads_as_names(cells: list[str], body: Body, options: DataOptions) -> bool:
    """Whether the row is one of names, and not a row of data with a faulty cell."""
    numbers = [column for column, cell in enumerate(cells) if is_number(cell)]
    # pandas leaves the name of its index empty, and calls unnamed columns 0, 1, 2, …
    if not cells[0].strip() and options.may_have_spare(body.width) and body.has_row_names():
        names = cells[1 : body.width]
        if len(names) == body.width - 1 and all(name.strip().isdecimal() for name in names):
            return True
    only_counts = all(cells[column].strip() == str(column - numbers[0]) for column in numbers)
    words = body.words(cells)
    is_known = has_known_name([cells[column] for column in words], options)
    is_above_numbers = not body.number_columns.isdisjoint(words)
    return only_counts + is_known + is_above_numbers >= 2  # any one alone occurs in data


def _names(cells: list[str], body: Body, options: DataOptions) -> list[str] | None:
    """The row as a name for each column, or None if it does not line up with them."""
    names = list(map(str.strip, cells))
    if not has_known_name(names[:1], options):  # a column may be called "# of rooms"
        names[0] = names[0].lstrip("#").strip()
    width = filled_width(names)
    if is_comment(cells[0]) and not is_comment(names[0]):
        # numpy.savetxt leaves it to its caller to separate the names.
        words = re.findall(r"[^\s,;|]+", " ".join(names))
        return next((found for found in (words, names[:width]) if len(found) == body.width), None)
    if 1 < width == body.width - 1 and body.has_row_names():
        if len(names) == width:
            return ["", *names]  # R's write.table has no name for its column of row names
        if options.may_have_spare(body.width):
            return None  # either the same, padded by a spreadsheet, or the last name is empty
    if len(names) < body.width or width > len(body.rows[-1]):
        return None
    return names[: max(body.width, width)]


def _is_title(cells: list[str], body: Body) -> bool:
    """In a table without a header: a comment, or a row that starts with a word and is no record."""
    start = next(column for column, cell in enumerate(cells) if cell.strip())
    is_record = filled_width(cells) == body.width or (
        len(cells) == body.width and count_numbers(cells) > 0
    )
    return is_comment(cells[0]) or (not is_record and start in body.words(cells))


def _could_number_columns(cells: list[str], body: Body) -> bool:
    """Whether the row could be names such as 0, 1, 2 from pandas, or years."""

    def is_whole(row: list[str]) -> bool:
        return all(re.fullmatch(r"-?\d{1,9}", cell.strip()) for cell in row[: body.width])

    if len(cells) < body.width or not is_whole(cells):
        return False
    numbers, count = [int(cell) for cell in cells[: body.width]], list(range(body.width))
    is_joined = numbers in ([*count[:-1], 0], [0, *count[:-1]])  # an unnamed X with an unnamed y
    if numbers == count or (is_joined and body.width > 3):
        return True
    is_rising = body.width > 2 and numbers == sorted(set(numbers))
    return (is_joined or is_rising) and sum(map(is_whole, body.rows)) == 1 < len(body.rows)
