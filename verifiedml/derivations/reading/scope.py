"""The names that are declared, and what is assumed about them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeAlias

from verifiedml.derivations.reading.nodes import Nodes
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import (
    Function,
    Index,
    JointDensity,
    Range,
    Support,
    Symbol,
    Variable,
)
from verifiedml.derivations.theorems.formulas import Formula
from verifiedml.derivations.vocabulary import ACCENTS, BRACKETS, FONTS


@dataclass(frozen=True)
class Script:
    """A script of a name, as comma-separated parts. None is the place of an index."""

    parts: tuple[str | None, ...]
    bracket: str = ""


@dataclass(frozen=True)
class Name:
    """Two declarations of equal names cannot both be in force."""

    base: str
    primes: int = 0
    subscript: Script | None = None
    superscript: Script | None = None

    @property
    def scripts(self) -> list[tuple[str, Script]]:
        marked = ("_", self.subscript), ("^", self.superscript)
        return [(mark, script) for mark, script in marked if script]

    def __str__(self) -> str:
        """Without the indices."""
        text = self.base + "'" * self.primes
        for mark, script in self.scripts:
            fixed = ",".join(part for part in script.parts if part)
            if fixed:
                fixed = script.bracket + fixed + BRACKETS.get(script.bracket, "")
                text += mark + (fixed if len(fixed) == 1 else f"{{{fixed}}}")
        return text


@dataclass(frozen=True, eq=False)
class Definition:
    """It is read anew at each use, with the `names` that were declared when it was made.

    The `function_parameters`, as the h of a risk R(h), are given `functions` at a call.
    """

    body: Nodes
    indices: tuple[Name, ...]
    family: tuple[Range, ...]
    parameters: tuple[Name, ...]
    names: Names
    function_parameters: frozenset[Name] = frozenset()
    functions: tuple[Declaration, ...] = ()


@dataclass(frozen=True, eq=False)
class DensityName:
    """A name such as p_θ, with a joint density for each list of parameters after a semicolon."""

    written: Nodes
    by_parameters: dict[tuple[str, ...], JointDensity]

    @property
    def joints(self) -> list[JointDensity]:
        return list(self.by_parameters.values())


@dataclass(frozen=True)
class Broken:
    """What a name means after a declaration that could not be read."""

    reason: str


@dataclass(frozen=True)
class FiniteSet:
    """The members of `family`, or with `has_indices` the indices at which it is positive."""

    family: Symbol
    has_indices: bool


@dataclass(frozen=True, eq=False)
class Declaration:
    """`subscripts` are the symbols that a function has as parameters, as h_θ(x) has θ.

    `label` says which member of a class of functions it is.
    """

    name: Name
    meaning: Symbol | Index | Function | Definition | DensityName | FiniteSet | Broken
    subscripts: tuple[Declaration, ...] = ()
    label: Variable | None = None

    @property
    def family(self) -> tuple[Range, ...]:
        meaning = self.meaning
        return meaning.family if isinstance(meaning, Symbol | Function | Definition) else ()


# By their base, oldest first.
Names: TypeAlias = dict[str, tuple[Declaration, ...]]


def with_declaration(names: Names, new: Declaration) -> tuple[Declaration, ...]:
    others = names.get(new.name.base, ())
    return (*(other for other in others if other.name != new.name), new)


@lru_cache(maxsize=1024)
def _in_every_font(letter: str) -> tuple[str, ...]:
    return letter, *(f"{command}{{{letter}}}" for command in FONTS | ACCENTS)


@dataclass(frozen=True)
class Fact:
    """An assumption, or with None one that could not be read, and the names that it is about.

    One that is `lasting` came with a declaration, and outlives `forget`. One such as z = Wx
    `solves` for a symbol, and has its formula. A `statement` is a hypothesis for theorems only.
    """

    assumption: Assumption | None
    about: frozenset[Declaration]
    lasting: bool = False
    doubt: str = ""
    solves: tuple[Declaration, Definition] | None = None
    statement: Formula | None = None


@dataclass
class Scope:
    names: Names = field(default_factory=dict)
    facts: list[Fact] = field(default_factory=list)
    assumptions: tuple[Assumption, ...] = ()
    layout: str = ""
    has_prime_as_transpose: bool = False
    # Whether the formula is to be computed. Then v − 1 and v ≤ 1 are read as in numpy, and a label
    # may be an index.
    is_computed: bool = False
    # The bases that are written as several letters, such as MSE.
    long_names: frozenset[str] = frozenset()
    # How each variable of a density is written, and the variable that [F]_a^b most likely means.
    spellings: dict[Support, Nodes] = field(default_factory=dict)
    last_integrated: Nodes = ()
    # The random symbols with finitely many values, each with its range if it is an index.
    discrete: dict[Symbol, Range | None] = field(default_factory=dict)
    # The families of labels, as in y_i ∈ 1..K, with their ranges.
    labels: dict[Symbol, Range] = field(default_factory=dict)
    # The symbols whose values are whole numbers, though they are no indices.
    whole: set[Symbol] = field(default_factory=set)
    # The two numbers that a random symbol is declared to be one of.
    two_valued: dict[Symbol, tuple[int, int]] = field(default_factory=dict)
    # What subscripts such as x ∼ p have called the laws of random symbols.
    law_names: dict[Symbol, str] = field(default_factory=dict)
    drawn_together: set[tuple[Symbol, Symbol]] = field(default_factory=set)

    @property
    def has_random_symbols(self) -> bool:
        meanings = (each.meaning for names in self.names.values() for each in names)
        return any(isinstance(meaning, Symbol) and meaning.is_random for meaning in meanings)

    @property
    def size(self) -> int:
        return sum(map(len, self.names.values())) + len(self.assumptions)

    def find(self, name: Name) -> Declaration | None:
        return next((old for old in self.names.get(name.base, ()) if old.name == name), None)

    def declares(self, letter: str) -> bool:
        """In any font."""
        return any(base in self.names for base in _in_every_font(letter))

    def declares_value(self, letter: str) -> bool:
        """Whether the letter, in some font, names a size or anything else that is no index."""
        bases = _in_every_font(letter)
        meanings = [each.meaning for base in bases for each in self.names.get(base, ())]
        return any(
            not (isinstance(each, Index) and each.variable and each.variable.range)
            for each in meanings
        )

    def declare(self, new: Declaration) -> None:
        old, base = self.find(new.name), new.name.base
        if len(base) > 1 and (base.isalpha() or base.startswith((r"\Delta ", r"\delta "))):
            self.long_names |= {base}
        self.names[new.name.base] = with_declaration(self.names, new)
        if old:
            self.drop_facts_about(old)

    def drop_facts_about(self, old: Declaration) -> None:
        self._keep([fact for fact in self.facts if old not in fact.about])

    def add(self, facts: Iterable[Fact]) -> None:
        self._keep([*self.facts, *facts])

    def doubt(self, names: list[Declaration], reason: str, *, lasting: bool) -> None:
        """One fact a name, so that declaring one of them again does not clear the others."""
        doubted = {fact.about for fact in self.facts if fact.doubt and fact.lasting == lasting}
        subjects = [frozenset({name}) for name in names]
        self.add(Fact(None, about, lasting, reason) for about in subjects if about not in doubted)

    def forget(self) -> None:
        self._keep([fact for fact in self.facts if fact.lasting])

    def _keep(self, facts: list[Fact]) -> None:
        self.facts = facts
        self.assumptions = tuple(fact.assumption for fact in facts if fact.assumption)

    def doubt_about(self, used: set[Declaration]) -> str:
        """Why a step that uses these names cannot be judged, if an unread directive bears on it."""
        if len(self.assumptions) == len(self.facts):
            return ""
        reached = used | self._sizes_of(used)
        waiting = self.facts
        while linked := [fact for fact in waiting if not fact.about.isdisjoint(reached)]:
            waiting = [fact for fact in waiting if fact.about.isdisjoint(reached)]
            for fact in linked:
                if fact.doubt:
                    return fact.doubt
                reached |= fact.about
        return ""

    def _sizes_of(self, used: set[Declaration]) -> set[Declaration]:
        ends: list[Index] = []
        for declaration in used:
            meaning = declaration.meaning
            if isinstance(meaning, Symbol):
                ends += [*meaning.shape, *(each.high for each in meaning.family)]
            elif isinstance(meaning, Index) and meaning.variable and meaning.variable.range:
                ends.append(meaning.variable.range.high)
        sizes = [self.find(Name(end.variable.name)) for end in ends if end.variable]
        return {size for size in sizes if size}
