"""Terms as plain text, with every operation in brackets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import assert_never

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import index_text
from verifiedml.derivations.steps import Assumption, Step


def show(subject: t.Relation | t.Term) -> str:
    """How a relation or term was read.

    x[i] is a member of a family, and entry(A, i, j) an entry. Different things of one name are told
    apart as i, i#2 and so on.
    """
    renderer = _Renderer()
    return renderer.relation(subject) if isinstance(subject, t.Relation) else renderer.term(subject)


def show_step(step: Step, variables: Iterable[t.IndexVariable]) -> str:
    """Its relation, the ranges of the free indices among `variables`, and its premises."""
    assert step.relation is not None
    renderer = _Renderer()
    free = [t.Binder(variable) for variable in variables if variable.range]
    text = renderer.quantified(step.relation, free)
    premises = [renderer.quantified(given.relation, given.binders) for given in step.premises]
    return f"{text}, given {' and '.join(premises)}" if premises else text


def show_ranges(assumption: Assumption) -> str:
    """Such as `for all i = 1..n`. Empty if it binds no index."""
    return _Renderer().for_all(assumption.binders)


class _Renderer:
    def __init__(self) -> None:
        self._names: dict[object, str] = {}
        self._taken: set[str] = set()

    def _name(self, thing: t.Symbol | t.IndexVariable) -> str:
        if thing not in self._names:
            # x and x[i] cannot be mistaken for each other.
            suffix = "[]" * len(thing.family) if isinstance(thing, t.Symbol) else ""
            name, count = thing.name, 1
            while name + suffix in self._taken:
                count += 1
                name = f"{thing.name}#{count}"
            self._names[thing] = name
            self._taken.add(name + suffix)
        return self._names[thing]

    def _index(self, index: t.Index | None) -> str:
        if index is None:
            return ":"
        return index_text(index, self._name(index.variable) if index.variable else "")

    def _indices(self, *indices: t.Index | None) -> str:
        return ", ".join(map(self._index, indices))

    def _condition(self, test: t.IndexCondition) -> str:
        return f"{self._index(test.left)} {test.operator} {self._index(test.right)}"

    def _binder(self, binder: t.Binder) -> str:
        span = binder.variable.range
        ends = f" = {self._index(span.low)}..{self._index(span.high)}" if span else ""
        return ", ".join(
            [self._name(binder.variable) + ends, *map(self._condition, binder.conditions)]
        )

    def for_all(self, binders: Sequence[t.Binder]) -> str:
        return f"for all {', '.join(map(self._binder, binders))}" if binders else ""

    def quantified(self, relation: t.Relation, binders: Sequence[t.Binder]) -> str:
        # First, so that the free indices keep their plain names.
        ranges = self.for_all(binders)
        return f"{self.relation(relation)} {ranges}".rstrip()

    def relation(self, relation: t.Relation) -> str:
        left, right = self.term(relation.left), self.term(relation.right)
        if isinstance(relation.left, t.ForAll | t.InClass):
            return left
        if relation.operator == "invertible":
            is_zero = isinstance(relation.right, t.Number) and relation.right.value == 0
            return f"{left} invertible" if is_zero else f"({left} - {right}) invertible"
        return f"{left} {relation.operator} {right}"

    def term(self, term: t.Term) -> str:
        match term:
            case t.Number() if term.shape != t.SCALAR:
                return f"filled({term.value}, {self._indices(*term.shape)})"
            case t.Number():
                is_plain = term.value.denominator == 1 and term.value >= 0
                return str(term.value) if is_plain else f"({term.value})"
            case t.Pi():
                return "π"
            case t.IndexValue():
                text = self._index(term.index)
                return f"({text})" if term.index.variable and term.index.offset else text
            case t.Indicator():
                return f"[{self._condition(term.condition)}]"
            case t.Variable():
                name = self._name(term.symbol)
                return f"{name}[{self._indices(*term.indices)}]" if term.indices else name
            case t.Identity():
                return f"identity({self._index(term.shape[0])})"
            case t.Inclusion():
                return f"block({term.part + 1} of {self._indices(*term.sizes)})"
            case t.Entry():
                return f"entry({self.term(term.matrix)}, {self._indices(term.row, term.column)})"
            case t.Binary(operator="max" | "min"):
                return f"{term.operator}({self.term(term.left)}, {self.term(term.right)})"
            case t.Binary():
                return f"({self.term(term.left)} {term.operator} {self.term(term.right)})"
            case t.Unary(operator="-"):
                return f"(-{self.term(term.argument)})"
            case t.Unary():
                return f"{term.operator}({self.term(term.argument)})"
            case t.Reduction():
                return self._reduction(term)
            case t.Integral():
                return self._integral(term)
            case t.Density():
                return self._density(term)
            case t.Call(function=t.Projector()):
                return f"projection({term.function.name}, {self.term(term.arguments[0])})"
            case t.Call():
                member = f"[{self._indices(*term.indices)}]" if term.indices else ""
                return f"{term.function.name}{member}({', '.join(map(self.term, term.arguments))})"
            case t.Derivative():
                body, variable = self.term(term.body), self.term(term.variable)
                if term.entry:
                    variable = f"entry({variable}, {self._indices(*term.entry)})"
                return f"derivative({body}, {variable})"
            case t.At():
                value = self.term(term.value)
                return f"({self.term(term.body)} at {self._name(term.symbol)} = {value})"
            case t.Cases():
                cases = [f"{self.term(v)} if {self.relation(test)}" for test, v in term.branches]
                cases += [f"{self.term(term.otherwise)} otherwise"] if term.otherwise else []
                return f"cases({'; '.join(cases)})"
            case t.ForAll():
                names = ", ".join(map(self._name, term.symbols))
                given = "".join(f", {self.relation(each)}" for each in term.conditions)
                return f"(for all {names}{given}: {self.relation(term.claim)})"
            case t.Optimum():
                ranges = [self._name(term.symbol), *map(self.relation, term.conditions)]
                return f"{term.operator}({', '.join(ranges)}: {self.term(term.body)})"
            case t.Optimisers():
                return f"optimisers({self.term(term.problem)})"
            case t.InClass():
                function = f"{self._name(term.symbol)} ↦ {self.term(term.body)}"
                return f"({function} is {term.kind}, with {self.term(term.constant)})"
            case t.Expectation():
                given = f" | {', '.join(map(self.term, term.given))}" if term.given else ""
                return f"E[{self.term(term.body)}{given}]"
            case t.Average():
                draw = f"{self._name(term.symbol)} ~ {self._law(term.law)}"
                return f"E[{self.term(term.body)} for {draw}]"
            case t.LawStatement():
                groups = "; ".join(", ".join(map(self.term, group)) for group in term.groups)
                running = f" for {self._binder(term.binder)}" if term.binder else ""
                return f"[{groups}{running}: {self._law(term.law) if term.law else term.property}]"
            case _:
                assert_never(term)

    def _law(self, law: t.Law) -> str:
        return f"{law.name}({', '.join(map(self.term, law.parameters))})"

    def _integral(self, term: t.Integral) -> str:
        low, high = (
            self.term(term.low) if term.low else "-∞",
            self.term(term.high) if term.high else "∞",
        )
        is_sum = term.support and term.support.is_discrete
        ends = f" from {low} to {high}" if term.symbol.shape == t.SCALAR and not is_sum else ""
        ends = f" in {term.region}" if term.region else ends
        head = f"{'sum' if is_sum else 'integral'}({self._name(term.symbol)}{ends}"
        text = f"{head}: {self.term(term.body)})"
        self._taken.discard(self._names.pop(term.symbol))
        return text

    def _density(self, term: t.Density) -> str:
        pairs = zip(term.joint.variables, term.point, strict=True)
        point = ", ".join(f"{each.name} = {self.term(value)}" for each, value in pairs if value)
        fixed = ", ".join(map(self.term, term.fixed))
        return f"{self._name(term.joint)}({point}{'; ' if fixed else ''}{fixed})"

    def _reduction(self, term: t.Reduction) -> str:
        variable = term.binder.variable
        text = f"{term.operator}({self._binder(term.binder)}: {self.term(term.body)})"
        self._taken.discard(self._names.pop(variable))
        return text
