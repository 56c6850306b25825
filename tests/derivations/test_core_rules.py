"""The core's operations keep values, and its theorems are true, in a model with real numbers."""

import math
import operator
import random
from fractions import Fraction
from functools import reduce
from itertools import product

import mpmath
import pytest
import z3

from verifiedml.derivations.core import arithmetic, expressions
from verifiedml.derivations.core.algebra import MAX_WORK, Algebra
from verifiedml.derivations.core.arithmetic import Query, sign
from verifiedml.derivations.core.components import Components
from verifiedml.derivations.core.differentiation import Differentiation
from verifiedml.derivations.core.indices import Indices
from verifiedml.derivations.core.kernel import Definite, Theorem, Theory
from verifiedml.derivations.core.lowering import Lowering, common_factor
from verifiedml.derivations.core.polynomials import FIRST, ONE, ZERO, OutOfReach, constant
from verifiedml.derivations.tactics.shapes import guess_factors
from verifiedml.derivations.terms import SCALAR, Pi

ORDERS = {"=": operator.eq, "≥": operator.ge, ">": operator.gt, "≠": operator.ne}
HALF = Fraction(1, 2)


class World:
    """A kernel with a size n ≥ 3, running indices i and j and a fixed index k in 1..n."""

    def __init__(self):
        self.theory = Theory()
        # These tests build their polynomials with the core's own algebra.
        self.theory.invariant.check = self.theory.invariant.admit
        self.kernel, self.algebra = self.theory.kernel, self.theory.algebra
        self.indices = self.algebra.indices
        self.indices.new(None, generic=False, name="n")
        self.indices.assume(("", 3), ("n", 0))
        for name in "ijk":
            self.indices.new((("", 1), ("n", 0)), generic=name != "k", name=name)
        self.a, self.b = (self.algebra.variable((name,), ()) for name in "ab")
        self.times, self.power = self.algebra.times, self.algebra.power_unchecked
        self.apply = self.algebra.apply_unchecked

    def x(self, name, offset=0, label="x"):
        return self.algebra.variable((label,), [(name, offset)])

    def fact(self, polynomial, order):
        return self.theory.record(polynomial, order, [], "a fact")

    def follows(self, goal, order, *premises):
        facts = [self.fact(*premise) for premise in premises]
        return isinstance(self.kernel.by_arithmetic(goal, order, facts), Theorem)

    def value(self, polynomial, **at):
        """With n = 4 and k = 2, and symbols at fixed values in (−2, 2) unless they are given."""
        at = {"": 0, "n": 4, "k": 2, **at}
        return sum(
            factor * math.prod(self._atom(atom, at) ** exponent for atom, exponent in monomial)
            for monomial, factor in polynomial.terms.items()
        )

    def _atom(self, atom, at):
        places = [at[name] + offset for name, offset in atom.indices]
        spans = [self.indices.spans[name] for name in atom.bound]
        ranges = [range(at[low] + i, at[high] + j + 1) for (low, i), (high, j) in spans]
        scopes = [at | dict(zip(atom.bound, each, strict=True)) for each in product(*ranges)]
        terms = [self.value(part, **scope) for part in atom.parts[:1] for scope in scopes]
        match atom.kind:
            case "var":
                return at.get(atom.label[0], random.Random(f"{atom.label}{places}").uniform(-2, 2))
            case "index":
                return places[0]
            case "delta":
                return int(places[0] == places[1])
            case "step":
                return int(terms[0] > 0)
        functions = {"exp": math.exp, "log": math.log, "abs": abs, "group": float}
        return functions[atom.kind](*terms) if atom.kind in functions else sum(terms)


@pytest.fixture
def w():
    return World()


def test_ranges_order_two_places_only_if_every_case_does():
    indices = Indices()
    n = indices.new(None, generic=False)
    k = indices.new((("", 2), (n, 1)), generic=False)
    i = indices.new((("", 0), (k, -1)), generic=True)
    cases = [
        {"": 0, n: size, k: fixed, i: running}
        for size in (1, 2, 9)
        for fixed in range(2, size + 2)
        for running in range(fixed)
    ]
    for low, high in product(product(("", n, k, i), range(-2, 3)), repeat=2):
        always = all(case[low[0]] + low[1] <= case[high[0]] + high[1] for case in cases)
        assert indices.at_most(low, high) == always, (low, high)


def test_every_variable_gets_a_name_of_its_own():
    indices, span = Indices(), (("", 1), ("", 2))
    names = [indices.new(each, generic=False) for each in (None, span, None, span, span, None)]
    assert len(set(names)) == 6


def test_a_pattern_matches_only_within_range_and_consistently(w):
    def match(pattern, places):
        return w.indices.match(pattern, places, frozenset("i"))

    assert match([("i", -1), ("k", 0)], [("", 0), ("k", 0)]) == {"i": ("", 1)}
    assert match([("i", 1)], [("", 1)]) is None
    assert match([("i", 0), ("i", 0)], [("k", 0), ("j", 0)]) is None
    assert match([("k", 0)], [("k", 1)]) is None


def bases(w):
    square = w.times(w.a, w.a)
    return [
        w.a,
        square.scaled(3),
        square + ONE,
        w.apply("abs", w.b - w.a.scaled(3)),
        w.algebra.exp(w.b),
        w.power(square + ONE, HALF),
        constant(3),
        ONE,
    ]


def test_powers_and_their_products_keep_their_values(w):
    exponents = [-3, -2, -1, -HALF, 0, HALF, 1, 3 * HALF, 2, 3]
    for base, p, q in product(bases(w), exponents, exponents[::3]):
        result = w.times(w.power(base, p), w.power(base, q))
        assert w.value(result, a=1.3) == pytest.approx(w.value(base, a=1.3) ** (p + q))


def test_equal_powers_have_one_form(w):
    size, root = w.apply("abs", w.a), w.power(w.a + ONE, HALF)
    assert w.times(size, size) == w.times(w.a, w.a)
    assert w.power(size, -2) == w.power(w.a, -2)
    assert w.power(size, 3) == w.times(size, w.a, w.a)
    assert w.times(root, root) == w.a + ONE
    assert w.power(constant(2), -HALF) == w.power(constant(2), HALF).scaled(HALF)
    assert w.times(w.power(w.a, HALF), w.power(w.a, HALF)) == w.a
    assert w.power(ONE, HALF) == w.times() == ONE
    assert w.power(ZERO, HALF) == ZERO
    assert w.power(w.a + ONE, 0) == w.apply("log", w.algebra.exp(ONE)) == ONE
    assert w.apply("log", ONE) == w.algebra.delta(("k", 0), ("k", 1)) == ZERO
    assert w.times(*[w.apply("step", w.a)] * 3) == w.apply("step", w.a)


@pytest.mark.parametrize(
    ("kind", "values"), [("abs", [2, 0, HALF, 1]), ("step", [0, 0, 1, 1])], ids=["abs", "step"]
)
def test_functions_of_constants(w, kind, values):
    assert [w.apply(kind, constant(x)).value for x in (-2, 0, HALF, 1)] == values


def bodies(w):
    x, y, delta = w.x("i"), w.x("j", label="y"), w.algebra.delta
    coupled = w.algebra.exp(w.times(x, y))
    inner = w.algebra.sum(["j"], coupled)
    return [
        w.times(x, y, w.a) + ONE,
        w.times(w.algebra.index(("i", 2)), w.apply("abs", x - y), w.apply("step", x)),
        w.times(delta(("i", 1), ("j", 1)), coupled),
        w.times(delta(("i", 1), ("j", 0)), coupled),
        w.times(delta(("i", -1), ("k", -1)), delta(("j", 0), ("", 2)), x, y),
        w.times(w.apply("log", coupled + ONE), w.power(coupled + ONE, -HALF)),
        *(w.times(w.power(inner, exponent), coupled) for exponent in (-1, HALF, 3 * HALF, 1, 2)),
    ]


@pytest.mark.parametrize("which", range(11))
def test_sums_and_substitutions_keep_their_values(w, which):
    body = bodies(w)[which]
    table = {(i, j): w.value(body, i=i, j=j) for i, j in product(range(1, 5), repeat=2)}
    assert w.value(w.algebra.sum(["i", "j"], body)) == pytest.approx(sum(table.values()))
    assert w.value(w.kernel.algebra.at(body, {"i": ("n", -1), "j": ("k", 0)})) == pytest.approx(
        table[3, 2]
    )
    settled = w.algebra.settled(body)
    assert {at: w.value(settled, i=at[0], j=at[1]) for at in table} == pytest.approx(table)


def test_equal_sums_have_one_form(w):
    x, y, total = w.x("i"), w.x("j", label="y"), w.algebra.sum
    coupled = w.algebra.exp(w.times(x, y))
    inner = total(["j"], coupled)
    assert total(["i"], inner) == total(["j", "i"], coupled) == total(["i", "j"], coupled)
    assert total(["i"], w.times(x, total(["j"], y))) == w.times(total(["i"], x), total(["j"], y))
    assert total(["i"], w.times(x, inner)) == total(["i", "j"], w.times(x, coupled))
    assert total(["i", "j"], w.times(x, coupled, w.power(inner, -1))) == total(["i"], x)
    delta = w.algebra.delta(("i", 0), ("j", 0))
    assert w.algebra.settled(w.times(delta, x - w.x("j"))) == ZERO
    assert w.algebra.delta(("i", 3), ("j", 1)) == w.algebra.delta(("j", -1), ("i", 1))


def test_a_symmetric_symbol_may_swap_only_its_last_two_indices(w):
    w.algebra.symmetric.add(("S",))

    def entry(names):
        return w.algebra.variable(("S",), [(name, 0) for name in names])

    assert entry("kij") == entry("kji")
    assert entry("kji").lone_atom.indices == (("k", 0), ("i", 0), ("j", 0))
    assert len({entry("kij"), entry("ikj"), entry("jij"), entry("kjj")}) == 4


def test_a_bound_index_is_never_captured(w):
    [bound] = w.algebra.sum(["i"], w.x("i")).lone_atom.bound
    with pytest.raises(OutOfReach, match="captured"):
        w.algebra.bind_unchecked("max", ["i"], [w.x("i") + w.x(bound), ONE])


def test_all_atoms_looks_under_binders_only_when_asked(w):
    whole = w.apply(
        "abs", w.algebra.sum(["i"], w.apply("abs", w.algebra.sum(["j"], w.x("j")) + w.x("i")))
    )
    assert [atom.kind for atom in whole.all_atoms()] == ["abs", "sum"]
    assert [atom.kind for atom in whole.all_atoms(under_binders=True)].count("var") == 2


def test_the_common_factor_leaves_no_denominator(w):
    whole = w.times(w.a, w.a, w.power(w.b + ONE, -1)) + w.times(w.a, w.power(w.b, -2))
    common, rest = common_factor(w.algebra, whole)
    assert w.value(w.times(w.algebra.monomial_unchecked(common), rest)) == pytest.approx(
        w.value(whole)
    )
    assert rest == w.times(w.a, w.b, w.b) + w.b + ONE


@pytest.mark.parametrize(
    "work",
    [
        lambda w: w.times(w.a, w.b),
        lambda w: w.algebra.sum(["i"], ONE),
        lambda w: w.kernel.algebra.at(w.x("i"), {"i": ("k", 0)}),
        lambda w: common_factor(w.algebra, w.a),
        lambda w: w.follows(ONE, ">"),
        lambda w: Components(w.algebra).entry(Pi(SCALAR), FIRST, FIRST, {}),
        lambda w: Differentiation(w.algebra, None).of(expressions.PiLiteral()),
        lambda w: expressions.substituted(expressions.PiLiteral(), None, None, w.algebra.spend),
        lambda w: Lowering(w.algebra, None, None)(expressions.PiLiteral()),
    ],
)
def test_work_stops_at_the_limit(w, work):
    w.algebra.spend(MAX_WORK)
    with pytest.raises(OutOfReach, match="work limit"):
        work(w)


def test_what_is_too_large_is_refused(w):
    for exponent in (-40, 40):
        assert w.value(w.power(w.a, exponent), a=2) == 2.0**exponent
    for make in (
        lambda: w.power(w.a, 41),
        lambda: w.power(w.a, -41),
        lambda: constant(Fraction(2**2001 + 1, 2**2001)),
        lambda: Algebra().variable(("x" * 30_000,), ()),
    ):
        with pytest.raises(OutOfReach, match="too large"):
            make()


def test_a_sign_is_the_strongest_that_always_holds(w):
    x, index = w.x("i"), w.algebra.index
    w.indices.new((("", 0), ("n", 0)), generic=True, name="from0")
    exp, squares = w.algebra.exp(x), w.algebra.sum(["i"], w.times(x, x))
    expected = {
        ">": [ONE.scaled(HALF), exp, index(("k", 0)), w.power(w.a, -2), squares + ONE],
        "≥": [ZERO, squares, w.times(exp, squares), w.power(w.a, HALF), w.apply("step", x)],
        None: [w.a, -exp, w.power(w.a, -1), w.power(w.a, 3), index(("from0", 0)), squares - ONE],
    }
    expected[">"] += [w.algebra.sum(["i"], exp), w.power(squares, -1), w.power(squares + ONE, HALF)]
    for order, polynomials in expected.items():
        assert [sign(w.algebra, each, {}) for each in polynomials] == [order] * len(polynomials)
    for order in ">≥":
        assert sign(w.algebra, squares, {squares.lone_atom: order}) == order
    assert (
        sign(w.algebra, w.algebra.sum(["i"], exp), {w.algebra.sum(["i"], exp).lone_atom: "≥"})
        == ">"
    )


@pytest.mark.parametrize("given", ORDERS)
def test_signs_prove_just_what_follows_from_a_premise(given):
    for wanted, ratio, rest in product(ORDERS, (-2, HALF), ("none", "square", "one")):
        w = World()
        extra = {"none": ZERO, "square": w.times(w.b, w.b), "one": ONE}[rest]
        gap = w.a.scaled(3) - ONE.scaled(3)
        goal = gap.scaled(ratio) + extra
        cases = [
            {"a": a, "b": b} for a in (-9, 0, Fraction(1, 3), 1, Fraction(7, 6), 9) for b in (0, 1)
        ]
        cases = [case for case in cases if ORDERS[given](w.value(gap, **case), 0)]
        follows = all(ORDERS[wanted](w.value(goal, **case), 0) for case in cases)
        theorem = w.kernel.by_signs(goal, wanted, [w.fact(gap, given)])
        assert bool(theorem) == follows, (wanted, ratio, rest)
        assert not theorem or all(ORDERS[theorem.order](w.value(goal, **c), 0) for c in cases)


def test_signs_use_the_strongest_premise_about_each_factor(w):
    goal, positive = w.times(w.a, w.b), w.fact(w.b, ">")
    for orders, expected in [(">≥", ">"), ("≥>", ">"), ("≥", "≥"), ("≠", None), ("", None)]:
        theorem = w.kernel.by_signs(goal, "≥", [positive, *(w.fact(w.a, o) for o in orders)])
        assert (theorem and theorem.order) == expected
    assert w.kernel.by_signs(w.a, "≥", [w.fact(w.b, ">")]) is None
    assert [order for order in ORDERS if w.kernel.by_signs(ZERO, order, [])] == ["=", "≥"]


def test_the_kernel_vouches_for_the_orders_that_follow(w):
    for given, wanted in product(ORDERS, ORDERS):
        follows = all(ORDERS[wanted](x, 0) for x in (-1, 0, 1) if ORDERS[given](x, 0))
        assert w.theory.vouches_for(w.fact(w.a, given), w.a, wanted) == follows


def test_products_squares_and_multiples(w):
    for first, second in product("=≥>", repeat=2):
        theorem = w.kernel.product(w.fact(w.a, first), w.fact(w.b, second))
        assert theorem.order == (">" if first + second == ">>" else "≥")
    assert w.kernel.square(w.a).order == "≥"
    assert w.kernel.multiple(w.fact(w.a, "="), w.b).order == "="


def test_a_tangent_touches_and_is_strict_only_apart(w):
    theorem = w.kernel.tangent(w.a, w.b)
    assert theorem.order == "≥"
    assert w.value(theorem.polynomial, a=0.7, b=0.7) == pytest.approx(0)
    assert min(w.value(theorem.polynomial, a=a, b=0.7) for a in (-3, 0.6, 0.8, 3)) > 0
    assert w.kernel.tangent(w.a, w.b, w.fact(w.a - w.b, "≠")).order == ">"
    with pytest.raises(OutOfReach):
        w.kernel.tangent(w.a, w.b, w.fact(w.a - w.b, "="))


def test_telescoping_and_peeling_are_identities(w):
    for theorem in (w.kernel.telescope("i", w.x("i"), w.x("i", 1)), w.kernel.peel("i", w.x("i"))):
        assert theorem.order == "="
        assert theorem.polynomial.terms
        assert w.value(theorem.polynomial) == pytest.approx(0)


def test_a_maximum_is_attained_at_a_fixed_index_only_if_it_has_no_running_one(w):
    def laws(term):
        atom = w.algebra.bind_unchecked("max", ["i"], [term, w.x("i", label="weight")]).lone_atom
        return w.kernel.maximum(atom)

    assert [law.order for law in laws(w.x("i") + w.x("j"))] == ["≥"]
    _, attained, allowed = laws(w.x("i"))
    assert attained.order == allowed.order == "="
    assert attained.polynomial == laws(w.x("i"))[1].polynomial
    [place] = allowed.polynomial.free
    assert place not in w.indices.generic
    assert allowed.polynomial == w.x(place, label="weight") - ONE


def test_a_quadratic_form_is_strict_only_for_a_vector_shown_not_to_be_zero(w):
    matrix = Definite(w.algebra.delta(("i", 0), ("j", 0)), "i", "j", True, frozenset())
    w.theory.definite.append(matrix)
    length = w.algebra.sum(["i"], w.times(w.x("i"), w.x("i")))
    plain = w.kernel.quadratic(matrix, "i", w.x("i"))
    assert (plain.polynomial, plain.order) == (length, "≥")
    assert w.kernel.quadratic(matrix, "i", w.x("i"), w.fact(length, ">")).order == ">"
    longer = w.indices.new((("", 2), ("n", 0)), generic=True)
    for misuse in (("i", w.x("i"), w.fact(length, "≥")), (longer, w.x(longer))):
        with pytest.raises(OutOfReach):
            w.kernel.quadratic(matrix, *misuse)


def test_arithmetic_reads_each_order_rightly(w):
    for given, wanted in product(ORDERS, ORDERS):
        follows = all(ORDERS[wanted](x, 0) for x in (-1, 0, 1) if ORDERS[given](x, 0))
        assert w.follows(w.a.scaled(HALF), wanted, (w.a, given)) == follows


@pytest.mark.parametrize("exponent", [-2, -1, -HALF, Fraction(1, 6), 3 * HALF, 12])
def test_arithmetic_knows_what_a_power_is(w, exponent):
    at_64, value = (w.a - constant(64), "="), Fraction(2) ** int(6 * exponent)
    assert w.follows(w.power(w.a, exponent) - constant(value), "=", at_64)
    assert not w.follows(w.power(w.a, exponent) - constant(value), "≠", at_64)


@pytest.mark.parametrize("exponent", [13, Fraction(1, 7), Fraction(8, 7), -13])
def test_a_power_beyond_arithmetic_is_left_unknown(w, exponent):
    assert not w.follows(w.power(w.a, exponent) - ONE, "=", (w.a - constant(2), "="))
    assert not w.follows(w.power(w.a, exponent) - w.a, "=", (w.a - constant(2), "="))


def test_arithmetic_knows_deltas_and_ranges(w):
    delta, index = w.algebra.delta(("i", 1), ("j", 0)), w.algebra.index
    gap = index(("i", 1)) - index(("j", 0))
    assert w.follows(delta - ONE, "=", (gap, "="))
    assert w.follows(delta, "=", (gap, "≠"))
    assert w.follows(index(("n", -4)), "≥", (index(("n", -3)), ">"))
    assert not w.follows(index(("n", -4)), ">", (index(("n", -3)), ">"))


def test_bounds_on_constants_are_true_and_close(w):
    e, pi = w.algebra.exp(ONE), w.algebra.variable(("pi",), ())
    for number, value in [
        (w.power(e, 100), math.exp(100)),
        (w.power(e, -100), math.exp(-100)),
        (w.apply("log", pi + e.scaled(2)), math.log(math.pi + 2 * math.e)),
        (w.apply("log", w.power(pi, 2).scaled(Fraction(1, 20))), math.log(math.pi**2 / 20)),
    ]:
        margin = abs(Fraction(value)) / 10**14
        assert w.follows(number - constant(Fraction(value) - margin), ">")
        assert w.follows(constant(Fraction(value) + margin) - number, ">")
        assert not w.follows(ZERO, ">", (number, "≠"))


def test_a_failed_query_offers_its_counter_model(w):
    query = w.kernel.by_arithmetic(w.a, "=", [w.fact(w.a.scaled(4) - constant(3), "=")])
    assert isinstance(query, Query)
    assert query.value(w.a + ONE) == 1.75
    assert query.value(w.b) is None


class Credulous:
    """A judge for whom the argument of a logarithm is positive, and no other sign is known."""

    def holds(self, polynomial, order, *, needed):
        return order == ">"


def test_a_wrong_or_partial_guess_at_factors_is_ignored(w):
    whole = w.a + ONE
    honest = Lowering(w.algebra, Credulous(), lambda rest: [(rest, 1)]).apply("log", whole)
    for guess in [
        [(w.a - ONE, 1)],
        [(whole, 1), (w.b, 0)],
        [(whole, 1), (w.b, 1), (w.b, -1)],
        [(w.times(whole, w.a), 1), (w.a, -1)],
        [(whole, HALF), (whole, HALF)],
    ]:
        assert Lowering(w.algebra, Credulous(), lambda _, g=guess: g).apply("log", whole) == honest


def test_a_plain_guess_at_factors_is_used(w):
    root, two = w.power(w.a, HALF), constant(2)
    for guess in [
        [(w.a + ONE, 1), (w.a - ONE, 1), (two, -1)],
        [(root + ONE, 1), (root + two, 1)],
    ]:
        whole = w.times(*(w.power(*each) for each in guess))
        result = Lowering(w.algebra, Credulous(), lambda _, g=guess: g).apply("log", whole)
        assert len(result.terms) == len(guess)


class AtOnePoint:
    """A judge for the assumptions a = 0.5 and b = 2. A slow one must be told that it is needed."""

    def __init__(self, world, *, is_slow=False):
        self.world, self.is_slow = world, is_slow

    def holds(self, polynomial, order, *, needed):
        is_true = ORDERS[order](self.world.value(polynomial, a=0.5, b=2), 0)
        return is_true and (needed or not self.is_slow)


@pytest.mark.parametrize("exponent", [-1, -2, -3])
@pytest.mark.parametrize("share", [1, Fraction(1, 8)])
def test_a_divisor_keeps_its_value_and_is_written_as_a_positive_sum(w, exponent, share):
    lowering = Lowering(w.algebra, AtOnePoint(w), guess_factors)
    gap, root = w.a - w.b.scaled(share), w.power(w.b - w.a, HALF)
    for base in (
        gap,
        -gap,
        w.power(gap, 2),
        w.power(gap, 3),
        -w.a,
        -root,
        w.times(root, gap + ONE),
    ):
        result = lowering.power(base, exponent)
        assert w.value(result, a=0.5, b=2) == pytest.approx(w.value(base, a=0.5, b=2) ** exponent)
        groups = [atom.parts[0] for atom in result.atoms if atom.kind == "group"]
        assert all(w.value(group, a=0.5, b=2) > 0 for group in groups)


@pytest.mark.parametrize(("above", "below"), [(1, 1), (2, 1), (3, 1), (1, 2), (3, 2), (3, 3)])
def test_a_factor_cancels_against_its_negative(w, above, below):
    lowering = Lowering(w.algebra, Credulous(), guess_factors)
    for gap, outside in product((w.a - w.b, w.b - w.a), (1, -1)):
        whole = w.times(w.power(gap, above), w.power(-gap, -below)).scaled(outside)
        cancelled = lowering.cancelled(whole)
        assert w.value(cancelled) == pytest.approx(w.value(whole))
        assert above < below or cancelled == w.power(gap, above - below).scaled(
            outside * (-1) ** below
        )


def test_a_sign_is_searched_for_only_where_the_product_has_one(w):
    """A sum to an odd power under a root or a logarithm is worth a search, and nothing else is."""
    lowering, whole = Lowering(w.algebra, AtOnePoint(w, is_slow=True), guess_factors), w.a + w.b

    def is_open(result):
        return any(atom.kind == "abs" for atom in result.all_atoms())

    assert not is_open(lowering.apply("log", whole))
    assert is_open(lowering.apply("log", w.a))
    roots = [lowering.power(w.power(whole, times), Fraction(1, 5)) for times in (1, 2, 3, 4)]
    assert [is_open(root) for root in roots] == [False, True, False, True]
    assert is_open(lowering.magnitude_power(whole, 1))


def test_a_shifted_delta_is_summed_out(w):
    w.indices.new((("", 2), ("n", -1)), generic=False, name="m")
    body = w.times(w.algebra.delta(("i", 1), ("m", 0)), w.x("i"))
    assert w.algebra.sum(["i"], body) == w.x("m", -1)


@pytest.mark.parametrize("layers", [1, 2])
def test_nested_sums_keep_their_indices_apart(w, layers):
    def size(body):
        return reduce(lambda inner, _: w.apply("abs", inner - ONE), range(layers), body)

    w.indices.new(w.indices.spans["i"], generic=True, name="h")
    total = w.algebra.sum
    inner = total(["h"], size(w.x("h") + w.x("j") - w.x("i")))
    middle = total(["j"], size(inner - w.x("j", label="y")))
    body = size(middle - w.x("i"))
    assert w.value(total(["i"], body)) == pytest.approx(
        sum(w.value(body, i=i) for i in (1, 2, 3, 4))
    )
    assert (
        len(
            {
                name
                for atom in total(["i"], body).all_atoms(under_binders=True)
                for name in atom.bound
            }
        )
        == 3
    )


def test_the_absolute_value_of_an_exponential_is_not_its_exponent(w):
    assert w.value(w.apply("abs", w.algebra.exp(w.a)), a=1) == pytest.approx(math.e)
    assert w.value(w.apply("log", constant(2))) == pytest.approx(math.log(2))


def test_signs_try_every_term_that_a_premise_shares_with_the_goal(w):
    square = w.times(w.b, w.b)
    assert w.kernel.by_signs(square + w.a, "≥", [w.fact(-square + w.a, "≥")])


def test_arithmetic_relates_the_powers_of_an_exponential(w):
    exp = w.algebra.exp(w.a)
    assert w.follows(w.times(exp, exp) - constant(4), "=", (exp - constant(2), "="))


def test_arithmetic_knows_the_ranges_that_only_an_axiom_mentions(w):
    w.indices.new((("n", 0), ("n", 1)), generic=False, name="last")
    w.indices.new((("", -2), ("", -1)), generic=False, name="negative")
    assert w.follows(w.algebra.index(("last", -3)), "≥")
    assert not w.follows(w.algebra.delta(("negative", 0), ("", -1)), "=")


def test_bounds_on_a_constant_that_loses_most_of_its_digits(w):
    for exponent in (-78, -79, -80):
        number = w.apply("log", ONE + w.power(w.algebra.exp(ONE), exponent))
        low, high = arithmetic._enclosure(number.lone_atom, 1)
        with mpmath.workdps(100):
            truth = mpmath.log1p(mpmath.exp(exponent))
            assert low.numerator <= truth * low.denominator
            assert truth * high.denominator <= high.numerator


@pytest.fixture
def z3_calls(monkeypatch):
    calls, check = [], z3.Solver.check
    monkeypatch.setattr(z3.Solver, "check", lambda solver: calls.append(solver) or check(solver))
    return calls


def test_z3_is_asked_once_and_only_within_its_limits(w, z3_calls):
    def is_proved(degree):
        term = w.times(w.power(w.a, 12), w.power(w.b, degree - 12))
        return w.follows(term, "=", (term, "="), (w.a, "≠"))

    assert is_proved(16)
    assert len(z3_calls) == 1
    assert not is_proved(17)
    assert not w.follows(ONE, ">", *[(constant(10**1000), ">")] * 70)
    assert len(z3_calls) == 1


def test_a_query_that_runs_out_of_steps_proves_nothing(w, monkeypatch):
    monkeypatch.setattr(arithmetic, "_LIMITS", (("smt", 1), ("qfnra-nlsat", 1)))
    gap = w.a - w.b
    assert not w.follows(w.times(gap, gap), "≥")


def test_an_undecided_query_costs_more_and_a_stalled_one_ends_the_proof(w, monkeypatch):
    assert w.follows(ONE, ">")
    decided = w.algebra.work
    monkeypatch.setattr(z3.Solver, "check", lambda _: z3.unknown)
    monkeypatch.setattr(z3.Solver, "reason_unknown", lambda _: "canceled")
    assert not w.follows(ONE, ">")
    assert 100 < decided < (w.algebra.work - decided) / 10
    monkeypatch.setattr(z3.Solver, "reason_unknown", lambda _: "timeout")
    with pytest.raises(OutOfReach, match="work limit"):
        w.follows(ONE, ">")


def test_a_counter_model_gives_a_value_to_an_unknown_that_it_did_not_need(w):
    query = w.kernel.by_arithmetic(
        -ONE, ">", [w.fact(w.a + w.b, "≠"), w.fact(w.times(w.x("k"), w.a), "=")]
    )
    assert all(isinstance(query.value(each), float) for each in (w.a, w.b, w.x("k")))
