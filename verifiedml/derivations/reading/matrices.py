"""Norms of matrices, and extreme eigenvalues and singular values."""

from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.reading.algebra import negative
from verifiedml.derivations.reading.nodes import Nodes, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Definition, Name
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.refusals import ShapeMismatch
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import GROUPING

# Under this name a document keeps the subscript that ‖A‖ has when it has none.
BARE_NORM = Name(r"\|")
_NORMS = {"F": "norm"} | dict.fromkeys(("2", "op", "Op", "sp", "spec"), "σmax")


def _word(script: Nodes) -> str:
    """A subscript's spelling without its font: max, \\max and \\mathrm{max} are one word."""
    return "".join(letters_of(text) if "{" in text else text for text in texts(script))


def default_norm(left: Nodes, body: Nodes) -> Nodes | None:
    """The subscript, if the two are the sides of a definition such as ‖A‖ = ‖A‖₂."""
    is_norm = left[0].text in (r"\|", r"\lVert")
    return body[-1].children if is_norm and body[:-1] == left and body[-1].text == "_" else None


def norm_named(parser: Parser, script: Nodes) -> str:
    """The operator that a matrix norm's subscript stands for."""
    default = parser.context.find(BARE_NORM)
    if not script and default and isinstance(default.meaning, Definition):
        script = default.meaning.body
    if _word(script) in _NORMS:
        return _NORMS[_word(script)]
    if script:
        raise ShapeMismatch(r"of the norms of a matrix, only \|A\|_F and \|A\|_2 are read")
    raise ShapeMismatch(
        r"\|A\| of a matrix may be \|A\|_F or \|A\|_2; "
        r"say which, as in `% vml: define \|A\| = \|A\|_2`"
    )


def extreme_value(parser: Parser, base: str) -> Term | None:
    """λ_max(A), σ_min(A) and so on, if that is what follows `base` and is no declared name."""
    start = parser.place
    scripts = parser.scripts() if base in (r"\lambda", r"\sigma") else []
    words = [_word(node.children).removeprefix("\\") for node in scripts if node.text == "_"]
    is_declared = any(
        each.name.subscript and any(word in str(each.name) for word in words)
        for each in parser.context.candidates(base)
    )
    if words not in (["max"], ["min"]) or parser.peek() not in GROUPING or is_declared:
        parser.place = start
        return None
    algebra, matrix = parser.algebra, parser.read(parser.take().children)
    role = f"the argument of {base}_{words[0]}"
    if matrix.shape == SCALAR:
        raise ShapeMismatch(f"{role} must be a matrix; declare {base}_{words[0]} if it is a number")
    if base == r"\lambda" and words == ["max"]:
        value = algebra.apply("λmax", matrix, role)
    elif base == r"\lambda":
        value = negative(algebra.apply("λmax", negative(matrix), role))
    elif words == ["max"]:
        value = algebra.apply("σmax", matrix)
    else:
        value = algebra.least_singular_value(matrix)
    powers = [node for node in scripts if node.text != "_"]
    return apply_scripts(parser, apply_scripts(parser, value, powers), parser.scripts())
