"""The trusted parts of reasoning about all points: each law, the two rules, and the bounds."""

from dataclasses import replace
from itertools import combinations
from random import Random

import pytest
from flint import fmpq

from verifiedml.derivations import building, tactics
from verifiedml.derivations.core import laws
from verifiedml.derivations.core.polynomials import ONE, OutOfReach, Polynomial
from verifiedml.derivations.core.proof import Proof
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.reading import read
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.classes import extremes, shapes
from verifiedml.derivations.refuter.scalars import Dual, Indeterminate, Perturbation
from verifiedml.derivations.statements import statement_of
from verifiedml.derivations.steps import Assumption

DECLARATIONS = r"""
% vml: size d
% vml: let x, y, g, h \in \mathbb{R}^d
% vml: let a, L, \mu \in \mathbb{R}
% vml: function f: \mathbb{R}^d \to \mathbb{R}
% vml: function \phi: \mathbb{R} \to \mathbb{R}
"""
SET = r"set C \subseteq \mathbb{R}^d convex"
SETTINGS = [
    r"assume f \mu-strongly convex and L-smooth",
    r"assume f \mu-strongly concave",
    r"assume f L-Lipschitz; assume g \in \partial f(x)",
    r"assume f \mu-strongly convex; assume g \in \partial f(x)",
    rf"{SET}; assume \|u - v\| \leq L for all u, v \in C",
    rf"{SET}; assume x \in C; assume f(u) \geq f(x) for all u \in C",
]


def steps_of(directives, displays, tmp_path):
    lines = "".join(f"% vml: {line}\n" for line in directives.split("; "))
    path = tmp_path / "paper.tex"
    path.write_text(DECLARATIONS + lines + "".join(f"\\[ {d} \\]\n" for d in displays), "utf-8")
    return read(path).steps


def refuted_laws(directives, tmp_path, seeds=(0, 1)):
    """Each law becomes a step about its own symbols, for the refuter, which knows none of them."""
    [step] = steps_of(directives, ["a = a"], tmp_path)
    refuters, found = [*map(Refuter, seeds)], []
    for law in laws.consequences(step.relation, step.assumptions):
        claim, conditions = law.relation, ()
        if statement := statement_of(law):
            claim, conditions = statement.claim, statement.conditions
        given = tuple(Assumption(condition, "") for condition in conditions)
        instance = replace(step, relation=claim, assumptions=step.assumptions + given)
        if any(refuter.spot_check(instance).counterexample for refuter in refuters):
            found.append(law.text)
    return found


@pytest.mark.parametrize("directives", SETTINGS)
def test_no_law_fails_for_a_function_of_its_class(directives, tmp_path):
    assert refuted_laws(directives, tmp_path) == []


@pytest.mark.parametrize("factor", [building.constant(0), building.constant(9)])
def test_a_wrong_constant_in_a_law_is_seen(factor, monkeypatch, tmp_path):
    right = laws._half_square
    monkeypatch.setattr(laws, "_half_square", lambda by, v: building.scaled(factor, right(by, v)))
    assert refuted_laws(SETTINGS[0], tmp_path)


def test_two_subgradients_are_equal_only_if_kinks_are_overlooked(monkeypatch, tmp_path):
    [step] = steps_of(r"assume f convex; assume g, h \in \partial f(x)", ["g = h"], tmp_path)
    assert attempt_proof(step.relation, step.assumptions).uses is None
    monkeypatch.setattr(laws, "may_have_kinks", lambda assumptions: set())
    assert attempt_proof(step.relation, step.assumptions).uses is not None


def random_claims(rng, count):
    """Of the kind that the laws prove, with random constants, so that many are barely false."""
    points = ["x", "y", r"(x - \frac{1}{L} \nabla f(x))", r"\frac{x + y}{2}"]
    for _ in range(count):
        u, v = rng.sample(points, 2)
        terms = [
            rf"\langle \nabla f({v}), {u} - {v} \rangle",
            rng.choice(["L", "0", r"\mu"]) + rf" \cdot \|{u} - {v}\|^2",
            rf"\frac{{1}}{{L}} \|\nabla f({u}) - \nabla f({v})\|^2",
        ]
        factors = ["1", *rng.choices(["0", r"\frac12", "1", r"-\frac12"], k=2)]
        right = " + ".join(rf"({c}) \cdot {term}" for c, term in zip(factors, terms, strict=True))
        yield rf"f({u}) - f({v}) {rng.choice(['≤', '≥'])} {right}"


@pytest.mark.parametrize("kind", ["L-smooth", r"\mu-strongly convex and L-smooth"])
def test_no_random_claim_is_both_proved_and_refuted(kind, tmp_path):
    steps = steps_of(f"assume f {kind}", random_claims(Random(kind), 12), tmp_path)
    refuters, verdicts = [Refuter(seed) for seed in range(3)], set()
    for step in steps:
        is_proved = attempt_proof(step.relation, step.assumptions, 12_000).uses is not None
        is_refuted = any(refuter.spot_check(step).counterexample for refuter in refuters)
        verdicts.add((is_proved, is_refuted))
    assert verdicts - {(False, False)} == {(True, False), (False, True)}


@pytest.fixture
def rules(tmp_path):
    """The rules under φ(t) ≥ 1 for t > 0, with the polynomials a, φ(a) and φ(L)."""
    directives = r"assume \phi(t) \geq 1 for all t \in (0, \infty); assume L > 0"
    [step] = steps_of(directives, [r"a + \phi(a) = \phi(L)"], tmp_path)
    toolkits = []

    def search(toolkit, relation):
        toolkits.append(toolkit)
        return tactics.Search(toolkit, relation)

    proof = Proof(step.relation, search, rewrite=False)
    proof.assume(step.assumptions)
    terms = step.relation.left.left, step.relation.left.right, step.relation.right
    values = [proof.theory.invariant.admit(proof.entry(term)) for term in terms]
    return toolkits[0].universals, toolkits[0].kernel, *values


def test_an_instance_needs_its_conditions_and_a_defined_point(rules):
    universals, kernel, a, _, at_l = rules
    [law], [positive] = universals.laws, kernel.facts
    [found] = universals.instance(law, [("", positive.polynomial)], lambda *_: positive)
    assert (found.polynomial, found.order) == (at_l - ONE, "≥")
    undefined = Polynomial({((a.lone_atom, -2),): 1})
    for other, point, proof in [
        (law, a, positive),
        (law, a, None),
        (law, a, replace(positive, polynomial=a)),
        (law, undefined, positive),
        (replace(law), positive.polynomial, positive),
    ]:
        with pytest.raises(OutOfReach):
            universals.instance(other, [("", point)], lambda *_, proof=proof: proof)


def test_a_law_of_scalars_has_no_instance_at_a_vector(rules):
    universals, kernel, *_ = rules
    [law], [positive] = universals.laws, kernel.facts
    row = kernel.algebra.new_index((("", 1), ("", 3)))
    with pytest.raises(OutOfReach):
        universals.instance(law, [(row, positive.polynomial)], lambda *_: positive)


def test_congruence_and_adoption_need_recorded_theorems(rules):
    universals, kernel, a, at_a, at_l = rules
    trivial = kernel.by_signs(a - a, "=", [])
    forged = replace(trivial, polynomial=a - kernel.facts[0].polynomial)
    assert not universals.congruence(at_a.lone_atom, at_a.lone_atom, [], [trivial]).polynomial.terms
    for proofs in ([trivial], [forged], []):
        with pytest.raises(OutOfReach):
            universals.congruence(at_a.lone_atom, at_l.lone_atom, [], proofs)
    with pytest.raises(OutOfReach):
        universals.adopt(forged)


@pytest.mark.parametrize("seed", range(40))
def test_the_bounds_of_an_explicit_function_hold_on_a_grid(seed):
    rng = Random(seed)
    level, width, *others = ([fmpq(rng.choice((-2, -1, 0, 0, 1, 3)), 2)] for _ in range(7))
    parameters = level, [abs(width[0])], *others
    every = extremes.every_point([fmpq(0)], [fmpq(0)], Budget(10**6))
    whole = shapes.value(every, *parameters)
    grid = [fmpq(k, 2) for k in range(-16, 17)]
    f = {u: shapes.value([u], *parameters)[0] for u in grid}
    bends = [
        4 * (f[a] - 2 * f[b] + f[c]) for a, b, c in zip(grid, grid[1:], grid[2:], strict=False)
    ]
    slopes = [((f[a] - f[b]) / (a - b)) ** 2 for a, b in combinations(grid, 2)]
    box = every, [fmpq(1)], [grid[0]], every, [fmpq(-1)], [grid[-1]]

    def bound(function, *arguments):
        try:
            return function(*arguments)[0]
        except Indeterminate:
            return None

    assert 0 <= min(f.values()) - bound(extremes.least, whole, *box) <= fmpq(1, 16)
    for found, seen in [
        (bound(extremes.least, whole), min(f.values())),
        (bound(extremes.least_curvature, whole, every), min(bends)),
    ]:
        assert found is None or found <= seen
    for found, seen in [
        (bound(extremes.greatest_curvature, whole, every), max(map(abs, bends))),
        (bound(extremes.greatest_squared_slope, whole), max(slopes)),
    ]:
        assert found is None or found >= seen


@pytest.mark.parametrize(("point", "slope"), [(3, 3), (fmpq(1, 2), fmpq(1, 2))])
def test_a_derivative_goes_through_the_width_too(point, slope):
    """H = wu − w²/2 beyond the width w, and u²/2 within it. Here u and w = 1 move together."""
    epsilon, zero, one = Perturbation(1), [fmpq(0)], fmpq(1)
    u, width = ([Dual(epsilon, fmpq(x), one)] for x in (point, 1))
    [value] = shapes.value(u, zero, width, zero, zero, [one], zero, zero)
    assert value.slope == slope
