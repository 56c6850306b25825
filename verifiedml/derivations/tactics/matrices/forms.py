"""Quadratic forms of definite matrices, which give Rayleigh's bounds and those by the norm."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product

from verifiedml.derivations.core.kernel import Definite, Theorem
from verifiedml.derivations.core.matrices import Array
from verifiedml.derivations.core.polynomials import ONE, Atom, Polynomial
from verifiedml.derivations.tactics.instances import statements
from verifiedml.derivations.tactics.matrices.rewriting import Rewriter
from verifiedml.derivations.tactics.matrices.words import COLUMN, ROW, UNIT, Word, WordSum, identity
from verifiedml.derivations.tactics.shapes import atoms_of, places_in
from verifiedml.derivations.tactics.squares import minor

SPECTRAL_KINDS = "eigenvalue", "norm"
_MAX_WORDS = 24
_MAX_LEMMAS = 40
_MAX_PAIRED = 10
_MAX_INSTANCES = 4
_MAX_ORDER_WRITTEN_OUT = 3


def definite_matrices(rewriter: Rewriter, goals: Sequence[Polynomial]) -> list[Definite]:
    """Those known, with each family replaced by its members at the goals' indices."""
    prover, found = rewriter.prover, []
    algebra, places = prover.algebra, places_in(goals)
    for matrix in prover.kernel.definite:
        if matrix in rewriter.members.values():
            continue
        names = sorted(algebra.generic(matrix.entry) - {matrix.row, matrix.column})
        choices = [[p for p in places if algebra.may_set({name: p})] for name in names]
        choices = [[p for p in each if p[0]] or each for each in choices]
        for choice in islice(product(*choices), _MAX_INSTANCES):
            key = matrix, choice
            if names and key not in rewriter.members:
                values = dict(zip(names, choice, strict=True))
                rewriter.members[key] = prover.matrices.instance(matrix, values)
            found.append(rewriter.members.get(key, matrix))
    return found


class Spectra:
    """The laws of the eigenvalues and norms that have been met."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter, self._rules = rewriter, rewriter.prover.matrices
        self._norms: dict[Atom, tuple[list[Theorem], list[Theorem]]] = {}
        self._bounds: dict[Atom, list[Theorem]] = {}
        self._attained: dict[Atom, list[Theorem]] = {}

    def of_norm(self, atom: Atom) -> tuple[list[Theorem], list[Theorem]]:
        """Its square as an eigenvalue; and if the matrix is symmetric, itself as one."""
        if atom not in self._norms:
            a = self._rewriter.words.read(self._rules.argument(atom, "norm"))
            is_symmetric = a == self._rewriter.words.transposed(a)
            squares = self._rules.squared_norm(atom)
            laws = self._rules.norm_of_symmetric(atom) if is_symmetric else []
            self._norms[atom] = squares, laws
        return self._norms[atom]

    def bound(self, atom: Atom) -> list[Theorem]:
        """Makes λI − A definite. If it is written out, gives the signs of its outer minors."""
        if atom not in self._bounds:
            prover, gap = self._rewriter.prover, self._rules.eigenvalue_bound(atom)
            (_, low), (size, high) = prover.algebra.span(gap.row)
            lemmas = self._bounds[atom] = []
            if not size and high <= _MAX_ORDER_WRITTEN_OUT:
                units = (prover.algebra.delta((gap.row, 0), ("", k)) for k in range(low, high + 1))
                lemmas += [prover.kernel.quadratic(gap, gap.row, unit) for unit in units]
                lemmas.append(self._rules.sign_of_determinant(gap))
        return self._bounds[atom]

    def attained(self, atom: Atom) -> list[Theorem]:
        """uᵀu = 1 and uᵀAu = λ for its eigenvector u, and the same with each inverse between."""
        if atom not in self._attained:
            kernel, words = self._rewriter.prover.kernel, self._rewriter.words
            u, length, equation = self._rules.eigenvector(atom)
            vector, lemmas = words.read(u), [length]
            words.read(Array(equation.polynomial, u.row, u.column))
            self._rewriter.learn()
            pairs = [(words.single((x,)), m) for x, (m, _) in self._rewriter.inverses.items()]
            for matrix in [identity(vector.rows), *(m for pair in pairs for m in pair)]:
                if matrix.rows == vector.rows and len(matrix.terms) == 1:
                    image = words.array(words.product(matrix, vector)).entry
                    image = words.at(image, vector.rows, UNIT, u.row, u.column)
                    lemmas.append(kernel.summed(kernel.multiple(equation, image), [u.row]))
            self._attained[atom] = lemmas
        return self._attained[atom]

    def lemmas(self, goal: Polynomial, known: Sequence[Theorem]) -> Iterator[list[Theorem]]:
        """Alternatives. An eigenvector is first taken only where an upper bound is wanted."""
        atoms = [a for a in atoms_of([goal, *statements(known)]) if a.kind in SPECTRAL_KINDS]
        own = [atom for atom in atoms_of([goal]) if atom in atoms]
        upper = [atom for atom in own if not _only_helps(goal, atom)]
        laws = [law for a in atoms if a.kind == "norm" for part in self.of_norm(a) for law in part]
        for atom in atoms_of([*statements(laws), goal, *statements(known)]):
            if atom.kind == "eigenvalue":
                laws += self.bound(atom)
        tried = []
        for chosen, by_symmetry in product((upper, own), (True, False)):
            eigenvalues = [each for atom in chosen for each in self._eigenvalues(atom, by_symmetry)]
            if eigenvalues not in tried:
                tried.append(eigenvalues)
                yield laws + [lemma for atom in eigenvalues for lemma in self.attained(atom)]

    def _eigenvalues(self, atom: Atom, by_symmetry: bool) -> list[Atom]:
        if atom.kind == "eigenvalue":
            return [atom]
        squares, symmetric = self.of_norm(atom)
        laws = symmetric if by_symmetry and symmetric else squares[:1]
        inside = {a: None for law in laws for a in law.polynomial.atoms}
        return [each for each in inside if each.kind == "eigenvalue"]


def _only_helps(goal: Polynomial, atom: Atom) -> bool:
    """Whether the goal plainly grows with the atom."""
    signs = [c * dict(m)[atom] for m, c in goal.terms.items() if atom in dict(m)]
    return bool(signs) and min(signs) > 0


class Forms:
    """Chooses the vectors v for which vᵀAv ≥ 0 bears on some polynomials."""

    def __init__(
        self, rewriter: Rewriter, goals: Sequence[Polynomial], given: Sequence[Theorem]
    ) -> None:
        self._rewriter, self._words, self._prover = rewriter, rewriter.words, rewriter.prover
        self._goals, self._given = goals, given
        closed = filter(None, map(self._words.closed, atoms_of(goals)))
        self._present = {self._turned(w): None for w in closed if self._words.is_scalar(w)}
        traces = filter(None, map(self._words.closed, atoms_of(goals)))
        self._traces = [word for word in traces if not self._words.is_scalar(word)]
        self._tried: set[object] = set()
        self._lemmas: list[Theorem] = []
        rewriter.complete()
        self._matrices: list[tuple[Definite, WordSum]] = [
            (matrix, self._words.read(Array(matrix.entry, matrix.row, matrix.column)))
            for matrix in definite_matrices(rewriter, goals)
        ]

    def _turned(self, word: Word) -> Word:
        return min(word, self._words.turned(word))

    def lemmas(self, *, has_norms: bool) -> list[Theorem]:
        if has_norms:
            for word in list(self._present):
                self._cauchy_schwarz(word)
        size = None
        while size != (size := len(self._present)) and size <= _MAX_WORDS:
            for vector in self._vectors():
                self._try(vector, is_pair=False)
        singles = [v for v in self._vectors() if len(v.terms) == 1]
        for span in dict.fromkeys(vector.rows for vector in singles):
            alike = [vector for vector in singles if vector.rows == span][:_MAX_PAIRED]
            for u, v in combinations(alike, 2):
                self._try(u + v, is_pair=True)
                self._try(u - v, is_pair=True)
        return self._lemmas + list(self._of_traces())

    def _of_traces(self) -> Iterator[Theorem]:
        """tr(VᵀAV) ≥ 0, column by column; and ‖Vx‖ ≤ ‖V‖_F·‖x‖, row by row."""
        words, kernel, algebra = self._words, self._prover.kernel, self._prover.algebra
        cycles = {
            way[at:] + way[:at]: None
            for word in self._traces
            for way in (word, words.turned(word))
            for at in range(len(word))
        }
        parts = {cycle[:at]: None for cycle in cycles for at in range(1, len(cycle) // 2 + 1)}
        for part in parts:
            columns = words.single(part)
            v = words.array(columns)
            for definite, matrix in self._matrices:
                if matrix.rows == columns.rows:
                    form = words.product(words.transposed(columns), matrix, columns)
                    if max(form.terms, key=len, default=()) in cycles:
                        yield kernel.summed(kernel.quadratic(definite, v.row, v.entry), [v.column])
            square = words.turned(part) + part
            for word in self._present if square in cycles else ():
                if word[1:-1] == square and words.turned(word[:1]) == word[-1:]:
                    x = words.at(
                        words.entry(word[-1:]),
                        columns.columns,
                        UNIT,
                        v.column,
                        words.slot(UNIT, COLUMN),
                    )
                    other = algebra.new_index(columns.columns)
                    yield kernel.summed(
                        minor(kernel, v.entry, x, v.column, other), [v.row, v.column, other]
                    )

    def _vectors(self) -> list[WordSum]:
        """The ends of the words present, the step's own vectors, and each set into a block."""
        words, unit = self._words, self._words.slot(UNIT, COLUMN)
        both_ways = [way for word in self._present for way in (word, words.turned(word))]
        ends = {word[at:]: None for word in both_ways for at in range(1, len(word))}
        found = [words.single(end) for end in sorted(ends, key=len)]
        found += [words.read(Array(v, name, unit)) for name, v in self._prover.vectors()]
        for atom in atoms_of(self._goals):
            for place in atom.indices if atom.kind == "var" else ():
                for span in dict.fromkeys(matrix.rows for _, matrix in self._matrices):
                    row = words.slot(span, ROW)
                    if place[0] and self._prover.algebra.may_set({row: place}):
                        entry = self._prover.algebra.delta((row, 0), place)
                        found.append(words.read(Array(entry, row, unit)))
        for inner, _ in self._rewriter.inverses.values():  # X M⁻¹v for M = XᵀX
            for half in (word[len(word) // 2 :] for word in inner.terms if len(word) == 2):
                left = words.single(half)
                starts = [v for v in found if v.rows == left.columns and len(v.terms) == 1]
                starts = [v for v in starts if next(iter(v.terms))[0] in self._rewriter.inverses]
                found += [words.product(left, v) for v in starts[:2]]
        heads = {word[:1]: None for _, m in self._matrices for word in m.terms if len(word) > 1}
        for head in map(words.single, heads):
            square = self._rewriter.normal_form(words.product(words.transposed(head), head))
            if head.rows != head.columns and square == identity(head.columns):
                found += [words.product(head, v) for v in found if v.rows == head.columns]
                found += [head] if head.columns == UNIT else []
        return [vector for vector in found if vector.rows != UNIT]

    def _try(self, vector: WordSum, *, is_pair: bool) -> None:
        words = self._words
        for definite, matrix in [(None, identity(vector.rows)), *self._matrices]:
            key = definite, frozenset(vector.terms.items())
            if matrix.rows != vector.rows or key in self._tried or len(self._lemmas) > _MAX_LEMMAS:
                continue
            form = self._rewriter.reduce(words.product(words.transposed(vector), matrix, vector))[0]
            used = [word for word in form.terms if word]
            if is_pair:
                fits = used and all(word in self._present for word in used)
            elif _is_spectral(matrix) and used:
                longest = (word for word in used if len(word) == max(map(len, used)))
                fits = any(word in self._present for word in longest) or self._has_entry(form)
            else:
                fits = any(word in self._present for word in used) or self._has_entry(form)
            if fits or (form.terms and not used and not is_pair):
                self._tried.add(key)
                self._present.update(dict.fromkeys(used))
                self._lemmas.append(self._form(definite, vector))

    def _has_entry(self, form: WordSum) -> bool:
        """Whether it has a word that is no sum, as with unit vectors, and is in the goals."""
        entries = (
            self._words.entry(w).lone_atom
            for w in form.terms
            if 0 < len(w) <= 3 and self._has_unit(w)
        )
        return any(atom in atoms_of(self._goals) for atom in entries)

    def _has_unit(self, word: Word) -> bool:
        return any(atom.kind == "delta" for atom in self._words.letters[word[-1]].entry.atoms)

    def _form(self, matrix: Definite | None, vector: WordSum) -> Theorem:
        kernel, algebra, v = self._prover.kernel, self._prover.algebra, self._words.array(vector)
        if matrix is None:
            return kernel.summed(kernel.square(v.entry), [v.row])
        nonzero = None
        if matrix.is_strict and [len(word) for word in vector.terms] == [1]:
            length = algebra.sum([v.row], algebra.times(v.entry, v.entry))
            signs = [*self._given, *kernel.facts]
            nonzero = kernel.by_signs(
                length, ">", [s for s in signs if s.polynomial in (length, length - ONE)]
            )
        return kernel.quadratic(matrix, v.row, v.entry, nonzero)

    def _cauchy_schwarz(self, word: Word) -> None:
        """(uᵀv)² ≤ ‖u‖²‖v‖² for the ways to cut the word, unless it is itself a square."""
        words, kernel = self._words, self._prover.kernel
        halves = [(words.turned(word[:at]), word[at:]) for at in range(1, len(word))]
        if any(left == right for left, right in halves):
            return
        for left, right in sorted(halves, key=lambda pair: abs(len(pair[0]) - len(pair[1])))[
            : 1 + len(word) % 2
        ]:
            span = words.letters[left[0]].rows
            row, other = words.slot(span, ROW), words.slot(span, COLUMN)
            u, v = words.entry(left), words.entry(right)
            self._lemmas.append(kernel.summed(minor(kernel, u, v, row, other), [row, other]))
            self._present.update(dict.fromkeys(words.turned(end) + end for end in (left, right)))


def _is_spectral(matrix: WordSum) -> bool:
    return any(atom.kind == "eigenvalue" for atom in matrix.terms.get((), ONE).atoms)
