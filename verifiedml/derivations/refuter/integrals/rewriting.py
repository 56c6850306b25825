"""Forms in which other parts of the refuter can take on a term with densities."""

from fractions import Fraction
from itertools import pairwise, product

from verifiedml.derivations import building as b
from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.integrals import step_densities
from verifiedml.derivations.refuter.scalars import HALF, Indeterminate
from verifiedml.derivations.terms import SCALAR, Term

_MAX_SYMBOLS = 4


def without_exponentials(term: Term) -> Term:
    """With u + log v for log(eᵘ·v), so that the logarithm of a Gaussian density is a polynomial."""

    def rule(part: object) -> object:
        if isinstance(part, t.Unary) and part.operator == "log":
            exponent, rest = _split(part.argument)
            return b.plus(exponent, t.Unary(SCALAR, "log", rest)) if exponent else part
        return part

    return b.rewritten(term, rule)


def _split(term: Term) -> tuple[Term | None, Term]:
    """u and v, where the scalar is eᵘ·v."""
    match term:
        case t.Unary(operator="exp"):
            return term.argument, b.constant(1)
        case t.Binary(operator="*" | "/") if term.left.shape == term.right.shape == SCALAR:
            (u, left), (w, right) = _split(term.left), _split(term.right)
            w = b.negated(w) if w and term.operator == "/" else w
            return b.plus(u, w) if u and w else u or w, t.Binary(SCALAR, term.operator, left, right)
    return None, term


def on_every_cell(statement: t.ForAll) -> list[t.Relation]:
    """The claim at one point of each cell, if its symbols are only arguments of densities.

    A step density is constant on a cell, so the claim then holds wherever the densities are not 0.
    """
    claim, choices = statement.claim, []
    for symbol in statement.symbols[:_MAX_SYMBOLS]:
        supports = set(_uses(claim.left, symbol) + _uses(claim.right, symbol))
        support = supports.pop() if len(supports) == 1 else None
        if support is None or support.values:
            return []
        try:
            middles = [(low + high) * HALF for low, high in pairwise(step_densities.cuts(support))]
        except Indeterminate:
            return []
        points = step_densities.points(support) if support.is_discrete else middles
        choices.append([b.constant(Fraction(int(x.p), int(x.q)), symbol.shape) for x in points])
    relations = []
    for values in product(*choices) if len(choices) == len(statement.symbols) else ():
        left, right = claim.left, claim.right
        for symbol, value in zip(statement.symbols, values, strict=True):
            left, right = b.at(left, symbol, value), b.at(right, symbol, value)
        relations.append(t.Relation(left, claim.operator, right))
    return relations


def _uses(term: Term, symbol: t.Symbol) -> list[t.Support | None]:
    """For each place of the symbol, the support whose cell it picks, or None if it does more."""
    if isinstance(term, t.Variable):
        return [None] if term.symbol is symbol else []
    if not isinstance(term, t.Density):
        return [use for child in t.children(term) for use in _uses(child, symbol)]
    conditions = [None if step_densities.is_parameter(c) else c for c in term.joint.conditions]
    supports = [*term.joint.variables, *conditions, *[None] * len(term.joint.parameters)]
    return [
        support if isinstance(value, t.Variable) else None
        for support, value in zip(supports, (*term.point, *term.fixed), strict=True)
        if value and _uses(value, symbol)
    ]
