"""Each case needs one side condition or clause of the core, which the larger tables pass over."""

from types import SimpleNamespace

import optima_steps
import pytest
from random_steps import lines, read

from verifiedml.derivations import building as b
from verifiedml.derivations import step_results
from verifiedml.derivations.core import expressions, integration, optima, outcomes, problems
from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.independence import moved
from verifiedml.derivations.core.indices import NO_END
from verifiedml.derivations.core.induction import Sequent
from verifiedml.derivations.core.known_integrals import depends_on
from verifiedml.derivations.core.polynomials import FIRST, ONE, OutOfReach
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.statements import constant_for, may_have_kinks

WORK = 20_000
TRUE = r"""
\int_0^1 \begin{cases} 0 & 0 > 1 \\ t & \text{otherwise} \end{cases} dt = \frac{1}{2}
\int_0^1 |2 t - 1| dt = \frac{1}{2}
let m \in 1..2; \prod_{j=1, j \neq m}^2 u_j = \delta_{m1} u_2 + \delta_{m2} u_1
1 + \sum_{i=1}^n \sup_{t \leq p_i} t \geq 1 + \sum_{i=1}^n p_i
"""
FALSE_OR_UNDEFINED = r"""
\sum_{i=1}^n \sum_{j=1}^i p_j = n \sum_{j=1}^n p_j
assume n \geq 2; assume \sum_{j=1}^i p_j = 0 for i = 1..n-1; \sum_{j=1}^n p_j = 0
\prod_{i=1}^n (e^{p_i} q_i) = \prod_{i=1}^n q_i
\sum_{i=0}^\infty 2^{-i} e^{i^2} = \sum_{i=0}^\infty 2^{-i} e^{i^2}
\prod_{i=1}^n (a q_i) = \prod_{i=1}^n q_i
\Gamma(1/3) = 1
assume A invertible; x^\top A^{-1} x \geq 0
random X, Y \in \mathbb{R}; assume X, Y independent; E[|X + Y| Y] = E[|X + Y|] E[Y]
random X_i \in \mathbb{R} for i = 1..n; assume X_i \sim N(0, 1) for i = 1..n, i \neq k; E[X_k] = 0
assume a \geq 0; E_{w \sim Bernoulli(a)}[w] = a
"""


def uses_of(goal):
    assert goal.relation is not None, goal.reason
    return attempt_proof(goal.relation, goal.assumptions, WORK).uses


@pytest.mark.parametrize("line", lines(TRUE))
def test_a_true_step_is_proved(line):
    assert uses_of(read(line)) is not None


@pytest.mark.parametrize("line", lines(FALSE_OR_UNDEFINED))
def test_a_false_or_undefined_step_is_not_proved(line):
    assert uses_of(read(line)) is None


NEEDING_EACH_ASSUMPTION = r"""
assume z_i = z_{i-1} + 1 for i = 1..n; assume z_0 = 0; z_k = k
assume a \geq 1; \sup_{t \leq a} t \geq 1
assume g(w) \geq 1 for all w \in (0, \infty); assume a > 0; g(a) \geq 1
"""


@pytest.mark.parametrize("line", lines(NEEDING_EACH_ASSUMPTION))
def test_a_proof_names_the_assumptions_of_its_parts(line):
    step = read(line)
    assert {each.text for each in step.assumptions} <= set(uses_of(step))


def test_a_determinant_that_is_factored_on_sight_names_its_laws():
    assert "the laws of determinants" in uses_of(read(r"\det(A B) = \det(A) \det(B)"))


def test_a_lemma_does_not_save_a_series_that_the_assumptions_make_diverge():
    growing = r"let w_i \in \mathbb{R} for i \geq 0; assume w_i = 4^i for i \geq 0"
    series = r"\sum_{i=0}^\infty 2^{-i} w_i"
    step = read(f"{growing}; {series} = {series}")
    lemmas = SimpleNamespace(named_by=lambda _: step.assumptions[-1:], near=lambda _: [])
    assert uses_of(step) is not None
    result = step_results._with_more_lemmas(step, step_results.unjudged(step, ""), lemmas)
    assert result.verdict == "unsupported"


def rules_for(line):
    """The rules for optima, with the whole prover behind them and no tactic before them."""
    step = optima_steps.read(line)

    def prove(goal):
        uses = uses_of(goal)
        return None if uses is None else frozenset(uses)

    reducer = optima.Reducer(lambda *_: [None], prove)
    return optima._Rules(reducer, Sequent(step.relation, step.assumptions)), step


LEFT = ("left",)
WRONG_MOVES = {
    r"\sup_t t^2 \leq 1": lambda step: optima.Choose(LEFT, b.constant(0)),
    r"|\sup_{0 \leq t \leq 1} t| \leq 0": lambda step: optima.Split(LEFT),
    r"assume \sup_t h(t, a) \neq c; h(b, a) \leq c": lambda step: optima.Unfold(
        step.assumptions[-1], LEFT
    ),
    r"assume a = 1; \left. \inf_t (t - a)^2 \right|_{a=0} = 1": lambda step: optima.Stationary(
        ("left", "body"), b.constant(1)
    ),
}


@pytest.mark.parametrize("line", WRONG_MOVES)
def test_a_move_that_no_tactic_would_try_proves_no_false_step(line):
    rules, step = rules_for(line)
    with pytest.raises(OutOfReach):
        rules.apply(WRONG_MOVES[line](step))


@pytest.mark.parametrize(("order", "way"), [(">", 1), (r"\geq", 0)])
def test_a_quotient_is_monotone_only_if_its_divisor_cannot_be_zero(order, way):
    rules, step = rules_for(rf"assume c {order} 0; \frac{{\sup_t t}}{{c}} \geq 0")
    assert rules.direction(step.relation, ("left", "left")) == way


def test_a_body_that_is_zero_at_its_minimiser_has_no_logarithm():
    rules, step = rules_for(r"a = \arg\min_t t^2")
    with pytest.raises(OutOfReach):
        rules._by_logarithm(step.relation.right)


def test_a_scalar_is_no_point_of_a_set_of_vectors():
    optimum = optima_steps.read(r"\sup_x f(x) \geq 0").relation.left
    with pytest.raises(OutOfReach):
        problems.value_at(optimum, b.constant(0))


def test_a_scalar_is_no_direction_in_a_ball_of_vectors():
    step = optima_steps.read(r"\sup_{\|w\| \leq 1} w^\top v = 1")
    credulous = optima.Reducer(lambda *_: [None], lambda _: frozenset())
    move = optima.LinearOptimum(path=LEFT, scale=b.constant(1), direction=b.constant(1))
    with pytest.raises(OutOfReach):
        optima._Rules(credulous, Sequent(step.relation, ())).apply(move)


@pytest.mark.parametrize("line", [r"a = \arg\min_t 0 t", r"\arg\min_t 0 t = a"])
def test_being_an_optimiser_is_no_equation_between_numbers(line):
    assert problems.names_optimisers(optima_steps.read(line).relation)


def test_the_points_of_an_integral_have_no_order():
    indices = Algebra().indices
    end = indices.continua["unit"] = indices.new(None, generic=False)
    with pytest.raises(OutOfReach, match="no order"):
        indices.new((FIRST, (end, 1)), generic=True)


def test_a_factor_depends_on_a_point_that_stands_under_a_sum():
    algebra = Algebra()
    name, x = algebra.indices.new((FIRST, ("", 20)), generic=True), algebra.variable(("x",), [])
    term = algebra.apply_unchecked("abs", x + algebra.variable(("p",), [(name, 0)]))
    assert depends_on(algebra.sum([name], term), x.lone_atom)


def test_an_instance_of_a_random_family_keeps_its_other_indices():
    source = outcomes.RandomInput("X", (("i", 0), ("k", 0)))
    assert moved(source, {"i": FIRST}).places == (FIRST, ("k", 0))


def test_only_a_series_runs_over_an_endless_range():
    algebra = Algebra()
    name = algebra.indices.new((FIRST, NO_END), generic=True)
    with pytest.raises(OutOfReach):
        algebra.bind_unchecked("product", [name], [algebra.variable(("x",), [(name, 0)])])


def test_a_delta_sets_a_fixed_index_and_keeps_the_coefficient():
    algebra = Algebra()
    k = algebra.indices.new((FIRST, ("", 20)), generic=False), 0
    before, after = (
        algebra.times(algebra.delta(k, FIRST), algebra.variable(("x",), [place]))
        for place in (k, FIRST)
    )
    assert algebra.rigidly_settled(before + ONE) == after + ONE


def test_a_function_of_two_outcomes_is_no_random_variable():
    algebra = Algebra()
    algebra.random.add(("X",))
    own, other = algebra.indices.new_outcome(), algebra.indices.new_outcome()
    here, there = (algebra.variable(("X",), [(name, 0), FIRST, FIRST]) for name in (own, other))
    assert outcomes.is_random_variable(algebra, here, own)
    assert not outcomes.is_random_variable(algebra, here + there, own)


def test_a_conditional_mean_keeps_all_that_it_is_given():
    algebra, given = Algebra(), (outcomes.RandomInput("Y", (FIRST,)), outcomes.RandomInput("Z", ()))
    outcome = algebra.indices.new_outcome()
    mean = outcomes.conditional(algebra, outcome, ONE, given, FIRST)
    assert outcomes.conditions(mean.lone_atom) == given


def test_an_integral_is_not_cut_at_a_kink_within_a_vector_argument():
    step = read(r"function F: \mathbb{R} \times \mathbb{R}^d \to \mathbb{R}; g(a) = F(a, x)")
    scalar, mixed = (
        expressions.FunctionValue(call.function, (), (), (), ())
        for call in (step.relation.left, step.relation.right)
    )
    assert integration._binds_nothing(scalar)
    assert not integration._binds_nothing(mixed)


def test_a_function_that_is_convex_for_each_parameter_may_have_kinks():
    step = read(r"assume h(\cdot, w) convex for all w \in \mathbb{R}; h(a, b) = 0")
    assert may_have_kinks(step.assumptions) == {step.relation.left.function}


@pytest.mark.parametrize(
    ("directive", "applies"),
    [
        ("F_i 2-smooth for i = 1..n", True),
        ("F_i 2-smooth for i = 2..n", False),
        ("G_i 2-smooth for i = 1..n", False),
    ],
)
def test_a_constant_is_that_of_the_functions_that_its_assumption_names(directive, applies):
    families = "; ".join(
        rf"function {f}_i: \mathbb{{R}} \to \mathbb{{R}} for i = 1..n" for f in "FG"
    )
    step = read(f"{families}; assume {directive}; F_1(a) = 0")
    assert (constant_for(step.relation.left, step.assumptions[-1]) is not None) == applies
