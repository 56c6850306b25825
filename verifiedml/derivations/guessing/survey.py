"""Going through a formula to note how it uses its names. What is not known is passed over."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise

from verifiedml.derivations.guessing.arithmetic import (
    PART_NUMBERS,
    ArithmeticWalker,
    FactorRun,
    script_in,
)
from verifiedml.derivations.guessing.kinds import (
    COLUMN,
    MATRIX,
    SCALAR,
    Subject,
)
from verifiedml.derivations.guessing.mentions import (
    every_node,
    is_letter,
    lone_name,
    mention,
)
from verifiedml.derivations.guessing.notation import (
    DIFFERENTIALS,
    SEPARATORS,
    Habits,
    Span,
    is_transposed,
    spans_of,
    with_paired_bars,
)
from verifiedml.derivations.guessing.spelling import with_transposes
from verifiedml.derivations.guessing.usage import SetUse, Usage
from verifiedml.derivations.reading.laws import law_name
from verifiedml.derivations.reading.nodes import Node, Nodes, split, texts
from verifiedml.derivations.vocabulary import (
    ANY_RELATION,
    GROUPING,
    OPERATORS,
)


def usage_of(formulas: Iterable[Nodes], habits: Habits, spans: dict[str, Span]) -> Usage:
    walker = _UsageWalker(habits, spans)
    for formula in formulas:
        walker.formula(with_transposes(formula) if habits.transposes_by_prime else formula)
    return walker.usage


class _UsageWalker(ArithmeticWalker):
    """Adds the operators: reductions, integrals, moments and derivatives."""

    def _operand(self, factors: FactorRun, *, takes_rest: bool) -> tuple[Subject, Nodes]:
        start = factors.at
        if factors.peek() in GROUPING:
            content = factors.take().children
            return self.formula(content), content
        if takes_rest or not factors.peek():
            return self._product(factors.rest()), factors.nodes[start:]
        return self._factor(factors), factors.nodes[start : factors.at]

    def _operator(self, operator: str, node: Node, factors: FactorRun) -> Subject:
        scripts = factors.scripts()
        lower, upper = script_in(scripts, "_"), script_in(scripts, "^")
        if operator == "reduction":
            return self._reduction(node.text, lower, upper, factors)
        if operator == "gradient":
            return self._gradient(lower, upper, factors)
        if operator == "integral":
            for limit in filter(None, (lower, upper)):
                self.formula(limit)
            rest = factors.rest()
            self._varying |= {
                after.text for sign, after in pairwise(rest) if sign.text in DIFFERENTIALS
            }
            return self._product(_without_differentials(rest))
        if operator in ("mean", "variance", "covariance", "probability"):
            return self._raised(self._moment(operator, node, lower, factors), factors.scripts(), ())
        if operator == "normal" and factors.peek() in GROUPING:
            bracket = factors.take()
            point, *parameters = split(bracket.children, SEPARATORS - {","})
            law = node, Node(bracket.text, parameters[0] if parameters else point)
            self._law(self.formula(point) if parameters else self._new(), law)
            return self._new(SCALAR)
        argument, written = self._operand(factors, takes_rest=False)
        value = self._new(SCALAR)
        if operator == "of a matrix":
            self._link("square", argument)
            self.usage.likely.append((argument, MATRIX))
        elif operator == "of a vector":
            value = self._must(argument, COLUMN)
        elif operator == "diagonal":
            value = self._link("outer", self._must(argument, COLUMN), self._new())
        elif operator == "of a scalar":
            # It may be applied to each entry.
            self.usage.likely.append((argument, SCALAR))
            value = argument
        if node.text in (r"\log", r"\ln", r"\Gamma"):
            self._needs(written, argument, "positive")
        return self._raised(value, factors.scripts(), ())

    @contextmanager
    def _bound(self, spans: dict[str, Span]) -> Iterator[None]:
        outer, self._spans = self._spans, self._spans | spans
        self.usage.spans += spans.items()
        yield
        self._spans = outer

    def _reduction(self, name: str, lower: Nodes, upper: Nodes, factors: FactorRun) -> Subject:
        is_optimiser = "arg" in name or texts(factors.nodes[:1]) == [r"\arg"]
        is_extreme = name not in (r"\sum", r"\prod")
        if is_extreme and not lower and factors.peek() in GROUPING:
            return self._alike([self._scalar(part) for part in split(factors.take().children)])
        spans = spans_of(lower, upper, counts=not is_extreme)
        variable, *sets = map(lone_name, split(lower, (r"\in",)))
        if variable and len(sets) == 1 and sets[0]:
            kind = "indices" if spans else "" if is_extreme else "finite"
            self.usage.sets.append(SetUse(sets[0], variable.stem, kind))
        if not spans:
            self._varying |= set(texts(lower[:1]))
            self.formula(lower)
        with self._bound(spans):
            body = self._product(factors.rest())
        if name in (r"\sum", r"\lim"):
            return body
        self._must(body, SCALAR)
        return (variable.stem if variable and not spans else self._new()) if is_optimiser else body

    def _moment(self, operator: str, head: Node, script: Nodes, factors: FactorRun) -> Subject:
        outer, known = self._averaged, len(self.usage.occurrences)
        *variables, law = split(script, (r"\sim",))
        # Under a density, the variable is bound as it is in an integral.
        if not (law and law[0].text in self._habits.called):
            self._averaged = next(PART_NUMBERS)
        elif law[-1].text == "(":
            self.formula(law)
        elif variables and (name := lone_name(law)):
            self._call(name, variables[0])
        if self._averaged == outer:
            self._varying |= {node.text for node in every_node(script) if is_letter(node)}
        if variables and law_name(law):
            self.formula(script)
        if factors.peek() in GROUPING:
            parts = split(with_paired_bars(factors.take().children), SEPARATORS)
            values = [self.formula(part) for part in parts]
            if operator == "probability" and len(parts) > 1:
                self._needs((head, Node("(", parts[-1])), self._new(SCALAR), "positive")
            if operator == "probability" and all(map(_names_events, parts)):
                found = self.usage.occurrences[known:]
                self.usage.occurrences[known:] = [each._replace(is_event=True) for each in found]
        else:
            values = [self._product(factors.rest())]
        self._averaged = outer
        if operator == "mean":
            return values[0]
        if operator == "probability":
            return self._new(SCALAR)
        return self._link("outer", values[0], self._new())

    def _gradient(self, variable: Nodes, order: Nodes, factors: FactorRun) -> Subject:
        twice = texts(order) == ["2"]
        if variable and not (len(variable) == 1 and variable[0].is_number):
            return self._derivative([variable] * (1 + twice), factors)
        if not (factors.peek() and is_letter(factors.nodes[factors.at])):
            return self._new()
        name = mention(factors.take().text, factors.scripts(), is_iterate=True)[0]
        if factors.peek() != "(":
            return self._new()
        call = self._call(name, factors.take().children)
        self._must(call.subject, SCALAR)
        point: Subject = call.parameters[0]
        self.usage.likely.append((point, COLUMN))
        value = self._link("outer", point, self._new()) if twice else point
        return self._raised(value, factors.scripts(), ())

    def _leibniz(self, fraction: Node, factors: FactorRun) -> Subject | None:
        above, below = (part.children for part in fraction.children)
        sign = above[0].text if above else ""
        if sign not in DIFFERENTIALS or len(below) < 2 or below[0].text != sign:
            return None
        variables = [
            tuple(node for node in part if node.text != "^" or not node.children[0].is_number)
            for part in split(below[1:], (sign,))
        ]
        body = above[2:] if texts(above[1:2]) == ["^"] else above[1:]
        return self._derivative(variables, FactorRun(body) if body else factors)

    def _derivative(self, variables: list[Nodes], body: FactorRun) -> Subject:
        value = self._factor(body) if _ends_early(body) else self._product(body.rest())
        for nodes in variables:
            variable = self.formula(tuple(n for n in nodes if not is_transposed(n.children)))
            self.usage.variables.append(variable)
            value = self._link(self._habits.derivative, value, variable, self._new())
        return value


def _names_events(nodes: Nodes) -> bool:
    """As A ∩ B does."""
    return all(lone_name(part[:1]) for part in split(nodes, (r"\cap", r"\cup"))) and (
        ANY_RELATION.isdisjoint(texts(nodes))
    )


def _ends_early(body: FactorRun) -> bool:
    """Whether a derivative takes only a call, as in ∇_w f(w) ∇_w g(w)."""
    found = texts(body.nodes[body.at :])
    return bool(found) and r"\nabla" in found[1:] and found[0] not in OPERATORS


def _without_differentials(nodes: Nodes) -> Nodes:
    marks = [at for at, node in enumerate(nodes[:-1]) if node.text in DIFFERENTIALS]
    marks = [at for at in marks if is_letter(nodes[at + 1])]
    return nodes[: marks[0]] if marks and marks[0] else nodes
