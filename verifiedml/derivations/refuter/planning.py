"""Which unknowns to solve equations for, and in what order."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import NamedTuple, TypeAlias

from verifiedml.derivations.refuter import algebra, gram
from verifiedml.derivations.refuter.evaluation import Member, member_of
from verifiedml.derivations.refuter.scalars import Indeterminate
from verifiedml.derivations.refuter.space import Block, Constraint, Space, Valuation
from verifiedml.derivations.terms import Variable

# Each block is solved for its equations, and no earlier equation reads it.
Plan: TypeAlias = list[tuple[Block, list[Constraint]]]

_BEYOND_QUADRATIC = 3
_MANY = 12


class _Form(NamedTuple):
    """An equation as a function of a block: the degree of each entry."""

    degrees: list[int]
    on_inner_products: bool = False


class Planner:
    def __init__(self, space: Space) -> None:
        self._space = space
        self._forms: dict[tuple[Block, Constraint], _Form] = {}

    def plan(self, equations: Sequence[Constraint], point: Valuation, rng: Random) -> Plan:
        """Works backwards: the block that is easiest to solve for is solved last."""
        readers: dict[Member, list[Constraint]] = {}
        for equation in equations:
            self._space.budget.spend(4 * len(equation.reads))
            for member in equation.reads:
                readers.setdefault(member, []).append(equation)
        whims: dict[Block, float] = {}
        spread = rng.choice((0.4, 0.4, 0.4, 3.0))
        plan: Plan = []
        unchecked = deque(readers)
        while readers:
            if unchecked:
                member = unchecked.popleft()
                if member not in readers or not _is_given_by(member, readers[member]):
                    continue
                block: Block = (member,)
                solved = list(readers[member])
            else:
                options = self._options(readers)
                scores = {
                    b: self._difficulty(b, found, point)
                    + whims.setdefault(b, spread * rng.random())
                    for b, found in options.items()
                }
                block = min(scores, key=scores.__getitem__)
                solved = options[block]
            plan.append((block, solved))
            for equation in solved:
                for member in equation.reads:
                    readers[member].remove(equation)
                    unchecked.append(member)
                    if not readers[member]:
                        del readers[member]
        return plan[::-1]

    def _options(self, readers: dict[Member, list[Constraint]]) -> dict[Block, list[Constraint]]:
        """Each member and each whole family, with the equations that read it."""
        options: dict[Block, list[Constraint]] = {
            (member,): list(found)
            for member, found in readers.items()
            # Weighing each member of a long sum would take quadratic work.
            if min(len(self._space.families[member[0]]), *(len(e.reads) for e in found)) <= _MANY
        }
        for unknown in dict.fromkeys(member[0] for member in readers):
            family = self._space.families[unknown]
            options[family] = list(dict.fromkeys(e for m in family for e in readers.get(m, ())))
        return options

    def _difficulty(self, block: Block, equations: list[Constraint], point: Valuation) -> float:
        cells = len(self._space.cells(block))
        self._space.budget.spend(cells + len(equations))
        forms = [self._form(block, equation, point) for equation in equations]
        degrees = [degree for form in forms for degree in form.degrees]
        nonlinear = [degree for degree in degrees if degree > 1]
        if 0 in degrees:
            return 5
        if len(nonlinear) > 1 and all(form.on_inner_products for form in forms):
            # Vectors that no equation ties together are better solved one by one, exactly.
            tied = any(len(set(block).intersection(e.reads)) > 1 for e in equations)
            return 0.8 if tied else 1.5
        if len(degrees) > cells:
            return 4 if nonlinear else 3
        if not nonlinear:
            # Spread over a whole family, the change is least likely to cross a bound.
            return 0 if len(block) > 1 else 0.3
        return 1 if nonlinear == [2] else 2 if len(degrees) == 1 else 3.5

    def _form(self, block: Block, equation: Constraint, point: Valuation) -> _Form:
        key = block, equation
        if key not in self._forms:
            form = _Form([_BEYOND_QUADRATIC])
            with suppress(Indeterminate):
                gaps = self._space.polynomials([equation], point, self._space.cells(block))
                rows = list(map(algebra.without_root, gaps))
                form = _Form([row.degree if row.is_plain else _BEYOND_QUADRATIC for row in rows])
                for layout in self._space.layouts(block) if len(block) > 1 else ():
                    for row in rows:
                        gram.linearized(row, layout)
                    form = _Form(form.degrees, on_inner_products=True)
            self._forms[key] = form
        return self._forms[key]


def _is_given_by(member: Member, equations: list[Constraint]) -> bool:
    """Whether there is just one equation, and the member stands alone on one side of it."""
    relation, indices = equations[0].relation, equations[0].indices
    return len(equations) == 1 and any(
        isinstance(side, Variable) and member_of(side, indices) == member
        for side in (relation.left, relation.right)
    )
