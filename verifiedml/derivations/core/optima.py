"""Rules that reduce a goal with suprema and infima to goals without them.

Suprema lie in [−∞, ∞], and a goal is claimed wherever no ∞ − ∞ or 0·∞ arises. No rule takes a
supremum to be finite or attained. Each replaces one by its body at a point: at any point where
the claim gains from a larger value, and at an arbitrary one where it loses. An infimum is the
mirror image. Only optima that stand within no other are replaced, so a chosen point can depend
on the arbitrary points before it, and on none after it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeAlias, assert_never

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import has_symbol, substituted, substituted_in, subterms
from verifiedml.derivations.core.guarded import require
from verifiedml.derivations.core.induction import Sequent, free_variables
from verifiedml.derivations.core.polynomials import OutOfReach
from verifiedml.derivations.statements import functions_in, may_have_kinks
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import SCALAR, Relation, Term

# The names of the fields that lead from a relation to one of its parts.
Path: TypeAlias = tuple[str, ...]
Uses: TypeAlias = frozenset[str]

_LAWS = "the laws of sup and inf (which max and min mean here), where no ∞ − ∞ or 0·∞ arises"
_MEMBER = "being equal to an argmin or argmax is being one of the optimisers"
_POINT = "an arbitrary point of the set"
_DUAL = {"norm": "norm", "norm1": "norm∞", "norm∞": "norm1", "abs": "abs"}
_ON_A_PATH = Relation | t.Binary | t.Unary | t.Reduction | t.At | t.Expectation | t.Average
_ZERO, _ONE = t.Number(SCALAR, Fraction(0)), t.Number(SCALAR, Fraction(1))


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


class Reducer:
    """`moves` is not trusted. `prove_plain` must be: it gives what a proof used, or None."""

    def __init__(
        self,
        moves: Callable[[Sequent, Direction], Iterable[Move | None]],
        prove_plain: Callable[[Sequent], Uses | None],
    ) -> None:
        self._moves, self._prove_plain = moves, prove_plain
        self._known: dict[tuple[Relation, tuple[Assumption, ...]], Uses | None] = {}

    def prove(self, goal: Sequent) -> Uses | None:
        """The move None hands the goal to the ordinary prover as it is."""
        key = goal.relation, goal.assumptions
        if key not in self._known:
            self._known[key] = None
            moves = self._moves(goal, _Rules(self, goal).direction)
            results = (self._follow(goal, move) for move in moves)
            self._known[key] = next((uses for uses in results if uses is not None), None)
        return self._known[key]

    def _follow(self, goal: Sequent, move: Move | None) -> Uses | None:
        if move is None:
            return self._prove_plain(goal)
        rules = _Rules(self, goal)
        try:
            rules.apply(move)
        except OutOfReach:
            return None
        return frozenset(rules.uses - {_POINT})


class _Rules:
    """Each raises `OutOfReach` unless it has proved the goal."""

    def __init__(self, reducer: Reducer, goal: Sequent) -> None:
        self._reducer, self._goal = reducer, goal
        self.uses = {_LAWS}

    def apply(self, move: Move) -> None:
        match move:
            case Choose():
                self._choose(move)
            case Generalise():
                self._generalise(move)
            case LinearOptimum():
                self._linear(move)
            case Stationary():
                self._stationary(move)
            case Split():
                self._split(move.path)
            case Optimality():
                self._optimality(move.logarithms)
            case Cite():
                self._cite(move)
            case Unfold():
                self._unfold(move)
            case _:
                assert_never(move)

    def _holds(self, relation: Relation, *given: Assumption) -> bool:
        uses = self._reducer.prove(Sequent(relation, (*self._goal.assumptions, *given)))
        self.uses |= uses or set()
        return uses is not None

    def _show(self, relation: Relation, *given: Assumption) -> None:
        require(self._holds(relation, *given))

    def direction(self, relation: Relation, path: Path, *, keeping_infinity: bool = False) -> int:
        """Every operation on the way is shown to be monotone, and is continuous in [−∞, ∞]."""
        trail = trail_of(relation, path)
        way = {">": 1, "≥": 1, "<": -1, "≤": -1}.get(relation.operator, 0)
        way *= 1 if path[0] == "left" else -1
        for depth, (term, field) in enumerate(zip(trail, path[1:], strict=False)):
            if way == 0 or term.shape != SCALAR or trail[depth + 1].shape != SCALAR:
                return 0
            way *= self._slope(term, field, trail[:depth], keeping_infinity)
        return way

    def _slope(self, term: Term, field: str, around: list[Term], keeping_infinity: bool) -> int:
        def sign(part: Term, *, strictly: bool = keeping_infinity) -> int:
            orders: tuple[t.Order, t.Order] = (">", "<") if strictly else ("≥", "≤")
            for way, order in zip((1, -1), orders, strict=True):
                if self._holds(_inside(around, Relation(part, order, _ZERO))):
                    return way
            return 0

        match term, field:
            case t.At() | t.Expectation() | t.Average() | t.Binary(operator="+"), _:
                return 1
            case t.Reduction(operator="sum"), _:
                return 1
            case t.Binary(operator="-"), _:
                return 1 if field == "left" else -1
            case t.Unary(operator="-"), _:
                return -1
            case t.Binary(operator="*", left=left, right=right), _:
                return sign(right if field == "left" else left)
            case t.Binary(operator="/", right=divisor), "left":
                return sign(divisor, strictly=True)
        match term, field:
            case _ if keeping_infinity:
                return 0
            case ((t.Binary(operator="max" | "min") | t.Reduction(operator="max" | "min")), _):
                return 1
            case t.Unary(operator="exp"), _:
                return 1
            case t.Unary(operator="log", argument=argument), _:
                return int(sign(argument, strictly=True) == 1)
            case t.Binary(operator="^", left=base, right=exponent), "left":
                return int(sign(exponent, strictly=True) == 1 and sign(base) == 1)
            case t.Binary(operator="/", left=numerator, right=divisor), "right":
                return -sign(numerator) if sign(divisor, strictly=True) == 1 else 0
        return 0

    def _gain(self, relation: Relation, path: Path, *, keeping_infinity: bool = False) -> int:
        """1 if the relation gains from a better point of the optimum there, and −1 if it loses."""
        way = self.direction(relation, path, keeping_infinity=keeping_infinity)
        return way if _optimum_at(relation, path).operator == "sup" else -way

    def _require_member(self, relation: Relation, path: Path, point: Term) -> None:
        optimum, around = _optimum_at(relation, path), trail_of(relation, path)[:-1]
        self._require_in_scope(point, around)
        if point == some_member(optimum):
            return
        for condition in conditions_at(optimum, point):
            self._show(_inside(around, condition))

    def _require_in_scope(self, term: Term, around: list[Term]) -> None:
        """A stray index such as k ∈ 2..n would be taken to exist."""
        known = _free_indices(self._goal.relation) | {b.variable for b in _binders(around)}
        require(_free_indices(Relation(term, "=", term)) <= known)

    def _choose(self, move: Choose) -> None:
        relation, path = self._goal.relation, move.path
        require(self._gain(relation, path) == 1)
        self._require_member(relation, path, move.point)
        self._show_with(path, value_at(_optimum_at(relation, path), move.point))

    def _show_with(self, path: Path, worse: Term) -> None:
        """A power is monotone between the part and the worse one only if neither is negative."""
        relation, weaker = self._goal.relation, _with(self._goal.relation, path, worse)
        require(self.direction(weaker, path) == self.direction(relation, path))
        self._show(weaker)

    def _cite(self, move: Cite) -> None:
        relation, given = self._goal.relation, move.assumption
        require(not given.binders)
        self._spend(given)
        *around, part = trail_of(relation, move.path)
        require(all(isinstance(each, t.Binary | t.Unary) for each in around))
        way, cited = self.direction(relation, move.path), given.relation
        like, other = (cited.left, cited.right) if move.is_left else (cited.right, cited.left)
        require(way != 0 and like.shape == SCALAR and not _names_optimisers(cited))
        require(cited.operator in ("=", *("≥>" if (way == 1) == move.is_left else "≤<")))
        self._show(Relation(part, "≥" if way == 1 else "≤", like))
        self._show_with(move.path, other)
        self.uses.add(given.text)

    def _generalise(self, move: Generalise) -> None:
        relation, path = self._goal.relation, move.path
        require(relation.operator in ("≤", "≥"))
        optimum, around = _optimum_at(relation, path), trail_of(relation, path)[:-1]
        may_be_empty = move.member is None and some_member(optimum) is None
        require(self._gain(relation, path, keeping_infinity=may_be_empty) == -1)
        if move.member is not None:
            self._require_member(relation, path, move.member)
        require(not any(isinstance(term, t.Average) for term in around))
        if may_be_empty:  # A random set may be empty for some outcomes only.
            require(not any(_is_random(_inside(around, each)) for each in optimum.conditions))
        point, given = _arbitrary(optimum, around)
        self._show(_with(relation, path, value_at(optimum, point)), *given)
        if any(t.random_variables(point)):
            self.uses.add("a point near a random optimum can be chosen measurably")

    def _linear(self, move: LinearOptimum) -> None:
        relation, path = self._goal.relation, move.path
        scale, direction = move.scale, move.direction
        optimum, around = _optimum_at(relation, path), trail_of(relation, path)[:-1]
        shape = optimum.symbol.shape
        require(scale.shape == SCALAR and direction.shape == shape and shape[1] == t.ONE)
        self._require_in_scope(t.Binary(shape, "*", scale, direction), around)
        x = t.Variable(shape, t.Symbol(optimum.symbol.name, shape))
        base = value_at(optimum, t.Number(shape, Fraction(0)))
        product = _times(t.Unary(shape[::-1], "transpose", direction), x)
        affine = t.Binary(SCALAR, "+", base, _times(scale, product))
        self._show(_inside(around, Relation(value_at(optimum, x), "=", affine)))
        if ball := ball_of(optimum):
            self._show(_inside(around, Relation(ball[1], "≥", _ZERO)))
            length = t.Unary(SCALAR, _DUAL[ball[0]], direction)
            rise = _times(_times(ball[1], t.Unary(SCALAR, "abs", scale)), length)
            value = t.Binary(SCALAR, "+" if optimum.operator == "sup" else "-", base, rise)
        else:
            total = _times(t.Number(shape[::-1], Fraction(1)), x)
            written = t.At(SCALAR, total_of_simplex(optimum), optimum.symbol, x)
            self._show(_inside(around, Relation(written, "=", total)))
            k = t.IndexVariable("k", t.Range(t.ONE, shape[0]))
            entry = _times(scale, t.Entry(SCALAR, direction, t.Index(k), t.ONE))
            best = t.Reduction(
                SCALAR, "max" if optimum.operator == "sup" else "min", t.Binder(k), entry
            )
            value = t.Binary(SCALAR, "+", base, best)
        self.uses.add("the optimum of a linear function over a ball or the simplex")
        self._show(_with(relation, path, value))

    def _stationary(self, move: Stationary) -> None:
        relation, path = self._goal.relation, move.path
        optimum, around = _optimum_at(relation, path), trail_of(relation, path)[:-1]
        symbol, (rows, columns) = optimum.symbol, optimum.symbol.shape
        require(columns == t.ONE and _is_box(optimum, ("<", "≤", ">", "≥")))
        require(self._has_no_kinks(optimum))
        self._require_in_scope(move.point, around)
        self._show(_inside(around, _has_zero_gradient(optimum, move.point)))
        self._require_member(relation, path, move.point)
        hessian = t.Derivative((rows, rows), _gradient(optimum), t.Variable(symbol.shape, symbol))
        sides: list[Term] = [hessian, t.Number(hessian.shape, Fraction(0))]
        upper, lower = sides if optimum.operator == "inf" else sides[::-1]
        anywhere, given = _arbitrary(optimum, around)
        curved = substituted_in(
            Relation(upper, "≥" if rows == t.ONE else "⪰", lower), symbol, anywhere
        )
        self._show(_inside(around, curved), *given)
        self.uses.add("a stationary point of a convex function is a minimiser")
        self._show(_with(relation, path, value_at(optimum, move.point)))

    def _has_no_kinks(self, optimum: t.Optimum) -> bool:
        """Of a function that may have some, a gradient stands for any one subgradient."""
        return may_have_kinks(self._goal.assumptions).isdisjoint(functions_in(optimum.body))

    def _split(self, path: Path) -> None:
        relation = self._goal.relation
        if not path:
            require(relation.operator == "=")
            self._show(replace(relation, operator="≤"))
            self._show(replace(relation, operator="≥"))
            return
        *around, term = trail_of(relation, path)
        if not (isinstance(term, t.Unary) and term.operator == "abs"):
            raise OutOfReach("only an absolute value is split")
        # Under a sum, the sign may differ from term to term.
        require(all(isinstance(each, t.At | t.Binary | t.Unary) for each in around))
        self._show(_with(relation, path, term.argument))
        self._show(_with(relation, path, t.Unary(SCALAR, "-", term.argument)))

    def _optimality(self, logarithms: tuple[str, ...]) -> None:
        relation = self._goal.relation
        require(relation.operator == "=")
        for side in logarithms:
            relation = _with(relation, (side,), self._by_logarithm(trail_of(relation, (side,))[0]))
        left, right = relation.left, relation.right
        if isinstance(left, t.Optimisers) and isinstance(right, t.Optimisers):
            self._keeps_order(left.problem, right.problem)
            self._keeps_order(right.problem, left.problem)
            return
        problem, point = _solution(relation)
        self._show(Relation(point, "=", point))  # It is defined.
        for condition in conditions_at(problem, point):
            self._show(condition)
        self._show(_no_worse(problem, value_at(problem, point), problem))
        self.uses.add(_MEMBER)

    def _by_logarithm(self, side: Term) -> Term:
        if not isinstance(side, t.Optimisers):
            raise OutOfReach("the side has no body")
        anywhere, given = _arbitrary(side.problem, [])
        self._show(Relation(value_at(side.problem, anywhere), ">", _ZERO), *given)
        body = t.Unary(SCALAR, "log", side.problem.body)
        return replace(side, problem=replace(side.problem, body=body))

    def _keeps_order(self, first: t.Problem, second: t.Problem) -> None:
        (x, on_x), (y, on_y) = _arbitrary(first, []), _arbitrary(first, [])
        require(isinstance(first, t.Optimum) == isinstance(second, t.Optimum))
        for condition in conditions_at(second, x):
            self._show(condition, *on_x)
        # Where one body is undefined, the other must not have points to itself.
        self._show(Relation(value_at(first, x), "≤", value_at(first, x)), *on_x)
        before, after = (_no_worse(p, value_at(p, x), value_at(p, y)) for p in (first, second))
        self._show(after, *on_x, *on_y, Assumption(before, _POINT))

    def _unfold(self, move: Unfold) -> None:
        given, relation, path = move.assumption, move.assumption.relation, move.path
        self._spend(given)
        found, each_index = [], []
        if not path:
            problem, point = _solution(relation)
            relation, path = _no_worse(problem, value_at(problem, point), problem), ("right",)
            found = conditions_at(problem, point)
            if isinstance(problem, t.Reduction):
                at_index = replace(relation, right=problem.body)
                each_index = [Assumption(at_index, given.text, (*given.binders, problem.binder))]
                found.append(relation)
            elif _is_box(problem, ("<", ">")) and self._has_no_kinks(problem):
                # It is used only if it is proved defined, so only of a smooth body.
                found.append(_has_zero_gradient(problem, point))
            self.uses.add(_MEMBER)
        if isinstance(trail_of(relation, path)[-1], t.Optimum):
            found.append(self._for_all(relation, path))
        unfolded = (replace(given, relation=each) for each in found)
        self._show(self._goal.relation, *unfolded, *each_index)

    def _spend(self, given: Assumption) -> None:
        """Takes the assumption out of the goal, so that no rule is applied to it twice."""
        require(given in self._goal.assumptions)
        others = tuple(each for each in self._goal.assumptions if each is not given)
        self._goal = Sequent(self._goal.relation, others)

    def _for_all(self, relation: Relation, path: Path) -> Relation:
        if relation.operator == "=":  # the half that bounds the optimum
            relation = replace(relation, operator="≤")
            if self._gain(relation, path) != -1:
                relation = replace(relation, operator="≥")
        optimum, around = _optimum_at(relation, path), trail_of(relation, path)[:-1]
        require(all(isinstance(each, t.At | t.Binary | t.Unary) for each in around))
        require(self._gain(relation, path, keeping_infinity=True) == -1)
        point, given = _arbitrary(optimum, around)
        assert isinstance(point, t.Variable)
        require(not point.symbol.is_random)
        # The supremum leaves out the points where its body is undefined, and `ForAll` does not.
        claim = _with(relation, path, value_at(optimum, point))
        side = claim.left if path[0] == "left" else claim.right
        self._show(Relation(side, "≤", side), *given)
        conditions = tuple(each.relation for each in given)
        return t.asserted(t.ForAll(SCALAR, (point.symbol,), conditions, claim))


def trail_of(relation: Relation, path: Path) -> list[Term]:
    """The terms from a side of the relation down to the part, of which none binds a real point."""
    trail: list[Any] = [relation]
    for field in path:
        require(isinstance(trail[-1], _ON_A_PATH))
        require(field in ("left", "right", "argument", "body") and hasattr(trail[-1], field))
        trail.append(getattr(trail[-1], field))
    require(bool(path))
    return trail[1:]


def _optimum_at(relation: Relation, path: Path) -> t.Optimum:
    term = trail_of(relation, path)[-1]
    if not isinstance(term, t.Optimum):
        raise OutOfReach("there is no optimum at that place")
    return term


def _with(relation: Relation, path: Path, part: Term) -> Relation:
    new: Any = part
    holders: list[Any] = [relation, *trail_of(relation, path)[:-1]]
    for holder, field in zip(reversed(holders), reversed(path), strict=True):
        new = replace(holder, **{field: new})
    assert isinstance(new, Relation)
    return new


def _inside(around: list[Term], relation: Relation) -> Relation:
    """The relation as it reads within these terms. The indices of their sums stay free."""
    for term in reversed(around):
        if isinstance(term, t.At):
            relation = substituted_in(relation, term.symbol, term.value)
    return relation


def _binders(around: list[Term]) -> tuple[t.Binder, ...]:
    return tuple(term.binder for term in around if isinstance(term, t.Reduction))


def _arbitrary(problem: t.Problem, around: list[Term]) -> tuple[Term, list[Assumption]]:
    """A new point, with one member for each term of the sums around, and its conditions."""
    binders = _binders(around)
    point: Term
    if isinstance(problem, t.Reduction):
        point = t.IndexValue(SCALAR, t.Index(replace(problem.binder.variable)))
    else:
        family = tuple(b.variable.range for b in binders if b.variable.range)
        ends = [end for span in family for end in (span.low, span.high)]
        require(not any(end == t.ENDLESS or (end.variable and end.variable.range) for end in ends))
        is_random = _is_random(_inside(around, Relation(problem, "=", problem)))
        kind: t.SymbolKind = "random" if is_random else "fixed"
        symbol = t.Symbol(problem.symbol.name, problem.symbol.shape, family, kind)
        point = t.Variable(symbol.shape, symbol, tuple(t.Index(b.variable) for b in binders))
    conditions = (_inside(around, each) for each in conditions_at(problem, point))
    return point, [Assumption(condition, _POINT, binders) for condition in conditions]


def value_at(problem: t.Problem, point: Term) -> Term:
    if isinstance(problem, t.Optimum):
        require(point.shape == problem.symbol.shape)
        if any(t.random_variables(point)):  # An expectation within would average over it too.
            require(not any(isinstance(part, t.Expectation) for part in subterms(problem)))
        return substituted(problem.body, problem.symbol, point)
    if not isinstance(point, t.IndexValue):
        raise OutOfReach("the point is no index")
    is_there = t.IndexCondition(t.Index(problem.binder.variable), "=", point.index)
    return t.Reduction(
        SCALAR, "sum", problem.binder, _times(t.Indicator(SCALAR, is_there), problem.body)
    )


def conditions_at(problem: t.Problem, point: Term) -> list[Relation]:
    if isinstance(problem, t.Reduction):
        return [Relation(value_at(replace(problem, body=_ONE), point), "=", _ONE)]
    require(point.shape == problem.symbol.shape)
    return [substituted_in(condition, problem.symbol, point) for condition in problem.conditions]


def _solution(relation: Relation) -> tuple[t.Problem, Term]:
    """The problem and the point of `point = optimisers`."""
    for one, other in (relation.left, relation.right), (relation.right, relation.left):
        is_point = relation.operator == "=" and not isinstance(other, t.Optimisers)
        if isinstance(one, t.Optimisers) and is_point:
            return one.problem, other
    raise OutOfReach("it does not name an optimiser")


def _names_optimisers(relation: Relation) -> bool:
    return isinstance(relation.left, t.Optimisers) or isinstance(relation.right, t.Optimisers)


def _no_worse(problem: t.Problem, value: Term, other: Term) -> Relation:
    return Relation(value, "≥" if problem.operator in ("sup", "max") else "≤", other)


def _is_box(optimum: t.Optimum, orders: tuple[t.Order, ...]) -> bool:
    """Whether each condition is such a bound on the variable itself."""
    x = t.Variable(optimum.symbol.shape, optimum.symbol)
    return all(
        c.operator in orders
        and x in (c.left, c.right)
        and not (has_symbol(c.left, (x.symbol,)) and has_symbol(c.right, (x.symbol,)))
        for c in optimum.conditions
    )


def _gradient(optimum: t.Optimum) -> Term:
    shape = optimum.symbol.shape
    return t.Derivative(shape, optimum.body, t.Variable(shape, optimum.symbol))


def _has_zero_gradient(optimum: t.Optimum, point: Term) -> Relation:
    zero = t.Number(point.shape, Fraction(0))
    return Relation(t.At(point.shape, _gradient(optimum), optimum.symbol, point), "=", zero)


def some_member(optimum: t.Optimum) -> Term | None:
    """One that needs no proof, if the set is the whole space or a declared set."""
    x = t.Variable(optimum.symbol.shape, optimum.symbol)
    zero = t.Number(x.shape, Fraction(0))
    match optimum.conditions:
        case [Relation(t.Call(function=t.DeclaredSet()) as onto, "=", right)]:
            return replace(onto, arguments=(zero,)) if onto.arguments == (x,) == (right,) else None
    return None if optimum.conditions else zero


def ball_of(optimum: t.Optimum) -> tuple[str, Term] | None:
    """The norm and the radius, if the set is ‖x‖ ≤ r or ‖x‖ = r."""
    x = t.Variable(optimum.symbol.shape, optimum.symbol)
    match optimum.conditions:
        case [Relation(t.Unary(operator=norm, argument=inside), "≤" | "=", radius)]:
            if norm in _DUAL and inside == x and not has_symbol(radius, (x.symbol,)):
                return norm, radius
    return None


def total_of_simplex(optimum: t.Optimum) -> Term:
    """The s of the conditions x ≥ 0 and s = 1."""
    x = t.Variable(optimum.symbol.shape, optimum.symbol)
    match optimum.conditions:
        case [Relation(left, "≥", t.Number(value=0)), Relation(total, "=", one)] if left == x:
            require(one == _ONE)
            return total
    raise OutOfReach("the set is no ball and no simplex")


def _times(left: Term, right: Term) -> Term:
    return t.Binary(SCALAR, "*", left, right)


def _is_random(relation: Relation) -> bool:
    return any(any(t.random_variables(side)) for side in (relation.left, relation.right))


def _free_indices(relation: Relation) -> set[t.IndexVariable]:
    return {variable for variable in free_variables(relation) if variable.range}
