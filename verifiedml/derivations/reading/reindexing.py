"""Sums with an index such as t − k, which are read as sums over s = t − k."""

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.indices import CompoundIndex, index_name, read_linear
from verifiedml.derivations.reading.linear import LinearIndex
from verifiedml.derivations.reading.nodes import Nodes, split, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.terms import Index, IndexVariable, Range

_MAX_TRIES = 4


def reindexed(
    parser: Parser, lower: Nodes, upper: Nodes | None, obstacle: CompoundIndex
) -> tuple[t.Term, tuple[t.Binder, ...]]:
    """The body that follows and its binder, for the first s = v ± k that makes each index plain."""
    sides, start = split(lower, ("=",)), parser.place
    name = index_name(sides[0])
    if not (name and upper and len(sides) == 2) or "," in texts(sides[1]):
        raise obstacle
    is_endless = texts(upper)[-1] == r"\infty"
    low = read_linear(parser, sides[1])
    high = LinearIndex({}) if is_endless else read_linear(parser, upper)
    shifts = obstacle.value.multiples | high.multiples | low.multiples
    for variable in [each for each in shifts if each.name != str(name)][:_MAX_TRIES]:
        for way in (1,) if is_endless else (1, -1):
            # With the offset of the index in the way, so that this comes out as plain s.
            has_it = obstacle.value.multiples.get(variable) == 1
            shift = LinearIndex.of(Index(variable, obstacle.value.constant if has_it else 0))
            first, last = ((shift + end * way).index for end in (low, high)[::way])
            if not (first and last and parser.context.is_in_scope(variable)):
                continue
            running = IndexVariable(f"{name}′", Range(first, t.ENDLESS if is_endless else last))
            parser.place = start
            with parser.context.binding():
                parser.context.bind_number(name, (LinearIndex.of(Index(running)) - shift) * way)
                try:
                    return parser.signed_product(), (t.Binder(running),)
                except CompoundIndex:
                    continue
    raise obstacle
