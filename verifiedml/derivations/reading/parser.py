"""A position among nodes, and the rules that the parts of the grammar call one another through."""

from abc import ABC, abstractmethod

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.context import Context
from verifiedml.derivations.reading.nodes import Node, Nodes, latex
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import Term
from verifiedml.derivations.vocabulary import EVALUATED_AT, OPERATORS, REDUCTIONS, SCRIPTS

_AFTER_A_PRODUCT = OPERATORS | {"", EVALUATED_AT}


class Parser(ABC):
    """Reads one sequence of nodes. `expressions.TermParser` supplies the rules.

    Attributes:
        last_factors: those of the product that was read last.
        has_loose_end: whether the last factor of the last sum is free of its index, and so might
            be meant to stand outside it.
    """

    def __init__(self, context: Context, nodes: Nodes = ()) -> None:
        self.context = context
        self.algebra = context.algebra
        self.nodes = nodes
        self.place = 0
        self.last_factors: list[Term] = []
        self.has_loose_end = False
        self._open_bars: list[str] = []

    def peek(self) -> str:
        return self.nodes[self.place].text if self.place < len(self.nodes) else ""

    def take(self) -> Node:
        if self.place == len(self.nodes):
            after = f" after {latex(self.nodes[-3:])}" if self.nodes else ""
            raise Unreadable(f"a term is missing{after}")
        self.place += 1
        return self.nodes[self.place - 1]

    def scripts(self) -> list[Node]:
        start = self.place
        while self.peek() in SCRIPTS:
            self.place += 1
        return list(self.nodes[start : self.place])

    def at_factor(self) -> bool:
        """Whether a factor follows with no operator before it. An open bar closes when it can."""
        text = self.peek()
        return text not in _AFTER_A_PRODUCT and text not in self._open_bars[-1:]

    def refuse_loose_end(self, head: str) -> None:
        """For a place where it matters whether that factor is inside."""
        if head in REDUCTIONS and self.has_loose_end:
            raise Unreadable(f"it is unclear where {head} ends; put it, or its body, in brackets")

    def read_entrywise(self, nodes: Nodes, allowed: bool) -> Term:
        """As `read`. If `allowed`, a scalar that is added to a vector adds to each entry."""
        outer, self.algebra.in_entrywise_product = self.algebra.in_entrywise_product, allowed
        try:
            return self.read(nodes)
        finally:
            self.algebra.in_entrywise_product = outer

    @abstractmethod
    def read(self, nodes: Nodes) -> Term:
        """The term that all of `nodes` make."""

    @abstractmethod
    def tests(self, nodes: Nodes) -> list[t.Relation]:
        """The comparisons of scalars in a condition such as 0 ≤ t < 1."""

    @abstractmethod
    def signed_product(self) -> Term:
        """What a sum or a derivative applies to: all up to the next + or -."""

    @abstractmethod
    def remaining_factors(self) -> list[Term]:
        """Those of the rest of a product, which are not multiplied."""

    @abstractmethod
    def factor(self) -> Term:
        """One factor, with its scripts."""
