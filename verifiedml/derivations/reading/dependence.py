"""Derivatives that have two readings, since one symbol may be meant to depend on another.

A derivative holds every other symbol fixed. Beside b = a², an author who differentiates b in a
means the opposite. An equation that only says where the derivative is taken, such as the normal
equations, leaves no such doubt.
"""

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.walking import parts
from verifiedml.derivations.steps import Assumption


def hidden_dependence(relation: t.Relation, assumptions: tuple[Assumption, ...]) -> str:
    """Why a derivative in the relation may be meant to go through another symbol, if it may."""
    derivatives = _derivatives(relation)
    if not derivatives:
        return ""
    # One such as f'(x) = 0 names a point.
    equations = [
        given
        for given in assumptions
        if given.relation.operator == "=" and not _derivatives(given.relation)
    ]
    for derivative in derivatives:
        if tie := _tie_to_another_member(derivative, equations) or _tie(derivative, equations):
            return (
                f'"{tie.text}" ties what is differentiated to {derivative.variable.symbol.name}, '
                "so the derivative may be partial or total; in place of the equation, write a "
                r"`% vml: define`, or set the point with \left. ... \right|_{...}"
            )
    if constant := _constant_taken_for_function(relation):
        return (
            f"{constant.name} is declared with `let`, so its derivative is 0; "
            "give its formula with `% vml: define`"
        )
    return ""


def _constant_taken_for_function(relation: t.Relation) -> t.Symbol | None:
    """The L of ∂L/∂w, where that is a factor, or is said to equal more than a number."""
    sides = relation.left, relation.right
    suspects = [] if any(isinstance(side, t.Number) for side in sides) else list(sides)
    for part in (part for side in sides for part in parts(side)):
        if isinstance(part, t.Binary) and part.operator in "*⊙":
            suspects += part.left, part.right
    for term in suspects:
        if isinstance(term, t.Derivative):
            symbol = lone_symbol(term.body)
            if symbol and symbol is not term.variable.symbol:
                return symbol
    return None


def _derivatives(relation: t.Relation) -> list[t.Derivative]:
    sides = relation.left, relation.right
    return [part for side in sides for part in parts(side) if isinstance(part, t.Derivative)]


def symbols_in(*terms: t.Term) -> set[t.Symbol]:
    return {part.symbol for term in terms for part in parts(term) if isinstance(part, t.Variable)}


def lone_symbol(side: t.Term) -> t.Symbol | None:
    side = side.matrix if isinstance(side, t.Entry) else side
    return side.symbol if isinstance(side, t.Variable) else None


def _is_number(symbol: t.Symbol) -> bool:
    return symbol.shape == t.SCALAR and not symbol.family


def _tie(derivative: t.Derivative, equations: list[Assumption]) -> Assumption | None:
    """An equation by which another symbol of the body moves with the variable."""
    variable, in_body = derivative.variable.symbol, symbols_in(derivative.body)
    moving = {variable}
    waiting = list(equations)
    while touched := [e for e in waiting if moving & symbols_in(e.relation.left, e.relation.right)]:
        waiting = [equation for equation in waiting if equation not in touched]
        for equation in touched:
            left, right = equation.relation.left, equation.relation.right
            others = symbols_in(left, right) - moving
            solved_for = {symbol for side in (left, right) if (symbol := lone_symbol(side))}
            if variable not in in_body:
                # Otherwise the derivative is plainly 0, and nobody would take it.
                moved = others
            elif solved_for:
                moved = solved_for - moving
            else:
                moved = set(filter(_is_number, others)) if _is_number(variable) else set()
            if moved & in_body:
                return equation
            moving |= moved
    return None


def _places(symbol: t.Symbol, *terms: t.Term) -> set[tuple[t.Index | None, ...]]:
    """Which members or entries of the symbol the terms name."""
    found: set[tuple[t.Index | None, ...]] = set()
    for part in (part for term in terms for part in parts(term)):
        if isinstance(part, t.Variable) and part.symbol is symbol and part.indices:
            found.add(part.indices)
        elif isinstance(part, t.Entry) and lone_symbol(part) is symbol and not symbol.family:
            found.add((part.row, part.column))
    return found


def _tie_to_another_member(
    derivative: t.Derivative, equations: list[Assumption]
) -> Assumption | None:
    """A recurrence such as h_t = W h_{t-1}, if the body has a member other than the variable."""
    symbol = derivative.variable.symbol
    own = derivative.variable.indices or derivative.entry
    if not own or _places(symbol, derivative.body) <= {own}:
        return None
    for equation in equations:
        sides = equation.relation.left, equation.relation.right
        is_recurrence = symbol in map(lone_symbol, sides) or lone_symbol(derivative.body)
        if is_recurrence and len(_places(symbol, *sides)) > 1:
            return equation
    return _tie_by_two_equations(symbol, equations)


def _tie_by_two_equations(symbol: t.Symbol, equations: list[Assumption]) -> Assumption | None:
    """In a network, z_l is given by a_{l-1}, and that by z_{l-1}."""
    solved = {each: lone_symbol(each.relation.left) for each in equations if each.binders}
    reached: set[t.Symbol | None] = {symbol}
    while users := [e for e in solved if reached & symbols_in(e.relation.right)]:
        for equation in users:
            reached.add(subject := solved.pop(equation))
            if subject is symbol:
                return equation
    return None
