"""A labelled formula as a function of named inputs: which they are, and what is assumed of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import at, has_symbol, subterms
from verifiedml.derivations.reading.labelled import Equation, LabelledFormula, Side
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.indices import HORIZON, Indices, bindings, span
from verifiedml.derivations.refuter.relations import STRICT_ORDERS, Truth, judge
from verifiedml.derivations.refuter.structure import Mentions, mentions, term_mentions
from verifiedml.derivations.steps import Assumption
from verifiedml.errors import InvalidInput
from verifiedml.formulas.evaluating import MAX_OPERATIONS
from verifiedml.formulas.points import FormulaPoint, Input, lengths, shape_axes, sizes_shown
from verifiedml.formulas.precision import Precision
from verifiedml.formulas.spelling import is_spelling, python_name
from verifiedml.numerics.precision import decide


@dataclass(frozen=True, eq=False)
class ArraySide:
    """A side as an array: an axis for each of the indices `over`, and then those of its term."""

    term: t.Term
    text: str
    over: tuple[t.IndexVariable, ...]

    def choices(self, indices: Indices) -> Iterator[Indices]:
        spans = [span(each, indices) for each in self._ranges]
        return ({**indices, **dict(zip(self.over, at, strict=True))} for at in product(*spans))

    def shape(self, indices: Indices) -> tuple[int, ...]:
        return lengths([*self._ranges, *shape_axes(self.term.shape)], indices)

    @property
    def _ranges(self) -> list[t.Range]:
        return [variable.range for variable in self.over if variable.range]

    @property
    def reads(self) -> Mentions:
        found = term_mentions(self.term)
        found.note(end for each in self._ranges for end in (each.low, each.high))
        found.variables = {each: None for each in found.variables if each not in self.over}
        return found


class BoundFormula:
    """The formula, given these `inputs` by their Python names.

    Attributes:
        results: for each equation, its sides that can be computed.
    """

    def __init__(self, formula: LabelledFormula, inputs: Mapping[str, Input]) -> None:
        self.formula, self.inputs = formula, inputs
        self.results = [self._sides(equation) for equation in formula.equations]

    @property
    def unused(self) -> set[str]:
        """The names of the symbols among the inputs that no result depends on."""
        used = {each for sides in self.results for side in sides for each in side.reads.unknowns}
        return {name for name, x in self.inputs.items() if x in self._symbols and x not in used}

    @cached_property
    def missing(self) -> list[Input]:
        """What the results depend on, and the inputs do not give."""
        needed = Mentions().include(*(side.reads for sides in self.results for side in sides))
        needed.note(end for s in self._symbols for r in s.family for end in (r.low, r.high))
        if HORIZON in needed.variables and any(
            extent.high == t.ENDLESS for symbol in needed.unknowns for extent in symbol.family
        ):
            raise InvalidInput(
                f"{self.formula.location}: the formula has a sequence without an end, which no "
                "array holds; declare it as in `for t = 0..T`"
            )
        symbols = [each for each in needed.unknowns if isinstance(each, t.Symbol)]
        shown = {size for symbol in (*symbols, *self._symbols) for size in sizes_shown(symbol)}
        found: list[Input] = [*symbols, *(v for v in needed.variables if v not in shown)]
        bounds = {v.range.high.variable for v in self._indices if v.range} - self._used_sizes
        return [x for x in found if x not in (*self.inputs.values(), HORIZON, *bounds)]

    @cached_property
    def assumptions(self) -> list[Assumption]:
        """Those that bear on the inputs, directly or through other symbols.

        One about an unknown function or a random symbol is left out: no array stands for those.
        """
        waiting = {a: about for a, about in self._about.items() if _is_computable(a, about)}
        reached, kept = self.mentioned, set[Assumption]()
        while linked := [a for a, about in waiting.items() if _is_linked(about, reached)]:
            kept.update(linked)
            reached = Mentions().include(reached, *map(waiting.pop, linked))
        return [each for each in self._about if each in kept]

    @cached_property
    def mentioned(self) -> Mentions:
        """The inputs, with their sizes."""
        found = Mentions(unknowns=dict.fromkeys(self._symbols))
        for symbol in self._symbols:
            found.note([*symbol.shape, *(end for r in symbol.family for end in (r.low, r.high))])
        found.note(map(t.Index, self._indices))
        return found

    def is_integer(self, symbol: Input) -> bool:
        """Whether it is declared in a range such as 1..n. Labels in {−1, 1} count as real."""
        if isinstance(symbol, t.IndexVariable):
            return True
        sides = (each.relation.left for each in self.assumptions)
        floors = (s.argument for s in sides if isinstance(s, t.Unary) and s.operator == "floor")
        return symbol in self.formula.scope.whole and any(has_symbol(x, (symbol,)) for x in floors)

    def broken_assumption(self, point: FormulaPoint, precision: Precision) -> Assumption | None:
        """One about the inputs alone that fails. An equation need only hold up to rounding."""
        blurred, budget = point.blurred(precision.safety * precision.unit), Budget(MAX_OPERATIONS)

        def holds(relation: t.Relation, indices: Indices) -> bool:
            outcome = judge(relation, indices, blurred.values, budget)
            if not outcome.left:  # as at a jump of ⌈·⌉, where rounding is no excuse
                outcome = judge(relation, indices, point.values, budget)
            truth = outcome.truth
            is_strict = relation.operator in (*STRICT_ORDERS, "≻", "invertible")
            return truth is Truth.TRUE if is_strict else truth is not Truth.FALSE

        def broken() -> list[Assumption]:
            return [
                each
                for each in self.assumptions
                if self._about[each].unknowns.keys() <= set(self._symbols)
                if self._about[each].variables.keys() <= point.indices.keys()
                if not all(
                    holds(each.relation, choice)
                    for choice in bindings(each.binders, point.indices, budget)
                )
            ]

        return next(iter(decide("an assumption", broken)), None)

    @cached_property
    def _about(self) -> dict[Assumption, Mentions]:
        return {each: mentions(each.relation, each.binders) for each in self.formula.assumptions}

    @cached_property
    def _symbols(self) -> list[t.Symbol]:
        return [each for each in self.inputs.values() if isinstance(each, t.Symbol)]

    @cached_property
    def _indices(self) -> list[t.IndexVariable]:
        return [each for each in self.inputs.values() if isinstance(each, t.IndexVariable)]

    @property
    def _used_sizes(self) -> set[t.IndexVariable | None]:
        """All but those that only bound a fixed index, as the T of `let t ∈ 1..T` may."""
        ends: list[t.Index] = []
        for part in subterms(*(side.term for sides in self.results for side in sides)):
            ends += [*part.shape, part.index] if isinstance(part, t.IndexValue) else part.shape
            if isinstance(part, t.Reduction) and (extent := part.binder.variable.range):
                ends += [extent.low, extent.high]
        return {end.variable for end in ends}

    def _sides(self, equation: Equation) -> list[ArraySide]:
        sides = [side for side in equation.sides if not _obstacle(side.term)]
        if not sides:
            last = equation.sides[-1]
            raise InvalidInput(
                f"{self.formula.location}: {last.text} cannot be computed, since it has "
                f"{_obstacle(last.term)}"
            )
        return [self._as_array(side, equation) for side in sides]

    def _as_array(self, side: Side, equation: Equation) -> ArraySide:
        """A fixed index in the result's name, as in pᵢ = …, is an axis unless it is an input."""
        term, letters = self._written_out(side.term), [token.text for token in equation.first]
        free = term_mentions(term).variables
        fixed = [v for v in free if v.range and v.name in letters and v not in self._indices]
        over = {*side.quantified, *(v for v in fixed if v in self.formula.declared)}
        order = [*letters, *(variable.name for variable in side.quantified)]
        return ArraySide(term, side.text, tuple(sorted(over, key=lambda v: order.index(v.name))))

    def _written_out(self, term: t.Term) -> t.Term:
        """A symbol that is no input takes its value from an assumption such as z = Wx."""
        for assumption in reversed(self.formula.assumptions if self.inputs else {}):
            match assumption.relation:
                case t.Relation(t.Variable(symbol=symbol, indices=()), "=", value):
                    is_formula = not (assumption.binders or has_symbol(value, (symbol,)))
                    is_needed = symbol not in self._symbols and has_symbol(term, (symbol,))
                    if is_formula and is_needed and not _obstacle(value):
                        term = at(term, symbol, value)
        return term


def partners(formula: LabelledFormula, parameters: Iterable[str]) -> dict[str, Input]:
    """The symbol, size or index of each parameter that has one."""
    used = [term_mentions(side.term) for each in formula.equations for side in each.sides]
    in_formula = {each for about in used for each in (*about.unknowns, *about.variables)}
    found: dict[str, Input] = {}
    for parameter in parameters:
        candidates = [each for each in formula.declared if is_spelling(parameter, each.name)]
        match [each for each in candidates if each in in_formula] or candidates:
            case [partner] if partner in found.values():
                twin = next(name for name, each in found.items() if each is partner)
                raise InvalidInput(f"both {twin} and {parameter} stand for {partner.name}")
            case [partner]:
                found[parameter] = partner
            case [first, second, *_]:
                raise InvalidInput(
                    f"{parameter} may stand for {first.name} or for {second.name}; rename one in "
                    "the document"
                )
    return found


def unpartnered(formula: LabelledFormula, parameter: str) -> str:
    """The complaint about a parameter that stands for nothing."""
    if defined := [name for name in formula.defined if is_spelling(parameter, name)]:
        reason = f"stands for {defined[0]}, which is defined by a formula, not declared by `let`"
    else:
        reason = "is no symbol of the document"
    return f"the parameter {parameter} {reason}; the formula takes {listed(needs(formula))}"


def needs(formula: LabelledFormula) -> list[Input]:
    """The inputs that the formula cannot do without, in the order of their declarations."""
    missing = BoundFormula(formula, {}).missing
    return [each for each in formula.declared if each in missing]


def listed(inputs: Sequence[Input]) -> str:
    r"""Such as `X, lam (\lambda)`."""
    names = ((python_name(each.name), each.name) for each in inputs)
    return ", ".join(own if own == name else f"{own} ({name})" for own, name in names) or "nothing"


def _obstacle(term: t.Term) -> str:
    """What keeps arrays from giving the term a value, if anything."""
    for unknown in term_mentions(term).unknowns:
        if isinstance(unknown, t.Function | t.JointDensity):
            return f"the unknown {unknown.name}; `define` it"
        if unknown.is_random:
            return f"the random symbol {unknown.name}"
    has_mean = any(isinstance(part, t.Expectation | t.Average) for part in subterms(term))
    return "an expectation" if has_mean else ""


def _is_computable(assumption: Assumption, about: Mentions) -> bool:
    sides = assumption.relation.left, assumption.relation.right
    statements = t.ForAll, t.InClass, t.Optimum
    is_endless = any(r.high == t.ENDLESS for each in about.unknowns for r in each.family)
    is_statement = any(isinstance(part, statements) for part in subterms(*sides))
    return not (is_endless or is_statement or any(map(_obstacle, sides)))


def _is_linked(about: Mentions, reached: Mentions) -> bool:
    """A bound on another symbol says nothing of the sizes that it shares with the inputs."""
    if about.unknowns:
        return not about.unknowns.keys().isdisjoint(reached.unknowns)
    return not about.variables.keys().isdisjoint(reached.variables)
