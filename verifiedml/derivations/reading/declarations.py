"""The directives that change the scope: size, let, function, define and assume."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import cast

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import has_symbol
from verifiedml.derivations.documents.items import Directive
from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading.classes import names_a_class, read_classes
from verifiedml.derivations.reading.cleaning import TEXT, clean_directive
from verifiedml.derivations.reading.conditions import read_membership
from verifiedml.derivations.reading.context import Context
from verifiedml.derivations.reading.densities import declare_densities
from verifiedml.derivations.reading.derivatives import BARE_NABLA
from verifiedml.derivations.reading.domains import Domain, read_domain, read_space
from verifiedml.derivations.reading.dots import is_dots, monotone
from verifiedml.derivations.reading.expressions import TermParser
from verifiedml.derivations.reading.functionals import applied_parameters
from verifiedml.derivations.reading.indices import ORDERS, Binding, is_range, read_range
from verifiedml.derivations.reading.matrices import BARE_NORM, default_norm
from verifiedml.derivations.reading.matrix_properties import stated_properties
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Nodes, latex, split, split_at, structure, texts
from verifiedml.derivations.reading.optima import names_optimisers, optimisers
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.random_dependence import hidden_by_a_tie
from verifiedml.derivations.reading.randomness import (
    is_about_laws,
    kind_of,
    read_about_laws,
    refuse_fixed_name,
)
from verifiedml.derivations.reading.recursions import declare_family, recursive_name
from verifiedml.derivations.reading.relations import (
    comparisons,
    read_in,
    read_relation,
)
from verifiedml.derivations.reading.scope import Broken, Declaration, Definition, Fact, Name, Scope
from verifiedml.derivations.reading.set_declarations import declare_sets
from verifiedml.derivations.reading.signs import signs_in
from verifiedml.derivations.reading.spellings import arguments_in, as_one_name
from verifiedml.derivations.reading.universals import RealRange, bind_reals, real_ranges
from verifiedml.derivations.reading.walking import check_size, parts
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.vocabulary import GAPS, GROUPING, LAYOUTS, OPTIMISERS

_AFTER_THE_NAMES = r"\in", r"\subseteq", r"\subset", "=", ":", "("
_Reader = Callable[[Parser], list[t.Relation]]


def find_word(tokens: list[Token], word: str) -> tuple[int, int] | None:
    """Where a word of the directive's own language starts and ends, outside braces."""
    depth = 0
    for start, token in enumerate(tokens):
        depth += token.text.startswith(("{", r"\begin{")) - token.text.startswith(("}", r"\end{"))
        if depth == 0 and token.text == f"{TEXT}{word}}}":
            return start, start + 1
        if depth == 0 and token.text == word[0] and token.spaced:
            end = start + len(word)
            letters = tokens[start:end]
            if (
                [letter.text for letter in letters] == list(word)
                and not any(letter.spaced for letter in letters[1:])
                and (end == len(tokens) or tokens[end].spaced)
            ):
                return start, end
    return None


def _split_for(tokens: list[Token]) -> tuple[list[Token], Nodes]:
    """The directive up to its `for` clause, and that clause."""
    head, clause = split_tokens_at_for(tokens)
    return head, structure(clause)


def split_tokens_at_for(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    signs = [(place, place + 1) for place, token in enumerate(tokens) if token.text == r"\forall"]
    found = find_word(tokens, "for") or next(iter(signs), None)
    if found is None:
        return tokens, []
    head, clause = tokens[: found[0]], tokens[found[1] :]
    if (word := find_word(clause, "all")) and word[0] == 0:
        clause = clause[word[1] :]
    while head and (head[-1].text == "," or head[-1].text in GAPS):
        head = head[:-1]
    if not clause:
        raise Unreadable("`for` needs indices with their ranges, as in `for i = 1..n`")
    return head, clause


def _family(parser: Parser, clause: Nodes) -> dict[Name, t.Binder]:
    if not clause:
        return {}
    binding = Binding(parser, clause, hides=True)
    binders = binding.binders()
    for binder in binders:
        span = _range_of(binder)
        if binder.conditions or any(e.variable and e.variable.range for e in (span.low, span.high)):
            raise Unreadable(
                "the ranges of a family run between sizes or numbers, with no conditions"
            )
    return dict(zip(binding.names, binders, strict=True))


def _range_of(binder: t.Binder) -> t.Range:
    assert binder.variable.range
    return binder.variable.range


def _member(nodes: Nodes, family: dict[Name, t.Binder]) -> tuple[Name, list[Name]]:
    name, indices = declared_name(as_one_name(nodes), family)
    if len(set(indices)) < len(indices) or (family and not indices):
        raise Unreadable(f"{latex(nodes)} must have indices of the `for` clause, each once")
    return name, indices


def _size(scope: Scope, tokens: list[Token], text: str) -> None:
    for name in [declared_name(part)[0] for part in split(structure(tokens))]:
        old = scope.find(name)
        meaning = old.meaning if old else None
        if old and isinstance(meaning, t.Index) and meaning.variable and not meaning.variable.range:
            # Any size is as good as another, and the shapes declared so far keep their meaning.
            scope.drop_facts_about(old)
        else:
            scope.declare(Declaration(name, t.Index(t.IndexVariable(str(name)))))


def _let(scope: Scope, tokens: list[Token], text: str, kind: t.SymbolKind = "fixed") -> None:
    head, clause = _split_for(tokens)
    cut = next((place for place, token in enumerate(head) if token.text == r"\in"), None)
    if cut is None:
        raise Unreadable(
            rf"write it as `{'let' if kind == 'fixed' else kind} x \in \mathbb{{R}}^d`"
        )
    parser = TermParser(Context(scope))
    family = _family(parser, clause)
    members = [_member(part, family) for part in split(structure(head[:cut]))]
    if unused := set(family) - {index for _, indices in members for index in indices}:
        raise Unreadable(f"no name has the index {min(map(str, unused))}")
    written = head[cut + 1 :]
    if kind == "fixed" and not family and (nodes := _range_in(written)):
        span = read_range(parser, nodes)
        for name, _ in members:
            scope.declare(Declaration(name, t.Index(t.IndexVariable(str(name), span))))
        return
    for name, indices in members:
        parser = TermParser(Context(scope))
        family = _family(parser, clause)
        parser.context.used.clear()
        choices = read_range(parser, n) if (n := _range_in(written)) else None
        if choices:
            domain = Domain.of_index(choices, is_open=kind == "fixed" and choices.high == t.ENDLESS)
        else:
            domain = read_domain(parser, written)
        binders = tuple(family[index] for index in indices)
        symbol = t.Symbol(str(name), domain.shape, tuple(map(_range_of, binders)), kind)
        if domain.is_whole or domain.two_numbers():
            scope.whole.add(symbol)
        if choices and not symbol.is_random:
            scope.labels[symbol] = choices
        if symbol.is_random and (choices or domain.members):
            scope.discrete[symbol] = choices
            if pair := domain.two_numbers():
                scope.two_valued[symbol] = pair
        if domain.uses_index([b.variable for b in family.values() if b not in binders]):
            raise Unreadable(f"the set of {name} depends on an index that {name} does not have")
        variable = t.Variable(symbol.shape, symbol, tuple(t.Index(b.variable) for b in binders))
        declaration = Declaration(name, symbol)
        if domain.labelled:
            if binders or symbol.is_random:
                raise Unreadable("declare each member of a class of functions with its own `let`")
            declaration = Declaration(name, domain.labelled, label=variable)
        bounds = {used for used in parser.context.used if not isinstance(used.meaning, t.Index)}
        about = frozenset({declaration, *bounds})
        relations = domain.relations(variable)
        for relation in relations:
            refuse_fixed_name(relation)
        scope.declare(declaration)
        scope.add(Fact(Assumption(each, text, binders), about, lasting=True) for each in relations)


def _event(scope: Scope, tokens: list[Token], text: str) -> None:
    """An event stands for its indicator."""
    head = _split_for(tokens)[0]
    if not head:
        raise Unreadable("write it as `event A, B`")
    domain = [head[0].reading(each) for each in (r"\in", r"\{", "0", ",", "1", r"\}")]
    _let(scope, [*head, *domain, *tokens[len(head) :]], text, "event")


def _filtration(scope: Scope, tokens: list[Token], text: str) -> None:
    head, clause = _split_for(tokens)
    family = _family(TermParser(Context(scope)), clause)
    if len(family) != 1:
        raise Unreadable(r"write it as `filtration \mathcal{F}_t for t = 0..T`")
    name, ranges = _member(structure(head), family)[0], tuple(map(_range_of, family.values()))
    scope.declare(Declaration(name, t.Symbol(str(name), t.SCALAR, ranges, "filtration")))


def _range_in(tokens: list[Token]) -> Nodes | None:
    try:
        nodes = structure(tokens)
    except Unreadable:
        # Such as a half-open interval.
        return None
    return nodes if is_range(nodes) else None


def _function(scope: Scope, tokens: list[Token], text: str) -> None:
    head, clause = _split_for(tokens)
    parts, marks = split_at(structure(head), (":", r"\to"))
    if marks != [":", r"\to"]:
        raise Unreadable(r"write it as `function f: \mathbb{R}^d \to \mathbb{R}`")
    parser = TermParser(Context(scope))
    shapes = tuple(read_space(parser, part) for part in split(parts[1], (r"\times",)))
    shape, family = read_space(parser, parts[2]), _family(parser, clause)
    for nodes in split(parts[0]):
        name, indices = _member(nodes, family)
        subscripts = _subscripts(scope, name)
        symbols = [each.meaning for each in subscripts if isinstance(each.meaning, t.Symbol)]
        arguments = shapes + tuple(symbol.shape for symbol in symbols)
        ranges = tuple(_range_of(family[index]) for index in indices)
        function = t.Function(str(name), arguments, shape, ranges)
        scope.declare(Declaration(name, function, subscripts))


def _subscripts(scope: Scope, function: Name) -> tuple[Declaration, ...]:
    """The symbols that make up its subscript, if that is all it has. In F_X, X is a label."""
    parts = function.subscript.parts if function.subscript else ()
    symbols = {
        str(each.name): each
        for declarations in (scope.names.values() if parts else ())
        for each in declarations
        if isinstance(each.meaning, t.Symbol) and each.meaning.kind == "fixed" and not each.family
    }
    found = tuple(symbols[part] for part in parts if part in symbols)
    return found if len(found) == len(parts) else ()


def _define(scope: Scope, tokens: list[Token], text: str) -> None:
    head, clause = _split_for(tokens)
    sides = split(structure(head), ("=",))
    if len(sides) != 2 or not all(sides):
        raise Unreadable("write it as `define NAME = TERM`, with one equals sign")
    left, body = sides
    if script := default_norm(left, body):
        scope.declare(Declaration(BARE_NORM, Definition(script, (), (), (), {})))
        return
    if texts(left) == [r"\nabla"] and texts(body) == [r"\nabla", "_"]:
        scope.declare(Declaration(BARE_NABLA, Definition(body[1].children, (), (), (), {})))
        return
    if body[0].text in OPTIMISERS:
        _define_optimiser(scope, left, body, clause)
        _assume(scope, tokens, text)
        return
    if clause and (recursive := recursive_name(scope, left, body)):
        if not scope.find(recursive):
            declare_family(scope, recursive, left, body, clause)
        _assume(scope, tokens, text)
        return
    parameters: list[Name] = []
    if left[-1].text in GROUPING:
        parameters = [declared_name(part)[0] for part in arguments_in(left[-1].children)]
        left = left[:-1]
    parser = TermParser(Context(scope))
    family = _family(parser, clause)
    name, indices = _member(left, family)
    if len(indices) < len(family) or len({*parameters, *indices}) < len(parameters + indices):
        raise Unreadable("each index and parameter must stand once on the left of the definition")
    earlier = scope.find(name)
    parser.context.is_trial = True
    functions = applied_parameters(scope, parameters, body)
    for parameter in parameters:
        namesake = scope.find(parameter)
        meaning = namesake.meaning if namesake else None
        if namesake and parameter in functions:
            assert isinstance(meaning, t.Function)
            parser.context.bind(parameter, meaning, namesake.label)
        else:
            shape = meaning.shape if isinstance(meaning, t.Symbol) else t.SCALAR
            parser.context.bind(parameter, t.Symbol(str(parameter), shape))
    try:
        check_size(parser.read(body))
    except ShapeMismatch:
        # A parameter's shape is known only at a call, so a mismatch here shows nothing.
        if not parameters:
            raise
    if earlier in parser.context.used:
        raise Unreadable(f"{name} is defined in terms of itself; give the new value another name")
    ranges = tuple(_range_of(family[index]) for index in indices)
    names = dict(scope.names)
    definition = Definition(body, tuple(indices), ranges, tuple(parameters), names, functions)
    subscripts = _subscripts(scope, name) if parameters else ()
    # Only a symbol that the formula uses can be set to another value.
    is_used = parser.context.used.issuperset(subscripts)
    scope.declare(Declaration(name, definition, subscripts if is_used else ()))


def _define_optimiser(scope: Scope, left: Nodes, body: Nodes, clause: Nodes) -> None:
    """Declares a point or an index that can be one of the optimisers."""

    def read(parser: Parser) -> Declaration:
        family = _family(parser, clause)
        name, indices = _member(left, family)
        optimal = optimisers(parser, body)
        assert optimal
        if isinstance(optimal.problem, t.Optimum):
            ranges = tuple(_range_of(family[index]) for index in indices)
            return Declaration(name, t.Symbol(str(name), optimal.shape, ranges, kind_of(optimal)))
        if family or kind_of(optimal) == "random":
            raise Unreadable("an index that is random, or one of a family, is not defined so")
        return Declaration(
            name, t.Index(t.IndexVariable(str(name), _range_of(optimal.problem.binder)))
        )

    declaration, used = read_in(scope, read)
    if scope.find(declaration.name) in used:
        raise Unreadable(f"{declaration.name} is defined in terms of itself; give it another name")
    scope.declare(declaration)


def _set(scope: Scope, tokens: list[Token], text: str) -> None:
    found = ((word, find_word(tokens, word)) for word in ("convex", "finite"))
    kind, end = next(((w, at[0]) for w, at in found if at and at[1] == len(tokens)), ("", None))
    declare_sets(scope, TermParser(Context(scope)), structure(tokens[:end]), kind, text)


def _assume(scope: Scope, tokens: list[Token], text: str) -> None:
    head, clause = split_tokens_at_for(tokens)
    if is_about_laws(head):
        found, used = read_in(scope, partial(read_about_laws, head, structure(clause), text))
        scope.add(Fact(assumption, frozenset(used)) for assumption in found)
        return
    if not clause and (chain := _dotted_chain(head)):
        found, used = read_in(scope, partial(_monotone, *chain, text))
        scope.add(Fact(assumption, frozenset(used)) for assumption in found)
        return
    reals, indices = real_ranges(scope, head, clause)
    facts = []
    for reader in _readers(head):
        found, used = read_in(scope, partial(_quantified, reader, structure(indices), reals, text))
        for assumption in found:
            refuse_fixed_name(assumption.relation)
            if reason := hidden_by_a_tie(assumption, scope.assumptions):
                raise Unreadable(reason)
        facts += [Fact(assumption, frozenset(used)) for assumption in found]
    if len(facts) == 1 and signs_in(head) == ["="] and not reals:
        with suppress(Unreadable):
            facts = [replace(facts[0], solves=_solved(scope, facts[0], head, structure(indices)))]
    scope.add(facts)


def _dotted_chain(head: list[Token]) -> tuple[list[Nodes], list[str]] | None:
    if len(signs_in(head)) < 2 or not ORDERS.issuperset(signs_in(head)):
        return None
    sides, orders = split_at(structure(head), ORDERS - {"≠"})
    return (sides, orders) if any(map(is_dots, sides)) else None


def _monotone(sides: list[Nodes], orders: list[str], text: str, parser: Parser) -> list[Assumption]:
    """A number at the end, as in λ₁ ≥ ⋯ ≥ λₙ > 0, bounds the term before it."""
    found = []
    if sides[-1] and all(node.is_number for node in sides[-1]):
        found.append(Assumption(read_relation(parser, sides[-2], orders[-1], sides[-1]), text))
        sides, orders = sides[:-1], orders[:-1]
    if sides[0] and all(node.is_number for node in sides[0]) and not is_dots(sides[1]):
        found.append(Assumption(read_relation(parser, sides[0], orders[0], sides[1]), text))
        sides, orders = sides[1:], orders[1:]
    left, right, binder = monotone(parser, sides, orders)
    return [Assumption(t.Relation(left, cast(t.Order, orders[0]), right), text, (binder,)), *found]


def _solved(
    scope: Scope, fact: Fact, equation: list[Token], clause: Nodes
) -> tuple[Declaration, Definition] | None:
    """The symbol that an equation gives in full, or entry by entry, and its formula."""
    assert fact.assumption is not None
    left, *right = split(structure(equation), ("=",))
    family = _family(TermParser(Context(scope)), clause)
    indices = _member(left, family)[1]
    ranges = tuple(_range_of(family[index]) for index in indices)
    relation = fact.assumption.relation
    is_entry = isinstance(relation.left, t.Entry)
    subject = relation.left.matrix if isinstance(relation.left, t.Entry) else relation.left
    named = subject.symbol if isinstance(subject, t.Variable) else None
    declaration = next((each for each in fact.about if each.meaning is named), None)
    symbol = declaration.meaning if declaration else None
    # One such as g = ∇f(x) names a point.
    has_derivative = any(isinstance(part, t.Derivative) for part in parts(relation.right))
    if not (declaration and isinstance(symbol, t.Symbol)) or has_derivative or len(right) != 1:
        return None
    axes = tuple(t.Range(t.ONE, size) for size in symbol.shape if size != t.ONE)
    if not len(family) == len(indices) == len(axes if is_entry else symbol.family):
        return None
    if is_entry and (symbol.family or ranges != axes):
        return None
    return declaration, Definition(right[0], tuple(indices), ranges, (), dict(scope.names))


def _readers(head: list[Token]) -> list[_Reader]:
    """One for each thing that an `assume` says."""
    if properties := stated_properties(head):
        return [properties]
    if not signs_in(head) and names_a_class(head):
        return [partial(read_classes, tokens=head)]
    while word := find_word(head, "and"):
        head = [*head[: word[0]], head[word[0]].reading(","), *head[word[1] :]]
    if signs_in(head) == [r"\in"] and not names_optimisers(head):
        return [partial(read_membership, fact=head)]
    return [
        _one(partial(read_relation, left=left, operator=operator, right=right))
        for left, operator, right in comparisons(structure(head))
    ]


def _one(reader: Callable[[Parser], t.Relation]) -> _Reader:
    return lambda parser: [reader(parser)]


def _quantified(
    reader: _Reader, indices: Nodes, reals: list[RealRange], text: str, parser: Parser
) -> list[Assumption]:
    binding = Binding(parser, indices, hides=True) if indices else None
    symbols, conditions = bind_reals(parser, reals)
    relations = reader(parser)
    for each in relations if conditions else ():
        if isinstance(each.left, t.InClass) and not has_symbol(each.left, symbols):
            raise Unreadable(
                "a class holds on the whole space; on a subset, assume its inequality instead"
            )
    if symbols:
        # What does not speak of the variables, such as L > 0, holds as it is if they are free.
        relations = [
            t.asserted(t.ForAll(t.SCALAR, symbols, conditions, each))
            if conditions or has_symbol(each.left, symbols) or has_symbol(each.right, symbols)
            else each
            for each in relations
        ]
    binders = binding.binders() if binding else ()
    return [Assumption(relation, text, binders) for relation in relations]


def _layout(scope: Scope, tokens: list[Token], text: str) -> None:
    if text.strip() not in LAYOUTS:
        raise Unreadable(f"a layout is one of {', '.join(LAYOUTS)}")
    scope.layout = text.strip()


def _density(scope: Scope, tokens: list[Token], text: str) -> None:
    head, clause = _split_for(tokens)
    parser = TermParser(Context(scope))
    _family(parser, clause)
    declare_densities(parser, structure(head))


def _transpose(scope: Scope, tokens: list[Token], text: str) -> None:
    if [token.text for token in tokens] != ["'"]:
        raise Unreadable("write it as `transpose '`")
    scope.has_prime_as_transpose = True


DECLARING: dict[str, Callable[[Scope, list[Token], str], None]] = {
    "size": _size,
    "let": _let,
    "random": partial(_let, kind="random"),
    "event": _event,
    "filtration": _filtration,
    "function": _function,
    "set": _set,
    "density": _density,
    "define": _define,
    "assume": _assume,
    "layout": _layout,
    "transpose": _transpose,
}


def declare(scope: Scope, directive: Directive) -> None:
    tokens = clean_directive(directive.tokens)
    if tokens and tokens[-1].text in (".", ",", ";"):
        tokens.pop()
    DECLARING[directive.keyword](scope, tokens, directive.argument)


def cast_doubt(scope: Scope, directive: Directive) -> None:
    """Keeps the steps that an unread directive could bear on from being judged without it."""
    reason = f"it may depend on the directive at {directive.place.location}, which was not read"
    tokens = clean_directive(directive.tokens)
    if found := find_word(tokens, "for"):
        tokens = tokens[: found[0]]
    is_assumption = directive.keyword == "assume"
    if not is_assumption:
        ends = [at for at, token in enumerate(tokens) if token.text in _AFTER_THE_NAMES]
        tokens = tokens[: ends[0]] if ends else tokens
    bases: set[str] = set()
    with suppress(Unreadable):
        nodes = structure(tokens)
        heads = tuple(part[0] for part in split(nodes) if part and part[0].is_name)
        bases = _bases(scope, nodes) if is_assumption else set(texts(heads))
    if directive.keyword not in DECLARING:
        bases = set()
    elif not is_assumption:
        for base in bases:
            if not scope.find(Name(base)):
                scope.declare(Declaration(Name(base), Broken(reason)))
    about = [each for base in bases & set(scope.names) or scope.names for each in scope.names[base]]
    scope.doubt(about, reason, lasting=not is_assumption)


def _bases(scope: Scope, nodes: Nodes) -> set[str]:
    """The letters in the nodes, and in the definitions that they may stand for."""
    found: set[str] = set()
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        waiting += node.children
        if node.text not in found:
            found.add(node.text)
            for declaration in scope.names.get(node.text, ()):
                if isinstance(declaration.meaning, Definition):
                    waiting += declaration.meaning.body
    return found
