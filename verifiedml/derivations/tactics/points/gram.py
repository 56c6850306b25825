"""Lemmas on inner products: squares, and equations between vectors multiplied by other vectors."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations, combinations_with_replacement, islice

from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import Atom, Polynomial, lone, total
from verifiedml.derivations.tactics.points.survey import Site, Surveyor
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import without

_MAX_PAIRS = 36


class Gram:
    """The inner products of some vectors, which may depend on the `running` indices of sums."""

    def __init__(self, prover: Prover, vectors: Iterable[Site], running: Iterable[str]) -> None:
        self._kernel, self._algebra = prover.kernel, prover.algebra
        self.vectors, self._running = list(vectors), frozenset(running)

    @cached_property
    def products(self) -> dict[Atom, tuple[Site, Site]]:
        pairs = combinations_with_replacement(self.vectors, 2)
        atoms = ((self.inner(u, v).lone_atom, u, v) for u, v in pairs if u.row == v.row)
        return {atom: (u, v) for atom, u, v in atoms if atom}

    def inner(self, u: Site, v: Site) -> Polynomial:
        return self._algebra.sum([u.row], self._algebra.times(u.entry, v.entry))

    def square(self, vector: Site) -> Theorem:
        return self._kernel.summed(self._kernel.square(vector.entry), [vector.row])

    def differences(self, points: Sequence[Site]) -> Iterator[Site]:
        for u, v in islice(combinations(points, 2), _MAX_PAIRS):
            if (
                u.row
                and u.row == v.row
                and not any(a.kind == "sum" for a in (u.entry - v.entry).atoms)
            ):
                yield Site(u.row, u.entry - v.entry)

    def completions(self, form: Polynomial) -> Iterator[Site]:
        """For each vector v whose square it has, the gradient in v: that completes the square."""
        slopes: dict[Site, list[Polynomial]] = {}
        squared = []
        for monomial, factor in form.terms.items():
            for atom, times in monomial:
                if times == 1 and atom in self.products:
                    (u, v), rest = self.products[atom], without(monomial, atom).scaled(factor)
                    slopes.setdefault(u, []).append(self._algebra.times(rest, v.entry))
                    slopes.setdefault(v, []).append(self._algebra.times(rest, u.entry))
                    squared += [u] if u == v else []
        for vector in dict.fromkeys(squared):
            yield Site(vector.row, total(slopes[vector]))

    def squares(self, vectors: Iterable[Site]) -> list[Theorem]:
        """Of those that are no multiples of one another."""
        distinct: dict[Site, None] = {}
        for row, entry in vectors:
            if entry.terms:
                entry = (
                    self._algebra.without_common_factor(entry) if len(entry.terms) > 1 else entry
                )
                lead = entry.terms[min(entry.terms, key=lambda m: [a.key for a, _ in m])]
                distinct[Site(row, entry.scaled(1 / Fraction(lead)))] = None
        return [self.square(vector) for vector in distinct if vector.row in vector.entry.free]

    def multiples(self, equations: Iterable[Theorem]) -> list[Theorem]:
        """Each equation between vectors, given at their row, times each vector."""
        kernel = self._kernel
        return [
            kernel.summed(kernel.multiple(equation, vector.entry), [vector.row])
            for equation in equations
            for vector in self.vectors
            if vector.row in equation.polynomial.free
            if vector.entry.free & self._running <= equation.polynomial.free
        ]


def vectors_in(surveyor: Surveyor, equations: Iterable[Theorem]) -> Iterator[Site]:
    for atom in (atom for each in equations for atom in each.polynomial.atoms):
        for row in atom.free.intersection(surveyor.rows.values()):
            yield Site(row, lone(atom))


def subtracted_root(polynomial: Polynomial) -> Polynomial | None:
    """The r of a − r, where a is one term, and r a multiple of a root such as a norm."""
    roots = {
        monomial: -factor
        for monomial, factor in polynomial.terms.items()
        if factor < 0
        and any(e.denominator == 2 and a.kind in ("sum", "group") for a, e in monomial)
    }
    return Polynomial(roots) if len(roots) == 1 and len(polynomial.terms) == 2 else None


def without_root(prover: Prover, bound: Theorem) -> Theorem | None:
    """a² − r² ≥ 0, from a − r ≥ 0."""
    root = subtracted_root(bound.polynomial)
    if root is None or bound.order not in "≥>":
        return None
    sign = prover.prove(root, "≥", quickly=True)
    mirrored = sign and prover.kernel.by_arithmetic(
        bound.polynomial + root.scaled(2), "≥", [bound, sign]
    )
    return prover.kernel.product(bound, mirrored) if isinstance(mirrored, Theorem) else None
