"""Which factors are integrals, densities or what is made of them."""

from verifiedml.derivations.reading import densities, gaussians, information, integrals
from verifiedml.derivations.reading.nodes import Node, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import DensityName
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.terms import Term
from verifiedml.derivations.vocabulary import GROUPING, INTEGRALS, SCRIPTS


def read(parser: Parser, node: Node) -> Term | None:
    """The factor that starts with the node. With None, the parser has not moved."""
    text = node.text
    if text in INTEGRALS:
        return integrals.integral(parser, text)
    if text == r"\sum":
        return integrals.sum_over_values(parser) if parser.context.scope.spellings else None
    if text == "[":
        return integrals.between_ends(parser, node.children) if parser.peek() in SCRIPTS else None
    if text == r"\langle":
        return _bracketed_mean(parser, node)
    declared = parser.context.candidates(text)
    if any(isinstance(each.meaning, DensityName) for each in declared):
        return densities.density(parser, node)
    # No number is followed by a bracket with a lone double bar, so a size K or D is no obstacle.
    if declared and not (text in ("K", "D", "N") and gaussians.is_only_a_size(parser, text)):
        return None
    if text == r"\Gamma" and parser.peek() in GROUPING:
        value = parser.algebra.apply("gamma", parser.read(parser.take().children), "Γ's argument")
        return apply_scripts(parser, value, parser.scripts())
    if node.is_name:
        return gaussians.density(parser, node) or information.information(parser, node)
    return None


def _bracketed_mean(parser: Parser, bracket: Node) -> Term | None:
    """⟨f⟩_q is E_q[f]."""
    if parser.peek() != "_" or "," in texts(bracket.children):
        return None
    mean = information.drawn(parser, parser.nodes[parser.place].children, bracket.children, ())
    if mean is None:
        return None
    parser.take()
    return apply_scripts(parser, mean(lambda: parser.read(bracket.children)), parser.scripts())
