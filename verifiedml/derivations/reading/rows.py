"""Cutting a display into rows, and each row into units."""

from dataclasses import dataclass, field
from typing import TypeAlias

from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading import wording
from verifiedml.derivations.reading.cleaning import LABELS, NOTE, words_of
from verifiedml.derivations.vocabulary import ANY_RELATION, BRACKETS, CLOSERS, GAPS, ROW_BREAK

# One token, or a bracket with all that is in it.
Unit: TypeAlias = list[Token]


@dataclass
class Row:
    """`notes` has the number of each note, after the count of the units that start before it."""

    units: list[Unit] = field(default_factory=list)
    notes: list[tuple[int, int]] = field(default_factory=list)
    labels: list[Token] = field(default_factory=list)


def rows_of(tokens: list[Token]) -> list[Row]:
    rows = [Row()]
    opened: list[str] = []
    for place, token in enumerate(tokens):
        text, row = token.text, rows[-1]
        if text.startswith(LABELS):
            row.labels.append(token)
        elif text.startswith(NOTE):
            row.notes.append((len(row.units), int(text.removeprefix(NOTE))))
        elif text == ROW_BREAK and (
            not opened or _left_open(opened, tokens[place + 1 : place + 60])
        ):
            opened.clear()
            rows.append(Row())
        else:
            if opened:
                row.units[-1].append(token)
            else:
                row.units.append([token])
            if text in BRACKETS or text.startswith(r"\begin{"):
                opened.append(text)
            elif opened and (text in CLOSERS or text.startswith(r"\end{")):
                opened.pop()
    return rows


def with_closing_where_joined(rows: list[Row]) -> list[Row]:
    """A last row such as `where b &= a²` is a remark on the row above, whatever its alignment."""
    filled = [row for row in rows if any(unit[0].text not in GAPS for unit in row.units)]
    if len(filled) < 2 or filled[-1].notes:
        return rows
    above, last = filled[-2:]
    heads = [unit[0].text for unit in last.units]
    start, following, *_ = *(at for at, head in enumerate(heads) if head not in GAPS), len(heads)
    # A longer chain is a calculation, whose steps are checked.
    is_one_relation = sum(head in ANY_RELATION for head in heads) == 1
    if wording.core(words_of(last.units[start][0]) or "") != "where" or not is_one_relation:
        return rows
    where = last.units[start]
    above.units += [[where[0].reading(r"\quad")], where]
    for place in range(following, len(heads)):
        if heads[place] != "&" or ANY_RELATION.isdisjoint(heads[place - 1 : place + 2]):
            above.units.append(last.units[place])
    last.units = []
    return rows


def _left_open(opened: list[str], ahead: list[Token]) -> bool:
    """Whether the next row has a step of its own, which a bracket left open must not swallow."""
    if any(text.startswith(r"\begin") for text in opened[-50:]):
        return False
    previous = "&"
    for token in ahead:
        if token.text == ROW_BREAK or token.text.startswith(r"\begin"):
            break
        if previous == "&" and token.text in ANY_RELATION:
            return True
        previous = token.text
    return False
