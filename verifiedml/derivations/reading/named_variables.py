"""The chain rule through named variables, as backpropagation is written.

With z = Wx + b and J = ℓ(z), the derivative of J in z is that of ℓ(z + Δz) in Δz, at 0. A name that
is tied to the variable by an assumed equation is written out, just as a defined one is.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.nodes import Nodes
from verifiedml.derivations.reading.scope import Declaration, Definition, Fact, Name, Scope
from verifiedml.derivations.reading.walking import mentions
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import SCALAR, Index, Term


class Direction(NamedTuple):
    """What a derivative is taken in.

    Attributes:
        variable: a symbol, or the increment of a defined name.
        entry: which entry of it, if only one.
        declaration: that of the symbol or the name.
        member: for a defined name, its indices within its family.
        formula: what is written, if that is a defined name or a formula such as σ².
        inputs: the names that its definition uses.
    """

    variable: t.Variable
    entry: tuple[Index, Index] | None = None
    declaration: Declaration | None = None
    member: tuple[Index, ...] = ()
    formula: Term | None = None
    inputs: frozenset[Declaration] = frozenset()
    is_transposed: bool = False
    is_nabla: bool = False

    @property
    def is_increment(self) -> bool:
        return self.declaration is not None and isinstance(self.declaration.meaning, Definition)


class Taken(NamedTuple):
    """A derivative of a formula as it is written, and the names that move with its variable."""

    body: Nodes
    direction: Direction
    moving: frozenset[Declaration]

    def feeds(self, other: Taken) -> bool:
        """Whether the other is of the same body, in a name that depends on this one's variable."""
        own, later = self.direction.declaration, other.direction.declaration
        depends = own in other.direction.inputs or later in self.moving
        return self.body == other.body and own is not later and depends


def refuse_total_derivative(left: Sequence[Taken], right: Sequence[Taken]) -> None:
    """In df/dw = ∂f/∂w + ∂f/∂z · dz/dw, the second derivative holds z fixed."""
    every = [*left, *right]
    for side in left, right:
        for one in side:
            variable = one.direction.declaration
            count = sum(x.body == one.body and x.direction.declaration is variable for x in every)
            for other in side if count == 1 else every:
                if one.feeds(other) and variable and other.direction.declaration:
                    raise Unreadable(
                        f"the derivative in {variable.name} may hold "
                        f"{other.direction.declaration.name} fixed or not; for a partial one, "
                        r"write \left. \partial_w f(u, w) \right|_{u = z}"
                    )


class PartialOrTotal(Unreadable):
    """The variable is reached both directly and by an equation that may only set the point."""


@dataclass
class _Formula:
    """The body of a derivative, or the side of an equation that is being written out in it."""

    equation: Fact | None
    has_variable: bool = False
    doubtful: Fact | None = None


@dataclass
class Differentiating:
    """One derivative whose body is being read.

    `moving` has the equation of each symbol that depends on the variable.
    """

    directions: Sequence[Direction]
    moving: dict[Declaration, Fact]
    scope: Scope
    _formulas: list[_Formula] = field(default_factory=lambda: [_Formula(None)])

    def moved(self, declaration: Declaration, indices: tuple[Index, ...], value: Term) -> Term:
        """The value of a name in the body, plus its increment if it has one."""
        for direction in dict.fromkeys(self.directions):
            if direction.declaration is declaration:
                self._formulas[-1].has_variable = True
                self._check()
                if direction.is_increment:
                    value = t.Binary(value.shape, "+", value, _increment(direction, indices))
        return value

    def through(self, equation: Fact, read: Callable[[], Term]) -> Term:
        """An equation that comes before the one that uses it is a step of a forward pass."""
        user = self._formulas[-1]
        if any(formula.equation is equation for formula in self._formulas):
            raise _partial_or_total(equation)
        order = [fact for fact in self.scope.facts if fact is equation or fact is user.equation]
        if order[-1] is equation:
            user.doubtful = equation
            self._check()
        self._formulas.append(_Formula(equation))
        value = read()
        self._formulas.pop()
        return value

    def _check(self) -> None:
        formula = self._formulas[-1]
        if formula.has_variable and formula.doubtful:
            raise _partial_or_total(formula.doubtful)


def refuse_moving_variables(nested: Sequence[Differentiating]) -> None:
    """A symbol cannot be both written out for one derivative and the variable of another."""
    for one in nested:
        for direction in (each for other in nested for each in other.directions):
            if direction.declaration in one.moving:
                raise _partial_or_total(one.moving[direction.declaration])


def refuse_tied_parameter(scope: Scope, definition: Definition, name: Name, body: Term) -> None:
    """After ŷ = Xw is assumed, the ŷ in L(w) = ‖ŷ − y‖² may be meant to move with the parameter."""
    for namesake in (each for each in definition.names.get(name.base, ()) if each.name == name):
        for tied in moving_with(scope, namesake):
            if isinstance(tied.meaning, t.Symbol) and mentions(body, tied.meaning):
                raise Unreadable(
                    f"{tied.name} is assumed to depend on {name}, so it may move with the "
                    f"parameter {name} or not; write its formula in the definition, or rename that"
                )


def refuse_setting_a_moving_symbol(taken: Sequence[Taken], symbol: t.Symbol) -> None:
    """A derivative has written it out, so a value for it would change nothing."""
    if any(each.meaning is symbol for derivative in taken for each in derivative.moving):
        raise Unreadable(
            f"{symbol.name} moves with the variable of the derivative; set that variable instead"
        )


def _increment(direction: Direction, indices: tuple[Index, ...]) -> Term:
    term: Term = direction.variable
    for own, chosen in zip(indices, direction.member, strict=True):
        if own != chosen:
            same = t.Indicator(SCALAR, t.IndexCondition(own, "=", chosen))
            term = t.Binary(term.shape, "*", same, term)
    return term


def _partial_or_total(equation: Fact) -> PartialOrTotal:
    assert equation.assumption is not None
    return PartialOrTotal(
        f'"{equation.assumption.text}" ties what is differentiated to its variable, so the '
        "derivative may be partial or total; in place of the equation, write a `% vml: define`"
    )


def moving_with(scope: Scope, variable: Declaration | None) -> dict[Declaration, Fact]:
    """The symbols whose one assumed equation ties them to the variable; in a cycle, itself too."""
    equations: dict[Declaration, list[Fact]] = {}
    for fact in scope.facts:
        if fact.solves:
            equations.setdefault(fact.solves[0], []).append(fact)
    moving: dict[Declaration, Fact] = {}
    while more := {
        symbol: fact
        for symbol, (fact, *others) in equations.items()
        if symbol not in moving and not others
        if (fact.about - {symbol}) & {variable, *moving}
    }:
        moving |= more
    return moving
