"""Matrices that are written out, entry by entry or block by block."""

from functools import reduce

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import TermBuilder, describe, is_zero, number
from verifiedml.derivations.reading.nodes import Nodes, split, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scripts import is_transpose
from verifiedml.derivations.reading.walking import parts
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.terms import ONE, SCALAR, Index, Term
from verifiedml.derivations.vocabulary import ROW_BREAK


def written_matrix(parser: Parser, content: Nodes) -> Term:
    content = tuple(node for node in content if node.text != r"\hline")
    rows = [split(row, ("&",)) for row in split(content, (ROW_BREAK,)) if row]
    if not rows or not all(len(row) == len(rows[0]) and all(row) for row in rows):
        raise Unreadable("each row of a matrix needs as many entries, and none may be left blank")
    if any(texts(cell) in ([r"\dots"], [r"\vdots"], [r"\ddots"]) for row in rows for cell in row):
        raise Unreadable("dots in a matrix are not read; declare the matrix by name")
    cells = [[parser.read(cell) for cell in row] for row in rows]
    is_pair = [[cell.shape for cell in row] for row in cells] == [[SCALAR], [SCALAR]]
    if is_pair and any(isinstance(part, t.IndexValue) for part in parts(cells[0][0])):
        raise Unreadable(
            r"n above k may be a binomial coefficient; write \binom{n}{k} or (n, k)^\top"
        )
    return _assembled(parser.algebra, cells)


def is_transposed_tuple(parser: Parser, content: Nodes) -> bool:
    """Without the transpose, (a, b) may be a row, a column or an interval."""
    following = parser.nodes[parser.place : parser.place + 1]
    return "," in texts(content) and any(map(is_transpose, following))


def row_tuple(parser: Parser, content: Nodes) -> Term:
    cells = [parser.read(part) for part in split(content)]
    if any(cell.shape[0] != ONE for cell in cells):
        raise ShapeMismatch(
            r"a tuple of vectors may be stacked or not; write (x^\top, y^\top)^\top"
        )
    return _assembled(parser.algebra, [cells])


def _assembled(algebra: TermBuilder, cells: list[list[Term]]) -> Term:
    """Σ Eᵢ·Bᵢⱼ·Fⱼᵀ, with the inclusions E of the rows and F of the columns."""
    columns = [list(column) for column in zip(*cells, strict=True)]
    heights = [_common_size(algebra, row, 0) for row in cells]
    widths = [_common_size(algebra, column, 1) for column in columns]
    down, across = _inclusions(algebra, heights), _inclusions(algebra, widths)
    placed = []
    for row, height, left in zip(cells, heights, down, strict=True):
        for cell, width, right in zip(row, widths, across, strict=True):
            if is_zero(cell):
                if cell.shape != SCALAR:  # which settles its open size
                    algebra.fitted(cell, (height, width))
                continue
            cell = algebra.times(left, cell) if left else cell
            placed.append(algebra.times(cell, algebra.apply("transpose", right)) if right else cell)
    shape = algebra.total_size(heights), algebra.total_size(widths)
    if not placed:
        return number(0, shape)
    return reduce(lambda a, b: t.Binary(shape, "+", a, b), placed)


def _common_size(algebra: TermBuilder, cells: list[Term], axis: int) -> Index:
    """A zero takes the size of the others."""
    sized = [
        c for c in cells if not (is_zero(c) and (c.shape == SCALAR or algebra.is_open(c.shape[0])))
    ]
    for cell in sized[1:]:
        if not algebra.same_size(sized[0].shape[axis], cell.shape[axis]):
            raise ShapeMismatch(
                f"shape mismatch: {describe(sized[0].shape)} and {describe(cell.shape)} "
                f"cannot be blocks of one {('row', 'column')[axis]}"
            )
    return sized[0].shape[axis] if sized else algebra.size_of_zeros()


def _inclusions(algebra: TermBuilder, sizes: list[Index]) -> list[Term | None]:
    if len(sizes) == 1:
        return [None]
    blocks, total = tuple(map(algebra.resolved, sizes)), algebra.total_size(sizes)
    return [t.Inclusion((total, size), blocks, at) for at, size in enumerate(blocks)]
