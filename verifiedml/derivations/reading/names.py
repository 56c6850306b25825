"""Finding which declaration a letter with its scripts stands for."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from verifiedml.derivations.reading.algebra import index_text
from verifiedml.derivations.reading.indices import index_name, index_parts, read_index
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import (
    Broken,
    Declaration,
    DensityName,
    FiniteSet,
    Name,
    Script,
)
from verifiedml.derivations.reading.spellings import in_bold
from verifiedml.derivations.refusals import PastLimit, Unreadable
from verifiedml.derivations.terms import ONE, SCALAR, Index, Range, Symbol
from verifiedml.derivations.vocabulary import SCRIPTS


def declared_name(nodes: Nodes, indices: Collection[Name] = ()) -> tuple[Name, list[Name]]:
    """The name that a declaration introduces, and which of `indices` it has, in order."""
    marks = texts(nodes[1:])
    if not (nodes and nodes[0].is_name and SCRIPTS.issuperset(marks)) or any(
        marks.count(mark) > 1 for mark in "_^"
    ):
        raise Unreadable(f"{latex(nodes) or 'nothing'} is not a name")
    scripts: dict[str, Script] = {}
    found: list[Name] = []
    for node in [node for mark in "_^" for node in nodes[1:] if node.text == mark]:
        bracket, content = _opened(node.children)
        parts = index_parts(content, 0)
        if not all(index_name(part) in indices for part in parts):
            parts = split(content)
        names = [name if (name := index_name(_opened(p)[1])) in indices else None for p in parts]
        found += [name for name in names if name]
        fixed = [None if name else latex(part) for name, part in zip(names, parts, strict=True)]
        scripts[node.text] = Script(tuple(fixed), bracket)
    return Name(nodes[0].text, marks.count("'"), scripts.get("_"), scripts.get("^")), found


def _opened(script: Nodes) -> tuple[str, Nodes]:
    """The bracket of x^{(i)} or W^{[l]}, if there is one, and what it holds."""
    return (script[0].text, script[0].children) if texts(script) in (["("], ["["]) else ("", script)


@dataclass
class Match:
    """`rest` holds the scripts that are not part of the name: entries, powers, derivatives.

    `subscripts` are what is written in place of those of the declaration.
    """

    declaration: Declaration
    indices: tuple[Index, ...]
    rest: list[Node]
    subscripts: tuple[Nodes, ...] = ()

    @property
    def family(self) -> tuple[Range, ...]:
        return self.declaration.family

    @property
    def is_out_of_range(self) -> bool:
        """Whatever the sizes are."""
        return any(
            (index.variable is span.low.variable and index.offset < span.low.offset)
            or (index.variable is span.high.variable and index.offset > span.high.offset)
            for index, span in zip(self.indices, self.family, strict=True)
        )


def look_up(parser: Parser, base: str, scripts: list[Node]) -> Match | None:
    """The declared name that takes most of the scripts; of two such, the later."""
    context = parser.context
    matches: list[Match] = []
    failure: Unreadable | None = None
    for declaration in context.candidates(base):
        try:
            if match := _match(parser, declaration, scripts):
                matches.append(match)
        except PastLimit:
            raise
        except Unreadable as error:
            failure = error
    best = matches[0] if len(matches) == 1 else _choose(matches)
    if best is None and failure is None:
        best = _at_other_parameters(parser, base, scripts)
    if best is None and failure is None and "_" in texts(tuple(scripts)):
        # x_j is an entry of the bold x, but x_i is no member of the bold family.
        bold = in_bold(context, base)
        entry = look_up(parser, bold, scripts) if bold else None
        if entry and "_" in texts(tuple(entry.rest)):
            return entry
        if not (bold or context.candidates(base)) and (entry := _of_matrix(parser, base, scripts)):
            return entry
    if failure and (best is None or any(node.text == "_" for node in best.rest)):
        raise failure
    if best is None:
        return None
    if isinstance(best.declaration.meaning, Broken):
        raise Unreadable(best.declaration.meaning.reason)
    if isinstance(best.declaration.meaning, FiniteSet):
        raise Unreadable(
            rf"{base} is a finite set; it is read in |{base}| and \sum_{{i \in {base}}}"
        )
    if isinstance(best.declaration.meaning, DensityName):
        raise Unreadable(f"{best.declaration.name} is a density, and needs its arguments")
    if not context.is_local(best.declaration):
        _refuse_bound_script(parser, best.declaration.name)
    context.note_use(best.declaration)
    for index, span in zip(best.indices, best.family, strict=True):
        context.note_range(index, span)
    _refuse_namesake(parser, best)
    return best


def _match(parser: Parser, declaration: Declaration, scripts: list[Node]) -> Match | None:
    name, rest = declaration.name, list(scripts)
    for _ in range(name.primes):
        if Node("'") not in rest:
            return None
        rest.remove(Node("'"))
    written: list[Nodes] = []
    subscripts: list[Nodes] = []
    for mark, script in name.scripts:
        place = next((at for at, node in enumerate(rest) if node.text == mark), None)
        if place is None:
            return None
        bracket, content = _opened(rest.pop(place).children)
        if bracket != script.bracket:
            return None
        count = len(script.parts)
        parts = split(content) if any(script.parts) else index_parts(content, count)
        if len(parts) > count and mark == "_" and not any(script.parts):
            entry = [node for part in parts[count:] for node in (Node(","), *part)]
            rest.insert(0, Node("_", tuple(entry[1:])))
        elif len(parts) != count:
            return None
        for fixed, part in zip(script.parts, parts, strict=False):
            if fixed is None:
                written.append(part)
            elif fixed != latex(part):
                return None
        if mark == "_" and declaration.subscripts:
            subscripts = parts
    spans = declaration.family
    indices = [read_index(parser, part, span) for part, span in zip(written, spans, strict=True)]
    return Match(declaration, tuple(indices), rest, tuple(subscripts))


def _of_matrix(parser: Parser, letter: str, scripts: list[Node]) -> Match | None:
    """a_{ij} is an entry of the matrix A."""
    capital = letter.upper() if len(letter) == 1 and letter != "e" and letter.islower() else ""
    for each in parser.context.candidates(in_bold(parser.context, capital) or capital):
        is_matrix = isinstance(each.meaning, Symbol) and ONE not in each.meaning.shape
        if is_matrix and not each.name.scripts and not each.name.primes:
            return look_up(parser, each.name.base, scripts)
    return None


def _at_other_parameters(parser: Parser, base: str, scripts: list[Node]) -> Match | None:
    """h_v, where h_θ is declared and no other h has parameters."""
    functions = [each for each in parser.context.candidates(base) if each.subscripts]
    lowered = [node for node in scripts if node.text == "_"]
    if len(functions) != 1 or len(lowered) != 1:
        return None
    [function], parts = functions, split(lowered[0].children)
    bare = replace(function, name=replace(function.name, subscript=None))
    match = _match(parser, bare, [node for node in scripts if node.text != "_"])
    # h_1 is hardly h at θ = 1.
    if not match or len(parts) != len(function.subscripts) or texts(parts[0])[-1].isdigit():
        return None
    return replace(match, declaration=function, subscripts=tuple(parts))


def _choose(matches: list[Match]) -> Match | None:
    if not matches:
        return None

    def rank(match: Match) -> tuple[int, bool]:
        name = match.declaration.name
        return len(name.scripts) + name.primes, not match.is_out_of_range

    best = max(reversed(matches), key=rank)
    for other in matches:
        if other is best:
            continue
        _refuse_possible_power(best.declaration.name, other.declaration)
        if _is_entry(best, other.declaration, is_later=matches.index(other) > matches.index(best)):
            return other
    return best


def _refuse_possible_power(name: Name, rival: Declaration) -> None:
    raised, meaning = name.superscript, rival.meaning
    if raised is None or raised.bracket or rival.name.superscript:
        return
    has_powers = not isinstance(meaning, Symbol) or meaning.shape[0] == meaning.shape[1]
    # A scalar has no entries, so s_h^i is no power of one.
    is_scalar = isinstance(meaning, Symbol) and meaning.shape == SCALAR
    if is_scalar and name.subscript and not rival.name.subscript:
        return
    if has_powers and all(part is None or part.isdigit() for part in raised.parts):
        raise Unreadable(
            f"a superscript on {rival.name} may be a power or part of another declared name; "
            f"write ({rival.name})^2 for a power, or rename one"
        )


def _is_entry(member: Match, vector: Declaration, *, is_later: bool) -> bool:
    """Whether y_i is an entry of the vector y, though a family y_i is declared too."""
    symbol, family = vector.meaning, member.declaration.meaning
    if not isinstance(symbol, Symbol) or symbol.shape == SCALAR or symbol.shape[1] != ONE:
        return False
    if replace(member.declaration.name, subscript=None) != vector.name or len(member.indices) != 1:
        return False
    entries, variable = Range(ONE, symbol.shape[0]), member.indices[0].variable
    if member.family == (entries,):
        return is_later and isinstance(family, Symbol) and family.shape == SCALAR
    if variable and variable.range == entries:
        raise Unreadable(
            f"{vector.name} is both a vector and a family, and {variable.name} runs over the "
            f"vector's entries; write [{vector.name}]_{variable.name} for an entry, or rename one"
        )
    return False


def _refuse_bound_script(parser: Parser, name: Name) -> None:
    for _, script in name.scripts:
        for part in script.parts:
            bound = parser.context.local.get(part or "", ())
            if any(isinstance(each.meaning, Index) for each in bound):
                raise Unreadable(
                    f"{name} is declared as one name, but here {part} is an index; "
                    f"for a family, add `for {part} = 1..n` to its declaration"
                )


def _refuse_namesake(parser: Parser, match: Match) -> None:
    """In Σ w_i, the member w_0 may be a name of its own, which the family knows nothing of."""
    name, order = match.declaration.name, parser.context.order
    if len(match.indices) != 1 or match.indices[0].variable is None or len(name.scripts) != 1:
        return
    is_later = False
    for other in parser.context.candidates(name.base):
        is_later = is_later or other is match.declaration
        mark, script = next(iter(other.name.scripts), ("", Script((None,))))
        number = script.parts[0] or ""
        if len(script.parts) > 1 or mark != name.scripts[0][0] or not number.isdecimal():
            continue
        member = Index(None, int(number))
        # A family that is declared later replaces the members that it has.
        is_replaced = not is_later and order.within(member, match.family[0])
        if not is_replaced and not order.differ(match.indices[0], member):
            raise Unreadable(
                f"{other.name} is declared apart from the family {name}, and the index "
                f"{index_text(match.indices[0])} may reach it; take that member apart"
            )
