"""Definitions that take a function as an argument, as the risk R(h) = E[ℓ(h(X), Y)] does."""

from dataclasses import replace
from itertools import pairwise

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.names import Match, look_up
from verifiedml.derivations.reading.nodes import Nodes, latex, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Declaration, Definition, Name, Scope
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.vocabulary import GROUPING, SCRIPTS


def applied_parameters(scope: Scope, parameters: list[Name], body: Nodes) -> frozenset[Name]:
    """Those that are named as an unknown function is, and that the body applies or passes on."""
    declared = filter(None, map(scope.find, parameters))
    return frozenset(
        each.name
        for each in declared
        if isinstance(each.meaning, t.Function)
        and not (each.family or each.subscripts)
        and _is_used_as_function(scope, each.name.base, body)
    )


def _is_used_as_function(scope: Scope, base: str, nodes: Nodes) -> bool:
    for head, bracket in pairwise(node for node in nodes if node.text not in SCRIPTS):
        takes_functions = any(
            isinstance(each.meaning, Definition) and each.meaning.function_parameters
            for each in scope.names.get(head.text, ())
        )
        is_passed = takes_functions and base in texts(bracket.children)
        if bracket.text in GROUPING and (head.text == base or is_passed):
            return True
    return any(_is_used_as_function(scope, base, node.children) for node in nodes)


def with_functions_passed(
    parser: Parser, match: Match, written: list[Nodes]
) -> tuple[Match, list[Nodes]]:
    """The definition with its functions filled in, and the arguments that it still takes."""
    name, definition = match.declaration.name, match.declaration.meaning
    assert isinstance(definition, Definition)
    if len(written) != len(definition.parameters):
        raise Unreadable(
            f"{name} takes {len(definition.parameters)} argument(s), not {len(written)}"
        )
    values = dict(zip(definition.parameters, written, strict=True))
    functions = tuple(
        _function_named(parser, parameter, values.pop(parameter))
        for parameter in definition.parameters
        if parameter in definition.function_parameters
    )
    filled = replace(definition, parameters=tuple(values), functions=functions)
    return replace(match, declaration=replace(match.declaration, meaning=filled)), [
        *values.values()
    ]


def _function_named(parser: Parser, parameter: Name, nodes: Nodes) -> Declaration:
    is_name = bool(nodes) and SCRIPTS.issuperset(texts(nodes[1:]))
    found = look_up(parser, nodes[0].text, list(nodes[1:])) if is_name else None
    if found and not (found.rest or found.indices or found.subscripts):
        meaning = found.declaration.meaning
        if isinstance(meaning, t.Function) or (
            isinstance(meaning, Definition) and meaning.parameters
        ):
            return replace(found.declaration, name=parameter)
    raise Unreadable(
        f"the {parameter} of this definition is a function; {latex(nodes)} is not the name of one, "
        "with no indices or parameters"
    )
