"""Which means and integrals a proof may take to exist.

A step takes those that it writes to exist. That would prove a theorem which is itself about
whether something is bounded, so such a theorem must assume each of them.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from verifiedml.derivations import building as b
from verifiedml.derivations import terms as t
from verifiedml.derivations.theorems import formulas as f
from verifiedml.derivations.theorems.binding import free_in, normal_form
from verifiedml.derivations.theorems.formulas import Formula

_Mean = t.Expectation | t.Average | t.Integral


def taken_as_finite(formula: Formula) -> frozenset[Hashable]:
    """The normal forms of its means and integrals, other than probabilities."""
    return frozenset(normal_form(part) for part in _parts(formula) if _may_be_infinite(part))


def granted_as_finite(
    hypotheses: Sequence[Formula], conclusion: Formula
) -> frozenset[Hashable] | None:
    """Those that the theorem and its proof may write. None if they may write any."""
    premises = [x for part in _universals_in(conclusion) for x in part.premises]
    assumed = f.Conjunction((*hypotheses, *premises))
    if not _is_about_bounds(assumed, conclusion):
        return None
    # One with a quantified variable is a part of what is quantified, and can be no witness.
    bound = set(f.quantified_in(conclusion))
    varying = (x for x in _parts(conclusion) if _may_be_infinite(x) and bound & set(free_in(x)))
    return taken_as_finite(assumed).union(map(normal_form, varying))


def _is_about_bounds(assumed: Formula, conclusion: Formula) -> bool:
    """It has an ∃, assumes means at all points, concludes that one is real, or speaks of none."""
    whole = f.Conjunction((assumed, conclusion))
    over_reals = (x for x in _universals_in(assumed) if t.Symbol in map(type, x.variables))
    return (
        any(isinstance(part, f.Existential) for part in f.quantifiers_in(whole))
        or any(isinstance(part, _Mean) for each in over_reals for part in _parts(each))
        or any(_says_only_real(each.relation) for each in f.relations_in(conclusion))
        or not any(_may_be_infinite(x) or isinstance(x, t.LawStatement) for x in _parts(whole))
    )


def _says_only_real(relation: t.Relation) -> bool:
    """x ∈ ℝ is read as x < x + 1."""
    return relation.right == b.plus(relation.left, b.constant(1, relation.left.shape))


def _universals_in(formula: Formula) -> Iterator[f.Universal]:
    return (each for each in f.quantifiers_in(formula) if isinstance(each, f.Universal))


def _parts(formula: Formula) -> Iterator[t.Term]:
    for each in f.relations_in(formula):
        yield from b.subterms(each.relation.left, each.relation.right)


def _may_be_infinite(term: t.Term) -> bool:
    match term:
        case t.Expectation(body=t.Cases(branches=((_, t.Number()),), otherwise=t.Number())):
            return False
    return isinstance(term, _Mean)
