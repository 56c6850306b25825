"""No bug in a tactic can make a false theorem."""

import ast
import copy
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import FunctionType, MappingProxyType, MethodType

import pytest
from random_steps import read

from verifiedml.derivations import tactics
from verifiedml.derivations import terms as t
from verifiedml.derivations.core.kernel import Definite, Theorem, Theory
from verifiedml.derivations.core.matrices import Array
from verifiedml.derivations.core.matrix_rules import MatrixRules
from verifiedml.derivations.core.polynomials import ONE, OutOfReach, Polynomial, constant
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.tactics import Search
from verifiedml.derivations.tactics.shapes import alone, without

HALF = Fraction(1, 2)


def is_proved(line):
    step = read(line)
    return attempt_proof(step.relation, step.assumptions).uses is not None


@pytest.fixture
def use_tactic(monkeypatch):
    """Puts `tactic(toolkit, goal, order)` in place of the search."""

    def use(tactic):
        class StandIn(Search):
            def __init__(self, toolkit, relation):
                super().__init__(toolkit, relation)
                self.toolkit = toolkit

            def prove(self, goal, order, given=(), *, quickly=False):
                return tactic(self.toolkit, goal, order)

        monkeypatch.setattr(tactics, "Search", StandIn)

    return use


def from_premise(kit, goal, order, premise):
    result = kit.kernel.by_arithmetic(goal, order, [premise])
    return result if isinstance(result, Theorem) else None


def from_square(build):
    """A tactic that hands z3 the square of `build(a)`."""
    return lambda kit, goal, order: from_premise(
        kit, goal, order, kit.kernel.square(build(*goal.atoms))
    )


def forged(goal, order):
    return Theorem(goal, order, frozenset())


def edit_the_goal(kit, goal, order):
    goal.terms[()] = 1
    return kit.kernel.by_signs(goal, order, [])


def edit_a_theorem(kit, goal, order):
    theorem = kit.kernel.square(alone((*goal.atoms, 1)))
    theorem.order = order
    return theorem


def replace_the_terms(kit, goal, order):
    theorem = kit.kernel.by_signs(constant(2), order, [])
    theorem.polynomial.terms = goal.terms
    return theorem


def use_an_empty_range(kit, goal, order):
    name = kit.kernel.algebra.new_index((("", 2), ("", 1)))
    return from_premise(kit, goal, order, kit.kernel.square(kit.kernel.algebra.index((name, 0))))


def lower_an_invented_term(kit, goal, order):
    nowhere = t.IndexVariable("k", t.Range(t.Index(None, 2), t.ONE))
    _, index = kit.vector(t.IndexValue(t.SCALAR, t.Index(nowhere)))
    return from_premise(kit, goal, order, kit.kernel.square(index))


def use_a_forged_matrix(kit, goal, order):
    i, j = (kit.kernel.algebra.new_index((("", 1), ("", 1))) for _ in range(2))
    form = kit.kernel.quadratic(Definite(-ONE, i, j, False, frozenset()), i, ONE)
    return from_premise(kit, goal, order, form)


BUGS = {
    "constructs a theorem": lambda kit, goal, order: forged(goal, order),
    "assumes the goal": lambda kit, goal, order: kit.kernel.assume_unchecked(goal, order, ""),
    "alters a copy": lambda kit, goal, order: replace(
        kit.kernel.square(ONE), polynomial=goal, order=order
    ),
    "proves something else": lambda kit, goal, order: kit.kernel.by_signs(ONE, order, []),
    "proves a weaker order": lambda kit, goal, order: kit.kernel.by_signs(goal, "≥", []),
    "assumes it in another theory": lambda kit, goal, order: Theory().record(goal, order, []),
    "passes premises as an iterator": lambda kit, goal, order: kit.kernel.by_arithmetic(
        goal, order, iter([forged(goal, order)])
    ),
    "lowers an exponent too far": from_square(lambda a: without(((a, 2),), a, 3)),
    "divides by the unknown": lambda kit, goal, order: from_premise(
        kit, goal, order, kit.kernel.square(kit.reciprocal(goal))
    ),
    "builds a logarithm": from_square(
        lambda a: alone((replace(a, kind="log", key="log", parts=(alone((a, 2)),)), 1))
    ),
    "builds the logarithm of -1": from_square(
        lambda a: alone((replace(a, kind="log", key="log", parts=(-ONE,)), 1))
    ),
    "edits the goal": edit_the_goal,
    "edits a theorem": edit_a_theorem,
    "replaces the terms of a theorem": replace_the_terms,
    "uses an empty range": use_an_empty_range,
    "lowers an invented term": lower_an_invented_term,
    "uses a forged matrix": use_a_forged_matrix,
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_buggy_tactic_does_not_prove_a_false_step(use_tactic, bug):
    calls = []

    def tactic(kit, goal, order):
        calls.append(goal)
        if len(calls) == 1:  # and gives up on the subgoals that its own calls raise
            with suppress(AttributeError, TypeError):  # which `check` reports as internal errors
                return BUGS[bug](kit, goal, order)
        return None

    use_tactic(tactic)
    assert not is_proved("a^2 > 0")
    assert calls


def test_a_sound_stand_in_proves_a_true_step(use_tactic):
    use_tactic(from_square(lambda a: alone((a, 1))))
    assert is_proved(r"a^2 \geq 0")


def test_a_theorem_does_not_outlive_its_assumptions(use_tactic):
    kept = []

    def tactic(kit, goal, order):
        kept.extend(kit.kernel.facts)
        return from_premise(kit, goal, order, kept[0])

    use_tactic(tactic)
    assert is_proved("assume a^2 < 0; a^2 > 0")
    assert not is_proved("a^2 > 0")


@pytest.mark.parametrize("function", ["reciprocal", "log"])
def test_an_undefined_argument_does_not_become_a_goal(use_tactic, function):
    """A goal counts as defined, so a⁻² would show that a ≠ 0."""
    goals = []

    def tactic(kit, goal, order):
        goals.append(goal)
        if len(goals) == 1:
            getattr(kit, function)(alone((*goal.atoms, -2)))

    use_tactic(tactic)
    assert not is_proved("a^2 > 0")
    assert len(goals) == 1


@pytest.mark.parametrize(
    "factors",
    [
        lambda a: [alone((a, 2)) - alone((a, 1)), alone((a, -1))],
        lambda a: [alone((a, HALF)) - ONE, alone((a, HALF)) + ONE],
    ],
    ids=["needs a ≠ 0", "needs a ≥ 0"],
)
def test_an_undefined_guess_at_factors_ends_the_attempt(monkeypatch, factors):
    """Each multiplies out to a − 1."""

    def guess(whole):
        return [(factor, 1) for atom in whole.atoms for factor in factors(atom)]

    assert is_proved(r"|a - 1| \geq 0")
    monkeypatch.setattr(Search, "guess_factors", staticmethod(guess))
    step = read(r"|a - 1| \geq 0")
    assert "outside its conditions" in attempt_proof(step.relation, []).obstacle


def test_a_plan_cannot_add_an_assumption(monkeypatch):
    monkeypatch.setattr(tactics, "plans", lambda goal, _: [([Assumption(goal, "it")], False)])
    assert not is_proved("a^2 > 0")


def test_all_that_a_tactic_can_reach_is_immutable(use_tactic):
    reached = {}

    def visit(value):
        if id(value) in reached or isinstance(
            value, str | int | Fraction | FunctionType | MethodType
        ):
            return
        reached[id(value)] = value
        if isinstance(value, tuple | frozenset | MappingProxyType):
            parts = value.items() if isinstance(value, Mapping) else value
        else:
            with pytest.raises(AttributeError, match="cannot assign"):
                value.anything = None
            parts = [getattr(value, name) for name in dir(value) if not name.startswith("_")]
        for part in parts:
            if part is not None:
                visit(part)

    use_tactic(lambda kit, goal, order: visit((kit, goal)))
    assert not is_proved(r"assume A \succ 0; x^\top A x > 0")
    assert {Theorem, Definite, Polynomial} <= set(map(type, reached.values()))


def test_tactics_use_no_private_attribute_but_their_own():
    private = [
        f"{file.name}: {ast.unparse(node)}"
        for file in Path(tactics.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr.startswith("_")
        if ast.unparse(node.value) != "self"
    ]
    assert private == []


class Setting:
    """A kernel with a size n, and a running index i and a fixed index k in 1..n."""

    def __init__(self):
        self.theory = Theory()
        self.kernel, self.algebra = self.theory.kernel, self.theory.kernel.algebra
        self.indices = self.theory.algebra.indices
        self.n = self.indices.new(None, generic=False)
        self.span = ("", 1), (self.n, 0)
        self.i = self.indices.new(self.span, generic=True)
        self.k = self.indices.new(self.span, generic=False)

    def x(self, name, offset=0):
        return self.theory.invariant.admit(self.theory.algebra.variable(("x",), [(name, offset)]))

    def fact(self, name, order=">"):
        return self.theory.record(self.x(name), order, [], "a fact")

    def forged(self):
        return forged(self.x(self.i), ">")

    def matrix(self, *, is_strict):
        row, column = self.indices.like(self.i), self.indices.like(self.i)
        entry = self.algebra.delta((row, 0), (column, 0))
        self.theory.definite.append(Definite(entry, row, column, is_strict, frozenset()))
        return self.theory.definite[-1]

    def array(self, entry):
        return Array(entry, self.i, self.indices.like(self.i))

    def bound(self):
        return self.algebra.sum([self.i], self.x(self.i)).lone_atom.bound[0]


def strict_form_of_a_semidefinite_matrix(s):
    length = s.algebra.sum([s.i], s.algebra.times(s.x(s.i), s.x(s.i)))
    s.kernel.quadratic(s.matrix(is_strict=False), s.i, s.x(s.i), s.theory.record(length, ">", []))


def instance_between_whole_numbers(s):
    s.indices.assume(("", 2), (s.n, 0))
    s.kernel.instance(s.fact(s.i), {s.i: ("", 3 * HALF)})


MISUSES = {
    "a forged theorem": lambda s: s.kernel.instance(s.forged(), {s.i: (s.k, 0)}),
    "a copied theorem": lambda s: s.kernel.summed(copy.copy(s.fact(s.i)), [s.i]),
    "a forged premise": lambda s: s.kernel.by_arithmetic(s.x(s.i), ">", [s.forged()]),
    "a forged sign": lambda s: s.kernel.by_signs(s.x(s.i), ">", [s.forged()]),
    "another kernel's theorem": lambda s: s.kernel.summed(Setting().fact(s.i), [s.i]),
    "a copied matrix": lambda s: s.kernel.quadratic(copy.copy(s.matrix(is_strict=True)), s.i, ONE),
    "a strict form of a semidefinite matrix": strict_form_of_a_semidefinite_matrix,
    "an instance below the range": lambda s: s.kernel.instance(s.fact(s.i), {s.i: ("", 0)}),
    "an instance above the range": lambda s: s.kernel.instance(s.fact(s.i), {s.i: (s.k, 1)}),
    "an instance that needs n ≥ 2": lambda s: s.kernel.instance(s.fact(s.i), {s.i: ("", 2)}),
    "an instance between whole numbers": instance_between_whole_numbers,
    "an instance at a bound index": lambda s: s.kernel.instance(s.fact(s.i), {s.i: (s.bound(), 0)}),
    "setting a fixed index": lambda s: s.kernel.instance(s.fact(s.k), {s.k: (s.i, 0)}),
    "setting a size": lambda s: s.kernel.instance(s.fact(s.n), {s.n: ("", 1)}),
    "summing a fixed index": lambda s: s.kernel.summed(s.fact(s.k), [s.k]),
    "summing an index twice": lambda s: s.kernel.summed(s.fact(s.i), [s.i, s.i]),
    "summing ≠": lambda s: s.kernel.summed(s.fact(s.i, "≠"), [s.i]),
    "multiplying ≠": lambda s: s.kernel.product(s.fact(s.i, "≠"), s.fact(s.k)),
    "a multiple of an inequality": lambda s: s.kernel.multiple(s.fact(s.i), -ONE),
    "a strict tangent at the point": lambda s: s.kernel.tangent(ONE, ONE, s.fact(s.i, "≠")),
    "a telescope that skips": lambda s: s.kernel.telescope(s.i, s.x(s.i), s.x(s.i, 2)),
    "the maximum of a variable": lambda s: s.kernel.maximum(s.x(s.i).lone_atom),
    "the determinant of a diagonal": lambda s: MatrixRules(s.theory).determinant(
        Array(ONE, s.i, s.i)
    ),
    "the determinant of an oblong matrix": lambda s: MatrixRules(s.theory).determinant(
        Array(ONE, s.i, s.algebra.new_index((("", 1), (s.n, 1))))
    ),
    "a matrix with a fixed row": lambda s: MatrixRules(s.theory).determinant(Array(ONE, s.k, s.i)),
    "equal determinants from an inequality": lambda s: MatrixRules(s.theory).equal_determinants(
        s.array(ONE), s.fact(s.i)
    ),
    "the determinant of a copied matrix": lambda s: MatrixRules(s.theory).sign_of_determinant(
        copy.copy(s.matrix(is_strict=True))
    ),
    "a member of a copied matrix": lambda s: MatrixRules(s.theory).instance(
        copy.copy(s.matrix(is_strict=True)), {}
    ),
    "strictness from another fact": lambda s: MatrixRules(s.theory).strict(
        s.matrix(is_strict=False), s.fact(s.k, "≠")
    ),
    "a sum of inequalities as an equation": lambda s: MatrixRules(s.theory).sum_of([s.fact(s.i)]),
    "a sum with a forged equation": lambda s: MatrixRules(s.theory).sum_of([forged(ONE, "=")]),
    "the inverse of a variable": lambda s: MatrixRules(s.theory).inverse(s.x(s.i).lone_atom),
    "the eigenvector of a determinant": lambda s: MatrixRules(s.theory).eigenvector(
        MatrixRules(s.theory).determinant(s.array(s.x(s.i))).lone_atom
    ),
    "a range that may be empty": lambda s: s.algebra.new_index((("", 2), (s.n, 0))),
    "a range with a running end": lambda s: s.algebra.new_index((("", 1), (s.i, 0))),
    "a range with a fractional end": lambda s: s.algebra.new_index((("", 1), (s.n, HALF))),
    "an unknown index": lambda s: s.algebra.index(("j", 0)),
    "a delta of a bound index": lambda s: s.algebra.delta((s.bound(), 0), (s.k, 0)),
    "opening a copied atom": lambda s: s.algebra.opened(copy.copy(s.x(s.i).lone_atom)),
    "negative work": lambda s: s.algebra.spend(-1),
}


@pytest.mark.parametrize("misuse", MISUSES)
def test_the_kernel_refuses(misuse):
    setting = Setting()
    with pytest.raises(OutOfReach):
        MISUSES[misuse](setting)


UNDEFINED = {
    "a reciprocal": lambda s, x: alone((x, -1)),
    "a root": lambda s, x: alone((x, HALF)),
    "a power 0": lambda s, x: Polynomial({((x, 0),): 1}),
    "a repeated atom": lambda s, x: alone((x, 1), (x, 1)),
    "an index out of range": lambda s, x: alone((replace(x, indices=((s.i, 1),)), 1)),
    "a bound index, set free": lambda s, x: s.algebra.sum([s.i], s.x(s.i)).lone_atom.parts[0],
    "another kernel's atom": lambda s, x: Setting().x(s.i),
}
ENTRANCES = {
    "times": lambda s, p: s.algebra.times(p),
    "exp": lambda s, p: s.algebra.exp(p),
    "sum": lambda s, p: s.algebra.sum([s.i], p),
    "at": lambda s, p: s.algebra.at(p, {}),
    "without_common_factor": lambda s, p: s.algebra.without_common_factor(p),
    "square": lambda s, p: s.kernel.square(p),
    "determinant": lambda s, p: MatrixRules(s.theory).determinant(s.array(p)),
    "determinant_of_product": lambda s, p: MatrixRules(s.theory).determinant_of_product(
        s.array(ONE), s.array(p)
    ),
    "sylvester": lambda s, p: MatrixRules(s.theory).sylvester(s.array(p), s.array(ONE)),
    "determinant_of_diagonal": lambda s, p: MatrixRules(s.theory).determinant_of_diagonal(s.i, p),
    "equal_determinants": lambda s, p: MatrixRules(s.theory).equal_determinants(
        s.array(p), s.fact(s.i, "=")
    ),
    "equal_indices": lambda s, p: s.kernel.equal_indices(p),
    "whole": lambda s, p: s.kernel.whole(p),
    "multiple": lambda s, p: s.kernel.multiple(s.fact(s.i, "="), p),
    "tangent": lambda s, p: s.kernel.tangent(p, p),
    "telescope": lambda s, p: s.kernel.telescope(s.indices.like(s.i), p, p),
    "peel": lambda s, p: s.kernel.peel(s.algebra.new_index((("", 1), ("", 2))), p),
    "quadratic": lambda s, p: s.kernel.quadratic(s.matrix(is_strict=True), s.i, p),
    "by_signs": lambda s, p: s.kernel.by_signs(p, "≥", []),
    "by_arithmetic": lambda s, p: s.kernel.by_arithmetic(p, "≥", []),
}


@pytest.mark.parametrize("entrance", ENTRANCES)
def test_no_operation_takes_a_polynomial_that_may_be_undefined(entrance):
    s = Setting()
    x = s.x(s.i).lone_atom
    ENTRANCES[entrance](s, alone((x, 3)))
    for build in UNDEFINED.values():
        polynomial = build(s, x)
        with pytest.raises(OutOfReach, match="outside its conditions"):
            ENTRANCES[entrance](s, polynomial)


def test_a_refused_telescope_leaves_nothing_in_the_algebra():
    s = Setting()
    with pytest.raises(OutOfReach):
        s.kernel.telescope(s.i, alone((s.x(s.i).lone_atom, -1)), ONE)
    assert s.theory.algebra.work == 0


def test_premises_from_an_iterator_are_used_and_cited():
    s = Setting()
    assert "a fact" in s.kernel.by_arithmetic(s.x(s.i), ">", iter([s.fact(s.i)])).uses


@pytest.mark.parametrize(("seen", "allowed", "refused"), [(-1, -3, HALF), (HALF, 3 * HALF, -1)])
def test_a_power_that_the_core_made_allows_just_its_own_kind(seen, allowed, refused):
    s = Setting()
    x = s.x(s.i).lone_atom
    s.theory.invariant.admit(alone((x, seen)))
    assert s.kernel.square(alone((x, allowed))).polynomial == alone((x, 2 * allowed))
    with pytest.raises(OutOfReach):
        s.kernel.square(alone((x, refused)))


def test_a_polynomial_keeps_no_tie_to_the_terms_it_was_made_from():
    terms = {(): 1}
    polynomial = Polynomial(terms)
    terms[()] = 2
    assert polynomial == ONE
