"""The symbols that stand in for an unknown function or set, and how a witness shows them."""

from collections.abc import Callable
from typing import Any

from verifiedml.derivations import building as b
from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.classes import shapes
from verifiedml.derivations.refuter.functions import KnownFunction
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.terms import SCALAR, Term

# Starts the name of each symbol that the document does not have.
HIDDEN = "\0"

_SCALARS = "level", "width"
_VECTORS = "linear", "outer", "inner", "centre", "kink"


def known(evaluate: Callable[..., Entries], shape: t.Shape, *arguments: Term) -> Term:
    function = KnownFunction(evaluate.__name__, (), evaluate=evaluate)
    return t.Call(shape, function, arguments)


def hidden(name: str, shape: t.Shape, family: tuple[t.Range, ...] = ()) -> t.Symbol:
    return t.Symbol(HIDDEN + name, shape, family)


class Parameters:
    """Those that are not `present` are 0, except that `inner` is then `outer`."""

    def __init__(self, function: t.Function, present: list[str]) -> None:
        self.function, self.shape = function, function.arguments[0]
        self.symbols = {
            name: hidden(f"{name} of {function.name}", self._shape_of(name), function.family)
            for name in present
        }

    def _shape_of(self, name: str) -> t.Shape:
        return SCALAR if name in _SCALARS else self.shape

    def get(self, name: str, member: tuple[t.Index, ...]) -> Term:
        if name in self.symbols:
            return b.unknown(self.symbols[name], member)
        return self.get("outer", member) if name == "inner" else b.constant(0, self._shape_of(name))

    def value(self, call: t.Call) -> Term:
        if isinstance(self.function, t.Projector):
            ends = (self.get(name, ()) for name in ("low", "high"))
            return known(shapes.nearest, self.shape, *call.arguments, *ends)
        parts = (self.get(name, call.indices) for name in (*_SCALARS, *_VECTORS))
        return known(shapes.value, SCALAR, *call.arguments, *parts)

    def slope_less_linear(self, member: tuple[t.Index, ...], point: Term, lean: Term) -> Term:
        """It is handed `level` too, so that a witness has the whole formula."""
        parts = (self.get(name, member) for name in (*_SCALARS, *_VECTORS[1:]))
        return known(shapes.slope_less_linear, self.shape, point, lean, *parts)

    def described(self, witness: dict[str, Any]) -> dict[str, Any]:
        """Its formula under its own name, if the witness has its symbols."""
        keys = {
            name: key
            for name, symbol in self.symbols.items()
            for key in witness
            if key.partition(" (from")[0] == symbol.name
        }
        if len(keys) < len(self.symbols):
            return {}
        values = {name: witness[key] for name, key in keys.items()}
        _, mark, start = next(iter(keys.values())).partition(" (from")
        return {self.function.name + mark + start: self._text(values, len(self.function.family))}

    def _text(self, values: dict[str, Any], depth: int) -> Any:
        if depth:
            members = zip(*values.values(), strict=True)
            return [self._text(dict(zip(values, m, strict=True)), depth - 1) for m in members]
        lists = {name: x if isinstance(x, list) else [x] for name, x in values.items()}
        if isinstance(self.function, t.Projector):
            return " × ".join(map("[{}, {}]".format, lists["low"], lists["high"]))
        return _formula(lists)


def _formula(values: dict[str, list[Any]]) -> str:
    count = len(values["linear"])
    names = ["u"] if count == 1 else [f"u{j + 1}" for j in range(count)]
    terms, note = [(values["level"][0], "")], ""
    for j, u in enumerate(names):
        own = {name: values[name][j] if name in values else 0 for name in _VECTORS}
        offset = f"{u} - {own['centre']}" if own["centre"] else u
        terms += [(own["linear"], u), (own["outer"], f"{u}^2/2"), (own["kink"], f"|{offset}|")]
        if "inner" in values and own["inner"] != own["outer"] and (width := values["width"][0]):
            bend = f"({own['inner']} - {own['outer']})" if own["outer"] else own["inner"]
            terms.append((bend, f"H({offset})"))
            note = f", with Huber's H(z) = z^2/2 for |z| ≤ {width}, and straight beyond"
    products = [x if c == 1 and x else f"{c}·{x}".rstrip("·") for c, x in terms if c]
    text = " + ".join(products).replace("+ -", "- ").replace("- -", "+ ")
    return f"({', '.join(names)}) ↦ {text or 0}{note}"
