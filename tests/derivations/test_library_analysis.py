"""Textbook facts, as their files state them, decided by z3 for small arrays and polynomials."""

import operator
from itertools import product

import numpy as np
import pytest
import z3
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading import read_text
from verifiedml.derivations.reading.theorems import LIBRARY
from verifiedml.derivations.theorems import formulas as f

ORDERS = {"=": operator.eq, "≤": operator.le, "<": operator.lt, ">": operator.gt}


def at(polynomials, point):
    """The sum of one polynomial in each coordinate. A polynomial's constant comes first."""
    pairs = zip(polynomials, np.ravel(point), strict=True)
    total = sum(
        np.polyval(np.array(each[::-1], object), np.array([u], object)) for each, u in pairs
    )
    return total.reshape(1, 1)


def whole(index, values):
    return index.offset + (values[index.variable] if index.variable else 0)


def members(span, values):
    return range(whole(span.low, values), whole(span.high, values) + 1)


def value(term, values):
    """An array of numbers and z3's terms."""
    match term:
        case t.Number():
            return np.full([whole(x, values) for x in term.shape], z3.RealVal(term.value), object)
        case t.Variable():
            return values[term.symbol][tuple(whole(x, values) - 1 for x in term.indices)]
        case t.Unary(operator="transpose"):
            return value(term.argument, values).T
        case t.Binary(operator="+" | "-" | "*"):
            left, right = value(term.left, values), value(term.right, values)
            times = operator.mul if 1 in (left.size, right.size) else operator.matmul
            return {"+": operator.add, "-": operator.sub, "*": times}[term.operator](left, right)
        case t.Reduction(operator="sum", binder=t.Binder(variable=index, conditions=())):
            return sum(value(term.body, values | {index: i}) for i in members(index.range, values))
        case t.At():
            return value(term.body, values | {term.symbol: value(term.value, values)})
        case t.Call(arguments=(point,)):
            return at(values[term.function], value(point, values))
        case t.Derivative(body=t.Call(arguments=(point,))) if point == term.variable:
            [polynomial] = values[term.body.function]
            return at([[k * c for k, c in enumerate(polynomial)][1:]], value(point, values))
    raise NotImplementedError(term)


def layout(symbol, values):
    return [len(members(x, values)) for x in symbol.family] + [
        whole(x, values) for x in symbol.shape
    ]


def translated(formula, values):
    match formula:
        case f.Holds(relation=relation):
            gaps = value(relation.left, values) - value(relation.right, values)
            return z3.And([ORDERS[relation.operator](gap, 0) for gap in gaps.flat])
        case f.Conjunction():
            return z3.And([translated(part, values) for part in formula.parts])
        case f.Universal(variables=(t.IndexVariable() as index,), premises=()):
            cases = (values | {index: i} for i in members(index.range, values))
            return z3.And([translated(formula.body, each) for each in cases])
    fresh = np.vectorize(lambda _: z3.FreshReal(), otypes=[object])
    bound = {symbol: fresh(np.zeros(layout(symbol, values))) for symbol in formula.variables}
    reals, inner = [x for array in bound.values() for x in array.flat], values | bound
    if isinstance(formula, f.Existential):
        return z3.Exists(reals, translated(formula.body, inner))
    premises = translated(f.Conjunction(formula.premises), inner)
    return z3.ForAll(reals, z3.Implies(premises, translated(formula.body, inner)))


def is_true(formula, values):
    solver = z3.Tactic("nlqsat").solver()
    solver.add(z3.simplify(translated(formula, values)))
    answer = solver.check()
    assert answer != z3.unknown
    return answer == z3.sat


def may_be_true(hypothesis, values):
    """z3 stalls on ∀∃∀, so the first variable only runs over a grid. That asks more of the fact."""
    if not isinstance(hypothesis, f.Universal):
        return is_true(hypothesis, values)
    [symbol], shape = hypothesis.variables, layout(hypothesis.variables[0], values)
    grid = (exact(point, shape) for point in product((-1, 0, 1), repeat=np.prod(shape)))
    return all(is_true(hypothesis.body, values | {symbol: point}) for point in grid)


def exact(entries, shape):
    return np.array([z3.RealVal(int(entry)) for entry in np.ravel(entries)], object).reshape(shape)


def stated(name, old="", new=""):
    """The statement of the fact's file, after a replacement in its text."""
    text = (LIBRARY / f"{name}.tex").read_text(encoding="utf-8")
    assert old in text
    *_, step = read_text(text.replace(old, new), name=str(LIBRARY / f"{name}.tex")).steps
    return step.theorem


def holds(fact, instance):
    values = {x: instance[x.name] for x in fact.unknowns}
    for symbol in (x for x in fact.unknowns if isinstance(x, t.Symbol)):
        values[symbol] = exact(values[symbol], layout(symbol, values))
    return is_true(fact.conclusion, values) or not all(
        may_be_true(x, values) for x in fact.hypotheses
    )


numbers = st.integers(-2, 2)


def arrays(*shape):
    entries = arrays(*shape[1:]) if shape[1:] else numbers
    return st.lists(entries, min_size=shape[0], max_size=shape[0])


@st.composite
def vectors(draw):
    n, d = draw(st.integers(1, 3)), draw(st.integers(1, 3))
    return {"n": n, "d": d, "a": draw(arrays(n, d)), "b": draw(arrays(d))}


@st.composite
def sublevel_sets(draw):
    polynomials = draw(arrays(1, 5) | arrays(2, 3))
    point = draw(arrays(len(polynomials)))
    level = at(polynomials, point).item() + draw(numbers)
    return {"d": len(point), "f": polynomials, "a": point, "C": level}


INSTANCES = {
    "projection": vectors(),
    "mean-value": st.fixed_dictionaries({"f": arrays(1, 5), "a": numbers, "b": numbers}),
    "extreme-values": sublevel_sets(),
}


@pytest.mark.parametrize("name", INSTANCES)
def test_the_fact_holds(name):
    fact = stated(name)

    @settings(max_examples=60)
    @given(INSTANCES[name])
    def check(instance):
        assert holds(fact, instance)

    check()


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("projection", "c_i a_i + r", "c_i a_i"),
        ("projection", r"a_i^\top r", r"b^\top r"),
        ("mean-value", r"a \leq c \leq b", "a < c < b"),
        ("mean-value", "f'(c)", "f'(a)"),
        ("mean-value", r"assume a \leq b", r"assume a \leq a"),
        ("extreme-values", r"\langle u, v \rangle \leq B", r"\langle a, v \rangle \leq B"),
        ("extreme-values", r"f(x) \leq f(u)", r"f(u) \leq f(x)"),
    ],
)
def test_a_wrong_variant_fails(name, old, new):
    variant = stated(name, old, new)
    quick = settings(max_examples=300, phases=[Phase.generate])
    assert find(INSTANCES[name], lambda instance: not holds(variant, instance), settings=quick)
