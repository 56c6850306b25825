"""Values for a long chain of constraints, found link by link. Random moves would be too slow."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from random import Random

from flint import fmpq

from verifiedml.derivations.refuter.equations import Solver
from verifiedml.derivations.refuter.evaluation import Member, member_of
from verifiedml.derivations.refuter.scalars import UNIT, Indeterminate, rounded
from verifiedml.derivations.refuter.space import Constraint, Space, Valuation, read
from verifiedml.derivations.refuter.symmetry import SEMIDEFINITE_ORDERS
from verifiedml.derivations.terms import Variable

_LINKS = ("=", "<", "≤", ">", "≥", *SEMIDEFINITE_ORDERS)
_MOST_IN_A_LINK = 6
_DIGITS = 15


def sweep(space: Space, solver: Solver, point: Valuation, rng: Random) -> Valuation:
    """Takes the members in turn, and moves each to meet the constraints that end at it.

    An equation on the whole chain, such as a norm of 1, is then met by scaling.
    """
    every = [c for group in space.groups for c in group if c.relation.operator in _LINKS]
    overall = [c for c in every if c.relation.operator == "=" and len(c.reads) > _MOST_IN_A_LINK]
    links = [c for c in every if c not in overall]
    turn = {member: position for position, member in enumerate(_in_turn(space, links))}
    ending_at: dict[Member, list[Constraint]] = {member: [] for member in turn}
    for link in links:
        if link.reads:
            ending_at[max(link.reads, key=turn.__getitem__)].append(link)
    # Short strides leave room for the whole chain below a bound.
    stride = fmpq(1, 2 * len(turn) ** rng.choice((0, 1, 1, 2, 2)))
    # A bound on the end of a chain is nearest to failing when every link is tight.
    is_taut = rng.random() < 0.4

    def is_met(constraints: Sequence[Constraint], at: Valuation) -> bool:
        return all(space.violation(constraint, at) is None for constraint in constraints)

    values = dict(point.values)
    for member, constraints in ending_at.items():
        local = Valuation({m: values[m] for constraint in constraints for m in constraint.reads})
        broken = [c for c in constraints if not is_met([c], local)]
        pulled = [c for c in constraints if is_taut and len(c.reads) > 1 and c not in broken]
        moves = (
            moved
            for constraint in broken + pulled
            for moved in chain(
                _beside_previous(space, local, member, constraint, stride, rng),
                _moves(space, solver, local, member, constraint, stride, rng),
            )
        )
        if mended := next((moved for moved in moves if is_met(constraints, moved)), None):
            values[member] = mended.values[member]
        elif broken:
            break
    swept = point.updated(values)
    return (solver.rescaled(overall[0], swept, rng) or swept) if len(overall) == 1 else swept


def _in_turn(space: Space, links: Sequence[Constraint]) -> list[Member]:
    """By rising index. Within one, a member that stands alone on a side follows the other side."""
    earlier: dict[Member, list[Member]] = {member: [] for member in space.members}
    for link in links:
        sides = (link.relation.left, link.relation.right)
        greater_first = sides[::-1] if link.relation.operator in ("<", "≤") else sides
        alone = (member_of(s, link.indices) for s in greater_first if isinstance(s, Variable))
        if (last := next(alone, None)) in earlier:
            earlier[last] += [m for m in link.reads if m != last and m[1] == last[1]]
    members = list(space.members)
    with suppress(CycleError):
        members = list(TopologicalSorter(earlier).static_order())
    return sorted(members, key=lambda member: member[1])


def _beside_previous(
    space: Space, point: Valuation, member: Member, link: Constraint, stride: fmpq, rng: Random
) -> Iterator[Valuation]:
    """A short way to either side of a like member, which meets f(x) < f(y) without solving it."""
    shape, cells = space.shapes[member[0]], space.cells([member])
    alike = [m for m in link.reads if m != member and space.shapes[m[0]] == shape]
    if alike and link.relation.operator != "=" and len(link.reads) > 2:
        step = [stride * rng.choice((-1, 1)) for _ in cells]
        previous = [point.values[alike[-1]][position] for _, position in cells]
        for way in (1, -1):
            moved = (x + way * d for x, d in zip(previous, step, strict=True))
            yield space.assign(point, cells, moved)


def _moves(
    space: Space,
    solver: Solver,
    point: Valuation,
    member: Member,
    constraint: Constraint,
    stride: fmpq,
    rng: Random,
) -> Iterator[Valuation]:
    """The member moved past the constraint's boundary by less and less, and then onto it."""
    tight = solver.solve((member,), [constraint], point, rng)
    if tight is None:
        return
    if constraint.relation.operator != "=":
        cells = space.cells([member])
        with suppress(Indeterminate):
            start, end = ([rounded(x, _DIGITS) for x in read(p, cells)] for p in (point, tight))
            ahead = [b - a for a, b in zip(start, end, strict=True)]
            if constraint.relation.operator in SEMIDEFINITE_ORDERS:
                columns = space.shapes[member[0]][1]
                ahead = [fmpq(int(j // columns == j % columns)) for _, j in cells]
            if not (length := max(map(abs, ahead))):
                ahead, length = [UNIT] * len(cells), UNIT
            step = stride * (max(map(abs, end)) or UNIT) / length
            for factor in (step, -step, step / 16, step / 4096):
                past = (rounded(x + factor * d, _DIGITS) for x, d in zip(end, ahead, strict=True))
                yield space.assign(point, cells, past)
    yield tight
