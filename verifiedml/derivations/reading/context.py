"""What is in force while one formula is read."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from verifiedml.derivations.reading.algebra import TermBuilder, index_text
from verifiedml.derivations.reading.linear import LinearIndex
from verifiedml.derivations.reading.named_variables import Differentiating, Taken
from verifiedml.derivations.reading.order import IndexOrder
from verifiedml.derivations.reading.scope import (
    Declaration,
    Definition,
    Name,
    Names,
    Scope,
    with_declaration,
)
from verifiedml.derivations.refusals import (
    MAX_NESTING,
    MAX_TERM_SIZE,
    Unreadable,
    too_deep,
    too_large,
)
from verifiedml.derivations.terms import (
    ENDLESS,
    Function,
    Index,
    IndexVariable,
    Law,
    Range,
    Symbol,
    Term,
    Variable,
)


def range_text(span: Range) -> str:
    return f"{index_text(span.low)}..{index_text(span.high)}"


class Context:
    """
    Attributes:
        names: those of the document, or of the definition that is being written out.
        local: the bound indices and the parameters, which hide `names`.
        used: the declarations of the document that the formula turned out to be about.
        inferred: the bound indices that take their range from where they are used.
        order: what is known of the indices here.
        as_numbers, as_indices: the indices that were read at all, and those that chose a member or
            an entry.
        numbers: the bound indices that only stand for a number such as t − s.
        starts: for an inferred index, the lower bound that a `for` gives it.
        maybe_indefinite: the variables of the integrals that have no ends and no density.
        open_bodies: those that a + or − ends, each with a declared symbol that it hides.
        gaussians: by `id`, each Gaussian density of a vector, with that vector and its law.
        has_entropy: whether an entropy or a divergence was read.
        unread_laws: what subscripts say of random symbols, beyond what is assumed.
        is_trial: whether this is read again where it is used, as a definition is.
        first_case: which of several cases that may hold at once is taken.
        overlapping: the most cases of one `cases` that may hold at once.
        derivatives: those whose bodies are being read, outermost first.
        taken: the outermost derivatives of this side so far, apart from those of definitions.
        other_layouts: those in which a derivative of the formula would be transposed.
    """

    def __init__(self, scope: Scope, known_sizes: list[Index] | None = None) -> None:
        self.scope = scope
        self.algebra = TermBuilder(known_sizes)
        self.algebra.broadcasts = scope.is_computed
        self.names = scope.names
        self.local: Names = {}
        self.used: set[Declaration] = set()
        self.inferred: set[IndexVariable] = set()
        self.order = IndexOrder(scope.assumptions)
        self.as_numbers: set[IndexVariable] = set()
        self.as_indices: set[IndexVariable] = set()
        self.numbers: dict[IndexVariable, LinearIndex] = {}
        self.starts: dict[IndexVariable, Index] = {}
        self.maybe_indefinite: list[str] = []
        self.open_bodies: list[tuple[Term, Symbol]] = []
        self.gaussians: dict[int, tuple[Term, Symbol, Law]] = {}
        self.has_entropy = False
        self.unread_laws: list[str] = []
        self.is_trial = False
        self.first_case = 0
        self.overlapping = 1
        self.derivatives: list[Differentiating] = []
        self.taken: list[Taken] = []
        self.other_layouts: set[str] = set()
        self._callers: list[tuple[Name, Definition, Names]] = []
        self._work = self._depth = 0

    def candidates(self, base: str) -> tuple[Declaration, ...]:
        """The declarations of names with this base, oldest first."""
        outer, inner = self.names.get(base, ()), self.local.get(base)
        if not inner:
            return outer
        return (*(old for old in outer if all(old.name != new.name for new in inner)), *inner)

    def find(self, name: Name) -> Declaration | None:
        return next((each for each in self.candidates(name.base) if each.name == name), None)

    @property
    def is_in_definition(self) -> bool:
        return bool(self._callers)

    def is_local(self, declaration: Declaration) -> bool:
        return declaration in self.local.get(declaration.name.base, ())

    def note_use(self, declaration: Declaration) -> None:
        if self.is_local(declaration):
            return
        self.used.add(declaration)
        name = declaration.name
        if self._callers and self.scope.find(name) is not declaration:
            raise Unreadable(
                f"{self._callers[-1][0]} was defined before {name} was declared again; "
                "repeat its definition"
            )
        for defined, definition, local in self._callers:
            could_be_meant = not (isinstance(declaration.meaning, Index) and definition.indices)
            if could_be_meant and any(each.name == name for each in local.get(name.base, ())):
                raise Unreadable(
                    f"{defined} is defined with the declared {name}, but here {name} is bound; "
                    f"rename one, or make {name} a parameter or index of {defined}"
                )

    def bind(
        self,
        name: Name,
        meaning: Symbol | Index | Function | Definition,
        label: Variable | None = None,
    ) -> None:
        self.local = {
            **self.local,
            name.base: with_declaration(self.local, Declaration(name, meaning, label=label)),
        }

    def bind_number(self, name: Name, value: LinearIndex) -> None:
        stand_in = IndexVariable(str(name))
        self.numbers[stand_in] = value
        self.bind(name, value.index or Index(stand_in))

    def is_in_scope(self, variable: IndexVariable) -> bool:
        """Whether it is declared or bound here, or is a part of a bound number."""
        every = [
            each for names in (self.names, self.local) for base in names.values() for each in base
        ]
        known = [each.meaning.variable for each in every if isinstance(each.meaning, Index)]
        numbers = [self.numbers[each] for each in known if each in self.numbers]
        return variable in known or any(variable in number.multiples for number in numbers)

    @contextmanager
    def trial(self) -> Iterator[None]:
        """What is read inside is only looked at."""
        was_trial, self.is_trial = self.is_trial, True
        try:
            yield
        finally:
            self.is_trial = was_trial

    @contextmanager
    def binding(self) -> Iterator[None]:
        """What is bound inside is forgotten at the end."""
        local, known = self.local, self.order.local
        try:
            yield
        finally:
            self.local, self.order.local = local, known

    @contextmanager
    def inside(self, name: Name, definition: Definition) -> Iterator[None]:
        saved = self.names, self.local, self.inferred
        self._callers.append((name, definition, self.local))
        self.names, self.local, self.inferred = definition.names, {}, set()
        try:
            yield
        finally:
            self._callers.pop()
            self.names, self.local, self.inferred = saved

    def note_range(self, index: Index, span: Range) -> None:
        """Records that `index` is used where it may run over `span`."""
        variable = index.variable
        if variable:
            self.as_indices.add(variable)
        if variable is None or variable not in self.inferred or self.algebra.is_open(span.high):
            return
        span = Range(span.low, self.algebra.resolved(span.high))
        if span.high == ENDLESS and variable in self.starts:
            index, span = Index(variable), Range(self.starts[variable], ENDLESS)
        if index.offset or variable.range not in (None, span):
            raise Unreadable(
                f"the range of {variable.name} is ambiguous; write it out, as in "
                f"{variable.name} \\in {range_text(span)}"
            )
        # The terms read so far hold this very object, so it is completed in place.
        object.__setattr__(variable, "range", span)

    def descend(self) -> None:
        self._work += 1
        self._depth += 1
        if self._work > MAX_TERM_SIZE:
            raise too_large()
        if self._depth > MAX_NESTING:
            raise too_deep()

    def ascend(self) -> None:
        self._depth -= 1
