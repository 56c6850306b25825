"""Powers, transposes and entries."""

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.advice import Undeclared, is_word
from verifiedml.derivations.reading.algebra import describe
from verifiedml.derivations.reading.entrywise import entrywise
from verifiedml.derivations.reading.indices import index_parts, read_index
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.products import matrix_power
from verifiedml.derivations.reading.scope import Name
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.terms import ONE, SCALAR, Index, Range, Term

_WHOLE_AXIS = ([":"], [r"\cdot"], ["*"], [r"\bullet"])


def is_transpose(script: Node) -> bool:
    return script.text == "^" and texts(script.children) in ([r"\top"], ["T"])


def apply_scripts(parser: Parser, term: Term, scripts: list[Node]) -> Term:
    if not scripts:
        return term
    if Node("'") in scripts and not parser.context.scope.has_prime_as_transpose:
        raise Unreadable(
            r"a prime is read only on a name; write \frac{d}{dt}, or add `% vml: transpose '`"
        )
    if Node("'") in scripts and term.shape == SCALAR and not _is_inner_product(term):
        raise Unreadable(r"a prime on a scalar may be a derivative; write \frac{d}{dt}")
    scripts = [Node("^", (Node(r"\top"),)) if node.text == "'" else node for node in scripts]
    lowered = [node for node in scripts if node.text == "_"]
    raised = [node for node in scripts if node.text == "^"]
    if lowered and raised and ONE not in term.shape:
        first = raised[0]
        of_matrix = is_transpose(first) or first.children[0].text == "-" or scripts[0] is first
        if of_matrix:
            both = latex([first]), latex(lowered)
            raise Unreadable(
                "it is unclear whether the entry is taken first; "
                "write (A{0}){1} or (A{1}){0}".format(*both)
            )
    for node in lowered:
        term = _entry(parser, term, node.children)
    for node in raised:
        term = _raised(parser, term, node.children)
    return term


def _entry(parser: Parser, term: Term, script: Nodes) -> Term:
    axes = [axis for axis in (0, 1) if term.shape[axis] != ONE]
    parts = index_parts(script, len(axes))
    if len(parts) != len(axes):
        advice = "; write A_{i,:} for a row and A_{:,j} for a column" if len(axes) == 2 else ""
        raise ShapeMismatch(
            f"shape mismatch: {describe(term.shape)} has no entry {latex(script)}{advice}"
        )
    position: list[Index | None] = [ONE, ONE]
    for axis, part in zip(axes, parts, strict=True):
        if texts(part) in _WHOLE_AXIS and len(axes) == 2:
            position[axis] = None
        else:
            span = Range(ONE, term.shape[axis])
            position[axis] = index = read_index(parser, part, span)
            parser.context.note_range(index, span)
    row, column = position
    return t.Entry(
        (ONE if row else term.shape[0], ONE if column else term.shape[1]), term, row, column
    )


def _raised(parser: Parser, term: Term, script: Nodes) -> Term:
    written = texts(script)
    if written[-1] in (r"\top", "T") and written[:-1] in ([], ["-"]):
        if written[-1] == r"\top" or _letter_is_transpose(parser, term):
            term = parser.algebra.inverse(term) if written[:-1] else term
            return parser.algebra.apply("transpose", term)
    elif written[0] in (r"\odot", r"\circ") and written[1:]:
        exponent = parser.read(script[1:])
        return entrywise(parser.algebra, lambda x: parser.algebra.power(x, exponent), term)
    elif written in (["*"], [r"\star"], ["+"], ["-"], [r"\dagger"]):
        raise Unreadable(
            f"^{written[0]} is read only as part of a declared name, "
            rf"as in `% vml: let w^{written[0]} \in \mathbb{{R}}^d`"
        )
    elif written == ["("] and len(script[0].children) == 1:
        raise Unreadable(
            f"^{{{latex(script)}}} is read only as the index of a declared family; "
            "write a power without the brackets"
        )
    try:
        exponent = parser.read(script)
        return matrix_power(parser, term, exponent) or parser.algebra.power(term, exponent)
    except Undeclared as error:
        label = "if the superscript is a label or an index, declare the name with it"
        if is_word(written[0]):
            raise Unreadable(f"^{{{latex(script)}}} is not read as a power; {label}") from None
        raise Unreadable(f"{error}; but {label}") from None


def _is_inner_product(term: Term) -> bool:
    return isinstance(term, t.Binary) and term.left.shape != SCALAR


def _letter_is_transpose(parser: Parser, term: Term) -> bool:
    """T is an exponent only if it is declared as a number, and the base has powers."""
    declared = parser.context.find(Name("T"))
    if declared is None or term.shape[0] != term.shape[1]:
        return True
    if isinstance(declared.meaning, t.Symbol) and declared.meaning.shape != SCALAR:
        return True
    if term.shape != SCALAR or _is_inner_product(term):
        raise Unreadable(r"T is declared, so ^T may be a power; write ^\top for the transpose")
    return False
