"""The points at which polynomials take an unknown function, and the vectors that they multiply."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from verifiedml.derivations.core.polynomials import Atom, Polynomial, Span, lone
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import alone


class Site(NamedTuple):
    """A vector's entry at `row`, which is the same for all of one length. A scalar has no row."""

    row: str
    entry: Polynomial


@dataclass
class Survey:
    """The dicts are ordered sets.

    Attributes:
        labels: for each argument, those of the calls that have it.
        calls: the atoms of those calls, with the sums around them opened.
        vectors: the factors of inner products.
        running: the indices of the other sums, each with the weights that its terms have.
        terms: those of these sums.
    """

    labels: dict[Site, set[tuple[str, ...]]] = field(default_factory=dict)
    calls: dict[Atom, None] = field(default_factory=dict)
    vectors: dict[Site, None] = field(default_factory=dict)
    running: dict[str, dict[Polynomial, None]] = field(default_factory=dict)

    terms: dict[Polynomial, None] = field(default_factory=dict)

    def include(self, other: "Survey") -> None:
        for site, labels in other.labels.items():
            self.labels.setdefault(site, set()).update(labels)
        for name, weights in other.running.items():
            self.running.setdefault(name, {}).update(weights)
        self.terms |= other.terms
        self.calls |= other.calls
        self.vectors |= other.vectors


class Surveyor:
    def __init__(self, prover: Prover) -> None:
        self._algebra = prover.algebra
        self.rows: dict[Span, str] = {}
        self._running: dict[Span, list[str]] = {}
        self._surveys: dict[Atom, Survey] = {}

    def site(self, name: str, entry: Polynomial) -> Site:
        if not name:
            return Site("", entry)
        span = self._algebra.span(name)
        if span not in self.rows:
            self.rows[span] = self._algebra.new_index(span)
        return Site(self.rows[span], self._algebra.at(entry, {name: (self.rows[span], 0)}))

    def __call__(self, polynomials: Iterable[Polynomial]) -> Survey:
        found = Survey()
        for atom in {atom: None for each in polynomials for atom in each.atoms}:
            if atom not in self._surveys:
                self._surveys[atom] = self._of_atom(atom)
            found.include(self._surveys[atom])
        return found

    def opened(self, atom: Atom) -> tuple[list[str], list[Polynomial]]:
        """The atom's parts, with the same few indices each time for those that it binds."""
        names, parts = self._algebra.opened(atom)
        chosen: list[str] = []
        for span in map(self._algebra.span, names):
            spares = self._running.setdefault(span, [])
            if atom.free.union(chosen).issuperset(spares):
                spares.append(self._algebra.new_index(span))
            chosen.append(next(n for n in spares if n not in atom.free and n not in chosen))
        places = {old: (new, 0) for old, new in zip(names, chosen, strict=True)}
        return chosen, [self._algebra.at(part, places) for part in parts]

    def _of_atom(self, atom: Atom) -> Survey:
        if not atom.bound and atom.kind != "call":
            return self(atom.parts)
        names, parts = self.opened(atom)
        found = self(parts)
        if atom.kind == "call":
            found.terms.clear()
            found.calls[atom] = None
            for part in parts:
                own = names if len(parts) == 1 else [name for name in names if name in part.free]
                if len(own) <= 1:
                    site = self.site("".join(own), part)
                    found.labels.setdefault(site, set()).add(atom.label)
        elif atom.kind == "sum":
            self._note_factors(atom, names, parts[0], found)
            if not found.running.keys().isdisjoint(names):
                inner = [name for name in names if name not in found.running]
                found.terms[self._algebra.sum(inner, parts[0])] = None
        return found

    def _note_factors(self, atom: Atom, names: list[str], body: Polynomial, found: Survey) -> None:
        for name in names:
            for monomial in body.terms:
                own = [(a, times) for a, times in monomial if name in a.free]
                if self._algebra.span(name) not in self.rows:
                    densities = [p for p in own if self._algebra.is_density(p[0])]
                    plain = (p for p in own if p[0].kind != "call" and len(p[0].free) == 1)
                    weight = alone(*(densities or plain))
                    found.running.setdefault(name, {})[weight] = None
                elif sum(times for _, times in own) == 2:
                    found.vectors.update((self.site(name, lone(a)), None) for a, _ in own)
