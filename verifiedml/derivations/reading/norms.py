"""The ℓₚ norm of a vector, for any p."""

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import TermBuilder, divide, is_zero, number
from verifiedml.derivations.reading.entrywise import total
from verifiedml.derivations.reading.nodes import Nodes, texts
from verifiedml.derivations.terms import SCALAR, Term


def without_ell(script: Nodes) -> Nodes:
    """The p of ℓ_p or ℓ^p."""
    return script[1].children if texts(script) in ([r"\ell", "_"], [r"\ell", "^"]) else script


def p_norm(algebra: TermBuilder, vector: Term, p: Term) -> Term:
    """(Σ |xᵢ|ᵖ)^(1/p). With the number 0 as p, it counts the entries that are not 0."""

    def size(entry: Term) -> Term:
        if is_zero(p):
            return t.Cases(SCALAR, ((t.Relation(entry, "≠", number(0)), number(1)),), number(0))
        return algebra.power(algebra.apply("abs", entry), p)

    whole = total(size, vector)
    return whole if is_zero(p) else algebra.power(whole, divide(number(1), p))
