"""Determinants of products, of inverses, of low-rank updates and of blocks, and their signs."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement, pairwise, permutations

from verifiedml.derivations.core.kernel import Definite, Theorem
from verifiedml.derivations.core.matrices import Array
from verifiedml.derivations.core.polynomials import ONE, ZERO, Atom, OutOfReach, Polynomial, lone
from verifiedml.derivations.tactics.instances import statements
from verifiedml.derivations.tactics.matrices.forms import definite_matrices
from verifiedml.derivations.tactics.matrices.rewriting import Rewriter
from verifiedml.derivations.tactics.matrices.words import ROW, UNIT, Word, WordSum, identity
from verifiedml.derivations.tactics.shapes import atoms_of, smallest_coefficient

_MAX_TERMS = 4
_MAX_COMPARED = 5


class Determinants:
    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter, self._words, self._prover = rewriter, rewriter.words, rewriter.prover
        self._rules, self._kernel = self._prover.matrices, self._prover.kernel
        self._algebra = self._prover.algebra
        self._simplified: dict[Atom, Theorem | None] = {}
        self._expansions: dict[Atom, list[Theorem]] = {}
        self._signs: dict[tuple[Atom, bool], list[Theorem]] = {}

    def _matrix(self, atom: Atom) -> WordSum:
        return self._words.read(self._rules.argument(atom, "determinant"))

    def _of(self, matrix: WordSum) -> Polynomial:
        return self._rules.determinant(self._words.array(matrix))

    def simplified(self, atom: Atom) -> Theorem | None:
        """For a product, a multiple or an inverse: that the atom − a product of powers = 0."""
        if atom not in self._simplified:
            self._simplified[atom] = None
            lemmas: list[Theorem] = []
            value = self._factored(self._matrix(atom), lemmas)
            if value is not None:
                found = self._kernel.by_arithmetic(lone(atom) - value, "=", lemmas)
                self._simplified[atom] = found if isinstance(found, Theorem) else None
        return self._simplified[atom]

    def _value(self, matrix: WordSum, lemmas: list[Theorem]) -> Polynomial:
        """The determinant in its simplest form. What shows that is added to the lemmas."""
        value = self._of(matrix)
        atom = value.lone_atom
        if atom and atom.kind == "determinant" and (theorem := self.simplified(atom)):
            lemmas.append(theorem)
            return value - theorem.polynomial
        return value

    def _factored(self, matrix: WordSum, lemmas: list[Theorem]) -> Polynomial | None:
        words, span = self._words, matrix.rows
        if len(matrix.terms) != 1:
            return None
        ((word, scale),) = matrix.terms.items()
        cuts = pairwise([0, *words.junctions(word, span), len(word)])
        factors = [words.single(word[start:end]) for start, end in cuts if word]
        factors += [WordSum(span, span, {(): scale})] if scale != ONE or not word else []
        if len(factors) > 1:
            lemmas += self._of_product(factors)
            return self._algebra.times(*(self._value(factor, lemmas) for factor in factors))
        if len(word) > 1:
            return None
        self._rewriter.learn()
        if word and word[0] in self._rewriter.inverses:
            inner = self._rewriter.inverses[word[0]][0]
            lemmas += self._of_product([inner, matrix], identity(span))
            self._value(identity(span), lemmas)
            return self._reciprocal(self._value(inner, lemmas), lemmas)
        if word and (atom := words.letters[word[0]].entry.lone_atom) and atom.kind == "root":
            square = self._of_root(word, lemmas)
            is_positive = square and self._prover.prove(square, ">")
            half = (
                self._prover.log(square).scaled(Fraction(1, 2)) if square and is_positive else None
            )
            return half and self._algebra.exp(half)
        array, name = words.array(matrix), words.slot(span, ROW)
        diagonal = self._algebra.at(array.entry, {array.column: (name, 0)})
        spread = self._algebra.times(self._algebra.delta((name, 0), (array.column, 0)), diagonal)
        if spread != array.entry or not self._prover.prove(diagonal, ">"):
            return None
        logarithm = self._prover.log(diagonal)
        lemmas.append(self._rules.determinant_of_diagonal(name, logarithm))
        return self._algebra.exp(self._algebra.sum([name], logarithm))

    def _reciprocal(self, value: Polynomial, lemmas: list[Theorem]) -> Polynomial | None:
        if self._prover.remember(value, "≠", lemmas):
            return self._prover.reciprocal(value)
        return None

    def _of_product(self, factors: list[WordSum], whole: WordSum | None = None) -> list[Theorem]:
        """That the determinant of their product, which equals `whole`, is the product of theirs."""
        words, lemmas, (so_far, *others) = self._words, [], factors
        for factor in others:
            lemmas.append(self._rules.determinant_of_product(*map(words.array, (so_far, factor))))
            unreduced = self._rules.product(*map(words.array, (so_far, factor)))
            so_far = words.product(so_far, factor)
            if whole is not None:
                so_far = whole if factor is others[-1] else self._rewriter.normal_form(so_far)
            lemmas += self._same(unreduced, so_far)
        return lemmas

    def _same(self, a: Array, other: WordSum) -> list[Theorem]:
        """That the two have one determinant, if rewriting shows that they are equal."""
        entry = self._words.array(other).entry
        gap = a.entry - self._words.at(entry, other.rows, other.columns, a.row, a.column)
        equation = self._rewriter.identity(Array(gap, a.row, a.column)) if gap.terms else None
        return [self._rules.equal_determinants(a, equation)] if equation else []

    def _swapped(self, u: WordSum, v: WordSum, lemmas: list[Theorem]) -> None:
        """det(I + UV) = det(I + VU), with the latter in its simplest form."""
        words = self._words
        lemmas.append(self._rules.sylvester(words.array(u), words.array(v)))
        other = identity(v.rows) + words.product(v, u)
        if v.rows != UNIT:
            reduced = self._rewriter.normal_form(other)
            lemmas += self._same(words.array(other), reduced)
            self._value(reduced, lemmas)

    def known_signs(self, goals: Sequence[Polynomial]) -> list[Theorem]:
        """Those that need no search."""
        atoms = _determinants(goals)
        found = [
            sign for (atom, _), signs in self._signs.items() if atom in atoms for sign in signs
        ]
        strict = (m for m in definite_matrices(self._rewriter, goals) if m.is_strict)
        assumed = map(self._rules.sign_of_determinant, strict)
        return found + [sign for sign in assumed if sign.polynomial.lone_atom in atoms]

    def expansions(self, goal: Polynomial) -> Iterator[list[Theorem]]:
        """For the goal's determinants, and then for those in the assumptions."""
        self._rewriter.learn()
        own, assumed = _determinants([goal]), _determinants(statements(self._kernel.facts))
        yield self._products_among(own[:_MAX_COMPARED]) + self._of_units()
        for atoms in own, [atom for atom in assumed if atom not in own]:
            found = [lemma for atom in atoms for lemma in self._expansion(atom)]
            yield found + self._rewriter.scalar_lemmas(statements(found))

    def _of_units(self) -> list[Theorem]:
        """From each assumed equation such as QᵀQ = I."""
        lemmas = []
        for zero in self._rewriter.units:
            product = self._words.single(max(zero.terms, key=len))
            reduced = self._rewriter.normal_form(product)
            lemmas += self._same(self._words.array(product), reduced)
            self._value(product, lemmas)
            self._value(reduced, lemmas)
        return lemmas

    def signs(
        self, goals: Sequence[Polynomial], strictness: Sequence[bool] = (True, False)
    ) -> Iterator[list[Theorem]]:
        """det A > 0 where A is proved definite, and then ≥ 0 where it is proved semidefinite."""
        atoms = _determinants(goals)
        for is_strict in strictness:
            for atom in atoms:
                if (atom, is_strict) not in self._signs and not self._signs.get((atom, True)):
                    self._signs[atom, is_strict] = []
                    a = self._rules.argument(atom, "determinant")
                    whole = self._words.read(a)
                    is_symmetric = whole == self._words.transposed(whole)
                    if is_symmetric and (matrix := self._definite(a, is_strict=is_strict)):
                        self._signs[atom, is_strict] = [self._rules.sign_of_determinant(matrix)]
                        yield self._signs[atom, is_strict]

    def strict_form(self, goal: Polynomial, given: Sequence[Theorem]) -> Theorem | None:
        """vᵀAv > 0 for v ≠ 0, if A is symmetric, semidefinite and plainly invertible."""
        words, form = self._words, self._words.read(self._words.around(goal))
        ends = {word[-1:] for word in form.terms} | {words.turned(word[:1]) for word in form.terms}
        if form.rows != UNIT or len(ends) != 1 or () in ends or len(form.terms) != 1:
            return None
        v = words.array(words.single(ends.pop()))
        length = self._algebra.sum([v.row], self._algebra.times(v.entry, v.entry))
        nonzero = self._kernel.by_signs(length, ">", given)
        span = self._algebra.span(v.row)
        matrix = WordSum(span, span, {word[1:-1]: c for word, c in form.terms.items()})
        if not nonzero or () in matrix.terms or matrix != words.transposed(matrix):
            return None
        lemmas: list[Theorem] = []
        value = self._value(matrix, lemmas)
        lemmas += filter(None, [self._prover.prove(value, "≠", quickly=True)])
        invertible = self._kernel.by_arithmetic(self._of(matrix), "≠", lemmas)
        if not isinstance(invertible, Theorem):
            return None
        if not (definite := self._definite(words.array(matrix), is_strict=False)):
            return None
        return self._kernel.quadratic(
            self._rules.strict(definite, invertible), v.row, v.entry, nonzero
        )

    def _definite(self, a: Array, *, is_strict: bool) -> Definite | None:
        try:
            return self._prover.definite(a, is_strict)
        except OutOfReach:
            self._algebra.spend(0)  # raises again if the cause was the work limit
            return None

    def _products_among(self, atoms: list[Atom]) -> list[Theorem]:
        """For matrices that are a multiple of another, similar to one, or a product of two."""
        words, lemmas = self._words, []
        matrices = [self._matrix(atom) for atom in atoms]
        turned = [words.transposed(matrix) for matrix in matrices]
        self._rewriter.learn()
        for whole in matrices:
            parts = [m for m in [*matrices, *turned] if m.rows == whole.rows and m != whole]
            ways = [
                [a, b]
                for pair in combinations_with_replacement(parts, 2)
                for a, b in permutations(pair)
            ]
            for part in parts:
                ways.append([part, identity(whole.rows)])
                word = next((word for word in part.terms if word in whole.terms), None)
                if word is not None and (scale := self._rewriter.reciprocal(part.terms[word])):
                    ratio = self._algebra.times(whole.terms[word], scale)
                    ways.append([part, WordSum(whole.rows, whole.rows, {(): ratio})])
                for letter, (inner, _) in self._rewriter.inverses.items():
                    ways += (
                        [[inner, part, words.single((letter,))]] if inner.rows == whole.rows else []
                    )
            for factors in ways:
                if not self._rewriter.normal_form(words.product(*factors) - whole).terms:
                    lemmas += self._of_product(factors, whole)
                    for factor in factors:
                        self._value(factor, lemmas)
                    break
        return lemmas

    def _expansion(self, atom: Atom) -> list[Theorem]:
        if atom not in self._expansions:
            lemmas = self._expansions[atom] = []
            matrix = self._matrix(atom)
            self._rewriter.learn()
            lemmas += self._same(self._rules.argument(atom, "determinant"), matrix)
            if not self._of_blocks(matrix, lemmas) and len(matrix.terms) <= _MAX_TERMS:
                for word in matrix.terms:
                    self._of_update(matrix, word, lemmas)
            for word, scale in matrix.terms.items() if len(matrix.terms) == 1 else ():
                self._of_root(word, lemmas)
                if not word and (reciprocal := self._rewriter.reciprocal(scale)):
                    inverse = WordSum(matrix.rows, matrix.rows, {(): reciprocal})
                    lemmas += self._of_product([matrix, inverse], identity(matrix.rows))
                    self._value(identity(matrix.rows), lemmas)
        return self._expansions[atom]

    def _of_root(self, word: Word, lemmas: list[Theorem]) -> Polynomial | None:
        """If the word is a root, the determinant of its square."""
        atom = self._words.letters[word[0]].entry.lone_atom if len(word) == 1 else None
        if atom and atom.kind == "root":
            root, square = self._words.single(word), self._rules.argument(atom, "root")
            lemmas += self._of_product([root, root], self._words.read(square))
            lemmas.append(self._rules.sign_of_determinant(self._rules.root(atom)[1]))
            return self._value(self._words.read(square), lemmas)
        return None

    def _of_update(self, matrix: WordSum, word: Word, lemmas: list[Theorem]) -> None:
        """The determinant lemma: det(N + W) = det N · det(I + N⁻¹W), and N⁻¹W may be rotated."""
        words, span = self._words, matrix.rows
        update = WordSum(span, span, {word: matrix.terms[word]})
        base = matrix - update
        if not word or not base.terms or (inverse := self._inverse(base, lemmas)) is None:
            return
        ratio = self._rewriter.normal_form(words.product(inverse, update))
        if base != identity(span):
            lemmas += self._of_product([base, identity(span) + ratio], matrix)
        for cycle, scale in ratio.terms.items() if len(ratio.terms) == 1 else ():
            for cut in words.junctions(cycle, UNIT)[:1] or range(1, len(cycle)):
                self._swapped(words.single(cycle[:cut], scale), words.single(cycle[cut:]), lemmas)
            if base == identity(span):
                self._symmetrised(cycle, scale, lemmas)

    def _symmetrised(self, cycle: Word, scale: Polynomial, lemmas: list[Theorem]) -> None:
        """det(I + N⁻¹W) = det(N + W) / det N, where a rotation makes N + W symmetric."""
        words, inverses = self._words, self._rewriter.inverses
        undone: dict[Word, WordSum] = {(x,): m for x, (m, _) in inverses.items()}
        undone |= {
            w: words.single(x) for x, m in undone.items() for w in m.terms if m.terms == {w: ONE}
        }
        for cut in range(len(cycle) if len(cycle) > 1 else 0):
            word = cycle[cut:] + cycle[:cut]
            if base := undone.get(word[:1]):
                whole = base + words.single(word[1:], scale)
                if whole == words.transposed(whole) and (value := self._of(whole)).lone_atom:
                    factors = [base, identity(base.rows) + words.single(word, scale)]
                    lemmas += self._of_product(factors, whole)
                    lemmas += next(
                        self.signs([value], strictness=[True]), self.known_signs([value])
                    )

    def _inverse(self, matrix: WordSum, lemmas: list[Theorem]) -> WordSum | None:
        """If it is cheaply shown to exist."""
        words, span = self._words, matrix.rows
        if list(matrix.terms) == [()]:
            self._value(matrix, lemmas)
            scale = self._rewriter.reciprocal(matrix.terms[()])
            return WordSum(span, span, {(): scale}) if scale else None
        value = self._value(matrix, lemmas)
        for letter, (inner, _) in self._rewriter.inverses.items():
            if matrix in (inner, words.single((letter,))):
                lemmas += self._nonzero(value, letter)
                return words.single((letter,)) if matrix == inner else inner
        if not (nonzero := self._prover.prove(value, "≠", quickly=True)):
            return None
        lemmas.append(nonzero)
        inverse = words.read(self._prover.inverse(words.array(matrix)))
        self._rewriter.learn()
        return inverse

    def _nonzero(self, value: Polynomial, letter: int) -> list[Theorem]:
        """That the determinant of a matrix which has this inverse is not 0."""
        lemmas: list[Theorem] = []
        self._value(self._words.single((letter,)), lemmas)
        return lemmas + list(filter(None, [self._prover.prove(value, "≠", quickly=True)]))

    def _of_blocks(self, matrix: WordSum, lemmas: list[Theorem]) -> bool:
        """By block elimination, with each diagonal block as the pivot in turn."""
        words, normal, whole = self._words, self._rewriter.normal_form, identity(matrix.rows)
        heads = [words.single(word[:1]) for word in matrix.terms if word]
        sides = {next(iter(h.terms)): h for h in heads if h.columns != h.rows}.values()
        is_blocks = False
        for e, f in permutations(sides, 2):
            e_t, f_t = words.transposed(e), words.transposed(f)
            if normal(words.product(e, e_t) + words.product(f, f_t) - whole).terms:
                continue
            is_blocks = True
            a, b, c, d = (normal(words.product(p, matrix, q)) for p in (e_t, f_t) for q in (e, f))
            if not c.terms:  # It is triangular, and needs no inverse.
                steps = [
                    (f, d - identity(d.rows), f_t),
                    (e, b, f_t),
                    (e, a - identity(a.rows), e_t),
                ]
            elif b.terms and (inverse := self._inverse(a, lemmas)) is not None:
                complement = d - words.product(c, inverse, b)
                steps = [
                    (f, words.product(c, inverse), e_t),
                    (f, complement - identity(d.rows), f_t),
                    (e, b, f_t),
                    (e, a - identity(a.rows), e_t),
                ]
            else:
                continue
            factors = [whole + words.product(*step) for step in steps]
            lemmas += self._of_product(factors, matrix)
            for left, block, right in steps:
                self._swapped(words.product(left, block), right, lemmas)
        return is_blocks


def _determinants(goals: Sequence[Polynomial]) -> list[Atom]:
    return [atom for atom in atoms_of(goals) if atom.kind == "determinant"]


def of_logarithms(rewriter: Rewriter, goal: Polynomial) -> list[Theorem]:
    """A sum of logarithms is 0 if its exponential is 1, by the tangents of exp at both."""
    prover = rewriter.prover
    logs = prover.algebra.without_common_factor(goal)
    if not any(len(m) == 1 and m[0][0].kind == "log" for m in logs.terms):
        return []
    logs = logs.scaled(1 / smallest_coefficient(logs))
    if not (theorem := prover.prove(prover.algebra.exp(logs) - ONE, "=")):
        return []
    return [theorem, prover.kernel.tangent(logs, ZERO), prover.kernel.tangent(ZERO, logs)]
