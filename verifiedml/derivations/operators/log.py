"""The natural logarithm, of a positive number."""

from verifiedml.derivations.core.expressions import Apply, Guard, power
from verifiedml.derivations.core.polynomials import ONE, ZERO, Polynomial, total
from verifiedml.derivations.operators import Lowerer, MakeAtom, Notation, ScalarFunction


def _lower(a: Polynomial, lowering: Lowerer) -> Polynomial:
    """log Π uⁿ = Σ n·log |u|, if the product is positive."""
    lowering.require(a, ">", "the argument of a logarithm is positive")
    return total([lowering.apply_unchecked("log", u).scaled(n) for u, n in lowering.magnitudes(a)])


def _simplify(a: Polynomial, atom: MakeAtom) -> Polynomial:
    """log eᵘ = u, and log 1 = 0."""
    if a.lone_atom and a.lone_atom.kind == "exp":
        return a.lone_atom.parts[0]
    return ZERO if a == ONE else atom(a)


OPERATOR = ScalarFunction(
    name="log",
    notation=Notation(
        r"\log",
        synonyms=(r"\ln",),
        words=("log", "ln"),
        has_base=True,
        ambiguous_before=("script", "bracket"),
    ),
    derivative=lambda a: Guard(Apply("log", a), power(a, -1)),
    lower=_lower,
    simplify=_simplify,
    # a is positive, and log a has the sign of a − 1.
    axioms=lambda y, a, _: [
        f"(> {a} 0.0)",
        f"(= (> {y} 0.0) (> {a} 1.0))",
        f"(= (= {y} 0.0) (= {a} 1.0))",
    ],
    enclose=lambda ball: ball.log(),
)
