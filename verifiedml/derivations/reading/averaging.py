"""What the subscript of E, Var or Pr says about which variables are averaged over."""

from collections.abc import Iterator
from dataclasses import dataclass

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading import laws
from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.reading.indices import ORDERS, read_index
from verifiedml.derivations.reading.names import look_up
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, texts, with_double_bars
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.walking import mentions_index, parts
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import Term
from verifiedml.derivations.vocabulary import BARS, GROUPING, OPERATORS, SCRIPTS

_SINGLE_BARS = frozenset(bar for bar in BARS if not bar.endswith(r"\|"))
_NEEDS_A_TERM = OPERATORS | ORDERS | {","}


@dataclass(frozen=True)
class Draw:
    """`names ∼ law`. The law may be missing."""

    names: list[Nodes]
    law: Nodes


def split_at_bar(nodes: Nodes) -> tuple[Nodes, Nodes]:
    """What stands before the bar of a condition, and what after it, if there is one."""
    nodes = tuple(node for node in nodes if node.text != r"\middle")
    marks = texts(nodes)
    cuts = [at for at, mark in enumerate(marks) if mark == r"\mid"] or [
        at
        for at, mark in enumerate(marks[:-1])
        if at and mark in _SINGLE_BARS
        if marks[:at].count(mark) % 2 == 0 and marks[at + 1 :].count(mark) % 2 == 0
        if marks[at - 1] not in _NEEDS_A_TERM and marks[at + 1] not in _NEEDS_A_TERM | SCRIPTS
    ]
    if len(cuts) > 1:
        raise Unreadable(r"it is unclear which bar starts the condition; write one \mid")
    if not cuts:
        return nodes, ()
    if not nodes[cuts[0] + 1 :]:
        raise Unreadable("a condition is missing after the bar")
    return with_double_bars(list(nodes[: cuts[0]])), with_double_bars(list(nodes[cuts[0] + 1 :]))


def draws(script: Nodes) -> list[Draw]:
    found, waiting = [], []
    for item in split(script) if script else ():
        names, *law = split(item, (r"\sim",))
        waiting += split(names[0].children) if texts(names) == ["("] else [names]
        if len(law) > 1 or not all([*waiting, *law]):
            raise Unreadable(f"the subscript {latex(script)} is not read")
        if law:
            found.append(Draw(waiting, law[0]))
            waiting = []
    return found + [Draw([name], ()) for name in waiting]


def random_variable(parser: Parser, nodes: Nodes) -> t.Variable | None:
    """The random symbol, member of a family or σ-algebra that the nodes name, if any."""
    found = named_variable(parser, nodes)
    return found if found and found.symbol.is_random else None


def named_variable(parser: Parser, nodes: Nodes) -> t.Variable | None:
    """The symbol or member of a family that the nodes name, if any."""
    if not (nodes and SCRIPTS.issuperset(texts(nodes[1:]))):
        return None
    match = look_up(parser, nodes[0].text, list(nodes[1:]))
    symbol = match.declaration.meaning if match and not match.rest else None
    if match and isinstance(symbol, t.Symbol):
        return t.Variable(symbol.shape, symbol, match.indices)
    return None


def is_bound(parser: Parser, draw: Draw) -> bool:
    """Whether it is one variable with a named law, and not a random symbol that has that law."""
    if len(draw.names) > 1 or not _has_named_law(parser, draw):
        return False
    variable = random_variable(parser, draw.names[0])
    return variable is None or not (variable.indices or _is_assumed(parser, variable, draw.law))


def _has_named_law(parser: Parser, draw: Draw) -> bool:
    is_bare_letter = len(draw.law) == 1 and laws.law_name(draw.law) != "Rademacher"
    return bool(laws.law_name(draw.law)) and not is_bare_letter


def _statements(parser: Parser) -> Iterator[tuple[t.LawStatement, tuple[t.Binder, ...]]]:
    for assumption in parser.context.scope.assumptions:
        if isinstance(statement := assumption.relation.left, t.LawStatement):
            yield statement, assumption.binders


def _covers(listed: t.Variable, binders: tuple[t.Binder, ...], variable: t.Variable) -> bool:
    """Whether `listed` is the variable, or runs over the whole of its family."""
    ranges = {
        t.Index(each.variable): each.variable.range for each in binders if not each.conditions
    }
    is_whole = tuple(ranges.pop(index, None) for index in listed.indices) == listed.symbol.family
    return listed == variable or (is_whole and listed.symbol is variable.symbol)


def _is_assumed(parser: Parser, variable: t.Variable, written: Nodes) -> bool:
    law = laws.read_law(parser, written, variable.shape)
    # The first reading leaves the size of an I open, and the second settles it.
    return any(
        statement.law
        and _covers(statement.groups[0][0], binders, variable)
        and (statement.law == law or bool(parser.algebra.unknowns))
        for statement, binders in _statements(parser)
    )


def held_fixed(
    parser: Parser, script: Nodes, inside: list[Term], given: tuple[t.Variable, ...]
) -> tuple[t.Variable, ...]:
    """What the subscript does not average over, besides what is `given`."""
    if now := _filtration_at(parser, script):
        return (now,)
    if len(script) == 1 and any(
        _is_size(each.meaning) for each in parser.context.candidates(script[0].text)
    ):
        raise Unreadable(
            f"the subscript {latex(script)} may mean the average of a sample; write that as a sum"
        )
    script = _with_whole_families(parser, script)
    present = [v for term in inside for v in t.random_variables(term) if v not in given]
    named: list[t.Variable | t.Symbol] = []
    for draw in draws(script):
        own = [_named(parser, name) for name in draw.names]
        if None in own:
            symbols = {variable.symbol for variable in present}
            if len(split(script)) > 1 or len(symbols) > 1:
                raise Unreadable(
                    f"it is unclear which symbols {latex(script)} averages over; "
                    "name symbols that are declared `random`, or drop the subscript"
                )
            _note_law(parser, list(symbols), draw.law or script, (), is_sole=True)
            if draw.law:
                _note_what_is_unread(parser, list(symbols), draw.law)
            return ()
        named += filter(None, own)
        if draw.law:
            _check_law(parser, draw, list(filter(None, own)))
    others = tuple(dict.fromkeys(v for v in present if v not in named and v.symbol not in named))
    if others and (given or not _are_independent(parser, named, others, inside)):
        raise Unreadable(
            f"the subscript {latex(script)} leaves out {others[0].symbol.name}; assume them "
            r"independent, or write a condition with \mid"
        )
    return others


def _with_whole_families(parser: Parser, script: Nodes) -> Nodes:
    """Writes σ_1, …, σ_n as σ, if those are all of its members. A law may follow."""
    items = split(script)
    for at in reversed(range(1, len(items) - 1)):
        if texts(items[at]) == [r"\dots"]:
            end = split(items[at + 1], (r"\sim",))[0]
            first, last = (random_variable(parser, nodes) for nodes in (items[at - 1], end))
            if first and last and first.symbol is last.symbol:
                spans = tuple(map(t.Range, first.indices, last.indices))
                if len(spans) == 1 and spans == first.symbol.family:
                    items[at - 1 : at + 2] = [(end[0], *items[at + 1][len(end) :])]
                    return _with_whole_families(parser, joined(items))
    return script


def joined(items: list[Nodes]) -> Nodes:
    """With commas between them."""
    return tuple(node for item in items for node in (Node(","), *item))[1:]


def _filtration_at(parser: Parser, script: Nodes) -> t.Variable | None:
    """Eₜ is given ℱₜ."""
    context = parser.context
    is_index = any(isinstance(d.meaning, t.Index) for d in context.candidates(script[0].text))
    filtrations = [
        (declaration, declaration.meaning)
        for declarations in context.names.values()
        for declaration in declarations
        if isinstance(declaration.meaning, t.Symbol) and declaration.meaning.kind == "filtration"
    ]
    if not (is_index or script[0].is_number) or len(filtrations) != 1 or r"\sim" in texts(script):
        return None
    [(declaration, symbol)], index = filtrations, read_index(parser, script)
    context.note_use(declaration)
    context.note_range(index, symbol.family[0])
    return t.Variable(symbol.shape, symbol, (index,))


def _named(parser: Parser, nodes: Nodes) -> t.Variable | t.Symbol | None:
    """The bare name of a random family stands for all its members."""
    if variable := random_variable(parser, nodes):
        return variable
    meanings = [each.meaning for each in parser.context.candidates(nodes[0].text)]
    match meanings:
        case [t.Symbol(is_random=True, family=(_, *_)) as family] if len(nodes) == 1:
            return family
    return None


def _check_law(parser: Parser, draw: Draw, named: list[t.Variable | t.Symbol]) -> None:
    if not _has_named_law(parser, draw):
        symbols = [each.symbol if isinstance(each, t.Variable) else each for each in named]
        _note_law(parser, symbols, draw.law, tuple(name[0] for name in draw.names), is_sole=False)
        _note_what_is_unread(parser, symbols, draw.law)
    elif not all(isinstance(v, t.Variable) and _is_assumed(parser, v, draw.law) for v in named):
        raise Unreadable(f"state the law {latex(draw.law)} with `% vml: assume`")


def _note_law(
    parser: Parser, symbols: list[t.Symbol], law: Nodes, own: Nodes, *, is_sole: bool
) -> None:
    """An unknown law is the one that the symbols have, so it must be fixed and have one name.

    With `is_sole`, nothing but that name says which symbol is meant.
    """
    waiting = list(law)
    for node in waiting:
        waiting += node.children
        meanings = [each.meaning for each in parser.context.candidates(node.text)]
        is_size = all(map(_is_size, meanings))
        if node.text in (r"\mid", *BARS) or not (is_size or Node(node.text) in own):
            raise Unreadable(
                f"the law {latex(law)} is not read, since it depends on {node.text}; "
                "declare it with `% vml: density`, or its variable with `% vml: random`"
            )
    known = parser.context.scope.law_names
    # The bracket of p(x) only repeats the variable. That of Gamma(2, 1) tells one law from another.
    letters = {letters_of(x).lower() for x in (*texts(own), *(each.name for each in symbols))}
    items = split(law[-1].children) if len(law) > 1 and law[-1].text == "(" else [()]
    only_repeats = all(item and letters_of(item[0].text).lower() in letters for item in items)
    name = latex(law[:-1] if only_repeats else law)
    for symbol in symbols:
        rivals = [other for other in known if is_sole and known[other] == name]
        if (rivals and symbol not in rivals) or known.setdefault(symbol, name) != name:
            raise Unreadable(
                f"{symbol.name} may not be the variable whose law is {name}; "
                "use one random symbol for each law, or declare the laws with `% vml: density`"
            )


def _note_what_is_unread(parser: Parser, symbols: list[t.Symbol], law: Nodes) -> None:
    """A subscript such as X ∼ Exp(1) or S ∼ Dⁿ says more than that there is some law.

    Unless that is assumed too, an arbitrary law is no counterexample.
    """
    stated = [statement for statement, _ in _statements(parser)]
    named = {s.groups[0][0].symbol for s in stated if s.law}
    alike = [{v.symbol for g in s.groups for v in g} for s in stated if s.property == "iid"]
    letter, scripts = letters_of(law[0].text), set(texts(law[1:]))
    is_letter = law[0].is_name and (len(letter) == 1 or letter.startswith("\\"))
    has_arguments = any(n.text in GROUPING and not _are_random(parser, n) for n in law[1:])
    is_unknown = is_letter and letter not in ("N", "U", r"\chi") and not has_arguments
    if not (is_unknown and scripts <= SCRIPTS | GROUPING) and not named.issuperset(symbols):
        parser.context.unread_laws.append(f"the law {latex(law)}")
        return
    known = parser.context.scope.law_names
    sharing = {other for other in known for symbol in symbols if known[other] == known[symbol]}
    # Symbols that are drawn together have a joint law, unless they are such as z and z′.
    parser.context.scope.drawn_together.update(
        (a, b) for a in symbols for b in symbols if a.name.rstrip("'") != b.name.rstrip("'")
    )
    copies = [
        {a, b}
        for a in symbols
        for b in sharing
        if (a.family if a is b else (a, b) not in parser.context.scope.drawn_together)
    ]
    for pair in copies:
        if not any(pair <= each for each in alike):
            names = ", ".join(sorted(symbol.name for symbol in pair))
            parser.context.unread_laws.append(f"{names} iid")


def _are_random(parser: Parser, bracket: Node) -> bool:
    return all(item and _named(parser, item) for item in split(bracket.children))


def _is_size(meaning: object) -> bool:
    return isinstance(meaning, t.Index) and bool(meaning.variable and not meaning.variable.range)


def _are_independent(
    parser: Parser,
    named: list[t.Variable | t.Symbol],
    others: tuple[t.Variable, ...],
    inside: list[Term],
) -> bool:
    """Only then is an average over some variables the expectation given the others."""
    running = [p.binder.variable for x in inside for p in parts(x) if isinstance(p, t.Reduction)]
    if any(mentions_index(other, index) for other in others for index in running):
        return False
    averaged = [t.Variable(v.shape, v) if isinstance(v, t.Symbol) else v for v in named]
    for statement, binders in _statements(parser):
        if statement.property in ("independent", "iid") and not binders:
            first, second = (
                {_group_of(statement, each) for each in side} for side in (averaged, others)
            )
            if None not in first | second and first.isdisjoint(second):
                return True
    return False


def _group_of(statement: t.LawStatement, variable: t.Variable) -> int | None:
    binders = (statement.binder,) if statement.binder else ()
    for number, group in enumerate(statement.groups):
        if any(_covers(listed, binders, variable) for listed in group):
            return number
    return None
