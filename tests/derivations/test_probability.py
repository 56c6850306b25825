"""Random symbols: how they are read, what is proved, and what a witness says."""

from fractions import Fraction

import pytest
from probability_steps import marked, step_of
from random_steps import lines
from verdicts import verdict

from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.reading import show
from verifiedml.derivations.refuter import Refuter

DECLARED = r"size n; let a \in \mathbb{R}; random X, Y \in \mathbb{R}; event A, B"


def short(line):
    return line.rpartition("; ")[2][:60]


@pytest.mark.parametrize("line", marked("T"), ids=short)
def test_a_true_step_is_proved_and_has_a_model(line):
    step = step_of(line)
    assert attempt_proof(step.relation, step.assumptions).uses is not None
    evidence = Refuter().spot_check(step)
    assert evidence.admissible
    assert evidence.counterexample is None


@pytest.mark.parametrize("line", marked("F"), ids=short)
def test_a_false_step_is_refuted_and_not_proved(line):
    step, refuter = step_of(line), Refuter()
    assert attempt_proof(step.relation, step.assumptions, 40_000).uses is None
    assert refuter.spot_check(step).counterexample or refuter.search(step).counterexample


def test_a_witness_shows_tied_coins_only_at_the_outcomes_that_occur():
    pairs = "assume X, Y independent; assume Y, Z independent; assume X, Z independent"
    step = step_of(rf"random X, Y, Z \in \mathbb{{R}}; {pairs}; E[XYZ] = E[X] E[Y] E[Z]")
    witness = Refuter().search(step).counterexample.witness
    assert witness["Pr(X, Y, Z)"] == ["1/4"] * 4
    x, y, z = (witness[name] for name in "XYZ")
    assert [len(set(zip(*pair, strict=True))) for pair in [(x, y), (y, z), (x, z)]] == [4] * 3


def test_no_coupling_of_two_laws_refutes_a_true_bound():
    laws = r"let p, q \in [0, 1]; assume X \sim Bernoulli(p); assume Y \sim Bernoulli(q)"
    step = step_of(rf"random X, Y \in \mathbb{{R}}; {laws}; E[XY] \leq \min(p, q)")
    assert Refuter().search(step).counterexample is None


SPELLINGS = r"""
E[X] == \mathbb{E}[X] == \mathbf{E}(X) == \mathrm{E}\{X\} == \operatorname{E} X == \mathbb E X
    == \mathop{\mathbb{E}}\left[X\right] == \text{E}[X] == 𝔼[X] == E_X[X] == E_{X \sim p}[X]
    == \mathbb{E}_{(X, Y) \sim \mathcal{D}} X == \mathbb{E}_{X \sim p(X)} X == E_p[X]
E[X \mid Y] == E[X | Y] == E\left[X \middle| Y\right] == E[X \big| Y] == E_{X | Y}[X]
E[|X| \mid Y] == E[|X| | Y]
Var(X) == \operatorname{Var}[X] == \mathbb{V}[X] == \text{var}(X) == Cov(X) == E[(X - E X)^2]
E[X Y] == E X Y
E[X] \cdot E[Y] == E X E Y == E(X) E(Y)
(E X)^2 == E[X]^2 == E(X)^2
E[X^2] == E X^2
\Pr(X > a) == \mathbb{P}[X > a] == P\{X > a\} == Pr(X > a) == E[1\{X > a\}] == E[I(X > a)]
    == E \mathbb{1}_{X > a}
P(A \cap B) == P(A, B) == P(A \text{ and } B) == P(A \land B) == E[\mathbb{1}_{A \cap B}]
P(A^c) == P(\bar{A}) == P(\neg A) == P(A^\complement)
"""


@pytest.mark.parametrize("line", lines(SPELLINGS), ids=short)
def test_spellings_are_read_alike(line):
    steps = [step_of(f"{DECLARED}; {term} = 0") for term in line.split(" == ")]
    assert [step.reason for step in steps if step.reason] == []
    assert len({show(step.relation) for step in steps}) == 1


REFUSALS = r"""
unclear whether E ends == E(X - a)^2 = 0
unclear whether E ends == E(X - a)(Y - a) = 0
unclear where E ends == E X \cdot Y = 0
leaves out Y == E_X[X Y] = 0
which symbols == E_D[X Y] = 0
one random symbol for each law == E_{X \sim p}[X] = E_{X \sim q}[X]
one random symbol for each law == E_D[X] = E_D[Y]
depends on a == \frac{d}{da} E_{X \sim p_a}[X] = 0
may or may not follow == let m \in \mathbb{R}; assume X \sim N(a, 1); assume m = E[X];
    \frac{d}{da} (m + a) = 1
may or may not follow == assume Y = X + a; \arg\min_a E[(Y - a)^2] = E[Y]
may or may not follow == let m \in \mathbb{R}; assume m = a^2; \min_a (m + a^2) = m
may or may not follow == let m \in \mathbb{R}; assume a^3 = m; E_{a \sim N(0, 1)}[m a] = 0
probability 0 == E[X | Y = a] = 0
is given, but == E[X | a] = 0
is no number == A = 0
joined first == P(A \cup B \cap A) = 0
may or may not average == define m(u) = E[u^2]; m(X) = 0
derivative in the random == \frac{d}{dX} E[X] = 0
random parameter == assume X \sim N(Y, 1); X = 0
is not read == assume X \sim \mathrm{Poisson}(a); X = 0
declare it with `random` == assume a = X + Y; X = 0
not declared with == assume a, X independent; X = 0
what is independent of what == random U_i, V_i \in \mathbb{R} for i = 1..n;
    assume U_i, V_i independent for i = 1..n; X = 0
what is independent of what == random U_i \in \mathbb{R} for i = 1..n;
    assume U_i, X independent for i = 1..n; X = 0
unclear whether E ends == E(X Y)^2 = 0
average of a sample == E_n[X] = 0
average over u again == E_{u \sim N(0, 1)}[(u - E[u])^2] = 1
declare it with `random` == let z \in \mathbb{R}^n; assume z_1 = X; X = 0
declare it with `random` == let z_i \in \mathbb{R} for i = 0..n; assume z_1 - z_0 = -X; X = 0
declare it with `random` == function f: \mathbb{R} \to \mathbb{R}; let g \in \partial f(X); X = 0
best index is random == let k \in 1..n; assume k = \arg\max_{i \in 1..n} i X; X = 0
may or may not follow == assume X \sim N(a, 1); \frac{d}{da} E[X] = 0
may or may not follow == assume X \sim N(a, 1); assume Y = 2 X; \inf_a E[(Y - a)^2] \geq 4
may or may not follow == assume X \sim Bernoulli(a); define m(a) = E[X]; m(0) = m(1)
may or may not follow == assume Y = a + X; E_{X \sim N(0, 1)}[Y] = a
"""


@pytest.mark.parametrize("line", lines(REFUSALS), ids=short)
def test_what_is_ambiguous_is_refused(line):
    advice, written = line.split(" == ")
    assert advice in step_of(f"{DECLARED}; {written}").reason


UNAMBIGUOUS = r"""
assume X \sim N(a, 1); E[\frac{d}{da} (X - a)^2] = 0
assume X \sim N(0, 1); assume Y = a X; \inf_{u \in \mathbb{R}} E[(Y - u)^2] \leq a^2
assume a = E_{u \sim N(0, 1)}[u^2]; E_{u \sim N(0, 1)}[a u^2] = a
assume a = E[X]; E_{X \sim N(0, 1)}[a + X] = a
"""


@pytest.mark.parametrize("line", lines(UNAMBIGUOUS), ids=short)
def test_what_varies_no_law_and_no_formula_is_read(line):
    assert step_of(f"{DECLARED}; {line}").reason == ""


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (r"X \geq 1 \implies X E[X] \geq 1", "unsupported"),
        (r"X \geq 1 \implies E[X] \geq 1", "proved"),
        (r"|X - E X| \leq 1 \implies X \geq E X - 1", "proved"),
    ],
)
def test_a_random_premise_may_hold_at_some_outcomes_only(tmp_path, line, expected):
    assert verdict(tmp_path, r"% vml: random X \in \mathbb{R}", line) == expected


@pytest.mark.parametrize(
    ("claim", "is_proved"),
    [
        (r"\frac{d}{da} E|X - a| = E[\frac{a - X}{|X - a|}]", True),
        (r"\frac{d^2}{da^2} E|X - a| = 0", False),
    ],
)
def test_a_mean_is_differentiated_across_a_kink_but_not_a_jump(claim, is_proved):
    """The second derivative is twice the density at a."""
    step = step_of(rf"{DECLARED}; assume X \neq a; {claim}")
    assert (attempt_proof(step.relation, step.assumptions).uses is not None) == is_proved


UNREAD_LAWS = r"""
the law \mathrm{Exp}(1) == E_{X \sim \mathrm{Exp}(1)}[X] = 1
the law [0,1] == E_{X \sim [0, 1]}[X] = 1/2
the law \mathcal{N} == E_{X \sim \mathcal{N}}[X] = 0
X, Y iid == E_{X \sim D}[X] = E_{Y \sim D}[Y]
X, X' iid == random X' \in \mathbb{R}; E_{X, X' \sim D}[X X'] = (E X)^2
Z iid == random Z_i \in \mathbb{R} for i = 1..n; E_{S \sim D^n}[Z_n] = E[Z_1]
nothing == random Z_i \in \mathbb{R} for i = 1..n; assume Z_i iid for i = 1..n;
    E_{S \sim D^n}[Z_n] = 0
nothing == E_{(X, Y) \sim \mathcal{D}}[X Y] = E_{X \sim \mathcal{D}}[X]
nothing == E_{X \sim p(X)}[X] = E_{Y \sim \pi}[Y]
nothing == assume X \sim Rademacher; E_{X \sim \{\pm 1\}}[X] = 1
"""


@pytest.mark.parametrize("line", lines(UNREAD_LAWS), ids=short)
def test_a_counterexample_must_have_the_law_that_a_subscript_names(line):
    unread, written = line.split(" == ")
    step = step_of(f"{DECLARED}; {written}")
    assert (step.reason, step.proviso.text if step.proviso else "nothing") == ("", unread)


def test_taking_out_what_is_known_is_named():
    step = step_of(rf"{DECLARED}; E[X Y | Y] = Y E[X | Y]")
    assert "the tower rule" in attempt_proof(step.relation, step.assumptions).uses


# Each fails only on a null set, or under a law that the assumptions rule out.
NEVER_REFUTED = r"""
assume X \sim N(0, 1); X \neq 0
assume X \sim N(0, 1); X^2 > 0
assume X \sim N(0, 1); X/X = 1
assume X \sim N(0, 1); \mathbb{1}[X = 0] = 0
assume X \sim N(0, 1); P(X = 0) = 0
assume X \sim N(0, 1); P(X > 0) = 1/2
assume X \sim N(a, 0); X = a
assume X \sim N(0, 1); P(|X| > a) = \min(1, 2 P(X > a))
assume X \sim U(0, 1); X^2 \leq X
assume X \sim Bernoulli(a); assume a \geq 1; X = 1
assume X \sim Bernoulli(0); X = 0
E_{u \sim Bernoulli(1)}[\log u] = 0
"""


@pytest.mark.parametrize("line", lines(NEVER_REFUTED), ids=short)
def test_what_holds_almost_surely_is_not_refuted(line):
    step = step_of(f"{DECLARED}; {line}")
    assert Refuter(brief=True).search(step).counterexample is None


def test_a_witness_is_a_table_that_meets_the_assumptions():
    step = step_of(rf"{DECLARED}; assume E[X] = 1; E[X Y] = E[Y]")
    witness = Refuter().search(step).counterexample.witness
    p, x, y = ([Fraction(each) for each in witness[name]] for name in ("Pr(X, Y)", "X", "Y"))

    def mean(values):
        return sum(chance * value for chance, value in zip(p, values, strict=True))

    assert sum(p) == mean(x) == 1
    assert min(p) > 0
    assert mean(a * b for a, b in zip(x, y, strict=True)) != mean(y)


def test_a_proof_names_the_regularity_that_it_assumes():
    step = step_of(rf"{DECLARED}; assume X \sim N(0, 1); \frac{{d}}{{da}} E[a X^2] = 1")
    assert {
        "the existence of each expectation",
        "the interchange of derivative and expectation",
        "the moments of a normal law",
    } <= set(attempt_proof(step.relation, step.assumptions).uses)
