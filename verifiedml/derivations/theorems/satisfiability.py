"""Whether anything meets a theorem's hypotheses. If nothing does, it says nothing."""

from __future__ import annotations

from dataclasses import dataclass

from verifiedml.derivations import terms as t
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.theorems import formulas as f
from verifiedml.derivations.theorems.branches import Branch, Obligation
from verifiedml.derivations.theorems.goals import DONE


@dataclass(frozen=True, eq=False)
class Satisfiability(Obligation):
    """Some point must meet what is in force. The `conclusions` are evaluated there, as a check."""

    conclusions: tuple[t.Relation, ...] = ()

    @classmethod
    def of(cls, branch: Branch) -> Satisfiability:
        indices = [f.compared(t.Index(each), "=", t.Index(each)) for each in branch.indices]
        in_force = *branch.assumptions, *(Assumption(each.relation, "") for each in indices)
        found = [each.relation for each in f.pieces(branch.goal) if isinstance(each, f.Holds)]
        return cls(
            DONE,
            in_force,
            is_refutable=all(known.is_whole for known in branch.in_force),
            conclusions=tuple(each for each in found if f.opposite(each)),
        )
