"""What a tactic may ask of the rules for optima. Each docstring states its rule."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import Relation, Term

# The names of the fields that lead from a relation to one of its parts.
Path: TypeAlias = tuple[str, ...]


@dataclass(frozen=True)
class Choose:
    """A supremum is at least its body at any `point` of its set."""

    path: Path
    point: Term


@dataclass(frozen=True)
class Generalise:
    """A bound on the body at an arbitrary point of the set, if not strict, bounds the supremum.

    There is a point for each term of a sum, and for each outcome: that it can be chosen measurably
    is assumed. An empty set gives −∞, which proves the claim too
    if it stays infinite on the way to the relation. Otherwise `member` must be in the set.
    """

    path: Path
    member: Term | None = None


@dataclass(frozen=True)
class LinearOptimum:
    """Let the body be b + scale·⟨direction, x⟩. Over ‖x‖ ≤ r or ‖x‖ = r, with r ≥ 0, its supremum
    is b + r·|scale|·‖direction‖ in the dual norm. Over the simplex it is that over the vertices.
    """

    path: Path
    scale: Term
    direction: Term


@dataclass(frozen=True)
class Stationary:
    """On a box, a body whose Hessian is ⪰ 0 throughout is least at a `point` with gradient 0."""

    path: Path
    point: Term


@dataclass(frozen=True)
class Split:
    """a = b is a ≤ b and a ≥ b. With a `path` to |u|, the claim follows from those on u and −u."""

    path: Path = ()


@dataclass(frozen=True)
class Optimality:
    """p is a minimiser if it is in the set and its value is at most the infimum. Two problems
    have the same minimisers if they have the same points, and put any two in the same order.
    The positive body of each side in `logarithms` is first replaced by its logarithm.
    """

    logarithms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unfold:
    """An assumed bound on the supremum at `path` bounds its body at all points. With no path, an
    assumed minimiser is in its set, is no worse than any point, and is stationary in an open set.
    """

    assumption: Assumption
    path: Path = ()


@dataclass(frozen=True)
class Cite:
    """Transitivity: the part at `path` is bounded by one side of the assumption, and
    so by the other side.
    """

    assumption: Assumption
    is_left: bool
    path: Path


Move: TypeAlias = (
    Choose | Generalise | LinearOptimum | Stationary | Split | Optimality | Unfold | Cite
)
# 1 if the relation gains from a larger value at the path, −1 if it loses, and 0 if unknown.
Direction: TypeAlias = Callable[[Relation, Path], int]
