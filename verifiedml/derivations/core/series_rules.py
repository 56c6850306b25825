"""The rules of inference for infinite series."""

from dataclasses import dataclass

from verifiedml.derivations.core.guarded import require
from verifiedml.derivations.core.kernel import Theorem, Theory
from verifiedml.derivations.core.lowering import Lowering
from verifiedml.derivations.core.polynomials import Atom, lone
from verifiedml.derivations.core.series import Summation


@dataclass(frozen=True)
class SeriesRules:
    _theory: Theory
    _lowering: Lowering

    def summed(self, theorem: Theorem, name: str) -> Theorem:
        """If every pₖ is = 0 or ≥ 0, then so is the series of the pₖ. `name` is k."""
        theory, uses = self._theory, set[str]()
        require(theorem in theory.theorems and theorem.order != "≠")
        require(name in theory.kernel.algebra.generic(theorem.polynomial))
        require(not theory.kernel.algebra.has_end(name))
        value = Summation(theory.algebra, self._lowering, name, uses).series(theorem.polynomial)
        return theory.record(value, "=" if theorem.order == "=" else "≥", [theorem], *uses)

    def shifted(self, atom: Atom) -> Theorem:
        """The series of f(k) is its first term plus the series of f(k + 1)."""
        theory, algebra, uses = self._theory, self._theory.kernel.algebra, set[str]()
        require(atom.kind == "series")
        (name,), (term,) = algebra.opened(atom)
        first = algebra.at(term, {name: algebra.span(name)[0]})
        following = algebra.at(term, {name: (name, 1)})
        rest = Summation(theory.algebra, self._lowering, name, uses).series(following)
        return theory.record(lone(atom) - first - rest, "=", [], *uses)
