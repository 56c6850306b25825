"""Rules that reduce a goal with suprema and infima to goals without them.

Suprema lie in [−∞, ∞], and a goal is claimed wherever no ∞ − ∞ or 0·∞ arises. No rule takes a
supremum to be finite or attained. Each replaces one by its body at a point: at any point where
the claim gains from a larger value, and at an arbitrary one where it loses. An infimum is the
mirror image. Only optima that stand within no other are replaced, so a chosen point can depend
on the arbitrary points before it, and on none after it.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias, assert_never

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import substituted_in
from verifiedml.derivations.core.guarded import require
from verifiedml.derivations.core.induction import Sequent
from verifiedml.derivations.core.moves import (
    Choose,
    Cite,
    Direction,
    Generalise,
    LinearOptimum,
    Move,
    Optimality,
    Path,
    Split,
    Stationary,
    Unfold,
)
from verifiedml.derivations.core.polynomials import OutOfReach
from verifiedml.derivations.core.problems import (
    DUAL,
    POINT,
    ZERO,
    arbitrary,
    ball_of,
    binders_of,
    conditions_at,
    fixed_indices,
    free_indices,
    gradient,
    has_zero_gradient,
    inside,
    is_box,
    is_random,
    names_optimisers,
    no_worse,
    optimum_at,
    solution,
    some_member,
    times,
    total_of_simplex,
    trail_of,
    value_at,
    with_part,
)
from verifiedml.derivations.statements import functions_in, may_have_kinks
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import SCALAR, Relation, Term

Uses: TypeAlias = frozenset[str]

_LAWS = "the laws of sup and inf (which max and min mean here), where no ∞ − ∞ or 0·∞ arises"
_MEMBER = "being equal to an argmin or argmax is being one of the optimisers"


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
        return frozenset(rules.uses - {POINT})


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
                if self._holds(inside(around, Relation(part, order, ZERO))):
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
        return way if optimum_at(relation, path).operator == "sup" else -way

    def _require_member(self, relation: Relation, path: Path, point: Term) -> None:
        optimum, around = optimum_at(relation, path), trail_of(relation, path)[:-1]
        self._require_in_scope(point, around)
        if point == some_member(optimum):
            return
        for condition in conditions_at(optimum, point):
            self._show(inside(around, condition))

    def _require_in_scope(self, term: Term, around: list[Term]) -> None:
        """A stray index such as k ∈ 2..n would be taken to exist."""
        known = free_indices(self._goal.relation) | {b.variable for b in binders_of(around)}
        require(free_indices(Relation(term, "=", term)) <= known)

    def _choose(self, move: Choose) -> None:
        relation, path = self._goal.relation, move.path
        require(self._gain(relation, path) == 1)
        self._require_member(relation, path, move.point)
        self._show_with(path, value_at(optimum_at(relation, path), move.point))

    def _show_with(self, path: Path, worse: Term) -> None:
        """A power is monotone between the part and the worse one only if neither is negative."""
        relation, weaker = self._goal.relation, with_part(self._goal.relation, path, worse)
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
        require(way != 0 and like.shape == SCALAR and not names_optimisers(cited))
        require(cited.operator in ("=", *("≥>" if (way == 1) == move.is_left else "≤<")))
        self._show(Relation(part, "≥" if way == 1 else "≤", like))
        self._show_with(move.path, other)
        self.uses.add(given.text)

    def _generalise(self, move: Generalise) -> None:
        relation, path = self._goal.relation, move.path
        require(relation.operator in ("≤", "≥"))
        optimum, around = optimum_at(relation, path), trail_of(relation, path)[:-1]
        may_be_empty = move.member is None and some_member(optimum) is None
        require(self._gain(relation, path, keeping_infinity=may_be_empty) == -1)
        if move.member is not None:
            self._require_member(relation, path, move.member)
        require(not any(isinstance(term, t.Average) for term in around))
        if may_be_empty:  # A random set may be empty for some outcomes only.
            require(not any(is_random(inside(around, each)) for each in optimum.conditions))
        point, given = arbitrary(optimum, around)
        self._show(with_part(relation, path, value_at(optimum, point)), *given)
        if any(t.random_variables(point)):
            self.uses.add("a point near a random optimum can be chosen measurably")

    def _linear(self, move: LinearOptimum) -> None:
        relation, path = self._goal.relation, move.path
        scale, direction = move.scale, move.direction
        optimum, around = optimum_at(relation, path), trail_of(relation, path)[:-1]
        shape = optimum.symbol.shape
        require(scale.shape == SCALAR and direction.shape == shape and shape[1] == t.ONE)
        self._require_in_scope(t.Binary(shape, "*", scale, direction), around)
        x = t.Variable(shape, t.Symbol(optimum.symbol.name, shape))
        base = value_at(optimum, t.Number(shape, Fraction(0)))
        product = times(t.Unary(shape[::-1], "transpose", direction), x)
        affine = t.Binary(SCALAR, "+", base, times(scale, product))
        self._show(inside(around, Relation(value_at(optimum, x), "=", affine)))
        if ball := ball_of(optimum):
            self._show(inside(around, Relation(ball[1], "≥", ZERO)))
            length = t.Unary(SCALAR, DUAL[ball[0]], direction)
            rise = times(times(ball[1], t.Unary(SCALAR, "abs", scale)), length)
            value = t.Binary(SCALAR, "+" if optimum.operator == "sup" else "-", base, rise)
        else:
            total = times(t.Number(shape[::-1], Fraction(1)), x)
            written = t.At(SCALAR, total_of_simplex(optimum), optimum.symbol, x)
            self._show(inside(around, Relation(written, "=", total)))
            k = t.IndexVariable("k", t.Range(t.ONE, shape[0]))
            entry = times(scale, t.Entry(SCALAR, direction, t.Index(k), t.ONE))
            best = t.Reduction(
                SCALAR, "max" if optimum.operator == "sup" else "min", t.Binder(k), entry
            )
            value = t.Binary(SCALAR, "+", base, best)
        self.uses.add("the optimum of a linear function over a ball or the simplex")
        self._show(with_part(relation, path, value))

    def _stationary(self, move: Stationary) -> None:
        relation, path = self._goal.relation, move.path
        optimum, around = optimum_at(relation, path), trail_of(relation, path)[:-1]
        symbol, (rows, columns) = optimum.symbol, optimum.symbol.shape
        require(columns == t.ONE and is_box(optimum, ("<", "≤", ">", "≥")))
        require(self._has_no_kinks(optimum))
        self._require_in_scope(move.point, around)
        self._show(inside(around, has_zero_gradient(optimum, move.point)))
        self._require_member(relation, path, move.point)
        hessian = t.Derivative((rows, rows), gradient(optimum), t.Variable(symbol.shape, symbol))
        sides: list[Term] = [hessian, t.Number(hessian.shape, Fraction(0))]
        upper, lower = sides if optimum.operator == "inf" else sides[::-1]
        anywhere, given = arbitrary(optimum, around)
        curved = substituted_in(
            Relation(upper, "≥" if rows == t.ONE else "⪰", lower), symbol, anywhere
        )
        self._show(inside(around, curved), *given)
        self.uses.add("a stationary point of a convex function is a minimiser")
        self._show(with_part(relation, path, value_at(optimum, move.point)))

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
        if not (isinstance(term, t.Unary) and term.operator == "abs" and term.shape == SCALAR):
            raise OutOfReach("only the absolute value of a scalar is split")
        # Under a sum, the sign may differ from term to term.
        require(all(isinstance(each, t.At | t.Binary | t.Unary) for each in around))
        self._show(with_part(relation, path, term.argument))
        self._show(with_part(relation, path, t.Unary(SCALAR, "-", term.argument)))

    def _optimality(self, logarithms: tuple[str, ...]) -> None:
        relation = self._goal.relation
        require(relation.operator == "=")
        for side in logarithms:
            relation = with_part(
                relation, (side,), self._by_logarithm(trail_of(relation, (side,))[0])
            )
        left, right = relation.left, relation.right
        if isinstance(left, t.Optimisers) and isinstance(right, t.Optimisers):
            self._keeps_order(left.problem, right.problem)
            self._keeps_order(right.problem, left.problem)
            return
        problem, point = solution(relation)
        self._show(Relation(point, "=", point))  # It is defined.
        for condition in conditions_at(problem, point):
            self._show(condition)
        self._show(no_worse(problem, value_at(problem, point), problem))
        self.uses.add(_MEMBER)

    def _by_logarithm(self, side: Term) -> Term:
        if not isinstance(side, t.Optimisers):
            raise OutOfReach("the side has no body")
        anywhere, given = arbitrary(side.problem, [])
        self._show(Relation(value_at(side.problem, anywhere), ">", ZERO), *given)
        body = t.Unary(SCALAR, "log", side.problem.body)
        return replace(side, problem=replace(side.problem, body=body))

    def _keeps_order(self, first: t.Problem, second: t.Problem) -> None:
        (x, on_x), (y, on_y) = arbitrary(first, []), arbitrary(first, [])
        require(isinstance(first, t.Optimum) == isinstance(second, t.Optimum))
        for condition in conditions_at(second, x):
            self._show(condition, *on_x)
        # Where one body is undefined, the other must not have points to itself.
        self._show(Relation(value_at(first, x), "≤", value_at(first, x)), *on_x)
        before, after = (no_worse(p, value_at(p, x), value_at(p, y)) for p in (first, second))
        self._show(after, *on_x, *on_y, Assumption(before, POINT))

    def _unfold(self, move: Unfold) -> None:
        given, relation, path = move.assumption, move.assumption.relation, move.path
        self._spend(given)
        # A side condition is shown with the binders' indices free, and must hold for all values.
        fixed = set().union(*map(fixed_indices, self._goal.assumptions))
        require(fixed.isdisjoint(binder.variable for binder in given.binders))
        found, each_index = [], []
        if not path:
            problem, point = solution(relation)
            relation, path = no_worse(problem, value_at(problem, point), problem), ("right",)
            found = conditions_at(problem, point)
            if isinstance(problem, t.Reduction):
                at_index = replace(relation, right=problem.body)
                each_index = [Assumption(at_index, given.text, (*given.binders, problem.binder))]
                found.append(relation)
            elif is_box(problem, ("<", ">")) and self._has_no_kinks(problem):
                # It is used only if it is proved defined, so only of a smooth body.
                found.append(has_zero_gradient(problem, point))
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
        optimum, around = optimum_at(relation, path), trail_of(relation, path)[:-1]
        require(all(isinstance(each, t.At | t.Binary | t.Unary) for each in around))
        require(self._gain(relation, path, keeping_infinity=True) == -1)
        point, given = arbitrary(optimum, around)
        assert isinstance(point, t.Variable)
        require(not point.symbol.is_random)
        # The supremum leaves out the points where its body is undefined, and `ForAll` does not.
        claim = with_part(relation, path, value_at(optimum, point))
        side = claim.left if path[0] == "left" else claim.right
        self._show(Relation(side, "≤", side), *given)
        conditions = tuple(each.relation for each in given)
        return t.asserted(t.ForAll(SCALAR, (point.symbol,), conditions, claim))
