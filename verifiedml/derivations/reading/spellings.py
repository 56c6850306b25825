"""Other ways to write a name: in several letters, as a plain entry of a bold one, or with a dot."""

import re

from verifiedml.derivations.reading.context import Context
from verifiedml.derivations.reading.nodes import Node, Nodes, split, texts
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.vocabulary import ACCENTS, SCRIPTS

_INCREMENTS = r"\Delta", r"\delta"
_DOTTED = re.compile(r"\\(d?)dot\{(.*)\}")
_MAX_LETTERS = 12


def _joined(letters: Nodes) -> Node | None:
    """Such as MSE and Δθ. A space parts the two commands."""
    written = texts(letters)
    if len(written) == 2 and written[0] in _INCREMENTS and letters[1].is_name:
        return Node(" ".join(written))
    return Node("".join(written)) if all(text.isalpha() for text in written) else None


def as_one_name(nodes: Nodes) -> Nodes:
    """What a directive declares, with its letters joined if it has several."""
    end = next((at for at, node in enumerate(nodes) if node.text in SCRIPTS), len(nodes))
    name = _joined(nodes[:end]) if 1 < end <= _MAX_LETTERS else None
    return (name, *nodes[end:]) if name else nodes


def with_long_names(context: Context, nodes: Nodes) -> Nodes:
    """Joins each run of letters that is declared as one name, the longest first."""
    long_names, result, place = context.scope.long_names, [], 0
    if not long_names:
        return nodes
    while place < len(nodes):
        node, length = nodes[place], 1
        for count in range(min(_MAX_LETTERS, len(nodes) - place), 1, -1):
            letters = nodes[place : place + count]
            if (name := _joined(letters)) and name.text in long_names:
                if all(context.candidates(letter.text) for letter in letters):
                    raise Unreadable(f"{name.text} may be one name or a product; rename one")
                node, length = name, count
                break
        result.append(node)
        place += length
    return tuple(result)


def in_bold(context: Context, base: str) -> str | None:
    """The one declared name that differs from this by its bold type or arrow alone."""
    accent, _, rest = base.partition("{")
    before, letter, after = (f"{accent}{{", rest[:-1], "}") if accent in ACCENTS else ("", base, "")
    spellings = (f"{before}{font}{{{letter}}}{after}" for font in (r"\mathbf", r"\vec"))
    declared = [spelling for spelling in spellings if context.candidates(spelling)]
    return declared[0] if len(declared) == 1 else None


def without_dots(base: str) -> tuple[str, list[Node]]:
    """Newton's u̇ as u′."""
    dotted = _DOTTED.fullmatch(base)
    return (dotted[2], [Node("'")] * (1 + len(dotted[1]))) if dotted else (base, [])


def as_primes(scripts: list[Node]) -> list[Node]:
    """The (3) of f⁽³⁾(t) as three primes."""
    match scripts:
        case [Node("^", (Node("(", (Node("1" | "2" | "3" | "4" as order, ()),)),))]:
            return [Node("'")] * int(order)
    return scripts


def arguments_in(bracket: Nodes) -> list[Nodes]:
    """They are parted by commas, semicolons, and a lone bar, as in f(x | θ)."""
    lone_bar = ["|"] if texts(bracket).count("|") == 1 else []
    return split(bracket, (",", ";", r"\mid", *lone_bar))
