"""Textbook facts, as their files state them, decided by z3 for small arrays and polynomials."""

import operator
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import z3
from hypothesis import HealthCheck, Phase, assume, find, given, settings
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml.derivations import terms as t
from verifiedml.derivations.reading import read_text
from verifiedml.derivations.reading.theorems import LIBRARY
from verifiedml.derivations.theorems import formulas as f

MANUAL = Path(__file__).parents[2] / "docs" / "theorems.md"
ORDERS = {"=": operator.eq, "≤": operator.le, "<": operator.lt, "≥": operator.ge, ">": operator.gt}


def at(polynomials, point):
    """The sum of one polynomial in each coordinate. A polynomial's constant comes first."""
    pairs = zip(polynomials, np.ravel(point), strict=True)
    total = sum(
        np.polyval(np.array(each[::-1], object), np.array([u], object)) for each, u in pairs
    )
    return total.reshape(1, 1)


def bent(loss, point):
    """The loss has one slope to the left of its kink, and one to the right."""
    kink, left, right = loss
    gap = point.item() - kink
    return np.array([[z3.If(gap < 0, left * gap, right * gap)]])


def has_existential(formula):
    return any(isinstance(part, f.Existential) for part in f.quantifiers_in(formula))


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
        case t.IndexValue():
            return exact(whole(term.index, values), (1, 1))
        case t.Unary(operator="rank"):
            entries = np.vectorize(z3.RatNumRef.numerator_as_long)(value(term.argument, values))
            return exact(np.linalg.matrix_rank(entries), (1, 1))
        case t.Binary(operator="min" | "max"):
            left, right = value(term.left, values).item(), value(term.right, values).item()
            return np.array([[z3.If((left < right) == (term.operator == "min"), left, right)]])
        case t.InClass(kind="convex", body=t.Call(indices=(i,)) as call):
            _, left, right = values[call.function][whole(i, values) - 1]
            return exact(left <= right, (1, 1))
        case t.Call(arguments=(point,), indices=(i,)):
            return bent(values[term.function][whole(i, values) - 1], value(point, values))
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
            slopes = ([k * c for k, c in enumerate(p)][1:] for p in values[term.body.function])
            pairs = zip(slopes, value(point, values), strict=True)
            return np.vstack([at([slope], u) for slope, u in pairs])
    raise NotImplementedError(term)


def layout(symbol, values):
    return [len(members(x, values)) for x in symbol.family] + [
        whole(x, values) for x in symbol.shape
    ]


def translated(formula, values):
    match formula:
        case f.Holds(relation=relation):
            gaps = value(relation.left, values) - value(relation.right, values)
            if relation.operator == "≠":
                return z3.Or([gap != 0 for gap in gaps.flat])
            return z3.And([ORDERS[relation.operator](gap, 0) for gap in gaps.flat])
        case f.Conjunction():
            return z3.And([translated(part, values) for part in formula.parts])
        case f.Universal(variables=(t.IndexVariable() as index, *others)):
            rest = f.for_all(others, formula.premises, formula.body)
            cases = (values | {index: i} for i in members(index.range, values))
            return z3.And([translated(rest, each) for each in cases])
    fresh = np.vectorize(lambda _: z3.FreshReal(), otypes=[object])
    bound = {symbol: fresh(np.zeros(layout(symbol, values))) for symbol in formula.variables}
    reals, inner = [x for array in bound.values() for x in array.flat], values | bound
    if isinstance(formula, f.Existential):
        return z3.Exists(reals, translated(formula.body, inner))
    premises = translated(f.Conjunction(formula.premises), inner)
    return z3.ForAll(reals, z3.Implies(premises, translated(formula.body, inner)))


def is_true(formula, values):
    solver = z3.Then("blast-term-ite", "nlqsat").solver()
    solver.add(z3.simplify(translated(formula, values)))
    answer = solver.check()
    assert answer != z3.unknown
    return answer == z3.sat


def may_be_true(hypothesis, values):
    """z3 stalls on ∀∃∀, so the first variable only runs over a grid. That asks more of the fact."""
    if not has_existential(hypothesis):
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


def judged(fact, instance):
    """Whether the conclusion holds, or None if a hypothesis does not."""
    values = {x: instance[x.name] for x in fact.unknowns}
    for symbol in (x for x in fact.unknowns if isinstance(x, t.Symbol)):
        values[symbol] = exact(values[symbol], layout(symbol, values))
    if not all(may_be_true(x, values) for x in fact.hypotheses):
        return None
    return is_true(fact.conclusion, values)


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


@st.composite
def losses(draw):
    """The kinks are at or near the point, and the slope of r there is often within their reach."""
    n, d = draw(st.integers(1, 2)), draw(st.integers(1, 2))
    x, point, slopes = (np.array(draw(arrays(*shape))) for shape in [(n, d), (d,), (n, 3)])
    left, middle, right = np.sort(slopes).T
    kinks = x @ point + draw(st.sampled_from([0, 0, 0, 1]))
    r = [[0, int(c), 1] for c in -middle @ x - 2 * point]
    ell = np.c_[kinks, left, right].tolist()
    return {"n": n, "d": d, "x": x, r"\theta^*": point, "r": r, r"\ell": ell}


@st.composite
def equations(draw):
    m, n, d = (draw(st.integers(1, most)) for most in (2, 2, 4))
    c = np.mod(draw(arrays(n)), 2)
    return {"m": m, "n": n, "d": d, "A": draw(arrays(m, d)), "x": draw(arrays(n, d)), "c": c}


INSTANCES = {
    "intermediate-values": st.fixed_dictionaries(
        {"f": arrays(1, 4), "a": numbers, "b": numbers, "c": numbers}
    ),
    "kkt": losses(),
    "counting-dimensions": equations(),
    "projection": vectors(),
    "mean-value": st.fixed_dictionaries({"f": arrays(1, 5), "a": numbers, "b": numbers}),
    "extreme-values": sublevel_sets(),
}


@pytest.mark.parametrize("name", INSTANCES)
def test_the_fact_holds(name):
    fact = stated(name)

    @settings(max_examples=40, suppress_health_check=[HealthCheck.filter_too_much])
    @given(INSTANCES[name])
    def check(instance):
        verdict = judged(fact, instance)
        assume(verdict is not None)
        assert verdict

    check()


WRONG_VARIANTS = [
    ("intermediate-values", r"\min(a, b) \leq t", r"a \leq t"),
    ("intermediate-values", r"c \leq f(b)", "c"),
    ("kkt", r"+ \nabla r", r"- \nabla r"),
    ("kkt", r"\geq f(\theta^*)", r"\geq f(\theta)"),
    ("counting-dimensions", "c_i < d", r"c_i \leq d"),
    ("counting-dimensions", r"\land c_i x_i", r"\land x_i"),
    ("projection", "c_i a_i + r", "c_i a_i"),
    ("projection", r"a_i^\top r", r"b^\top r"),
    ("mean-value", r"a \leq c \leq b", "a < c < b"),
    ("mean-value", "f'(c)", "f'(a)"),
    ("mean-value", r"assume a \leq b", r"assume a \leq a"),
    ("extreme-values", r"\langle u, v \rangle \leq B", r"\langle a, v \rangle \leq B"),
    ("extreme-values", r"f(x) \leq f(u)", r"f(u) \leq f(x)"),
]


@pytest.mark.parametrize(("name", "old", "new"), WRONG_VARIANTS)
def test_a_wrong_variant_fails(name, old, new):
    variant = stated(name, old, new)
    quick = settings(max_examples=300, phases=[Phase.generate])
    assert find(INSTANCES[name], lambda each: judged(variant, each) is False, settings=quick)


@pytest.mark.parametrize("path", sorted(LIBRARY.glob("*.tex")), ids=lambda path: path.stem)
def test_each_file_is_listed_and_is_proved_or_a_tested_fact(path):
    [theorem] = (step for step in vml.check(path, jobs=1).steps if step.theorem)
    assert f"| `{path.stem}` |" in MANUAL.read_text(encoding="utf-8")
    if theorem.given:
        assert path.stem in INSTANCES.keys() & {name for name, _, _ in WRONG_VARIANTS}
    else:
        assert theorem.verdict == "proved"


@pytest.mark.parametrize(("point", "is_proved"), [("b", True), ("2 b", False)])
def test_a_stationary_point_is_a_minimiser(tmp_path, point, is_proved):
    path = tmp_path / "paper.tex"
    path.write_text(
        "% vml: let b, z \\in \\mathbb{R}\n% vml: define h(z) = (z - b)^2\n"
        f"% vml: theorem least\n\\[ h({point}) \\leq h(1) \\]\n"
        f"% vml: apply stationary-point with d = 1, f = h, a = {point}, x = 1\n% vml: qed\n"
    )
    assert vml.check(path, jobs=1).ok == is_proved


@pytest.mark.parametrize(
    ("body", "claim", "is_proved"),
    [
        (r"\max(1 - a z, 0)", r"h \text{ convex}", True),
        (r"\min(1 - a z, 0)", r"h \text{ convex}", False),
        ("a z^2", r"h \text{ convex}", False),
        (r"\max(z, 0)", r"h \text{ 1-strongly convex}", False),
        ("z^2", r"h \text{ concave}", False),
        ("z^2 / z", r"h \text{ convex}", False),
        ("z", r"\operatorname{rank}(0 a) = 0", True),
        ("z", r"\operatorname{rank}(a) = 0", False),
    ],
)
def test_the_hypotheses_of_the_facts_can_be_shown(tmp_path, body, claim, is_proved):
    path = tmp_path / "paper.tex"
    path.write_text(
        f"% vml: let a, z \\in \\mathbb{{R}}\n% vml: define h(z) = {body}\n"
        f"% vml: theorem shown\n\\[ {claim} \\]\n% vml: qed\n"
    )
    assert vml.check(path, jobs=1).ok == is_proved
