"""What to tell the author of a name that is not declared.

A `let` is offered only where a number is a fair reading. An operator that is declared as one would
commute with everything, and false steps would be proved.
"""

import re

from verifiedml.derivations.reading.context import range_text
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Name
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import Index
from verifiedml.derivations.vocabulary import DIFFERENCES, GREEK, GROUPING, UNSUPPORTED

_ORDERS_OF_GROWTH = frozenset({"O", "o", r"\Theta", r"\Omega"})


class Undeclared(Unreadable):
    """A name that would be read if it were declared with `let`."""


def letters_of(base: str) -> str:
    """The name without its fonts and accents."""
    return base.rpartition("{")[2].rstrip("}")


def is_word(base: str) -> bool:
    """Such as \\mathrm{KL}."""
    letters = letters_of(base)
    return len(letters) > 1 and letters[0] != "\\"


def known_operator(base: str) -> str:
    """Why the name is not read, if it is a standard operator in any font."""
    while base not in UNSUPPORTED and base.count("{") > 1:
        base = base.partition("{")[2][:-1]
    return f"{base} is not supported: {UNSUPPORTED[base]}" if base in UNSUPPORTED else ""


def applied_operator(base: str) -> str:
    """Why the name is not read before a bracket, if it is mostly an operator there."""
    if letters_of(base) in ("E", "P"):
        return UNSUPPORTED[r"\mathbb{E}"]
    return "orders of growth are not read" if letters_of(base) in _ORDERS_OF_GROWTH else ""


def undeclared(parser: Parser, base: str, scripts: list[Node]) -> Unreadable:
    """The refusal of a name, with a declaration to paste if there is a safe one."""
    if objection := known_operator(base):
        return Unreadable(objection)
    if base[0] == "\\" and base not in GREEK and "{" not in base:
        return Unreadable(f"unknown notation {base}; if it is a macro, define it in the document")
    decorations = [
        node
        for node in scripts
        if node.text != "^" or texts(node.children) in (["*"], [r"\star"], ["("])
    ]
    name = latex([Node(base), *decorations])
    is_transposed = any(texts(node.children) == [r"\top"] for node in scripts)
    if not is_transposed and (doubt := _why_no_number(parser, base, name)):
        return Unreadable(f"{name} is not declared; {doubt}")
    clauses = [clause for node in decorations for clause in _ranges_in(parser, node.children)]
    family = f" for {', '.join(clauses)}" if clauses else ""
    advice = rf"add `% vml: let {name} \in \mathbb{{R}}{family}`, with its shape"
    if Node("'") in scripts and parser.context.candidates(base):
        advice = f"for a transpose, add `% vml: transpose '`, or else {advice}"
    elif any(other.family for other in parser.context.candidates(base)):
        advice = f"the family {base} needs its indices, or else {advice}"
    return Undeclared(f"{name} is not declared; {advice}, or `define` it if it is a formula")


def _why_no_number(parser: Parser, base: str, name: str) -> str:
    product = r"for a product, write \cdot after it"
    letters = letters_of(base)
    if parser.peek() in GROUPING:
        if objection := applied_operator(base):
            return f"{objection}; {product}"
        # f'(x) is the derivative of f.
        name = name.replace("'", "")
        return (
            f"for a function, give its formula as in `% vml: define {name}(t) = ...`, or declare "
            f"it with `function` if the step holds for every smooth one; {product}"
        )
    if parser.at_factor() and (
        base in DIFFERENCES or base == "d" or letters == "E" or is_word(base)
    ):
        return f"an operator, a difference or a differential is not read; {product}"
    if is_word(base) and (not re.fullmatch(r"[A-Za-z]\w*", letters) or letters.startswith("const")):
        return "words are not read as a term; write the term out"
    if base.startswith(r"\mathbb{"):
        return "sets are not read"
    return ""


def _ranges_in(parser: Parser, script: Nodes) -> list[str]:
    clauses = []
    for node in script[0].children if texts(script) == ["("] else script:
        found = parser.context.find(Name(node.text))
        if found and isinstance(found.meaning, Index) and found.meaning.variable:
            span = found.meaning.variable.range
            if span or parser.context.is_local(found):
                clauses.append(f"{node.text} = {range_text(span) if span else '1..n'}")
    return clauses
