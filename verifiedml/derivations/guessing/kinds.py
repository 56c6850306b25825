"""Which terms are scalars, vectors or matrices: constraint propagation, then sizes by unification.

Evidence is offered in the order of its weight. What contradicts the earlier evidence is dropped.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

# A scalar, a column, a row or a matrix.
Kinds: TypeAlias = frozenset[str]
ANY: Kinds = frozenset("scrm")
SCALAR: Kinds = frozenset("s")
COLUMN: Kinds = frozenset("c")
MATRIX: Kinds = frozenset("m")
NOT_SCALAR = ANY - SCALAR

# The stem of a name, or the number of a part of a formula.
Subject: TypeAlias = str | int
# A derivative in a vector is a column, or in the numerator layout a row.
DerivativeRule: TypeAlias = Literal["derivative", "row derivative"]
Rule: TypeAlias = Literal["same", "times", "dot", "transpose", "square", "outer", DerivativeRule]

_SCALED = "sss scc srr smm csc rsr msm"
# The kinds of the operands, and last that of the result.
_ALLOWED: dict[Rule, list[str]] = {
    "same": ["ss", "cc", "rr", "mm"],
    "times": f"{_SCALED} rcs crm mcc rmr mmm".split(),
    "dot": f"{_SCALED} rcs crm mcc rmr mmm ccs".split(),
    "transpose": ["ss", "cr", "rc", "mm"],
    "square": ["s", "m"],
    "outer": ["ss", "cm"],
    "derivative": f"{_SCALED} ccm".split(),
    "row derivative": ["sss", "scr", "csc", "ccm"],
}


class Link(NamedTuple):
    rule: Rule
    subjects: tuple[Subject, ...]


@cache
def _narrowed(rule: Rule, options: tuple[Kinds, ...]) -> tuple[Kinds, ...]:
    rows = [row for row in _ALLOWED[rule] if all(map(frozenset.__contains__, options, row))]
    return tuple(frozenset(row[place] for row in rows) for place in range(len(options)))


class KindSolver:
    def __init__(self) -> None:
        self.links: list[Link] = []
        self._options: dict[Subject, Kinds] = {}
        self._links_of: dict[Subject, list[Link]] = defaultdict(list)

    def __getitem__(self, subject: Subject) -> Kinds:
        return self._options.get(subject, ANY)

    def kind(self, subject: Subject) -> str:
        """The plainest that is left."""
        return next(kind for kind in "scmr" if kind in self[subject])

    def connect(self, link: Link) -> bool:
        for subject in link.subjects:
            self._links_of[subject].append(link)
        if self._propagate({}, [link]):
            self.links.append(link)
            return True
        for subject in link.subjects:
            self._links_of[subject].pop()
        return False

    def restrict(self, subject: Subject, kinds: Kinds) -> bool:
        left = self[subject] & kinds
        if not left or left == self[subject]:
            return bool(left)
        return self._propagate({subject: left}, list(self._links_of[subject]))

    def _propagate(self, changes: dict[Subject, Kinds], waiting: list[Link]) -> bool:
        while waiting:
            link = waiting.pop()
            before = tuple([changes.get(each) or self[each] for each in link.subjects])
            after = _narrowed(link.rule, before)
            if after == before:
                continue
            for subject, new in zip(link.subjects, after, strict=True):
                old = changes.get(subject) or self[subject]
                if not old & new:
                    return False
                if old - new:
                    changes[subject] = old & new
                    waiting += self._links_of[subject]
        self._options |= changes
        return True


Member = TypeVar("Member", bound=Hashable)


class Partition(Generic[Member]):
    """Union-find."""

    def __init__(self) -> None:
        self._parents: dict[Member, Member] = {}

    def find(self, member: Member) -> Member:
        while (parent := self._parents.get(member, member)) != member:
            member = parent
        return member

    def join(self, first: Member, second: Member) -> None:
        self._parents[self.find(second)] = self.find(first)


# The rows of a subject are its axis 0, and the columns its axis 1.
SubjectAxis: TypeAlias = tuple[Subject, int]


def equal_axes(solver: KindSolver) -> Iterable[tuple[SubjectAxis, SubjectAxis]]:
    """The pairs that must have the same size, now that the kinds are known."""
    for rule, subjects in solver.links:
        kinds = "".join(map(solver.kind, subjects))
        first, last = subjects[0], subjects[-1]
        if rule == "transpose":
            yield from (((first, 0), (last, 1)), ((first, 1), (last, 0)))
        elif rule in ("square", "outer"):
            yield from (((first, 0), (last, 0)), ((first, 0), (last, 1)))
        elif rule == "row derivative":
            yield from (((first, 0), (last, 0)), ((subjects[1], 0), (last, 1)))
        elif rule == "same" or "s" in kinds[:2]:
            source = subjects[kinds[0] == "s" and rule != "same"]
            yield from (((source, axis), (last, axis)) for axis in (0, 1))
        elif rule == "derivative":
            yield from (((first, 0), (last, 0)), ((subjects[1], 0), (last, 1)))
        elif kinds == "ccs":
            yield (first, 0), (subjects[1], 0)
        else:
            yield (first, 1), (subjects[1], 0)
            yield from (((first, 0), (last, 0)), ((subjects[1], 1), (last, 1)))
