"""What `assume` can say of random symbols: their laws, independence and measurability."""

import re
from collections.abc import Iterator

from verifiedml.derivations import terms as t
from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading import laws
from verifiedml.derivations.reading.averaging import random_variable
from verifiedml.derivations.reading.cleaning import words_of
from verifiedml.derivations.reading.indices import Binding
from verifiedml.derivations.reading.nodes import Nodes, latex, split, structure, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.walking import mentions, mentions_index, parts
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import SCALAR

_KEYWORD = re.compile(
    r"(?: (?:is|are))?(?:(?P<mutually> mutually)? (?P<independent>independent|iid|i\.i\.d\.?)"
    r"(?P<of> of)?| ?-? ?(?P<measurable>measurable))(?= |$)"
)


def _at_keyword(tokens: list[Token]) -> tuple[list[Token], re.Match[str] | None, list[Token]]:
    """The tokens before the words of the directive's own language, those words, and the rest."""
    written = [f" {w}" if (w := words_of(x)) else " " * x.spaced + x.text for x in tokens]
    owners = [place for place, text in enumerate(written) for _ in text]
    found = _KEYWORD.search("".join(written))
    if found is None:
        return tokens, None, []
    first, last = owners[found.start()], owners[found.end() - 1]
    if (words := "".join(written[first : last + 1])).strip(" ,.") != found[0].strip(" ."):
        raise Unreadable(f'"{words.strip()}" is not read; write `independent` or `iid` alone')
    return tokens[:first], found, tokens[last + 1 :]


def is_about_laws(tokens: list[Token]) -> bool:
    return _at_keyword(tokens)[1] is not None or r"\sim" in _outside_brackets(tokens)


def _outside_brackets(tokens: list[Token]) -> Iterator[str]:
    depth = 0
    for token in tokens:
        depth += (token.text in "{([") - (token.text in "})]")
        if depth == 0:
            yield token.text


def read_about_laws(
    tokens: list[Token], clause: Nodes, text: str, parser: Parser
) -> list[Assumption]:
    """`clause` has the indices after `for`."""
    binding = Binding(parser, clause, hides=True) if clause else None
    before, keyword, after = _at_keyword(tokens)
    subjects, *law = split(structure(before), (r"\sim",))
    if len(law) > 1 or bool(after) != bool(keyword and keyword["of"]):
        raise Unreadable("give each law, and each statement of independence, a line of its own")
    if keyword and keyword["measurable"]:
        relations = _measurability(parser, subjects)
        return [Assumption(r, text, binding.binders() if binding else ()) for r in relations]
    groups = [_group(parser, item) for item in split(subjects)]
    relations = [r for written in law for group in groups for r in _law(parser, group, written)]
    if after:
        others = [v for item in split(structure(after)) for v in _group(parser, item)]
        sides = tuple(v for group in groups for v in group), tuple(others)
        relations.append(t.asserted(t.LawStatement(SCALAR, "independent", sides)))
    binders = binding.binders() if binding else ()
    found = [Assumption(relation, text, binders) for relation in relations]
    if keyword and not after:
        found.append(Assumption(t.asserted(_independence(groups, binders, keyword)), text))
    return found


def _group(parser: Parser, nodes: Nodes) -> tuple[t.Variable, ...]:
    """One random symbol, or several in brackets."""
    variables = []
    for item in split(nodes[0].children) if texts(nodes) == ["("] else [nodes]:
        variable = random_variable(parser, item)
        if variable is None:
            raise Unreadable(f"{latex(item) or 'nothing'} is not declared with `% vml: random`")
        variables.append(variable)
    return tuple(variables)


def _law(parser: Parser, group: tuple[t.Variable, ...], written: Nodes) -> list[t.Relation]:
    if len(group) > 1 or group[0].symbol.kind != "random":
        raise Unreadable("a law is that of one symbol that is declared `random`")
    law = laws.read_law(parser, written, group[0].shape)
    if law.name not in ("normal", "uniform"):
        parser.context.scope.discrete.setdefault(group[0].symbol, None)
    statement = t.LawStatement(SCALAR, "law", (group,), law=law)
    return [*laws.parameter_conditions(law), t.asserted(statement)]


def _independence(
    groups: list[tuple[t.Variable, ...]], binders: tuple[t.Binder, ...], keyword: re.Match[str]
) -> t.LawStatement:
    is_identical = keyword["independent"] != "independent"
    if len(binders) > 1 or any(binder.conditions for binder in binders):
        raise Unreadable("independence is read over one index, with no condition")
    binder = binders[0] if binders else None
    running = [g for g in groups if binder and any(mentions_index(v, binder.variable) for v in g)]
    if binder and not all(mentions_index(v, binder.variable) for group in running for v in group):
        raise Unreadable("in a bracket, every symbol or none must have the index")
    if (binder and not running) or (not binder and len(groups) < 2):
        raise Unreadable("write it as `X, Y independent` or `X_i independent for i = 1..n`")
    if running and len(groups) > 1 and not keyword["mutually"]:
        raise Unreadable(
            "it is unclear what is independent of what; write `(X_i, Y_i) independent`, "
            "`X_i independent of Y_i` or `X_i, Y_i mutually independent`"
        )
    if is_identical and len({tuple(v.shape for v in group) for group in groups}) > 1:
        raise Unreadable("symbols of different shapes cannot have the same law")
    if is_identical and any(v.symbol.kind == "filtration" for group in groups for v in group):
        raise Unreadable("a filtration has no law")
    return t.LawStatement(SCALAR, "iid" if is_identical else "independent", tuple(groups), binder)


def _measurability(parser: Parser, nodes: Nodes) -> list[t.Relation]:
    """From `x_t, y_t \\mathcal{F}_t`, perhaps with `is` or `are` before the σ-algebra."""
    start = max((at for at, node in enumerate(nodes) if node.is_name), default=0)
    subjects, algebra = nodes[:start], random_variable(parser, nodes[start:])
    for verb in (["i", "s"], ["a", "r", "e"]):
        subjects = subjects[: -len(verb)] if texts(subjects[-len(verb) :]) == verb else subjects
    if not algebra or algebra.symbol.kind != "filtration":
        raise Unreadable(r"write it as `x_t \mathcal{F}_t-measurable`, for a declared filtration")
    variables = [variable for item in split(subjects) for variable in _group(parser, item)]
    if any(variable.symbol.kind == "filtration" for variable in variables):
        raise Unreadable("one filtration is not compared with another")
    return [
        t.asserted(t.LawStatement(SCALAR, "measurable", ((variable,), (algebra,))))
        for variable in variables
    ]


def kind_of(formula: t.Term) -> t.SymbolKind:
    """That of a new symbol which the formula defines."""
    return "random" if any(t.random_variables(formula)) else "fixed"


def refuse_fixed_name(assumed: t.Relation) -> None:
    """`z = X + Y` with a fixed z would make X + Y constant, which is hardly ever meant."""
    match assumed:
        case t.Relation(t.ForAll(subgradient=(_, name)) as formula):
            pass
        case t.Relation(name, "=", formula) if not isinstance(formula, t.Expectation):
            pass
        case _:
            return
    if kind_of(formula) == "fixed" or kind_of(name) == "random":
        return
    if isinstance(name, t.IndexValue) and isinstance(formula, t.Optimisers):
        raise Unreadable("the best index is random here, but the one that equals it is fixed")
    if symbol := _named_symbol(name):
        raise Unreadable(f"{symbol.name} equals what is random; declare it with `random`")


def _named_symbol(side: t.Term) -> t.Symbol | None:
    """The x of x, of its entry xᵢ, and of the increment xₜ₊₁ − xₜ."""
    match side:
        case t.Variable():
            return side.symbol
        case t.Entry():
            return _named_symbol(side.matrix)
        case t.Binary(operator="-") if _named_symbol(side.left) is _named_symbol(side.right):
            return _named_symbol(side.left)
    return None


def refuse_unclear_randomness(side: t.Term) -> None:
    """Where a random value is put into an expectation, or is itself varied."""
    for part in parts(side):
        if isinstance(part, t.Derivative) and part.variable.symbol.is_random:
            raise Unreadable(
                rf"a derivative in the random {part.variable.symbol.name} is not read; "
                r"write \nabla f(x) or f'(x)"
            )
        if isinstance(part, t.Average):
            means = (inner for inner in parts(part.body) if isinstance(inner, t.Expectation))
            if any(mentions(m, part.symbol) and kind_of(m.body) == "fixed" for m in means):
                raise Unreadable(
                    f"an inner expectation may or may not average over {part.symbol.name} again; "
                    "give it a subscript with a law"
                )
        if isinstance(part, t.At) and part.symbol.is_random:
            raise Unreadable(f"the random {part.symbol.name} cannot be set to a value")
        if isinstance(part, t.At) and any(t.random_variables(part.value)):
            means = (inner for inner in parts(part.body) if isinstance(inner, t.Expectation))
            if any(mentions(mean, part.symbol) for mean in means):
                raise Unreadable(
                    f"a random value is put for {part.symbol.name} within an expectation, which "
                    "may or may not average over it; write that expectation out"
                )
