"""Which rule to try on a goal with suprema, and at which points."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import has_symbol, subterms
from verifiedml.derivations.core import moves as rules
from verifiedml.derivations.core.induction import Sequent
from verifiedml.derivations.core.moves import Direction
from verifiedml.derivations.core.polynomials import OutOfReach
from verifiedml.derivations.core.problems import ball_of, some_member, trail_of
from verifiedml.derivations.tactics import optimisers
from verifiedml.derivations.tactics.relevance import relevant
from verifiedml.derivations.terms import Relation, Term

_MAX_GOALS = 150
_MAX_POINTS = 8
_MAX_CITATIONS = 2


def needs_reduction(claim: Sequent) -> bool:
    """Whether the step, or an assumption that bears on it, has an optimum."""
    relation, assumptions = claim.relation, claim.assumptions
    if _has_optimum(relation):
        return True
    optimal = [given for given in assumptions if _has_optimum(given.relation)]
    return bool(optimal) and not set(optimal).isdisjoint(relevant(relation, assumptions))


class Moves:
    """The search for one step."""

    def __init__(self) -> None:
        self._goals = 0

    def __call__(self, goal: Sequent, direction: Direction) -> Iterator[rules.Move | None]:
        self._goals += 1
        for move in self._moves(goal, direction):
            if self._goals > _MAX_GOALS:
                return
            yield move

    def _moves(self, goal: Sequent, direction: Direction) -> Iterator[rules.Move | None]:
        relation = goal.relation
        for given in relevant(relation, goal.assumptions):
            sides = given.relation.left, given.relation.right
            if sum(isinstance(side, t.Optimisers) for side in sides) == 1:
                yield rules.Unfold(given)
                break
        if isinstance(relation.left, t.Optimisers) or isinstance(relation.right, t.Optimisers):
            named = {"left": relation.left, "right": relation.right}
            if products := tuple(name for name, side in named.items() if _is_likelihood(side)):
                yield rules.Optimality(products)
            yield rules.Optimality()
            return
        if not _has_optimum(relation):
            yield None
            yield from islice(_unfoldings(goal), 2)
        else:
            yield from _eliminations(goal, direction)
        if relation.operator != "=":
            yield from islice(_citations(goal), _MAX_CITATIONS)
        elif not _has_optimum(relation) and any(_citations(goal)):
            yield rules.Split()


def _eliminations(goal: Sequent, direction: Direction) -> Iterator[rules.Move]:
    relation = goal.relation
    paths = list(_paths(relation))
    yield from islice(_linear(relation, paths), 1)
    for path in paths:
        if _is_explicit(optimum := _optimum(relation, path)):
            named = _named_points(goal, optimum, [])[:1]
            points = chain(named, optimisers.stationary_points(optimum))
            yield from (rules.Stationary(path, point) for point in points)
            break
    if relation.operator == "=":
        yield rules.Split()
        return
    for path in paths:
        for depth, term in enumerate(trail_of(relation, path), 1):
            if isinstance(term, t.Unary) and term.operator == "abs":
                yield rules.Split(path[:depth])
                return
    gains = {path: _gain(relation, path, direction) for path in paths}
    for path in (path for path in paths if gains[path] < 0):
        yield rules.Generalise(path)
        if not some_member(optimum := _optimum(relation, path)):
            yield from (rules.Generalise(path, p) for p in optimisers.plain_members(optimum))
        return
    # One whose body has another goes first, since that may bring a new point to choose from.
    open_paths = [path for path in paths if gains[path] > 0]
    nested = [path for path in open_paths if _has_part(_optimum(relation, path).body)]
    for path in nested or open_paths[:1]:
        yield from (rules.Choose(path, point) for point in _points(goal, relation, path))


def _is_likelihood(side: Term) -> bool:
    return isinstance(side, t.Optimisers) and _is_product(side.problem.body)


def _is_product(term: Term) -> bool:
    """Whether it has an exponential or a running product as a factor, as a likelihood does."""
    match term:
        case t.At():
            return _is_product(term.body)
        case t.Binary(operator="*" | "/"):
            return _is_product(term.left) or _is_product(term.right)
    return getattr(term, "operator", "") in ("exp", "product")


def _is_explicit(optimum: t.Optimum) -> bool:
    parts = subterms(optimum.body)
    return not any(isinstance(part, t.Call | t.Optimum) for part in parts)


def _has_part(term: Term) -> bool:
    return any(isinstance(part, t.Optimum | t.Optimisers) for part in subterms(term))


def _has_optimum(relation: Relation) -> bool:
    return _has_part(relation.left) or _has_part(relation.right)


def _optimum(relation: Relation, path: rules.Path) -> t.Optimum:
    found = trail_of(relation, path)[-1]
    assert isinstance(found, t.Optimum)
    return found


def _gain(relation: Relation, path: rules.Path, direction: Direction) -> int:
    return direction(relation, path) * (1 if _optimum(relation, path).operator == "sup" else -1)


def _paths(relation: Relation, path: rules.Path = ()) -> Iterator[rules.Path]:
    """To the optima that the rules can reach."""
    for field in ("left", "right", "argument", "body"):
        with suppress(OutOfReach):
            term = trail_of(relation, (*path, field))[-1]
            if isinstance(term, t.Optimum):
                yield *path, field
            elif _has_part(term):
                yield from _paths(relation, (*path, field))


def _linear(relation: Relation, paths: list[rules.Path]) -> Iterator[rules.Move]:
    for path in paths:
        optimum = _optimum(relation, path)
        is_simple = ball_of(optimum) or [c.operator for c in optimum.conditions] == ["≥", "="]
        if is_simple and (slope := optimisers.slope(optimum)):
            yield rules.LinearOptimum(path, *slope)


def _points(goal: Sequent, relation: Relation, path: rules.Path) -> Iterator[Term]:
    """Those that the goal names, and then formulas for the optimiser."""
    optimum, around = _optimum(relation, path), trail_of(relation, path)[:-1]
    named = _named_points(goal, optimum, around)
    turned = [t.Unary(point.shape, "-", point) for point in named[:1]]
    solved = optimisers.stationary_points(optimum)
    ends = optimisers.plain_members(optimum)
    return chain(named[:3], solved, named[3:], turned, optimisers.rescaled(optimum, named), ends)


def _named_points(goal: Sequent, optimum: t.Optimum, around: list[Term]) -> list[Term]:
    """Arguments of the right shape, with those that stand for a variable of the same name first."""
    indices = [t.Index(term.binder.variable) for term in around if isinstance(term, t.Reduction)]
    inside = [part for side in (goal.relation.left, goal.relation.right) for part in _outer(side)]
    bound = {part.symbol for part in inside if isinstance(part, t.At) and part not in around}
    ranked: list[tuple[int, Term]] = []
    for part in inside:
        if isinstance(part, t.At):
            ranked.append((0 if part.symbol.name == optimum.symbol.name else 1, part.value))
        elif isinstance(part, t.Call):
            ranked += [(2, argument) for argument in part.arguments]
        elif isinstance(part, t.Variable):
            ranked.append((1 if part.symbol.name == optimum.symbol.name else 3, part))
    points: dict[Term, None] = {}
    for _, point in sorted(ranked, key=lambda pair: pair[0]):
        if point.shape != optimum.symbol.shape or _has_part(point):
            continue
        if isinstance(point, t.Variable) and len(point.indices) == len(indices) > 0:
            point = t.Variable(point.shape, point.symbol, tuple(indices))
        if not any(has_symbol(point, (symbol,)) for symbol in bound - {optimum.symbol}):
            points[point] = None
    return list(points)[:_MAX_POINTS]


def _outer(term: Term) -> Iterator[Term]:
    """Its parts that stand in no optimum."""
    if not isinstance(term, t.Optimum):
        yield term
        for child in t.children(term):
            yield from _outer(child)


def _citations(goal: Sequent) -> Iterator[rules.Move]:
    """For the parts that look like a side of an assumption with an optimum, the largest first."""
    optimal = [
        each for each in goal.assumptions if not each.binders and _has_optimum(each.relation)
    ]
    paths: list[rules.Path] = [("left",), ("right",)] if optimal else []
    for path in paths:
        part = trail_of(goal.relation, path)[-1]
        if isinstance(part, t.Binary | t.Unary):
            fields = ("left", "right") if isinstance(part, t.Binary) else ("argument",)
            paths += [(*path, field) for field in fields]
        for given in optimal if not isinstance(part, t.Number) else ():
            for is_left, side in (True, given.relation.left), (False, given.relation.right):
                if _outline(side) == _outline(part):
                    yield rules.Cite(given, is_left, path)


def _outline(term: Term) -> list[object]:
    """The same for two readings of one formula."""
    return [
        part.symbol.name if isinstance(part, t.Variable) else getattr(part, "operator", type(part))
        for part in subterms(term)
    ]


def _unfoldings(goal: Sequent) -> Iterator[rules.Move]:
    for given in relevant(goal.relation, goal.assumptions):
        yield from (rules.Unfold(given, path) for path in islice(_paths(given.relation), 1))
