"""Where terms about probability meet the normal form: assumed laws, and means to be taken."""

from typing import assert_never

from verifiedml.derivations import terms as t
from verifiedml.derivations.core import expressions as e
from verifiedml.derivations.core.components import Components, Scope
from verifiedml.derivations.core.expectations import INTERCHANGE, Averaging, Expectations
from verifiedml.derivations.core.guarded import require
from verifiedml.derivations.core.independence import Independence
from verifiedml.derivations.core.kernel import Theorem, Theory
from verifiedml.derivations.core.lowering import Judge, Lowering
from verifiedml.derivations.core.matrices import Array
from verifiedml.derivations.core.moments import LoweredLaw, support
from verifiedml.derivations.core.outcomes import RandomInput, conditions, is_random_variable
from verifiedml.derivations.core.polynomials import FIRST, ONE, Atom, Polynomial, lone


class Probability:
    """Without `simplifies`, independence and laws give facts, and leave each mean as it is."""

    def __init__(
        self,
        theory: Theory,
        components: Components,
        lowering: Lowering,
        judge: Judge,
        *,
        simplifies: bool,
    ) -> None:
        self._theory, self._algebra, self._judge = theory, theory.algebra, judge
        self._components, self._lowering = components, lowering
        self._expectations = Expectations(theory.algebra, lowering, judge.uses)
        self._equations: set[Polynomial] = set()
        if not simplifies:
            self._expectations.on_equation = self._add_equation

    def _add_equation(self, equation: Polynomial) -> None:
        if equation.terms and equation not in self._equations:
            self._equations.add(equation)
            self._theory.facts.append(self._theory.record(equation, "=", []))

    def assume(self, statement: t.LawStatement, scope: Scope, name: str) -> None:
        dependencies, running = self._expectations.dependencies, None
        if statement.binder:
            span = self._components.axis_of(statement.binder, scope).span
            running = self._algebra.indices.new(span, generic=True)
            scope = {**scope, statement.binder.variable: (running, 0)}
        groups = tuple(tuple(self._source(v, scope) for v in group) for group in statement.groups)
        match statement.property:
            case "independent" | "iid":
                is_identical = statement.property == "iid"
                dependencies.independent.append(Independence(groups, running, is_identical, name))
            case "measurable":
                dependencies.measurable.append((groups[0][0], groups[1][0], name))
            case "law":
                assert statement.law
                self._assume_law(statement.groups[0][0], statement.law, scope, name)
            case _:
                assert_never(statement.property)

    def _assume_law(self, variable: t.Variable, law: t.Law, scope: Scope, name: str) -> None:
        source, lowered = self._source(variable, scope), self._law(self._components.law(law, scope))
        free = frozenset().union(*(each.free for each in lowered.parameters))
        own = {name for name, _ in (*source.places, lowered.row, lowered.column)}
        require(own.issuperset(free & self._algebra.indices.generic))
        self._expectations.laws.append((source, lowered, name))
        value = self._lowering(self._components.entry(variable, FIRST, FIRST, scope))
        for polynomial, order in support(self._algebra, lowered, value):
            self._theory.facts.append(self._theory.record(polynomial, order, [], name))

    def _source(self, variable: t.Variable, scope: Scope) -> RandomInput:
        places = tuple(self._components.place(index, scope) for index in variable.indices)
        return RandomInput(self._label(variable.symbol), places)

    def _label(self, symbol: t.Symbol) -> str:
        label = self._lowering.label(symbol)
        if symbol.kind == "filtration":
            self._expectations.dependencies.filtrations.add(label)
        return label

    def _law(self, law: e.LawEntries) -> LoweredLaw:
        parameters = tuple(map(self._lowering, law.parameters))
        ends = [each.place for each in law.parameters if isinstance(each, e.PlaceValue)]
        span = (ends[0], ends[1]) if law.name == "uniform index" else None
        require(span is None or self._algebra.indices.generic.isdisjoint(n for n, _ in span))
        return LoweredLaw(law.name, parameters, law.row, law.column, span)

    def mean(self, node: e.Mean) -> Polynomial:
        if node.is_differentiated:
            self._judge.uses.add(INTERCHANGE)
        if node.draw:
            self._draw(*node.draw)
        given = sorted(
            RandomInput(self._label(each.symbol), each.places[1:-2]) for each in node.given
        )
        at = node.given[0].places[0] if node.given else FIRST
        how = Averaging(node.outcome, tuple(given), at)
        return self._expectations.of(self._lowering(node.body), how)

    def _draw(self, symbol: t.Symbol, entries: e.LawEntries) -> None:
        """Gives a bound variable its law. All that have one constant law are one random symbol."""
        algebra, law = self._algebra, self._law(entries)
        self._require_parameters(law)
        names = [name for name, _ in (law.row, law.column) if name]
        label = f"drawn{len(self._expectations.laws)}"
        if all(a.kind == "delta" and a.free <= {*names} for p in law.parameters for a in p.atoms):
            label = algebra.bind_unchecked(law.name, names, law.parameters).key
        else:
            self._expectations.transient.add(label)
        self._lowering.set_label(symbol, label)
        self._expectations.laws.append(
            (RandomInput(label, ()), law, f"the moments of a {law.name} law")
        )

    def _require_parameters(self, law: LoweredLaw) -> None:
        need, what = self._lowering.require, f"there is such a {law.name} law"
        match law.name, law.parameters:
            case "normal", [_, covariance] if law.row[0]:
                array = Array(covariance, law.row[0], law.column[0])
                self._judge.matrix_function("root", array, (law.row, law.column))
            case "normal", [_, variance]:
                need(variance, "≥", what)
            case "Bernoulli", [chance]:
                need(chance, "≥", what)
                need(ONE - chance, "≥", what)
            case "uniform", [low, high]:
                need(high - low, ">", what)
            case _:
                require(law.name == "Rademacher")

    def mean_of(self, body: Polynomial, outcome: str, like: Atom | None) -> Polynomial:
        """E body. With `like`, a conditional mean, it is E[body | 𝒢] for its 𝒢 and its outcome."""
        algebra, invariant = self._algebra, self._theory.invariant
        require(algebra.indices.is_place((outcome, 0)) and algebra.indices.is_outcome(outcome))
        require(is_random_variable(algebra, invariant.check(body), outcome))
        how = Averaging(algebra.indices.like(outcome))
        if like:
            require(invariant.check(lone(like)).atoms[0].kind == "conditional")
            how = Averaging(how.outcome, conditions(like), like.indices[0])
        moved = algebra.substitute_unchecked(body, {outcome: (how.outcome, 0)})
        return invariant.admit(self._expectations.of(moved, how))

    def monotone(self, theorem: Theorem, outcome: str, like: Atom | None) -> Theorem:
        """If p is = 0, ≥ 0 or > 0 at every outcome, then so is its mean, as `mean_of` takes it."""
        require(theorem in self._theory.theorems and theorem.order != "≠")
        mean = self.mean_of(theorem.polynomial, outcome, like)
        return self._theory.record(
            mean, theorem.order, [theorem], "the monotonicity of expectation"
        )
