"""Steps about means and optima that have a second reading, which the author may have in mind."""

from collections.abc import Iterator
from dataclasses import replace

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import constant, subterms
from verifiedml.derivations.reading.dependence import hidden_dependence, lone_symbol, symbols_in
from verifiedml.derivations.steps import Assumption, Step
from verifiedml.derivations.theorems.binding import free_in
from verifiedml.derivations.theorems.formulas import Existential

# For each operator, a number that stands in that relation to 0.
_MEETS = {"=": 0, "≤": 0, "≥": 0, "⪰": 0, ">": 1, "≠": 1, "<": -1}


def second_reading(relation: t.Relation, assumptions: tuple[Assumption, ...]) -> str:
    """Why the relation may be meant otherwise than it is read, if it may."""
    return hidden_dependence(relation, assumptions) or hidden_randomness(relation, assumptions)


def hidden_randomness(relation: t.Relation, assumptions: tuple[Assumption, ...]) -> str:
    """Why a symbol that the relation varies may be meant to move others with it, if it may.

    Beside X ∼ 𝒩(θ, 1), whoever varies θ in E X means the law to follow. Beside z = μ + ε, whoever
    draws ε, or optimises or sets μ, may mean z to follow. But other symbols and laws stay fixed.
    """
    for part in subterms(relation.left, relation.right):
        for varied, held, by_law in _variations(part):
            if held and (tie := _tie(varied, held, assumptions, by_law=by_law)):
                return _may_follow(tie, varied)
    return ""


def hidden_by_a_tie(new: Assumption, assumptions: tuple[Assumption, ...]) -> str:
    """As `hidden_randomness`, for a new assumption, and for the older ones if it ties symbols."""
    older = assumptions if _link(new.relation, by_law=True) else ()
    every = *assumptions, new
    reasons = (hidden_randomness(each.relation, every) for each in older)
    return hidden_randomness(new.relation, assumptions) or next(filter(None, reasons), "")


def hidden_by_a_quantifier(formula: Existential, assumptions: tuple[Assumption, ...]) -> str:
    """Beside m = g(θ), the m of ∃θ: m = 0 may be meant to follow the quantified θ."""
    held = {each for each in free_in(formula) if isinstance(each, t.Symbol)}
    for varied in (each for each in formula.variables if isinstance(each, t.Symbol)):
        if tie := _tie(varied, held, assumptions, by_law=False):
            return _may_follow(tie, varied)
    return ""


def _may_follow(tie: Assumption, varied: t.Symbol) -> str:
    return (
        f'"{tie.text}" depends on {varied.name}, and may or may not follow it as it '
        f"varies; rename one {varied.name}, or write the formula or the law in the step"
    )


def _variations(term: t.Term) -> Iterator[tuple[t.Symbol, set[t.Symbol], bool]]:
    """What it varies, what it holds fixed, and whether that may follow a law or else equations."""
    match term:
        case t.Average():
            yield term.symbol, symbols_in(term.body), False
            yield term.symbol, symbols_in(term.body), True
        case t.Optimum():
            yield term.symbol, symbols_in(term.body), False
            yield term.symbol, _not_drawn_in(term.body), True
        case t.InClass():
            yield term.symbol, symbols_in(term.body) - {term.symbol}, False
        case t.ForAll(subgradient=None):
            yield from ((x, symbols_in(term) - set(term.symbols), False) for x in term.symbols)
        case t.Derivative():
            yield term.variable.symbol, _not_drawn_in(term.body), True
        case t.At() if not _is_named(term.value, term.symbol.name):
            yield term.symbol, symbols_in(term.body), False
            yield term.symbol, _not_drawn_in(term.body), True


def _is_named(term: t.Term, name: str) -> bool:
    return isinstance(term, t.Variable) and term.symbol.name == name


def _not_drawn_in(term: t.Term) -> set[t.Symbol]:
    """All symbols but the random ones outside every mean, which are data that have been seen."""
    means = (part for part in subterms(term) if isinstance(part, t.Expectation))
    return symbols_in(*means) | {symbol for symbol in symbols_in(term) if not symbol.is_random}


def _tie(
    varied: t.Symbol, held: set[t.Symbol], assumptions: tuple[Assumption, ...], *, by_law: bool
) -> Assumption | None:
    """The law, or else the equation, by which a held symbol moves with a namesake of `varied`."""
    links = [
        (given, *link) for given in assumptions if (link := _link(given.relation, by_law=by_law))
    ]
    # Each with the assumption to blame, once there is one.
    moving: list[tuple[t.Symbol, Assumption | None]] = [
        (symbol, None)
        for _, _, inputs in links
        for symbol in inputs
        if symbol.name == varied.name and bool(symbol.family) == bool(varied.family)
    ]
    for symbol, blamed in moving:
        if blamed and symbol in held:
            return blamed
        for given, subject, inputs in links:
            counts = isinstance(given.relation.left, t.LawStatement) or not by_law
            reached = subject, blamed or (given if counts else None)
            if symbol in inputs and reached not in moving:
                moving.append(reached)
    return None


def _link(relation: t.Relation, *, by_law: bool) -> tuple[t.Symbol, set[t.Symbol]] | None:
    """The symbol that a law or an equation gives, and those that it is given by."""
    left = relation.left
    if isinstance(left, t.LawStatement) and left.law and by_law:
        return left.groups[0][0].symbol, symbols_in(*left.law.parameters)
    alone, formula = (left, relation.right)[:: 1 if lone_symbol(left) else -1]
    subject = lone_symbol(alone) if relation.operator == "=" else None
    if subject is None:
        return None
    # In m = E X, the mean is the same whatever value X takes, but not whatever law it has.
    varying = {variable.symbol for variable in t.random_variables(formula)}
    binding = t.At | t.Average | t.Optimum | t.Integral
    bound = {part.symbol for part in subterms(formula) if isinstance(part, binding)}
    free = symbols_in(formula) - bound
    return subject, {
        symbol for symbol in free if by_law or symbol in varying or not symbol.is_random
    }


def at_each_outcome(step: Step) -> Step | None:
    """The claim just at the outcomes where its premises hold, if all of these are random.

    As it is read, X ≥ 1 ⟹ X·E X ≥ 1 assumes X ≥ 1 almost surely. Without a mean, that is the same.
    """
    claim = step.relation
    assert claim is not None
    tests = [each for each in step.premises if _is_event(each)]
    if not (tests and claim.operator in _MEETS and _is_random(claim)):
        return None
    relations = claim, *(given.relation for given in step.assumptions)
    sides = (side for relation in relations for side in (relation.left, relation.right))
    if not any(isinstance(part, t.Expectation | t.LawStatement) for part in subterms(*sides)):
        return None
    left, right, shape = claim.left, claim.right, claim.left.shape
    if isinstance(left, t.Optimisers) or isinstance(right, t.Optimisers):
        return None
    for test in tests:
        left = t.Cases(shape, ((test.relation, left),), constant(_MEETS[claim.operator], shape))
        right = t.Cases(shape, ((test.relation, right),), constant(0, shape))
    others = tuple(each for each in step.assumptions if each not in tests)
    return replace(step, relation=t.Relation(left, claim.operator, right), assumptions=others)


def _is_random(relation: t.Relation) -> bool:
    return any(any(t.random_variables(side)) for side in (relation.left, relation.right))


def _is_event(premise: Assumption) -> bool:
    relation = premise.relation
    sides = relation.left, relation.right
    is_comparison = relation.operator not in ("⪰", "≻", "invertible") and not any(
        isinstance(side, t.ForAll | t.Optimisers) or side.shape != t.SCALAR for side in sides
    )
    return is_comparison and not premise.binders and _is_random(relation)
