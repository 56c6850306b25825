"""The inclusion of one block of rows. It is written out if the sizes are numbers.

Otherwise it is a symbol of which only the laws are known, so that no index has to be split.
"""

from fractions import Fraction
from functools import reduce
from itertools import product

from verifiedml.derivations import terms as t
from verifiedml.derivations.core import expressions as e
from verifiedml.derivations.core.polynomials import Place, shifted
from verifiedml.derivations.steps import Assumption


class Blocks:
    """`laws` has those of each partition that has been met, until they are taken to be assumed."""

    def __init__(self) -> None:
        self.laws: list[Assumption] = []
        self._symbols: dict[tuple[t.Index, ...], list[t.Symbol]] = {}

    def entry(self, term: t.Inclusion, i: Place, j: Place) -> e.Expression:
        if all(size.variable is None for size in term.sizes):
            above = sum(size.offset for size in term.sizes[: term.part])
            return e.PlaceTest(i, "=", shifted(j, above))
        if term.sizes not in self._symbols:
            symbols = [t.Symbol("block", (term.shape[0], size)) for size in term.sizes]
            self._symbols[term.sizes] = symbols
            self.laws += [Assumption(law, "the laws of blocks") for law in _laws(symbols)]
        return e.SymbolEntry(self._symbols[term.sizes][term.part], (i, j))


def _laws(symbols: list[t.Symbol]) -> list[t.Relation]:
    """EᵢᵀEⱼ is I if i = j and else 0, and Σ EᵢEᵢᵀ = I."""

    def times(a: t.Term, b: t.Term) -> t.Term:
        return t.Binary((a.shape[0], b.shape[1]), "*", a, b)

    def turned(a: t.Term) -> t.Term:
        return t.Unary((a.shape[1], a.shape[0]), "transpose", a)

    inclusions, laws = [t.Variable(symbol.shape, symbol) for symbol in symbols], []
    for a, b in product(inclusions, repeat=2):
        inner = times(turned(a), b)
        value = t.Identity(inner.shape) if a is b else t.Number(inner.shape, Fraction(0))
        laws.append(t.Relation(inner, "=", value))
    projections = [times(a, turned(a)) for a in inclusions]
    whole = reduce(lambda a, b: t.Binary(a.shape, "+", a, b), projections)
    return [*laws, t.Relation(whole, "=", t.Identity(whole.shape))]
