r"""Assumptions such as `f convex and L-smooth`."""

import re
from typing import NamedTuple

from verifiedml.derivations import terms as t
from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading.algebra import number, scalar
from verifiedml.derivations.reading.cleaning import words_of
from verifiedml.derivations.reading.names import look_up
from verifiedml.derivations.reading.nodes import Nodes, latex, split, structure, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Definition
from verifiedml.derivations.reading.sets import applied
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.vocabulary import GROUPING, SCRIPTS

# Each class by its words, with whether a constant stands before them.
_CLASSES: dict[str, tuple[t.FunctionClass, bool]] = {
    "convex": ("convex", False),
    "stronglyconvex": ("convex", True),
    "concave": ("concave", False),
    "stronglyconcave": ("concave", True),
    "smooth": ("smooth", True),
    "Lipschitz": ("Lipschitz", True),
    "Lipschitzcontinuous": ("Lipschitz", True),
    "differentiable": ("differentiable", False),
}
_WORDS = re.compile("-?(" + "|".join(sorted(_CLASSES, key=len, reverse=True)) + ")")
_ONLY_WORDS = re.compile(f"(is|are|and|,|{_WORDS.pattern})*")


class _Property(NamedTuple):
    """The words of a class, and all that stands between them and the class before."""

    before: list[Token]
    words: str


def names_a_class(tokens: list[Token]) -> bool:
    return bool(_WORDS.search(_spelled(tokens)[0]))


def read_classes(parser: Parser, tokens: list[Token]) -> list[t.Relation]:
    """That each function is in each class, and that the constants are positive."""
    first, *others = _properties(tokens)
    functions, written = _functions(structure(_without_verb(first.before)))
    if written and written[0].text == "(" and _are_names(written[0].children):
        name = latex(functions[-1])
        raise Unreadable(f"write {name} without {latex(written[:1])}, or the argument as \\cdot")
    constants = [written, *(structure(each.before) for each in others)]
    classes: list[tuple[t.FunctionClass, t.Term]] = []
    relations = []
    for (_, words), nodes in zip([first, *others], constants, strict=True):
        kind, has_constant = _CLASSES[words]
        if has_constant != bool(nodes):
            raise _misspelled()
        constant = scalar(parser.read(nodes), "the constant of a class") if nodes else number(0)
        classes.append((kind, constant))
        relations += [t.Relation(constant, ">", number(0))] if nodes else []
    for function in functions:
        symbol, body = applied(parser, function, _argument_shape(parser, function))
        relations += [t.asserted(t.InClass(t.SCALAR, symbol, body, *each)) for each in classes]
    return relations


def _spelled(tokens: list[Token]) -> tuple[str, list[int]]:
    """The letters, with # for a command, and the place of the token that each comes from."""
    letters = [
        (words_of(token) or (token.text if len(token.text) == 1 else "#")).replace(" ", "")
        for token in tokens
    ]
    return "".join(letters), [at for at, text in enumerate(letters) for _ in text] + [len(tokens)]


def _properties(tokens: list[Token]) -> list[_Property]:
    for words in filter(None, map(words_of, tokens)):
        letters = words.replace(" ", "")
        if _WORDS.search(letters) and not _ONLY_WORDS.fullmatch(letters):
            raise Unreadable(f'"{words}" is not a class that is read; {_misspelled()}')
    text, places = _spelled(tokens)
    found: list[_Property] = []
    end = 0
    for match in _WORDS.finditer(text):
        start = end + len(re.findall("^(?:,|and)*", text[end : match.start()])[0]) if found else 0
        found.append(_Property(tokens[places[start] : places[match.start()]], match[1]))
        end = match.end()
    if end < len(text):
        raise _misspelled()
    return found


def _without_verb(tokens: list[Token]) -> list[Token]:
    text, places = _spelled(tokens)
    # In f_i s-smooth there is no verb.
    verb = re.search("(?<![_^])(is|are)", text[1:])
    return tokens[: places[verb.start() + 1]] + tokens[places[verb.end() + 1] :] if verb else tokens


def _functions(nodes: Nodes) -> tuple[list[Nodes], Nodes]:
    """The functions that are listed, and what follows the last."""
    *functions, last = split(nodes)
    end = 1
    while end < len(last) and (last[end].text in SCRIPTS or _place_of_dot(last[end:]) is not None):
        end += 1
    functions.append(last[:end])
    if not all(function and function[0].is_name for function in functions):
        raise _misspelled()
    return functions, last[end:]


def _are_names(nodes: Nodes) -> bool:
    """As the arguments in `f(x) L-smooth` are, which must not become a factor of the constant."""
    return all(
        item and item[0].is_name and SCRIPTS.issuperset(texts(item[1:]))
        for item in split(nodes, (",", ";"))
    )


def _place_of_dot(nodes: Nodes) -> int | None:
    r"""Which argument is \cdot, if the nodes start with a bracket that has one."""
    arguments = split(nodes[0].children, (",", ";")) if nodes[0].text in GROUPING else []
    return next((at for at, each in enumerate(arguments) if texts(each) == [r"\cdot"]), None)


def _argument_shape(parser: Parser, function: Nodes) -> t.Shape:
    scripts = [node for node in function[1:] if node.text in SCRIPTS]
    match = look_up(parser, function[0].text, scripts)
    meaning, place = match and match.declaration.meaning, _place_of_dot(function[-1:]) or 0
    if isinstance(meaning, t.Function) and place < len(meaning.arguments):
        return meaning.arguments[place]
    if not (isinstance(meaning, Definition) and place < len(meaning.parameters)):
        raise Unreadable(f"{latex(function)} is no function; declare it with `function`")
    parameter = meaning.parameters[place]
    for namesake in meaning.names.get(parameter.base, ()):
        if namesake.name == parameter and isinstance(namesake.meaning, t.Symbol):
            return namesake.meaning.shape
    raise Unreadable(
        f"the shape of the argument of {latex(function)} is unknown; "
        f"declare {parameter} with `let` before the definition"
    )


def _misspelled() -> Unreadable:
    return Unreadable(
        r"write it as `f convex`, `f \mu-strongly convex and L-smooth` or `f G-Lipschitz`"
    )
