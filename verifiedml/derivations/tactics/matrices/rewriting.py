"""Equations between words, completed to rewriting rules as for a noncommutative Gröbner basis.

The search runs on words alone. The kernel repeats only the steps that a result needs.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from heapq import heappop, heappush
from itertools import count, islice

from verifiedml.derivations.core.kernel import Definite, Theorem
from verifiedml.derivations.core.matrices import Array
from verifiedml.derivations.core.matrix_rules import INVERSES
from verifiedml.derivations.core.polynomials import ONE, ZERO, Atom, Polynomial, constant
from verifiedml.derivations.tactics.matrices.words import (
    COLUMN,
    ROW,
    UNIT,
    Alphabet,
    Word,
    WordSum,
    collected,
)
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import atoms_of, without

_MAX_PAIRS = 200
_MAX_RULES = 60
# How much longer than every word of the given equations a rule may be. Most systems never end.
_EXTRA_LENGTH = 1
_MAX_TERMS = 12
_MAX_SCALARS = 40


class WordEquation:
    """`zero` = 0. Its theorem is at the slots `ROW` and `COLUMN`, and is made on first use."""

    def __init__(self, zero: WordSum, proof: Callable[[], Theorem]) -> None:
        self.zero, self._proof = zero, proof

    @cached_property
    def theorem(self) -> Theorem:
        return self._proof()


@dataclass(frozen=True)
class Multiple:
    """scale · left · equation · right."""

    scale: Polynomial
    left: Word
    equation: WordEquation
    right: Word


class Rewriter:
    """`members` has the members of families of definite matrices that have been asked for."""

    def __init__(self, prover: Prover) -> None:
        self.prover, self.words = prover, Alphabet(prover.algebra)
        self.members: dict[object, Definite] = {}
        # The assumed equations that make a word a multiple of I.
        self.units: list[WordSum] = []
        self._kernel, self._algebra = prover.kernel, prover.algebra
        self._rules: dict[Word, WordEquation] = {}
        # For the letter of an inverse, its matrix M, and that M·M⁻¹ = I and M⁻¹·M = I.
        self.inverses: dict[int, tuple[WordSum, list[WordEquation]]] = {}
        self._pairs: list[tuple[int, int, list[Multiple]]] = []
        self._tickets = count()
        self._facts_read = self._letters_read = self._pairs_tried = 0
        self._is_busy = False
        self._scalars: dict[tuple[Atom, int], Theorem | None] = {}
        self._version = self._longest = 0

    def assume(self, theorem: Theorem, row: str, column: str) -> WordEquation:
        """Takes an equation between matrices as a rule."""
        words, zero = self.words, self.words.read(Array(theorem.polynomial, row, column))
        slots = {
            row: (words.slot(zero.rows, ROW), 0),
            column: (words.slot(zero.columns, COLUMN), 0),
        }
        equation = WordEquation(zero, lambda: self._kernel.instance(theorem, slots))
        self._longest, self._pairs_tried = max(self._longest, *map(len, zero.terms), 0), 0
        self._add([Multiple(ONE, (), equation, ())])
        return equation

    def learn(self) -> None:
        """Takes up the new assumptions, and the laws of the new letters."""
        rules, facts = self.prover.matrices, self._kernel.facts
        while self._facts_read < len(facts):
            fact = facts[self._facts_read]
            self._facts_read += 1
            if fact.order == "=" and INVERSES not in fact.uses:
                a = self.words.around(fact.polynomial)
                zero = self.assume(fact, a.row, a.column).zero
                if len(zero.terms) == 2 and () in zero.terms and zero.rows != UNIT:
                    self.units.append(zero)
        while self._letters_read < len(self.words.letters):
            number, letter = self._letters_read, self.words.letters[self._letters_read]
            self._letters_read += 1
            atom = letter.entry.lone_atom
            if not atom or len(letter.entry.free & self._slots_of(number)) < 2:
                continue
            if atom.kind == "inverse":
                self._learn_inverse(number, atom)
            elif atom.kind == "root":
                self.assume(*rules.root(atom)[0])

    def invert_units(self) -> bool:
        """Brings in the inverse of each square Q with PQ = I, from which QP = I follows."""
        words, known = self.words, len(self.words.letters)
        ends = [words.single(max(zero.terms, key=len)[-1:]) for zero in self.units]
        for end in ends if not self._is_busy else ():
            a = words.array(end)
            if end.rows == end.columns and self.prover.prove(
                self.prover.matrices.determinant(a), "≠"
            ):
                words.read(self.prover.inverse(a))
        return len(words.letters) > known

    def _slots_of(self, number: int) -> set[str]:
        letter = self.words.letters[number]
        return {self.words.slot(letter.rows, ROW), self.words.slot(letter.columns, COLUMN)}

    def _learn_inverse(self, number: int, atom: Atom) -> None:
        letter, rules = self.words.letters[number], self.prover.matrices
        is_straight = atom.indices[0][0] == self.words.slot(letter.rows, ROW)
        if is_straight or letter.transposed == number:
            matrix = self.words.read(rules.argument(atom, "inverse"))
            laws = [self.assume(*law) for law in rules.inverse(atom)]
            turned = [self._transposed(law) for law in reversed(laws)]
            self.inverses[letter.transposed] = self.words.transposed(matrix), turned
            self.inverses[number] = matrix, laws

    def reduce(self, a: WordSum, but: Word | None = None) -> tuple[WordSum, list[Multiple]]:
        """A remainder, and multiples of rules other than `but` that add up to the rest."""
        words, waiting, remainder, steps = self.words, dict(a.terms), {}, []
        while waiting:
            word = max(waiting, key=words.order)
            scale = waiting.pop(word)
            self._algebra.spend(1 + len(waiting) // 4)
            if self._is_zero(scale):
                continue
            if found := self._match(word, but):
                left, rule, right = found
                steps.append(Multiple(scale, left, rule, right))
                smaller = [(left + w + right, -c) for w, c in rule.zero.terms.items()]
                smaller = [(w, c) for w, c in smaller if w != word]
            elif not (smaller := self._without_scalar(word)):
                remainder[word] = scale
            for other, factor in smaller:
                waiting[other] = waiting.get(other, ZERO) + self._algebra.times(scale, factor)
        return WordSum(a.rows, a.columns, remainder), steps

    def _match(self, word: Word, but: Word | None) -> tuple[Word, WordEquation, Word] | None:
        for length in range(1, len(word) + 1):
            for start in range(len(word) - length + 1):
                part = word[start : start + length]
                if part in self._rules and part != but:
                    return word[:start], self._rules[part], word[start + length :]
        return None

    def _without_scalar(self, word: Word) -> list[tuple[Word, Polynomial]]:
        """The word with a scalar inside it taken out. A whole scalar may be turned round."""
        words = self.words
        if not word:
            return []
        cuts = words.junctions(word, UNIT)
        cuts = [0, *cuts] if words.letters[word[0]].rows == UNIT else cuts
        cuts = [*cuts, len(word)] if words.letters[word[-1]].columns == UNIT else cuts
        if len(cuts) < 2:
            return []
        start, end = cuts[-2:]
        if end - start == len(word):
            return [(words.turned(word), ONE)] if words.turned(word) < word else []
        return [(word[:start] + word[end:], words.entry(word[start:end]))]

    def _is_zero(self, scale: Polynomial) -> bool:
        has_divisor = any(atom.kind == "group" for atom in scale.atoms)
        return not (self._algebra.without_common_factor(scale) if has_divisor else scale).terms

    def _value(self, steps: Sequence[Multiple]) -> WordSum:
        letters, first = self.words.letters, steps[0]
        rows = letters[first.left[0]].rows if first.left else first.equation.zero.rows
        columns = letters[first.right[-1]].columns if first.right else first.equation.zero.columns
        terms = [
            (step.left + word + step.right, self._algebra.times(step.scale, c))
            for step in steps
            for word, c in step.equation.zero.terms.items()
        ]
        return collected(rows, columns, terms)

    def theorem(self, steps: Sequence[Multiple]) -> Theorem:
        """That the sum of the multiples is 0."""
        return self.prover.matrices.sum_of([self._multiple(step) for step in steps])

    def _multiple(self, step: Multiple) -> Theorem:
        words, values, factors, summed = self.words, {}, [step.scale], []
        zero = step.equation.zero
        sides = (step.left, zero.rows, ROW, COLUMN), (step.right, zero.columns, COLUMN, ROW)
        for word, span, end, other in sides:
            if word:
                inner = words.slot(span, 2 + end)
                values[words.slot(span, end)] = (inner, 0)
                entry = self._algebra.at(words.entry(word), {words.slot(span, other): (inner, 0)})
                factors.append(entry)
                summed += [inner] if span != UNIT else []
        moved = self._kernel.instance(step.equation.theorem, values)
        return self._kernel.summed(
            self._kernel.multiple(moved, self._algebra.times(*factors)), summed
        )

    def _transposed(self, equation: WordEquation) -> WordEquation:
        slot, rows, columns = self.words.slot, equation.zero.rows, equation.zero.columns
        swap = {
            slot(rows, ROW): (slot(rows, COLUMN), 0),
            slot(columns, COLUMN): (slot(columns, ROW), 0),
        }
        zero = self.words.transposed(equation.zero)
        return WordEquation(zero, lambda: self._kernel.instance(equation.theorem, swap))

    def _add(self, steps: list[Multiple], *, but: Word | None = None, turn: bool = True) -> None:
        """Makes a rule of what is left of the sum, and one of its transpose."""
        remainder, used = self.reduce(self._value(steps), but)
        lead = max(remainder.terms, key=self.words.order, default=())
        is_small = len(lead) <= self._longest + _EXTRA_LENGTH and len(remainder.terms) <= _MAX_TERMS
        if not lead or not is_small or len(self._rules) >= _MAX_RULES:
            return
        if (scale := self.reciprocal(remainder.terms[lead])) is None:
            return
        terms = {w: self._algebra.times(c, scale) for w, c in remainder.terms.items()} | {lead: ONE}
        steps = [*steps, *(replace(step, scale=-step.scale) for step in used)]
        zero = WordSum(remainder.rows, remainder.columns, terms)
        rule = WordEquation(
            zero, lambda: self._tidied(self._kernel.multiple(self.theorem(steps), scale), zero)
        )
        outdated = [self._rules.pop(old) for old in list(self._rules) if _contains(old, lead)]
        self._rules[lead] = rule
        self._version += 1
        for other in self._rules:
            for first, second in {(lead, other): None, (other, lead): None}:
                self._note_overlaps(first, second)
        for equation in outdated:
            self._add([Multiple(ONE, (), equation, ())], turn=False)
        if turn:
            self._add([Multiple(ONE, (), self._transposed(rule), ())], turn=False)

    def _tidied(self, theorem: Theorem, zero: WordSum) -> Theorem:
        """Without the terms that cancel only over a common denominator."""
        if not any(atom.kind == "group" for atom in theorem.polynomial.atoms):
            return theorem
        gap = self._kernel.by_signs(self.words.array(zero).entry - theorem.polynomial, "=", [])
        return self.prover.matrices.sum_of([theorem, gap]) if gap else theorem

    def reciprocal(self, scale: Polynomial) -> Polynomial | None:
        """If it is cheaply shown to exist."""
        if scale.value:
            return constant(1 / Fraction(scale.value))
        if self.prover.prove(scale, "≠", quickly=True):
            return self.prover.reciprocal(scale)
        return None

    def _note_overlaps(self, first: Word, second: Word) -> None:
        for shared in range(1, min(len(first), len(second))):
            if first[-shared:] == second[:shared]:
                steps = [
                    Multiple(ONE, (), self._rules[first], second[shared:]),
                    Multiple(-ONE, first[:-shared], self._rules[second], ()),
                ]
                heappush(self._pairs, (len(first + second) - shared, next(self._tickets), steps))

    def _close_rank_ones(self) -> None:
        """Solves B(A + uvᵀ)·A⁻¹u = A⁻¹u for Bu. Sherman and Morrison's formula follows."""
        words = self.words
        square = [(n,) for n in self.inverses] + [
            w for m, _ in self.inverses.values() for w in m.terms
        ]
        for lead, rule in list(self._rules.items()):
            cuts = words.junctions(lead, UNIT)
            if not cuts or cuts[0] < 2 or not words.letters[lead[0]].weight:
                continue
            vector, span = lead[1 : cuts[0]], rule.zero.columns
            if words.letters[vector[0]].rows != span:
                continue
            for middle in dict.fromkeys([(), *square]):
                if not middle or (len(middle) == 1 and words.letters[middle[0]].rows == span):
                    steps = [Multiple(ONE, (), rule, middle + vector)]
                    left = self.reduce(self._value(steps), lead)[0].terms
                    if [word for word in left if lead[0] in word] == [lead[: cuts[0]]]:
                        self._add(steps, but=lead)
                        break

    def complete(self) -> None:
        """Adds the rules that follow where two overlap, the shortest first, within a budget."""
        if self._is_busy:  # A coefficient is being proved not to be 0.
            return
        self._is_busy, version = True, None
        try:
            self.learn()
            while self._pairs and self._pairs_tried < _MAX_PAIRS:
                if version != self._version:
                    self._close_rank_ones()
                    version = self._version
                steps = heappop(self._pairs)[2]
                if all(step.equation in self._rules.values() for step in steps):
                    self._pairs_tried += 1
                    self._add(steps)
        finally:
            self._is_busy = False

    def normal_form(self, a: WordSum) -> WordSum:
        self.complete()
        return self.reduce(a)[0]

    def lemmas(self, a: Array) -> list[Theorem]:
        """Equations that lead to the entry's normal form. If that is 0, the first says so."""
        steps: list[Multiple] = []
        whole = self.words.read(a)
        if (whole.rows, whole.columns) != (UNIT, UNIT):
            self.learn()
            remainder, steps = self.reduce(whole)
            if remainder.terms and (cleared := next(self._cleared(remainder), None)):
                steps += cleared
            elif remainder.terms:
                self.complete()
                steps = self.reduce(whole)[1]
        slots = self.words.slot(whole.rows, ROW), self.words.slot(whole.columns, COLUMN)
        values = {slots[0]: (a.row, 0), slots[1]: (a.column, 0)}
        equations = [self._kernel.instance(self.theorem(steps), values)]
        rest = a.entry - equations[0].polynomial
        for _ in range(_MAX_SCALARS):
            if closing := self._kernel.by_signs(rest, "=", []):
                return [self.prover.matrices.sum_of([*equations, closing])]
            if not (found := next(self._substitutions(rest), None)):
                break
            equations.append(found)
            rest -= found.polynomial
        return [self.prover.matrices.sum_of(equations), *self.scalar_lemmas([rest])]

    def identity(self, a: Array) -> Theorem | None:
        """That the matrix is 0, if rewriting shows it."""
        lemmas = self.lemmas(a)
        if lemmas[0].polynomial == a.entry:
            return lemmas[0]
        found = self._kernel.by_arithmetic(a.entry, "=", lemmas) if lemmas[1:] else None
        return found if isinstance(found, Theorem) else None

    def _cleared(self, goal: WordSum) -> Iterator[list[Multiple]]:
        """G = 0 if MG or GM is, for an invertible M. As steps, G = M⁻¹(MG) − (M⁻¹M − I)G."""
        words = self.words
        for letter in {x: None for word in goal.terms for x in word if x in self.inverses}:
            matrix, (right_law, left_law) = self.inverses[letter]
            if matrix.rows == goal.rows:
                remainder, steps = self.reduce(words.product(matrix, goal))
                if not remainder.terms:
                    steps = [replace(step, left=(letter, *step.left)) for step in steps]
                    yield steps + [Multiple(-c, (), left_law, w) for w, c in goal.terms.items()]
            if matrix.rows == goal.columns:
                remainder, steps = self.reduce(words.product(goal, matrix))
                if not remainder.terms:
                    steps = [replace(step, right=(*step.right, letter)) for step in steps]
                    yield steps + [Multiple(-c, w, right_law, ()) for w, c in goal.terms.items()]

    def _substitutions(self, rest: Polynomial) -> Iterator[Theorem]:
        """Multiples of scalar lemmas, each of which removes one factor from the polynomial."""
        for atom in rest.atoms:
            holders = {m: c for m, c in rest.terms.items() if dict(m).get(atom, 0) >= 1}
            if holders and (lemma := self._scalar_lemma(atom)):
                cofactors = [without(m, atom).scaled(c) for m, c in holders.items()]
                yield self._kernel.multiple(lemma, sum(cofactors, ZERO))

    def scalar_lemmas(self, goals: Sequence[Polynomial]) -> list[Theorem]:
        """Each product or trace in the goals equals its normal form, as does each in that."""
        atoms, lemmas = atoms_of(goals), []
        for atom in islice(atoms, 4 * _MAX_SCALARS):
            if lemma := self._scalar_lemma(atom):
                lemmas.append(lemma)
                atoms += [other for other in atoms_of([lemma.polynomial]) if other not in atoms]
        return lemmas

    def _scalar_lemma(self, atom: Atom) -> Theorem | None:
        """That the atom − its normal form = 0, unless it is in normal form."""
        if not (word := self.words.closed(atom)):
            return None
        self.complete()
        key = atom, self._version
        if key not in self._scalars:
            self._scalars[key] = None
            is_trace = not self.words.is_scalar(word)
            for turn in range(len(word) if is_trace else 1):
                rotated = self.words.single(word[turn:] + word[:turn])
                if steps := self.reduce(rotated)[1]:
                    theorem = self.theorem(steps)
                    if is_trace:
                        row, column = (self.words.slot(rotated.rows, end) for end in (ROW, COLUMN))
                        diagonal = self._kernel.instance(theorem, {column: (row, 0)})
                        theorem = self._kernel.summed(diagonal, [row])
                    if not self._is_zero(ONE - _coefficient(theorem.polynomial, atom)):
                        continue
                    self._scalars[key] = theorem
                    break
        return self._scalars[key]


def _coefficient(polynomial: Polynomial, atom: Atom) -> Polynomial:
    """That of the terms which are linear in the atom."""
    terms = polynomial.terms.items()
    return sum((without(m, atom).scaled(c) for m, c in terms if (atom, 1) in m), ZERO)


def _contains(word: Word, part: Word) -> bool:
    return any(word[at : at + len(part)] == part for at in range(len(word)))
