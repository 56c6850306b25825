"""Σ_z a(z) + b(z), where z is declared too, so that b may be meant inside the sum or after it."""

from collections.abc import Sequence

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Nodes
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.walking import mentions, parts
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.vocabulary import SIGNS


def open_body(parser: Parser, names: Sequence[Nodes]) -> t.Term:
    """The body, up to the next + or −, of what binds these names."""
    body = parser.signed_product()
    for name in names if parser.peek() in SIGNS else ():
        hidden = parser.context.scope.find(declared_name(name)[0])
        if hidden and isinstance(hidden.meaning, t.Symbol):
            parser.context.open_bodies.append((body, hidden.meaning))
    return body


def refuse_stray_summands(parser: Parser, sides: Sequence[t.Term]) -> None:
    for body, symbol in parser.context.open_bodies:
        for part in (part for side in sides for part in parts(side)):
            is_sum = isinstance(part, t.Binary) and part.operator in ("+", "-")
            if is_sum and _follows(symbol, body, *t.children(part)):
                raise Unreadable(
                    f"it is unclear where {symbol.name} stops being bound; "
                    "put the sum, integral or maximum, or all of its body, in brackets"
                )


def _follows(symbol: t.Symbol, body: t.Term, left: t.Term, right: t.Term) -> bool:
    return mentions(right, symbol) and any(part is body for part in parts(left))
