"""Decides whether statements about atoms imply another, with the atoms as real unknowns.

Each atom brings the axioms in `_axioms`, which hold because the atom is defined. Only z3's answer
`unsat` is trusted; division never reaches it.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from flint import arb, fmpq

from verifiedml.derivations import operators
from verifiedml.derivations.core.algebra import MAX_WORK, Algebra
from verifiedml.derivations.core.indices import NO_END
from verifiedml.derivations.core.polynomials import (
    FIRST,
    MATRIX_KINDS,
    Atom,
    Polynomial,
    Rational,
    lone,
)
from verifiedml.derivations.stalling import answer_unless_stalled
from verifiedml.numerics.precision import decide

Statement = tuple[Polynomial, str]

_OPERATORS = {"=": "=", "≥": ">=", ">": ">", "≠": "distinct"}
_MAX_POWER = 12
# Beyond these z3 is not asked, since it would not stop in time.
_MAX_DEGREE, _MAX_TEXT = 16, 60_000
# z3 counts its own steps, so these limits give the same answer on any machine.
# nlsat settles most queries soonest. The general solver is better on long linear ones.
_LIMITS = (("qfnra-nlsat", 30_000), ("smt", 30_000), ("qfnra-nlsat", 200_000))
_STEPS_PER_WORK = 40
# nlsat's late steps can be a hundred times as slow as its first, so few queries may use them all.
_UNDECIDED_WORK = MAX_WORK // 4
# More than a whole step may spend, since its other plans would ask much the same.
_STALL_WORK = 2 * MAX_WORK


def sign(algebra: Algebra, polynomial: Polynomial, known: dict[Atom, str]) -> str | None:
    """Gives ">" or "≥" if the signs of the factors show it. `known` has those of some atoms."""

    def of_power(atom: Atom, exponent: Rational) -> str | None:
        own = ">" if known.get(atom) == ">" else _sign_of_atom(algebra, atom) or known.get(atom)
        # An even power is not negative. By the invariant, neither is a fractional one.
        if own is None and exponent % 2 != 1:
            own = "≥"
        # By the invariant, a divisor is not 0.
        return ">" if own and exponent < 0 else own

    is_strict = False
    for monomial, factor in polynomial.terms.items():
        signs = [of_power(*power) for power in monomial]
        if factor < 0 or None in signs:
            return None
        is_strict |= "≥" not in signs
    return ">" if is_strict else "≥"


def _sign_of_atom(algebra: Algebra, atom: Atom) -> str | None:
    match atom.kind:
        case "call" if atom.label in algebra.positive:
            return ">"
        case "var" | "max" | "call" | "inverse":
            return None
        case kind if kind in MATRIX_KINDS:
            return "≥" if kind in ("norm", "rank") else None
        case "index":
            return ">" if algebra.indices.at_most(FIRST, *atom.indices) else None
        case "sum" | "series" | "group" | "product":
            return sign(algebra, atom.parts[0], {})
        case "power":
            return sign(algebra, atom.parts[0], {})
        case "weight":
            return ">"
        case "conditional":
            return sign(algebra, atom.parts[0], {})
        case "delta" | "step":
            return "≥"
        case function:
            return operators.functions()[function].sign


class Query:
    """Whether the premises imply the goal. If not, `value` may suggest why."""

    def __init__(
        self, algebra: Algebra, context: Any, premises: Sequence[Statement], goal: Statement
    ) -> None:
        import z3

        self._algebra, self._model = algebra, None
        self._names: dict[tuple[Atom, Rational], str] = {}
        self._lines: list[str] = []
        self._degree = 0
        # An atom is written as a power of its finest root, so that x^½·x^⅓ needs no axiom.
        self._roots: dict[Atom, int] = {}
        for polynomial, _ in (*premises, goal):
            for part in (polynomial, *(p for a in polynomial.all_atoms() for p in a.parts)):
                for atom, exponent in (power for monomial in part.terms for power in monomial):
                    finer = math.lcm(self._roots.get(atom, 1), exponent.denominator)
                    self._roots[atom] = finer if finer <= 6 else self._roots.get(atom, 1)
        for polynomial, order in premises:
            self._assert(f"({_OPERATORS[order]} {self._text(polynomial)} 0.0)")
        self._assert(f"(not ({_OPERATORS[goal[1]]} {self._text(goal[0])} 0.0))")

        self.is_valid = False
        text = "\n".join(self._lines)
        if len(text) > _MAX_TEXT or self._degree > _MAX_DEGREE:
            return
        for tactic, limit in _LIMITS:
            solver = _solver(tactic, context)
            solver.set(rlimit=limit)
            solver.from_string(text)
            answer = answer_unless_stalled(solver)
            if answer is None:
                algebra.spend(_STALL_WORK)
            algebra.spend(500 + (limit // _STEPS_PER_WORK if answer == z3.unknown else 0))
            if answer != z3.unknown:
                self.is_valid = answer == z3.unsat
                self._model = None if self.is_valid else solver.model()
                return
        algebra.spend(_UNDECIDED_WORK)

    def value(self, polynomial: Polynomial) -> float | None:
        """The polynomial in z3's counter-model, which may be spurious."""
        import z3

        known = len(self._names)
        text = self._text(polynomial)
        if self._model is None or len(self._names) > known:
            return None
        context = self._model.ctx
        unknowns = {name: z3.Real(name, context) for name in self._names.values()}
        [equation] = z3.parse_smt2_string(f"(assert (= {text} 0.5))", decls=unknowns, ctx=context)
        term = equation.arg(0)
        return float(self._model.eval(term, model_completion=True).as_decimal(9).rstrip("?"))

    def _assert(self, formula: str) -> None:
        self._lines.append(f"(assert {formula})")

    def _text(self, polynomial: Polynomial) -> str:
        self._algebra.spend(len(polynomial.terms))
        products = []
        for monomial, factor in polynomial.terms.items():
            factors = " ".join(self._power(*power) for power in monomial) or "1.0"
            self._degree = max(self._degree, factors.count(" ") + 1)
            products.append(f"(* {_number(factor)} {factors})")
        return f"(+ 0.0 {' '.join(products) or 0.0})"

    def _power(self, atom: Atom, exponent: Rational) -> str:
        root = self._roots.get(atom, 1)
        count = max(exponent, -exponent) * root
        is_number = atom.kind == "exp" and not atom.parts[0].atoms
        if is_number or count.denominator != 1 or count > _MAX_POWER:
            return self._unknown(atom, exponent)
        return " ".join(
            [self._unknown(atom, Fraction(1 if exponent > 0 else -1, root))] * int(count)
        )

    def _unknown(self, atom: Atom, exponent: Rational) -> str:
        """The unknown for this power of the atom."""
        if (atom, exponent) not in self._names:
            name = self._names[atom, exponent] = f"x{len(self._names)}"
            self._lines.append(f"(declare-const {name} Real)")
            order = sign(self._algebra, Polynomial({((atom, exponent),): 1}), {})
            if order:
                self._assert(f"({_OPERATORS[order]} {name} 0.0)")
            if (ends := _enclosure(atom, exponent)) is not None:
                self._assert(f"(<= {_number(ends[0])} {name} {_number(ends[1])})")
            if exponent < 0:
                self._assert(f"(= 1.0 (* {name} {self._power(atom, -exponent)}))")
            elif exponent == Fraction(1, self._roots.get(atom, 1)):
                for axiom in self._axioms(atom, f"(* 1.0 {self._power(atom, 1)})"):
                    self._assert(axiom)
        return self._names[atom, exponent]

    def _axioms(self, atom: Atom, x: str) -> list[str]:
        """What is true of the atom, whose SMT-LIB term is `x`."""
        algebra = self._algebra
        a = "" if atom.bound or not atom.parts else self._text(atom.parts[0])
        match atom.kind:
            case "group":
                return [f"(= {x} {a})"]
            case "step":
                return [f"(= {x} (ite (> {a} 0.0) 1.0 0.0))"]
            case "delta":
                gap = self._text(algebra.index(atom.indices[0]) - algebra.index(atom.indices[1]))
                return [f"(= {x} (ite (= {gap} 0.0) 1.0 0.0))"]
            case "index":
                return self._bounds(atom.indices[0][0], x)
            case "power":
                low, high = (self._text(algebra.index(end)) for end in atom.indices)
                return [
                    f"(=> (or (= {low} {high}) (= {a} 1.0)) (= {x} 1.0))",
                    f"(= (= {x} 0.0) (and (= {a} 0.0) (< {low} {high})))",
                    f"(=> (>= {a} 0.0) (>= {x} 0.0))",
                    f"(=> (>= {a} 1.0) (>= {x} 1.0))",
                    f"(=> (<= (- 1.0) {a} 1.0) (<= (- 1.0) {x} 1.0))",
                    f"(=> (= {a} (- 1.0)) (or (= {x} 1.0) (= {x} (- 1.0))))",
                ]
            case "var" | "sum" | "series" | "product" | "max" | "call" | "inverse":
                return []
            case "weight" | "conditional":
                return []
            case kind if kind in MATRIX_KINDS:
                return []
            case name:
                function = operators.functions()[name]
                axioms = function.axioms(
                    x, a, lambda other: self._text(algebra.apply_unchecked(other, atom.parts[0]))
                )
                if function.inverse:
                    axioms.append(f"(= {a} {self._text(function.inverse(lone(atom), algebra))})")
                return axioms

    def _bounds(self, name: str, x: str) -> list[str]:
        """Those on the index `name`, whose term is `x`. It is whole, so has a next value."""
        indices, place = self._algebra.indices, (name, 0)
        low, high = indices.spans.get(name, (FIRST, NO_END))
        pairs = [(low, place), (place, high)]
        pairs += [(a, b) for a, b in indices.bounds if name in (a[0], b[0])]
        found = [
            f"(>= {self._text(self._algebra.index(b) - self._algebra.index(a))} 0.0)"
            for a, b in pairs
            if b[0] != NO_END[0]
        ]
        if name not in indices.generic:
            least = int(indices.gap(("", 0), place))
            found.append(f"(or (= {x} {_number(least)}) (>= {x} {_number(least + 1)}))")
        return found


def _solver(tactic: str, context: Any) -> Any:
    """The general solver leaves a query with a product of unknowns undecided.

    It would multiply a model's values round after round, so that their digits grow exponentially,
    and neither a count of steps nor a clock can stop z3 within one multiplication.
    """
    import z3

    chosen = z3.Tactic(tactic, context)
    if tactic == "smt":
        if_linear = z3.When(z3.Probe("is-qflra", context), chosen, context)
        chosen = z3.Then("simplify", if_linear, ctx=context)
    return chosen.solver()


def _number(value: Rational) -> str:
    size = f"(/ {abs(value.numerator)}.0 {value.denominator}.0)"
    return size if value >= 0 else f"(- {size})"


def _enclosure(atom: Atom, exponent: Rational) -> tuple[Fraction, Fraction] | None:
    """Rational bounds on a power of a constant such as e, π or log 2."""

    def ball_of(polynomial: Polynomial) -> Any:
        terms = (
            math.prod((power_of(*power) for power in monomial), start=_ball(factor))
            for monomial, factor in polynomial.terms.items()
        )
        return sum(terms, arb(0))

    def power_of(atom: Atom, exponent: Rational) -> Any:
        if atom.label == ("pi",):
            return arb.pi() ** _ball(exponent)
        return _enclosers()[atom.kind](ball_of(atom.parts[0])) ** _ball(exponent)

    def bounds() -> list[Fraction]:
        ball = power_of(atom, exponent)
        if not 2.0**-200 < abs(ball) < 2.0**200:
            return []
        scale = Fraction(2) ** (60 - math.frexp(float(ball))[1])
        ends = (ball * _ball(scale)).lower().floor(), (ball * _ball(scale)).upper().ceil()
        return [int(end.unique_fmpz()) / scale for end in ends]

    inside = lone(atom).all_atoms()
    if any(part.kind not in _enclosers() and part.label != ("pi",) for part in inside):
        return None
    found = decide("a constant", bounds)
    return (found[0], found[1]) if found else None


@cache
def _enclosers() -> dict[str, Callable[[Any], Any]]:
    """For each kind of atom that can be enclosed, the map from its part's ball to its own."""
    known = {name: f.enclose for name, f in operators.functions().items() if f.enclose}
    return {"group": lambda ball: ball, **known}


def _ball(value: Rational) -> Any:
    return arb(fmpq(value.numerator, value.denominator))
