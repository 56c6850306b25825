"""The rules of inference for inverses, determinants, roots, eigenvalues and the spectral norm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from verifiedml.derivations.core import matrices
from verifiedml.derivations.core.guarded import GuardedAlgebra, require
from verifiedml.derivations.core.kernel import Definite, Theorem, Theory
from verifiedml.derivations.core.matrices import Array
from verifiedml.derivations.core.polynomials import FIRST, ONE, Atom, Place, Polynomial, lone, total

INVERSES = "the laws of inverses"
DETERMINANTS = "the laws of determinants"
_ROOTS = "the laws of matrix roots"
_EIGENVALUES = "the laws of extreme eigenvalues"
_NORMS = "the laws of the spectral norm"


@dataclass(frozen=True)
class MatrixRules:
    """Each raises `OutOfReach` if its conditions are not met.

    Every matrix that a rule is handed passes through `copy`. An atom is defined, since
    `GuardedAlgebra.opened` checks that the core made it.
    """

    _theory: Theory

    @property
    def _algebra(self) -> GuardedAlgebra:
        return self._theory.kernel.algebra

    def copy(self, a: Array) -> Array:
        """The same matrix at new indices, which nothing else can capture."""
        algebra = self._algebra
        require(a.row != a.column and not any(map(algebra.is_continuous, (a.row, a.column))))
        row, column = (algebra.new_index(algebra.span(name)) for name in (a.row, a.column))
        return Array(algebra.at(a.entry, {a.row: (row, 0), a.column: (column, 0)}), row, column)

    def argument(self, atom: Atom, kind: str) -> Array:
        """The matrix that an atom of this kind is a function of."""
        require(atom.kind == kind)
        (row, column), (entry,) = self._algebra.opened(atom)
        return Array(entry, row, column)

    def product(self, a: Array, b: Array) -> Array:
        algebra, a, b = self._algebra, self.copy(a), self.copy(b)
        require(algebra.span(a.column) == algebra.span(b.row))
        term = algebra.times(a.entry, algebra.at(b.entry, {b.row: (a.column, 0)}))
        return Array(algebra.sum([a.column], term), a.row, b.column)

    def square(self, a: Array) -> Array:
        """A copy of the matrix, which must be square."""
        require(self._algebra.span(a.row) == self._algebra.span(a.column))
        return self.copy(a)

    def determinant(self, a: Array) -> Polynomial:
        return self._theory.invariant.admit(
            matrices.determinant(self._theory.algebra, self.square(a))
        )

    def sum_of(self, equations: Sequence[Theorem]) -> Theorem:
        """If each pᵢ = 0, then Σ pᵢ = 0."""
        equations = tuple(equations)
        require(all(each.order == "=" for each in equations))
        return self._theory.record(total([each.polynomial for each in equations]), "=", equations)

    def instance(self, matrix: Definite, values: Mapping[str, Place]) -> Definite:
        """If each member of a family is definite, then so is any one."""
        require(matrix in self._theory.definite and not {matrix.row, matrix.column} & set(values))
        a = self.copy(Array(matrix.entry, matrix.row, matrix.column))
        require(not {a.row, a.column} & {*values, *(name for name, _ in values.values())})
        member = Array(self._algebra.at(a.entry, values), a.row, a.column)
        return self._definite(member, *matrix.uses, is_strict=matrix.is_strict)

    def inverse(self, atom: Atom) -> list[tuple[Theorem, str, str]]:
        """AA⁻¹ = I and A⁻¹A = I, each with its row and column."""
        a = self.argument(atom, "inverse")
        inverse = self._entries(atom, a)
        products = self.product(a, inverse), self.product(inverse, a)
        return [self._equation(p, p.entry - self._identity(p), INVERSES) for p in products]

    def root(self, atom: Atom) -> tuple[tuple[Theorem, str, str], Definite]:
        """R = A^½ has RR = A and R ⪰ 0. The normal form knows that it is symmetric."""
        a = self.argument(atom, "root")
        root = self._entries(atom, a)
        square = self.product(root, root)
        law = self._equation(square, square.entry - self._entry_like(a, square), _ROOTS)
        return law, self._definite(root, _ROOTS, is_strict=False)

    def determinant_of_product(self, a: Array, b: Array) -> Theorem:
        """det(AB) = det A · det B, for square matrices."""
        factors = self._algebra.times(self.determinant(a), self.determinant(b))
        return self._law(self.determinant(self.product(a, b)) - factors, DETERMINANTS)

    def sylvester(self, u: Array, v: Array) -> Theorem:
        """det(I + UV) = det(I + VU)."""
        first, second = (
            self.determinant(Array(self._identity(p) + p.entry, p.row, p.column))
            for p in (self.product(u, v), self.product(v, u))
        )
        return self._law(first - second, DETERMINANTS)

    def determinant_of_diagonal(self, name: str, a: Polynomial) -> Theorem:
        """det diag(exp aᵢ) = exp Σ aᵢ. `name` is i."""
        algebra = self._algebra
        entry, column = algebra.exp(a), algebra.new_index(algebra.span(name))
        diagonal = Array(algebra.times(algebra.delta((name, 0), (column, 0)), entry), name, column)
        product = algebra.exp(algebra.sum([name], a))
        return self._law(self.determinant(diagonal) - product, DETERMINANTS)

    def equal_determinants(self, a: Array, equation: Theorem) -> Theorem:
        """If E = 0, then det A = det(A − E). E is the equation's polynomial, at A's indices."""
        require(equation.order == "=" and equation in self._theory.theorems)
        other = Array(a.entry - equation.polynomial, a.row, a.column)
        gap = self.determinant(a) - self.determinant(other)
        return self._theory.record(gap, "=", [equation], DETERMINANTS)

    def sign_of_determinant(self, matrix: Definite) -> Theorem:
        """If vᵀAv > 0 for all v ≠ 0, then det A > 0; and the same with ≥.

        A need not be symmetric: its eigenvalues that are not real come in conjugate pairs.
        """
        require(matrix in self._theory.definite)
        value = self.determinant(Array(matrix.entry, matrix.row, matrix.column))
        order = ">" if matrix.is_strict else "≥"
        return self._theory.record(value, order, [], *matrix.uses, DETERMINANTS)

    def strict(self, matrix: Definite, invertible: Theorem) -> Definite:
        """If A ⪰ 0 is its own transpose in the normal form, and det A ≠ 0, then A ≻ 0."""
        a = self._symmetric(Array(matrix.entry, matrix.row, matrix.column))
        require(matrix in self._theory.definite)
        require(self._theory.vouches_for(invertible, self.determinant(a), "≠"))
        return self._definite(a, *matrix.uses, *invertible.uses, DETERMINANTS, is_strict=True)

    def eigenvalue_bound(self, atom: Atom) -> Definite:
        """λ = max vᵀAv over unit vectors has λI − A ⪰ 0."""
        return self._definite(self._gap(atom), _EIGENVALUES, is_strict=False)

    def eigenvector(self, atom: Atom) -> tuple[Array, Theorem, Theorem]:
        """That maximum is reached at some u. So uᵀu = 1, and (A + Aᵀ)u = 2λu at u's row."""
        algebra, a, gap = self._algebra, self.argument(atom, "eigenvalue"), self._gap(atom)
        row, column = algebra.new_index(algebra.span(a.row)), algebra.new_index((FIRST, FIRST))
        u = Array(self._atom("eigenvector", a, [(row, 0)]), row, column)
        length = algebra.sum([row], algebra.times(u.entry, u.entry))
        images = [self._entry_like(self.product(each, u), u) for each in (gap, gap.transposed)]
        return u, self._law(length - ONE, _EIGENVALUES), self._law(total(images), _EIGENVALUES)

    def _gap(self, atom: Atom) -> Array:
        """λI − A."""
        a = self.argument(atom, "eigenvalue")
        return Array(self._algebra.times(lone(atom), self._identity(a)) - a.entry, a.row, a.column)

    def squared_norm(self, atom: Atom) -> list[Theorem]:
        """‖A‖₂² = λmax(AᵀA) = λmax(AAᵀ)."""
        a, square = self.argument(atom, "norm"), self._algebra.times(lone(atom), lone(atom))
        grams = self.product(a.transposed, a), self.product(a, a.transposed)
        return [self._law(square - self._atom("eigenvalue", gram), _NORMS) for gram in grams]

    def norm_of_symmetric(self, atom: Atom) -> list[Theorem]:
        """If A is its own transpose in the normal form, then ‖A‖₂ = max(λmax(A), λmax(−A))."""
        a = self._symmetric(self.argument(atom, "norm"))
        gaps = [
            lone(atom) - self._atom("eigenvalue", Array(a.entry.scaled(sign), a.row, a.column))
            for sign in (1, -1)
        ]
        bounds = [self._theory.record(gap, "≥", [], _NORMS) for gap in gaps]
        return [*bounds, self._law(self._algebra.times(*gaps), _NORMS)]

    def _symmetric(self, a: Array) -> Array:
        a = self.square(a)
        require(a.entry == self._entry_like(a.transposed, a))
        return a

    def _atom(self, kind: str, a: Array, places: Sequence[Place] = ()) -> Polynomial:
        return self._theory.invariant.admit(matrices.atom_of(self._theory.algebra, kind, a, places))

    def _entries(self, atom: Atom, a: Array) -> Array:
        """The whole matrix of which the atom is an entry. `a` is its argument."""
        theory = self._theory
        i, j = (self._algebra.new_index(self._algebra.span(a.row)) for _ in range(2))
        names, places = [a.row, a.column], [(i, 0), (j, 0)]
        entry = theory.algebra.bind_unchecked(atom.kind, names, [a.entry], atom.label, places)
        return Array(theory.invariant.admit(entry), i, j)

    def _entry_like(self, a: Array, other: Array) -> Polynomial:
        """The entry of `a` at the other's indices."""
        return self._algebra.at(a.entry, {a.row: (other.row, 0), a.column: (other.column, 0)})

    def _identity(self, like: Array) -> Polynomial:
        return self._algebra.delta((like.row, 0), (like.column, 0))

    def _law(self, zero: Polynomial, name: str) -> Theorem:
        return self._theory.record(zero, "=", [], name)

    def _equation(self, like: Array, zero: Polynomial, name: str) -> tuple[Theorem, str, str]:
        return self._law(zero, name), like.row, like.column

    def _definite(self, a: Array, *names: str, is_strict: bool) -> Definite:
        entry = self._theory.invariant.admit(a.entry)
        self._theory.definite.append(Definite(entry, a.row, a.column, is_strict, frozenset(names)))
        return self._theory.definite[-1]
