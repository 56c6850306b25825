"""Statements that are made of relations, and what the prover can take of them as assumptions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias, assert_never

from verifiedml.derivations import building as b
from verifiedml.derivations import terms as t
from verifiedml.derivations.statements import statement_of
from verifiedml.derivations.steps import Assumption

Quantifiable: TypeAlias = t.IndexVariable | t.Symbol

_OPPOSITES: dict[str, t.Order] = {"=": "≠", "≠": "=", "<": "≥", "≤": ">", ">": "≤", "≥": "<"}
# For each order, a number that stands in it to 0.
_MEETING = {"=": 0, "≠": 1, "<": -1, "≤": 0, ">": 1, "≥": 0}


@dataclass(frozen=True)
class Holds:
    """The relation is defined and true. `text` is as written."""

    relation: t.Relation
    text: str = ""


@dataclass(frozen=True)
class Conjunction:
    parts: tuple[Formula, ...]


@dataclass(frozen=True)
class Disjunction:
    parts: tuple[Formula, ...]


@dataclass(frozen=True)
class Universal:
    """For all values of the variables, of which there may be none, the premises imply the body.

    `subgradient` is that of the `ForAll` that it stands for.
    """

    variables: tuple[Quantifiable, ...]
    premises: tuple[Formula, ...]
    body: Formula
    subgradient: tuple[t.Term, t.Term] | None = None


@dataclass(frozen=True)
class Existential:
    variables: tuple[Quantifiable, ...]
    body: Formula


Formula: TypeAlias = Holds | Conjunction | Disjunction | Universal | Existential

TRUE, FALSE = Conjunction(()), Disjunction(())


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, Conjunction):
        return tuple(each for part in formula.parts for each in conjuncts(part))
    return (formula,)


def all_of(parts: Iterable[Formula]) -> Formula:
    found = conjuncts(Conjunction(tuple(parts)))
    return found[0] if len(found) == 1 else Conjunction(found)


def any_of(parts: Iterable[Formula]) -> Formula:
    found = [x for part in parts for x in (part.parts if isinstance(part, Disjunction) else [part])]
    return found[0] if len(found) == 1 else Disjunction(tuple(found))


def for_all(
    variables: Iterable[Quantifiable], premises: Iterable[Formula], body: Formula
) -> Formula:
    """As one `Universal`, even if the body is one too."""
    own, given = tuple(variables), conjuncts(all_of(premises))
    if isinstance(body, Universal):
        return replace(body, variables=own + body.variables, premises=given + body.premises)
    return Universal(own, given, body) if own or given else body


def exists(variables: Iterable[Quantifiable], body: Formula) -> Formula:
    own = tuple(variables)
    if isinstance(body, Existential):
        return Existential(own + body.variables, body.body)
    return Existential(own, body) if own else body


def compared(left: t.Index, order: t.Order, right: t.Index, text: str = "") -> Holds:
    return Holds(
        t.Relation(t.IndexValue(t.SCALAR, left), order, t.IndexValue(t.SCALAR, right)), text
    )


def formula_of(assumption: Assumption) -> Formula:
    statement, text = statement_of(assumption), assumption.text
    body: Formula = Holds(assumption.relation, text)
    if isinstance(statement, t.ForAll):
        conditions = [formula_of(Assumption(each, text)) for each in statement.conditions]
        body = for_all(statement.symbols, conditions, formula_of(Assumption(statement.claim, text)))
        if statement.subgradient and isinstance(body, Universal):
            body = replace(body, subgradient=statement.subgradient)
    tests = [test for binder in assumption.binders for test in binder.conditions]
    premises = [compared(test.left, test.operator, test.right, text) for test in tests]
    return for_all((binder.variable for binder in assumption.binders), premises, body)


def _subformulas(formula: Formula) -> Iterator[Formula]:
    yield formula
    match formula:
        case Holds():
            return
        case Conjunction() | Disjunction():
            parts = formula.parts
        case Universal():
            parts = (*formula.premises, formula.body)
        case Existential():
            parts = (formula.body,)
        case _:
            assert_never(formula)
    yield from (each for part in parts for each in _subformulas(part))


def relations_in(formula: Formula) -> Iterator[Holds]:
    return (each for each in _subformulas(formula) if isinstance(each, Holds))


def quantifiers_in(formula: Formula) -> Iterator[Universal | Existential]:
    return (each for each in _subformulas(formula) if isinstance(each, Universal | Existential))


def quantified_in(formula: Formula) -> Iterator[Quantifiable]:
    """The variables that the author has bound."""
    for each in quantifiers_in(formula):
        has_its_own = isinstance(each, Universal) and each.subgradient
        yield from each.variables[: -1 if has_its_own else None]


def subgradients_in(formula: Formula) -> Iterator[t.Relation]:
    """Each `g ∈ ∂f(x)` that it has, at any depth."""
    for each in quantifiers_in(formula):
        match each:
            case Universal(variables=(*_, t.Symbol() as own), body=Holds(relation=claim)):
                if each.subgradient:
                    yield t.asserted(t.ForAll(t.SCALAR, (own,), (), claim, each.subgradient))


def is_random(formula: Formula) -> bool:
    """Whether a relation in it holds almost surely, rather than just being true or false."""
    relations = (each.relation for each in relations_in(formula))
    sides = [
        x for r in relations if not isinstance(r.left, t.LawStatement) for x in (r.left, r.right)
    ]
    return any(next(t.random_variables(side), None) for side in sides)


def is_defined(term: t.Term, text: str) -> Holds:
    """The prover shows a relation only if its sides are defined."""
    return Holds(t.Relation(term, "=", term), f"{text} is defined")


def convexity(claim: Holds) -> Formula | None:
    """If the claim is that a function is convex, the definition: it lies below its chords."""
    stated = statement_of(Assumption(claim.relation, ""))
    if not isinstance(stated, t.InClass) or stated.kind != "convex" or is_random(claim):
        return None
    if stated.constant != b.constant(0):
        return None
    symbols = *(t.Symbol(name, stated.symbol.shape) for name in "uv"), t.Symbol("t", t.SCALAR)
    u, v, share = map(b.unknown, symbols)

    def mixed(first: t.Term, second: t.Term) -> t.Term:
        return b.plus(b.scaled(share, first), b.scaled(b.minus(b.constant(1), share), second))

    at_u, at_v, between = (b.at(stated.body, stated.symbol, x) for x in (u, v, mixed(u, v)))
    within = t.Relation(share, "≥", b.constant(0)), t.Relation(share, "≤", b.constant(1))
    below = Holds(t.Relation(between, "≤", mixed(at_u, at_v)), claim.text)
    return for_all(symbols, map(Holds, within), below)


def negation(formula: Formula) -> tuple[Formula, Formula] | None:
    """What is true if the formula is not, and the condition for that: its relations are defined.

    None if a relation has no opposite.
    """
    match formula:
        case Holds(relation=relation):
            if (other := opposite(relation)) is None:
                return None
            sides = (is_defined(side, formula.text) for side in (relation.left, relation.right))
            return Holds(other, f"not {formula.text}"), all_of(sides)
        case Conjunction() | Disjunction():
            found = [pair for part in formula.parts if (pair := negation(part))]
            if len(found) < len(formula.parts):
                return None
            join = any_of if isinstance(formula, Conjunction) else all_of
            return join(pair[0] for pair in found), all_of(pair[1] for pair in found)
        case Universal(variables=variables, premises=premises):
            if (inner := negation(formula.body)) is None:
                return None
            counterexample = exists(variables, all_of((*premises, inner[0])))
            return counterexample, for_all(variables, premises, inner[1])
        case Existential(variables=variables):
            *first, last = conjuncts(formula.body) or (TRUE,)
            if (inner := negation(last)) is None:
                return None
            return for_all(variables, first, inner[0]), for_all(variables, first, inner[1])
    assert_never(formula)


def opposite(relation: t.Relation) -> t.Relation | None:
    """The relation that holds exactly where this one is defined and does not, if there is one."""
    is_entrywise = relation.left.shape != t.SCALAR and relation.operator not in ("=", "≠")
    if is_entrywise or relation.operator not in _OPPOSITES or not _is_plain(relation):
        return None
    return replace(relation, operator=_OPPOSITES[relation.operator])


def _is_plain(relation: t.Relation) -> bool:
    """Whether it compares numbers. A relation between suprema may claim nothing, as at ∞ − ∞."""
    special = t.Optimum | t.Optimisers | t.ForAll | t.InClass | t.LawStatement
    parts = b.subterms(relation.left, relation.right)
    return not (any(isinstance(part, special) for part in parts) or is_random(Holds(relation)))


def pieces(formula: Formula) -> Iterator[Formula]:
    """Formulas that together say the same, with no conjunction at the top or as a body there."""
    for part in conjuncts(formula):
        if isinstance(part, Universal) and isinstance(part.body, Conjunction):
            yield from (for_all(part.variables, part.premises, each) for each in pieces(part.body))
        else:
            yield part


def as_assumption(piece: Formula, text: str) -> Assumption | None:
    """One of the `pieces` in the prover's terms, if it can be put so."""
    whole = piece if isinstance(piece, Universal) else Universal((), (), piece)
    symbols = tuple(each for each in whole.variables if isinstance(each, t.Symbol))
    indices = [each for each in whole.variables if isinstance(each, t.IndexVariable)]
    given = [each.relation for each in whole.premises if isinstance(each, Holds)]
    if not isinstance(whole.body, Holds) or len(given) < len(whole.premises):
        return None
    if any(each.family for each in symbols) or not all(each.range for each in indices):
        return None
    if isinstance(whole.body.relation.left, t.LawStatement) and (symbols or given):
        return None
    tests = {each: test for each in given if indices and (test := _as_test(each))}
    conditions = tuple(each for each in given if each not in tests)
    relation: t.Relation | None = whole.body.relation
    if not all(map(_is_plain, conditions)):
        return None
    if symbols:
        subgradient = whole.subgradient if len(symbols) == 1 and not conditions else None
        claim = t.ForAll(t.SCALAR, symbols, conditions, whole.body.relation, subgradient)
        relation = t.asserted(claim)
    elif conditions:
        relation = _by_cases(conditions, whole.body.relation)
    binders = [t.Binder(index) for index in indices[:-1]]
    binders += [t.Binder(index, tuple(tests.values())) for index in indices[-1:]]
    return Assumption(relation, text, tuple(binders)) if relation else None


def _as_test(relation: t.Relation) -> t.IndexCondition | None:
    left, order, right = t.as_index(relation.left), relation.operator, t.as_index(relation.right)
    if left is None or right is None or order in ("⪰", "≻", "invertible"):
        return None
    return t.IndexCondition(left, order, right)


def _by_cases(conditions: tuple[t.Relation, ...], claim: t.Relation) -> t.Relation | None:
    """An implication between scalars, as a relation that is trivial where a condition fails.

    It is undefined where a condition is. The prover assumes only what it has shown to be defined.
    """
    if not all(each.left.shape == t.SCALAR and opposite(each) for each in (*conditions, claim)):
        return None
    gap = b.minus(claim.left, claim.right)
    for condition in reversed(conditions):
        gap = t.Cases(t.SCALAR, ((condition, gap),), b.constant(_MEETING[claim.operator]))
    return t.Relation(gap, claim.operator, b.constant(0))
