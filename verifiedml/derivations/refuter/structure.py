"""What a term mentions, and where it may be undefined or have a kink."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import assert_never

from verifiedml.derivations import terms
from verifiedml.derivations.refuter import functions
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.evaluation import Member, Unknown, member_of
from verifiedml.derivations.refuter.indices import Indices, bindings
from verifiedml.derivations.refuter.operators import table
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import Binder, Index, IndexVariable, Relation, Term, children


@dataclass
class Mentions:
    """The free unknowns and index variables, and the constants. The dicts are ordered sets.

    An index variable comes after those that its range depends on. No index exceeds the
    greatest of them by more than `reach`.
    """

    unknowns: dict[Unknown, None] = field(default_factory=dict)
    variables: dict[IndexVariable, None] = field(default_factory=dict)
    constants: dict[Fraction, None] = field(default_factory=dict)
    reach: int = 1

    def include(self, *others: Mentions) -> Mentions:
        for other in others:
            self.unknowns |= other.unknowns
            self.variables |= other.variables
            self.constants |= other.constants
            self.reach = max(self.reach, other.reach)
        return self

    def note(self, indices: Iterable[Index | None]) -> None:
        for index in filter(None, indices):
            variable = index.variable
            if abs(index.offset) > 1:
                self.constants[Fraction(abs(index.offset))] = None
                self.reach = max(self.reach, abs(index.offset))
            if isinstance(variable, terms.TotalSize):
                self.note(map(Index, variable.parts))
            elif variable is not None and variable not in self.variables:
                if variable.range is not None:
                    self.note((variable.range.low, variable.range.high))
                self.variables[variable] = None

    def bind(self, binder: Binder) -> None:
        self.note([Index(binder.variable)])
        self.note(index for test in binder.conditions for index in (test.left, test.right))
        del self.variables[binder.variable]
        self.reach += max(binder.variable.range.high.offset, 0) if binder.variable.range else 0


def mentions(relation: Relation, binders: tuple[Binder, ...] = ()) -> Mentions:
    seen: dict[int, Mentions] = {}
    found = Mentions().include(_mentions(relation.left, seen), _mentions(relation.right, seen))
    for binder in reversed(binders):
        found.bind(binder)
    return found


def term_mentions(term: Term) -> Mentions:
    return _mentions(term, {})


def _mentions(term: Term, seen: dict[int, Mentions]) -> Mentions:
    # Definitions share subterms, so the tree can be exponentially larger than the graph.
    if id(term) in seen:
        return seen[id(term)]
    found = seen[id(term)] = Mentions()
    for position, child in enumerate(children(term)):
        found.include(_mentions(child, seen))
        if position == 0 and isinstance(term, terms.At | terms.Integral):
            found.unknowns.pop(term.symbol, None)
    match term:
        case terms.Number():
            found.constants[term.value] = None
        case terms.IndexValue():
            found.note([term.index])
        case terms.Indicator():
            found.note((term.condition.left, term.condition.right))
        case terms.Variable():
            found.unknowns[term.symbol] = None
            found.note(end for extent in term.symbol.family for end in (extent.low, extent.high))
            found.note(term.indices)
        case terms.Entry():
            found.note((term.row, term.column))
        case terms.Reduction():
            found.bind(term.binder)
        case terms.Call(function=functions.KnownFunction()):
            pass
        case terms.Call():
            found.unknowns[term.function] = None
            found.note(index for shape in term.function.arguments for index in shape)
            found.note(end for extent in term.function.family for end in (extent.low, extent.high))
            found.note(term.indices)
        case terms.Integral():
            found.note(term.symbol.shape)
        case terms.Density():
            for support in (*term.joint.variables, *term.joint.conditions):
                found.note(support.shape)
                found.note((support.values.low, support.values.high) if support.values else ())
        case terms.Derivative():
            found.note(term.entry or ())
        case terms.Binary() | terms.Unary() | terms.At() | terms.Cases():
            pass
        case terms.Average():
            found.unknowns.pop(term.symbol, None)
        case terms.LawStatement() if term.binder:
            found.bind(term.binder)
        case terms.Expectation() | terms.LawStatement():
            pass
        case terms.Pi() | terms.Identity() | terms.Inclusion():
            pass
        case terms.Optimum():
            found.unknowns.pop(term.symbol, None)
            found.note(term.symbol.shape)
        case terms.Optimisers():
            pass
        case terms.ForAll() | terms.InClass():
            for symbol in term.symbols if isinstance(term, terms.ForAll) else [term.symbol]:
                found.unknowns.pop(symbol, None)
        case _:
            assert_never(term)
    found.note(term.shape)
    return found


def members_read(term: Term, indices: Indices, budget: Budget) -> Iterator[Member]:
    """All that the value can depend on, in any branch, with repeats."""
    budget.spend(4)
    if isinstance(term, terms.Variable):
        yield member_of(term, indices)
    elif isinstance(term, terms.At):
        inside = members_read(term.body, indices, budget)
        yield from (member for member in inside if member[0] is not term.symbol)
        yield from members_read(term.value, indices, budget)
    elif isinstance(term, terms.Optimum):
        for child in children(term):
            yield from (m for m in members_read(child, indices, budget) if m[0] is not term.symbol)
    elif isinstance(term, terms.Reduction):
        for choice in bindings([term.binder], indices, budget):
            yield from members_read(term.body, choice, budget)
    else:
        if isinstance(term, terms.Call):
            yield from functions.members(term, indices)
        for child in children(term):
            yield from members_read(child, indices, budget)


def balanced(relation: Relation) -> Relation:
    """Rewrites a − b ≥ 0 as a ≥ b, and so on, so that the slack can be taken relative to a."""
    left, operator, right = relation.left, relation.operator, relation.right
    match left, right:
        case terms.Binary(operator="-"), terms.Number(value=0):
            return Relation(left.left, operator, left.right)
        case terms.Number(value=0), terms.Binary(operator="-"):
            return Relation(right.right, operator, right.left)
    return relation


def edges(relation: Relation, budget: Budget) -> list[Assumption]:
    """Equations that hold where the relation is tight, or a part of it may break down."""
    found = [Assumption(Relation(relation.left, "=", relation.right), "")]
    for side in (relation.left, relation.right):
        for term, binders in _critical_terms(side, budget):
            zero = terms.Number(term.shape, Fraction(0))
            found.append(Assumption(Relation(term, "=", zero), "", binders))
    return found


def _critical_terms(term: Term, budget: Budget) -> Iterator[tuple[Term, tuple[Binder, ...]]]:
    budget.spend(4)
    match term:
        case terms.Optimum() | terms.Optimisers():
            return
        case terms.Binary(operator="/") if not isinstance(term.right, terms.Number):
            yield term.right, ()
        case terms.Unary(operator=name) if name != "-" and table()[name].is_singular_at_zero:
            if not isinstance(term.argument, terms.Number):
                yield term.argument, ()
        case terms.Binary(operator="^") if not _is_natural(term.right):
            yield term.left, ()
        case terms.Binary(operator="max" | "min"):
            yield terms.Binary(term.shape, "-", term.left, term.right), ()
        case terms.Cases():
            for test, _ in term.branches:
                yield terms.Binary(terms.SCALAR, "-", test.left, test.right), ()
    for position, child in enumerate(children(term)):
        if isinstance(term, terms.Integral) and position == 0:
            continue
        for inner, binders in _critical_terms(child, budget):
            if isinstance(term, terms.Reduction):
                yield inner, (term.binder, *binders)
            elif isinstance(term, terms.At) and position == 0:
                yield terms.At(inner.shape, inner, term.symbol, term.value), binders
            else:
                yield inner, binders


def _is_natural(term: Term) -> bool:
    return isinstance(term, terms.Number) and term.value.denominator == 1 and term.value >= 0
