"""The grammar of terms: sums of products of factors."""

from __future__ import annotations

from fractions import Fraction
from itertools import islice, pairwise
from typing import cast

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading import (
    blocks,
    derivatives,
    expectations,
    finite_sets,
    functions,
    integral_notation,
    matrices,
    optima,
    products,
    random_indices,
    symbols,
)
from verifiedml.derivations.reading.algebra import is_vector, negative, number, scalar
from verifiedml.derivations.reading.dots import DOTS, Listed, filled_in
from verifiedml.derivations.reading.entrywise import broadcast, entrywise_quotient, quotient
from verifiedml.derivations.reading.indices import ORDERS
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, split_at, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.reading.spellings import with_long_names
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable, raised_evaluation
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import (
    BARS,
    EVALUATED_AT,
    EXTREMES,
    FUNCTIONS,
    GROUPING,
    MATRIX,
    OPERATORS,
    REDUCTIONS,
    SCRIPTS,
    SIGNS,
    SOFTMAX,
    TIMES,
    UNSUPPORTED,
)

_DIVISIONS = frozenset({"/", r"\oslash"})
_ENTRYWISE = frozenset({r"\odot", r"\oslash"})


class TermParser(Parser):
    def read(self, nodes: Nodes) -> Term:
        parser = TermParser(self.context, with_long_names(self.context, nodes))
        term = parser._sum()
        if parser.peek():
            raise _unexpected(parser.take())
        return term

    def tests(self, nodes: Nodes) -> list[t.Relation]:
        sides, orders = split_at(nodes, ORDERS)
        if not orders:
            raise Unreadable(f"{latex(nodes)} is not a comparison")
        role = "each side of a condition"
        if orders == ["="] and all(texts(side) == ["("] for side in sides):
            lefts, rights = (split(side[0].children) for side in sides)
            if len(lefts) == len(rights) > 1:
                pairs = zip(lefts, rights, strict=True)
                return [test for a, b in pairs for test in self.tests((*a, Node("="), *b))]
        return [
            t.Relation(scalar(self.read(a), role), cast(t.Order, order), scalar(self.read(b), role))
            for a, order, b in zip(sides, orders, sides[1:], strict=False)
        ]

    def _sum(self) -> Term:
        start, ahead = self.place, texts(self.nodes[self.place :])
        if not DOTS.isdisjoint(ahead) and any(a in SIGNS and b in DOTS for a, b in pairwise(ahead)):
            with self.context.trial():
                items = self._listed_summands()
            if not all(item.term for item in items):
                (_, total), *others = filled_in(self, "sum", items)
                for sign, term in others:
                    total = broadcast(self.algebra, "+" if sign == "+" else "-", total, term)
                return total
            self.place = start  # The dots were between bars.
        total = self._summand(None)
        while self.peek() in SIGNS:
            sign = self.take().text
            total = broadcast(
                self.algebra, "+" if sign == "+" else "-", total, self._summand(total)
            )
        return total

    def _listed_summands(self) -> list[Listed]:
        items: list[Listed] = []
        while not items or self.peek() in SIGNS:
            sign = self.take().text if items else "+"
            start = self.place
            if items and self.peek() in DOTS:
                items.append(Listed((self.take(),), None, sign))
                self.place += texts(self.nodes[self.place :]) == [","]
                if self.at_factor():
                    raise Unreadable("a sign is missing after the dots")
            else:
                term = self._summand(items[-1].term if items else None)
                items.append(Listed(self.nodes[start : self.place], term, sign))
        return items

    def _summand(self, before: Term | None) -> Term:
        term = self.signed_product()
        while self.peek() == EVALUATED_AT:
            self.take()
            outside = self.last_factors[:-1] + ([before] if before else [])
            term = derivatives.evaluated(self, term, outside)
            if self.peek() in SCRIPTS:
                raise raised_evaluation()
            if self.at_factor() or self.peek() in TIMES or self.peek() == "/":
                term = self._product(term)
        return term

    def signed_product(self) -> Term:
        sign = self.take().text if self.peek() in SIGNS else "+"
        term = self._product()
        return negative(term) if sign == "-" else term

    def _run(self, first: Term | None = None) -> list[Term]:
        """Factors side by side."""
        start = self.place
        factors = [first or self.factor()]
        while self.at_factor():
            self._check_neighbours(start)
            factors.append(self.factor())
        return factors

    def _has_dots_ahead(self) -> bool:
        """Whether dots are one of the factors of the product that starts here."""
        for node in islice(self.nodes, self.place, None):
            if node.text in DOTS or node.text in SIGNS or node.text in REDUCTIONS:
                return node.text in DOTS
        return False

    def _dotted_run(self) -> list[Term]:
        """Factors with dots among them, side by side or with signs for times."""
        items: list[Listed] = []
        while self.at_factor():
            start = self.place
            with self.context.trial():
                term = None if self.peek() in DOTS and self.take() else self.factor()
            items.append(Listed(self.nodes[start : self.place], term))
            self.place += self.peek() in TIMES
        if not items or self.nodes[self.place - 1].text in TIMES:
            raise Unreadable("a factor is missing beside the dots")
        return [
            scalar(term, "a factor beside dots") for _, term in filled_in(self, "product", items)
        ]

    def _check_neighbours(self, start: int) -> None:
        previous, node = self.nodes[self.place - 1], self.nodes[self.place]
        if previous.is_number and (node.is_number or _is_numeric_fraction(node)):
            raise Unreadable(
                rf"{previous.text} stands next to {latex([node])}; for a product, write \cdot"
            )
        if node.text in BARS and previous.text not in BARS and self._may_close_outer_bar(start):
            raise Unreadable(r"these bars may be nested; write \left| and \right|, or \cdot")

    def _may_close_outer_bar(self, start: int) -> bool:
        """In |a|b|c| and |2|a| - 1|, the third bar may open a pair or close the second."""
        bar = self.peek()
        earlier = [at for at in range(start, self.place) if self.nodes[at].text == bar]
        if not earlier or self.nodes[earlier[-1] + 1].text in SCRIPTS | BARS:
            return False
        following = texts(self.nodes[self.place + 1 : self.place + 2])
        return r"\|" not in bar or following in (["+"], ["-"])

    def remaining_factors(self) -> list[Term]:
        factors = []
        while self.at_factor() or self.peek() in OPERATORS - SIGNS:
            if self.peek() in OPERATORS:
                self.take()
            factors.append(self.factor())
        return factors

    def _product(self, first: Term | None = None) -> Term:
        is_dotted = not first and not self._open_bars and self._has_dots_ahead()
        factors = self._dotted_run() if is_dotted else self._run(first)
        term = self.algebra.product(factors)
        operator = ""
        while self.peek() in OPERATORS and self.peek() not in SIGNS:
            earlier, operator = operator, self.take().text
            is_negated = self.peek() == "-"
            if is_negated:
                self.take()
            head = self.peek()
            run = self._run()
            if operator in _DIVISIONS:
                self.refuse_loose_end(head)
            if operator in _DIVISIONS and len(run) > 1:
                raise Unreadable(r"a/bc is ambiguous; write a/(bc), (a/b)c or \frac")
            right = self.algebra.product(run)
            right = negative(right) if is_negated else right
            if operator == r"\circ":
                operator = _as_entrywise_product(term)
            if not _ENTRYWISE.isdisjoint((operator, earlier)) and operator != "/":
                _check_entrywise([] if earlier in _ENTRYWISE else factors, run, operator)
            term = self._joined(term, operator, right)
            factors = factors + run
        self.last_factors = factors
        return term

    def _joined(self, left: Term, operator: str, right: Term) -> Term:
        if operator == "/":
            return quotient(self.algebra, left, right)
        if operator == r"\oslash":
            return entrywise_quotient(self.algebra, left, right)
        if operator == r"\odot":
            return self.algebra.entrywise("⊙", left, right)
        if operator == r"\cdot" and is_vector(left) and is_vector(right):
            if self.algebra.is_entrywise(left) and self.algebra.is_entrywise(right):
                raise ShapeMismatch(r"this \cdot may be entrywise; write \odot or ^\top")
            return self.algebra.inner(left, right)
        return self.algebra.times(left, right)

    def factor(self) -> Term:
        self.context.descend()
        try:
            scope = self.context.scope
            has_choices = scope.discrete or (scope.is_computed and scope.labels)
            if has_choices and (term := random_indices.read_at_random_index(self)):
                return term
            term = self._factor(self.take())
            return self._factorial(term) if self.peek() == "!" else term
        finally:
            self.context.ascend()

    def _factorial(self, argument: Term) -> Term:
        self.take()
        return apply_scripts(self, products.factorial(self, argument), self.scripts())

    def _factor(self, node: Node) -> Term:
        text = node.text
        if (term := integral_notation.read(self, node)) is not None:
            return term
        if text in FUNCTIONS and not self.context.candidates(text):
            return functions.function(self, text)
        if text == SOFTMAX and not self.context.candidates(text):
            return functions.softmax_call(self)
        if node.is_name:
            operator = matrices.extreme_value(self, text) or expectations.read_moment(self, text)
            return operator or symbols.read_name(self, text)
        if text in REDUCTIONS and (over_set := finite_sets.reduction(self, text)):
            return over_set
        if text in EXTREMES:
            return optima.optimum(self, text)
        if text in REDUCTIONS:
            return functions.reduction(self, text)
        if text in (r"\nabla", r"\partial"):
            return derivatives.nabla(self, text)
        if text in BARS or text in (r"\lvert", r"\lVert"):
            if count := finite_sets.cardinality(self, text, node.children):
                return count
            inside = self._between_bars(text) if text in BARS else self.read(node.children)
            is_norm = text.endswith((r"\|", "Vert"))
            return (functions.norm if is_norm else functions.absolute_value)(self, inside)
        if text == r"\langle":
            return functions.inner_product(self, node.children)
        if text in ("0", "1") and (self.peek() == "_" or symbols.at_event(self, text)):
            return symbols.read_name(self, text)
        if text == r"\frac":
            above, below = (part.children for part in node.children)
            if found := derivatives.leibniz(self, above, below):
                return found
            term = quotient(self.algebra, self.read(above), self.read(below))
        elif text == r"\binom":
            term = products.binomial(self, *(self.read(part.children) for part in node.children))
        elif node.is_number:
            term = number(Fraction(text) if "." in text else int(text))
        elif text == MATRIX:
            term = blocks.written_matrix(self, node.children)
        elif text in GROUPING and blocks.is_transposed_tuple(self, node.children):
            term = blocks.row_tuple(self, node.children)
        elif text in GROUPING:
            term = self._bracket(node)
            if self._positive_part_follows():
                self.take()
                term = functions.clipped(self, "max", term)
        elif text == r"\lfloor":
            term = self.algebra.apply("floor", self.read(node.children))
        elif text == r"\lceil":
            term = negative(self.algebra.apply("floor", negative(self.read(node.children))))
        elif text == r"\sqrt":
            term = functions.radical(self, node)
        elif text == r"\cases":
            term = functions.cases(self, node.children)
        else:
            raise _unexpected(node)
        return apply_scripts(self, term, self.scripts())

    def _bracket(self, node: Node) -> Term:
        if node.text == "[" and not ORDERS.isdisjoint(texts(node.children)):
            return symbols.indicator(self, node.children)
        beside = texts(self.nodes[max(self.place - 2, 0) : self.place + 1])
        return self.read_entrywise(node.children, not {r"\odot", r"\circ"}.isdisjoint(beside))

    def _positive_part_follows(self) -> bool:
        return self.peek() == "_" and texts(self.nodes[self.place].children) == ["+"]

    def _between_bars(self, bar: str) -> Term:
        self._open_bars.append(bar)
        term = self._sum()
        self._open_bars.pop()
        if self.peek() != bar:
            raise Unreadable(rf"a bar {bar} has no partner; for nested bars, use \left and \right")
        self.take()
        return term


def _is_numeric_fraction(node: Node) -> bool:
    return node.text == r"\frac" and all(
        len(part.children) == 1 and part.children[0].is_number for part in node.children
    )


def _as_entrywise_product(left: Term) -> str:
    if left.shape[0] == left.shape[1]:
        raise Unreadable(r"this \circ may be a composition; write \odot for an entrywise product")
    return r"\odot"


def _check_entrywise(left: list[Term], right: list[Term], operator: str) -> None:
    counts = [sum(factor.shape != SCALAR for factor in side) for side in (left, right)]
    if counts[0] > 1 or counts[1] > (operator in _ENTRYWISE):
        raise Unreadable(
            r"it is unclear whether \odot or a matrix product comes first; add brackets"
        )


def _unexpected(node: Node) -> Unreadable:
    if node.text in UNSUPPORTED:
        return Unreadable(f"{node.text} is not supported: {UNSUPPORTED[node.text]}")
    if node.text == ",":
        return Unreadable("a comma stands inside a term; tuples, sets and 1,000 are not read")
    if node.text == "$":
        return Unreadable("$ is not expected here; a directive or display needs no dollar signs")
    return Unreadable(f"unknown notation: {latex([node])[:60]} is not expected here")
