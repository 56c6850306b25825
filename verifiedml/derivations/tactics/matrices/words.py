"""The normal form read back as matrices: sums of words, whose letters do not commute.

A letter is a matrix that is not taken apart. A vector is a letter too, with one side of `UNIT`
length, so a word that passes through `UNIT` twice has a scalar inside.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from verifiedml.derivations.core.guarded import GuardedAlgebra
from verifiedml.derivations.core.matrices import Array
from verifiedml.derivations.core.polynomials import (
    FIRST,
    ONE,
    ZERO,
    Atom,
    Monomial,
    Polynomial,
    Span,
    total,
)
from verifiedml.derivations.tactics.shapes import alone, flattened

UNIT: Span = (FIRST, FIRST)
ROW, COLUMN = 0, 1
# Slots 2 and 3 are left for the two ends of a factor in the middle of a product.
_FIRST_INNER_SLOT = 4

# Each letter by its number. The empty word is the identity.
Word: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Letter:
    """`weight` is positive for the inverse of a sum or product, which rewriting tries to remove."""

    entry: Polynomial
    rows: Span
    columns: Span
    transposed: int
    weight: int


@dataclass(frozen=True)
class WordSum:
    rows: Span
    columns: Span
    terms: dict[Word, Polynomial] = field(default_factory=dict)

    def __add__(self, other: "WordSum") -> "WordSum":
        return collected(self.rows, self.columns, [*self.terms.items(), *other.terms.items()])

    def __neg__(self) -> "WordSum":
        return WordSum(self.rows, self.columns, {word: -c for word, c in self.terms.items()})

    def __sub__(self, other: "WordSum") -> "WordSum":
        return self + -other


def collected(rows: Span, columns: Span, terms: Iterable[tuple[Word, Polynomial]]) -> WordSum:
    sums: dict[Word, Polynomial] = {}
    for word, coefficient in terms:
        sums[word] = sums.get(word, ZERO) + coefficient
    return WordSum(rows, columns, {word: c for word, c in sums.items() if c.terms})


def identity(span: Span) -> WordSum:
    return WordSum(span, span, {(): ONE})


class Alphabet:
    """The letters met so far, and the way from polynomials to words and back."""

    def __init__(self, algebra: GuardedAlgebra) -> None:
        self.algebra = algebra
        self.letters: list[Letter] = []
        self._numbers: dict[tuple[Polynomial, Span, Span], int] = {}
        self._slots: dict[tuple[Span, int], str] = {}
        self._entries: dict[Word, Polynomial] = {}
        self._closed: dict[Atom, Word | None] = {}
        self._diagonal: set[tuple[object, ...]] = set()

    def slot(self, span: Span, number: int) -> str:
        """A generic index. The same few serve throughout, so that the algebra's memory is hit."""
        if (span, number) not in self._slots:
            self._slots[span, number] = self.algebra.new_index(span)
        return self._slots[span, number]

    def order(self, word: Word) -> tuple[list[int], int, Word]:
        """A well-order that multiplication keeps: heavy letters first, then length."""
        weights = (self.letters[letter].weight for letter in word)
        return sorted(filter(None, weights), reverse=True), len(word), word

    def turned(self, word: Word) -> Word:
        return tuple(self.letters[letter].transposed for letter in reversed(word))

    def transposed(self, a: WordSum) -> WordSum:
        return WordSum(a.columns, a.rows, {self.turned(word): c for word, c in a.terms.items()})

    def single(self, word: Word, coefficient: Polynomial = ONE) -> WordSum:
        """Of a word that is not empty."""
        rows, columns = self.letters[word[0]].rows, self.letters[word[-1]].columns
        return WordSum(rows, columns, {word: coefficient})

    def product(self, first: WordSum, *others: WordSum) -> WordSum:
        for other in others:
            terms = [
                (left + right, self.algebra.times(a, b))
                for left, a in first.terms.items()
                for right, b in other.terms.items()
            ]
            first = collected(first.rows, other.columns, terms)
        return first

    def junctions(self, word: Word, span: Span) -> list[int]:
        """The inner positions at which the word has that dimension."""
        return [at for at in range(1, len(word)) if self.letters[word[at]].rows == span]

    def entry(self, word: Word) -> Polynomial:
        """Of a word that is not empty, at the slots `ROW` and `COLUMN`."""
        if word not in self._entries:
            letters = [self.letters[letter] for letter in word]
            inner = [self.slot(x.rows, _FIRST_INNER_SLOT + at) for at, x in enumerate(letters[1:])]
            names = [
                self.slot(letters[0].rows, ROW),
                *inner,
                self.slot(letters[-1].columns, COLUMN),
            ]
            factors = [
                self.at(x.entry, x.rows, x.columns, names[at], names[at + 1])
                for at, x in enumerate(letters)
            ]
            summed = [name for name in inner if self.algebra.span(name) != UNIT]
            self._entries[word] = self.algebra.sum(summed, self.algebra.times(*factors))
        return self._entries[word]

    def at(self, entry: Polynomial, rows: Span, columns: Span, row: str, column: str) -> Polynomial:
        """An entry at the slots `ROW` and `COLUMN`, moved to other indices."""
        values = {self.slot(rows, ROW): (row, 0), self.slot(columns, COLUMN): (column, 0)}
        return self.algebra.at(entry, values)

    def array(self, a: WordSum) -> Array:
        row, column = self.slot(a.rows, ROW), self.slot(a.columns, COLUMN)
        unit = ONE if a.rows == UNIT else self.algebra.delta((row, 0), (column, 0))
        terms = [self.algebra.times(c, self.entry(w) if w else unit) for w, c in a.terms.items()]
        return Array(total(terms), row, column)

    def around(self, entry: Polynomial) -> Array:
        """The polynomial as a matrix, vector or scalar in its oldest generic indices."""
        names = sorted(self.algebra.generic(entry), key=lambda name: (len(name), name))[:2]
        row, column = *names, *[self.slot(UNIT, ROW), self.slot(UNIT, COLUMN)][len(names) :]
        return Array(entry, row, column)

    def read(self, a: Array) -> WordSum:
        rows, columns = self.algebra.span(a.row), self.algebra.span(a.column)
        ends = {name for name in (a.row, a.column) if self.algebra.span(name) != UNIT}
        terms = []
        for monomial, factor in a.entry.terms.items():
            inside = tuple(power for power in monomial if power[0].free & ends)
            scalars = [power for power in monomial if power not in inside]
            word = self._open_word(inside, a.row, a.column) if ends else ()
            for power in scalars if not ends else ():
                if power[1] == 1 and (word := self.closed(power[0]) or ()) and self.is_scalar(word):
                    scalars.remove(power)
                    break
                word = ()
            terms.append((word, alone(*scalars).scaled(factor)))
        return collected(rows, columns, terms)

    def is_scalar(self, word: Word) -> bool:
        return self.letters[word[0]].rows == self.letters[word[-1]].columns == UNIT

    def closed(self, atom: Atom) -> Word | None:
        """A word that is the sum atom, or else one whose trace is, if there is one."""
        if atom not in self._closed:
            self._closed[atom] = self._closed_word(atom) if atom.kind == "sum" else None
        return self._closed[atom]

    def _closed_word(self, atom: Atom) -> Word | None:
        names, factors = self._factors(((atom, 1),))
        links = set(names)
        if factors is None:
            return None
        for start in names:
            if len({other for f in factors if start in f.free for other in f.free & links}) <= 2:
                ends = [f for f in factors if f.free & links == {start}]
                is_cycle = len(names) == 2 and not any(len(f.free & links) == 1 for f in factors)
                if is_cycle and len(factors) > 1:
                    break
                end, rest = self._last_of(ends), list(factors)
                if ends:
                    rest.remove(end)
                word = self._walk(rest, links, start, None)
                if word is None or rest:
                    return None
                return self.turned(self._letter(end, start, None)) + word
        cut, *rest = factors
        if len(cut.free & links) != 2:
            cuts = [f for f in factors if len(f.free & links) == 2]
            cut, rest = cuts[0] if cuts else cut, [f for f in factors if f not in cuts[:1]]
        if len(ends_of_cut := sorted(cut.free & links)) != 2:
            return None
        first, second = ends_of_cut
        word = self._walk(rest, links, second, first)
        return None if word is None or rest else self._letter(cut, first, second) + word

    def _factors(self, monomial: Monomial) -> tuple[list[str], list[Polynomial] | None]:
        """The indices and the factors of the monomial as one sum. A whole power is repeated."""
        names, body = flattened(self.algebra, monomial)
        if list(body.terms.values()) != [1]:
            return names, None
        factors = []
        for atom, times in next(iter(body.terms)):
            is_repeated = times in (2, 3, 4)
            factors += [alone((atom, 1))] * int(times) if is_repeated else [alone((atom, times))]
        return names, factors

    def _open_word(self, monomial: Monomial, row: str, column: str) -> Word:
        start, end = (None if self.algebra.span(name) == UNIT else name for name in (row, column))
        names, factors = self._factors(monomial)
        links = {*names, *filter(None, (start, end))}
        if factors is not None:
            word = self._walk(factors, links, start, end) if start else ()
            if word is not None and end and (not start or self._ends_in_unit(word)):
                tail = self._walk(factors, links, end, None)
                word = None if tail is None else word + self.turned(tail)
            if word is not None and not factors:
                return word
        return self._letter(alone(*monomial), start, end)

    def _ends_in_unit(self, word: Word) -> bool:
        return bool(word) and self.letters[word[-1]].columns == UNIT

    def _walk(
        self, factors: list[Polynomial], links: set[str], here: str, goal: str | None
    ) -> Word | None:
        """Takes factors along a path, up to `goal` or to a vector. None if the path forks."""
        word: Word = ()
        while True:
            touching = [f for f in factors if here in f.free]
            factors[:] = [f for f in factors if here not in f.free]
            weights = [f for f in touching if f.free & links == {here}]
            onward = {name for f in touching for name in f.free & links} - {here}
            if len(onward) > 1 or (onward and here == goal):
                return None
            end = self._last_of(weights) if not onward and here != goal else None
            if end and weights:
                weights.remove(end)
            for weight in weights:
                word += self._diagonal_letter(weight, here)
            if not onward:
                return word + self._letter(end, here, None) if end else word
            (following,) = onward
            entry = self.algebra.times(*(f for f in touching if following in f.free))
            word, here = word + self._letter(entry, here, following), following

    def _last_of(self, factors: list[Polynomial]) -> Polynomial:
        """The one that is likeliest to be a vector, where the others are diagonal matrices."""
        return min(factors, key=lambda f: self._on_diagonal(f) in self._diagonal, default=ONE)

    def _on_diagonal(self, factor: Polynomial) -> tuple[object, ...]:
        return tuple((atom.kind, atom.label, times) for m in factor.terms for atom, times in m)

    def _diagonal_letter(self, weight: Polynomial, name: str) -> Word:
        self._diagonal.add(self._on_diagonal(weight))
        other = self.algebra.new_index(self.algebra.span(name))
        entry = self.algebra.times(self.algebra.delta((name, 0), (other, 0)), weight)
        return self._letter(entry, name, other, is_symmetric=True)

    def _letter(
        self, entry: Polynomial, row: str | None, column: str | None, *, is_symmetric: bool = False
    ) -> Word:
        """The word of one letter, or of none for the identity."""
        algebra = self.algebra
        rows, columns = (algebra.span(name) if name else UNIT for name in (row, column))
        if row and column and rows == columns and entry == algebra.delta((row, 0), (column, 0)):
            return ()

        def placed(first: int, second: int) -> Polynomial:
            slots = (row, self.slot(rows, first)), (column, self.slot(columns, second))
            return algebra.at(entry, {name: (slot, 0) for name, slot in slots if name})

        straight = placed(ROW, COLUMN), rows, columns
        if straight not in self._numbers:
            turned = straight if is_symmetric else (placed(COLUMN, ROW), columns, rows)
            forms, number = list({straight: None, turned: None}), len(self.letters)
            for offset, form in enumerate(forms):
                self._numbers[form] = number + offset
                self.letters.append(Letter(*form, number + len(forms) - 1 - offset, _weight(entry)))
        return (self._numbers[straight],)


def _weight(entry: Polynomial) -> int:
    atom = entry.lone_atom
    if not atom or atom.kind != "inverse":
        return 0
    inner = atom.parts[0].lone_atom
    return 0 if inner and inner.kind != "sum" else len(atom.parts[0].key)
