"""Dots, ranges that may be empty, products, induction and series."""

import os
import random
from collections import Counter

import pytest
from random_steps import lines, read

import verifiedml as vml
from verifiedml.derivations import terms as t
from verifiedml.derivations.core import induction
from verifiedml.derivations.core.polynomials import OutOfReach
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.reading import show
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.refuter.endless import continued

ENDLESS = r"let w_i, o_i \in \mathbb{R} for i \geq 0; let m \in 0..\infty"
VECTORS = r"let w_i \in \mathbb{R}^d for i \geq 0; let m \in 0..\infty"

READINGS = r"""
p_1 + \cdots + p_n => sum(k = 1..n: p[k])
p_1 + p_2 + \ldots + p_{n-1} + p_n => sum(k = 1..n: p[k])
p_n + p_{n-1} + \dots + p_1 => sum(k = 1..n: p[k])
p_k + \cdots + p_2 => sum(k = 2..k: p[k])
assume l \leq k; p_k + \cdots + p_l => sum(k = l..k: p[k])
p_1 q_1 + ... + p_n q_n + b => (sum(k = 1..n: (p[k] * q[k])) + b)
1 - p_1 - \cdots - p_n => (1 - sum(k = 1..n: p[k]))
z_0 - z_1 - \cdots - z_n => (z[0] - sum(k = 1..n: z[k]))
1 + a + a^2 + \cdots + a^{n-1} => sum(k = 0..n-1: (a ^ k))
1 + \frac{1}{2} + \cdots + \frac{1}{n} => sum(k = 1..n: (1 / k))
1 + 3 + \cdots + (2n - 1) => sum(k = 1..n: ((2 * k) - 1))
1 + e^a + e^{2a} + \cdots + e^{(n-1) a} => sum(k = 0..n-1: exp((k * a)))
1 + 2 + 4 + \cdots + 2^n => sum(k = 0..n: (2 ^ k))
p_n + a p_{n-1} + \cdots + a^{n-1} p_1 => sum(k = 1..n: ((a ^ (n - k)) * p[k]))
A_{r1} + A_{r2} + \cdots + A_{rd} => sum(k = 1..d: entry(A, r, k))
|p_1 - q_1| + \cdots + |p_n - q_n| => sum(k = 1..n: abs((p[k] - q[k])))
c \, p_1 \cdot p_2 \cdot p_3 \cdots p_n => (c * product(k = 1..n: p[k]))
\max\{0, p_1, \dots, p_n\} => max(0, max(k = 1..n: p[k]))
1 + a + a^2 + \cdots => sum(k = 0..∞: (a ^ k))
\sum_{i=1}^n i \, p_{n-i+1} => sum(i′ = 1..n: (((n + 1) - i′) * p[i′]))
\sum_{i=0}^{n-k} p_{k+i} => sum(i′ = k..n: p[i′])
"""

REFUSED = r"""
1 + 3 + \cdots + n => no clear pattern
1 + \cdots + n^2 => no clear pattern
1 + 2 + \cdots => no clear pattern
a + \cdots + a => no clear pattern
1 + a^2 + \cdots + a^n => no clear pattern
p_1 + p_2 + p_4 + \cdots + p_n => no clear pattern
p_1 - p_2 + \cdots + p_n => no clear pattern
p_1 - p_2 + p_3 + \cdots + p_n => no clear pattern
p_1 + q_1 + \cdots + p_n + q_n => no clear pattern
p_1 q_1 \cdots p_n q_n => no clear pattern
p_k + \cdots + p_5 => no clear pattern
p_1 + p_2 + \cdots => past the last member
(k != l) => may be \neq
a + p_3 + \cdots + p_n => may overlap
p_1 + \cdots p_n => a sign is missing
a / p_1 \cdots p_n => \dots
\sum_{i=1}^n p_i q_{n-i+1} => no sum around it
\prod_{i=1}^\infty a => only a plain sum
define w_i = p_i for i = 1..n; w_2 \cdot a + w_1 + \cdots + w_n => may be outside
define w_i = p_i for i = 1..n; w_2 + |w_1 + \cdots + w_n| => may be outside
let w_i \in \mathbb{R} for i \geq 0; \arg\max_i w_i => upper limit
a! => a factorial is read of
n!! => unknown notation
A^{k-l} => a power of a matrix
"""

TRUE = rf"""
% Closed forms
1 + 2 + \cdots + n = \frac{{n (n + 1)}}{{2}}
\sum_{{i=1}}^n i^3 = (\sum_{{i=1}}^n i)^2
(1 - a) \sum_{{i=0}}^{{n-1}} a^i = 1 - a^n
assume a \geq -1; (1 + a)^n \geq 1 + n a
\sum_{{i=1}}^n \frac{{1}}{{i}} \geq \log(n + 1)
\sum_{{i=1}}^n \frac{{1}}{{i^2}} \leq 2 - \frac{{1}}{{n}}
(a b)^n = a^n b^n
\frac{{d}}{{da}} a^n = n a^{{n-1}}

% Ranges
p_1 + \cdots + p_k + p_{{k+1}} + \cdots + p_n = \sum_i p_i
\sum_{{i=1}}^{{n-1}} (p_{{i+1}} - p_i) = p_n - p_1
\sum_{{i=1}}^n p_i = \sum_{{i=1}}^k p_i + \sum_{{i=k+1}}^n p_i
\sum_{{i \leq k}} p_i = p_k + \sum_{{i < k}} p_i
\sum_{{i=1}}^n \sum_{{j=i}}^n p_i q_j = \sum_{{j=1}}^n \sum_{{i=1}}^j p_i q_j
(\sum_i p_i)^2 = \sum_i p_i^2 + 2 \sum_{{i=1}}^n \sum_{{j=i+1}}^n p_i p_j
assume k \leq l; \sum_{{i=k}}^l 1 = l - k + 1
assume z_i = \sum_{{j=1}}^i p_j for i = 0..n; z_k - z_{{k-1}} = p_k

% Products
\prod_{{i=1}}^n (a p_i q_i) = a^n (\prod_i p_i) \prod_i q_i
assume 0 \leq p_i \leq 1 for i = 1..n; 0 \leq \prod_i p_i
assume 0 \leq p_i \leq 1 for i = 1..n; \prod_i p_i \leq 1
assume p_i \neq 0 for i = 1..n; \prod_i \frac{{1}}{{p_i}} = \frac{{1}}{{\prod_i p_i}}
assume 0 \leq p_i \leq 1 for i = 1..n; \prod_i (1 - p_i) \geq 1 - \sum_i p_i
n! \geq 2^{{n-1}}
\binom{{n+1}}{{k}} = \binom{{n}}{{k}} + {{n \choose k-1}}

% Recurrences
{ENDLESS}; assume w_{{i+1}} = w_i + 1 for i \geq 0;
    \sum_{{i=n+3}}^{{n+3}} w_{{i+3}} = w_{{n+3}} + 3
assume p_1 \geq p_2 \geq \cdots \geq p_n > 0; p_k \leq p_1
assume 0 < p_n \leq \dots \leq p_1; p_k > 0
{ENDLESS}; assume w_{{i+1}} = a w_i + b for i \geq 0; w_m = a^m w_0 + b \sum_{{i=0}}^{{m-1}} a^i
{ENDLESS}; assume w_{{i+1}} \leq w_i for i = 0, 1, \dots; w_m \leq w_0
{ENDLESS}; assume o_i \leq w_i - w_{{i+1}} for i \geq 0; assume w_i \geq 0 for i \geq 0;
    \sum_{{i=1}}^n o_i \leq w_1
assume p_i = q_i + a p_{{i+1}} for i = 1..n-1; assume p_n = q_n;
    p_k = \sum_{{i=0}}^{{n-k}} a^i q_{{k+i}}
{VECTORS}; assume w_{{i+1}} = A w_i for i \geq 0; w_m = A^m w_0

define w_i = a w_{{i-1}} + x for i = 1..n; assume w_0 = 0; (1 - a) w_k = (1 - a^k) x
define w^{{(i+1)}} = w^{{(i)}} + 2 for i \geq 0; w^{{(n)}} = w^{{(0)}} + 2 n
define w_i = 2 p_i for i = 1..n; w_1 + w_2 + \cdots + w_n = 2 \sum_i p_i

% Series
assume |a| < 1; \sum_{{i=n}}^\infty a^i = \frac{{a^n}}{{1 - a}}
assume 0 < a < 1; \sum_{{i \geq 1}} i^2 a \cdot (1 - a)^{{i-1}} = \frac{{2 - a}}{{a^2}}
\sum_{{i=1}}^\infty \frac{{a^i}}{{i!}} = e^a - 1
\sum_{{i=2}}^\infty \frac{{i \, a^i}}{{(i-1)!}} = (a + a^2) e^a - a
"""

FALSE = rf"""
% Wrong only where a range is empty, or at the first index
\sum_{{i=1}}^{{n-1}} 1 > 0
\sum_{{i=k+1}}^n p_i^2 \geq p_n^2
\sum_{{i=k}}^l p_i = \sum_{{i=1}}^l p_i - \sum_{{i=1}}^{{k-1}} p_i
\sum_{{i=1}}^n \sum_{{j=i+1}}^n 1 > 0
\prod_{{i=2}}^n 0 = 0
\sum_{{i=1}}^n i = \frac{{n (n + 1)}}{{2}} + 1
{ENDLESS}; 0^m = 0
{ENDLESS}; assume 0 \leq a < 1; a^m < 1
(n - 2)! \geq 1
a^{{n-2}} = a^{{n-2}}
assume z_i = \sum_{{j=1}}^i p_j for i = 2..n; z_k = \sum_{{j=1}}^k p_j

% Wrong only later
assume z_i \leq z_{{i-1}} for i = 3..n; z_n \leq z_1
\sum_{{i=1}}^k p_i = \sum_{{i=1}}^n p_i
\sum_{{i = 1..k, i \leq n}} p_i = \sum_{{i=1}}^n p_i
\sum_{{j=1}}^n \sum_{{i=1}}^j p_i q_j = \sum_{{j=1}}^n \sum_{{i < j}} p_i q_j
2^n \leq n^2 + 1
\sum_{{i=1}}^n \frac{{1}}{{i}} \leq 3
\sum_{{i=1}}^n \sum_{{j=i}}^n p_i q_j = \sum_{{j=1}}^n \sum_{{i=j}}^n p_i q_j
assume z_i \leq z_{{i-1}} for i = 1..n-1; z_n \leq z_0
assume z_{{i+1}} \leq z_i for i = 1..n-1; z_n \leq z_0

assume p_1 > p_2 > \cdots > p_n; p_1 > p_n
assume p_1 \geq \cdots \geq p_n; p_k \geq p_l

% Signs
{ENDLESS}; \frac{{d}}{{da}} a^m = m a^{{m-1}}
a^n \geq 0
a^{{k-l}} a^l = a^k
{ENDLESS}; assume a \leq 1; a^m \leq 1
assume a \geq 0; a^n > 0
\prod_i p_i \geq 0
assume p_i \leq 1 for i = 1..n; \prod_i p_i \leq 1
assume p_i \geq 0 for i = 1..n; \prod_i p_i > 0
assume p_1 \geq 0; \prod_i p_i \geq 0
{ENDLESS}; assume w_{{i+1}} \leq a w_i for i \geq 0; w_m \leq a^m w_0
{VECTORS}; assume w_{{i+1}} = A w_i for i \geq 0; w_m = (A^\top)^m w_0
(A B)^n = A^n B^n

% Series
\sum_{{i=0}}^\infty 2^i = -1
assume 0 \leq a \leq 1; (1 - a) \sum_{{i=0}}^\infty a^i = 1
assume -1 \leq a < 1; \sum_{{i=0}}^\infty a^i = \frac{{1}}{{1 - a}}
assume |a| < 1; \sum_{{i=0}}^\infty i a^i = \frac{{1}}{{(1 - a)^2}}
\sum_{{i=1}}^\infty \frac{{a^i}}{{i!}} = e^a
{ENDLESS}; \sum_{{i=0}}^\infty w_i = w_0 + \sum_{{i=1}}^\infty w_i
{ENDLESS}; assume |a| < 1; assume w_i \geq 0 for i \geq 0; \sum_{{i=0}}^\infty a^i w_i \geq 0
{ENDLESS}; \sum_{{i=0}}^\infty 2^{{-i}} w_i = \sum_{{i=0}}^\infty 2^{{-i-1}} w_{{i+1}}
"""


def pairs(table):
    return [line.split(" => ") for line in lines(table)]


def proof(step):
    assert step.relation
    return attempt_proof(step.relation, step.assumptions).uses


@pytest.mark.parametrize(("written", "meaning"), pairs(READINGS))
def test_reading(written, meaning):
    step = read(f"{written} = 0")
    assert step.relation, step.reason
    assert show(step.relation.left).replace("k#2", "k") == meaning


@pytest.mark.parametrize(("written", "reason"), pairs(REFUSED))
def test_refusal(written, reason):
    step = read(f"{written} = 0")
    assert step.relation is None
    assert reason in step.reason


@pytest.mark.parametrize("line", lines(TRUE))
def test_a_true_step_is_proved_and_evaluated(line):
    step = read(line)
    assert proof(step) is not None
    evidence = Refuter().spot_check(step)
    assert evidence.counterexample is None
    assert evidence.instances


@pytest.mark.parametrize("line", lines(FALSE))
def test_a_false_step_is_refuted_and_not_proved(line):
    step = read(line)
    assert proof(step) is None
    assert Refuter().search(step).counterexample


def test_a_result_names_induction_and_the_convergence_that_it_assumes():
    assert "induction" in proof(read(r"n! \geq 2^{n-1}"))
    series = r"\sum_{i=0}^\infty 2^{-i} w_i"
    assert any("converge" in use for use in proof(read(f"{ENDLESS}; {series} = {series}")))


def test_induction_is_only_on_a_free_variable():
    relation = read(r"\sum_{i=2}^n i = 0").relation
    claim, bound = induction.Sequent(relation, ()), relation.left.binder.variable
    size = bound.range.high.variable
    assert len(induction.by_induction(claim, size, t.ONE, 1)) == 3
    for variable, start, way in [(bound, t.ONE, 1), (size, t.Index(bound), 1), (size, t.ONE, 2)]:
        with pytest.raises(OutOfReach):
            induction.by_induction(claim, variable, start, way)


def test_induction_leaves_the_values_before_its_start_to_be_proved():
    relation = read(r"n \geq 2").relation
    size, two = relation.left.index.variable, t.Index(None, 2)
    before, *others = induction.by_induction(induction.Sequent(relation, ()), size, two, 1)
    assert proof(before) is None
    assert None not in map(proof, others)


def verdicts(tmp_path, line):
    *directives, formula = line.split("; ")
    comments = "".join(f"% vml: {each}\n" for each in ["size n", *directives])
    (tmp_path / "a.tex").write_text(f"{comments}\\[ {formula} \\]\n")
    return [result.verdict for result in vml.check(tmp_path / "a.tex").results]


def test_a_row_of_dots_is_one_step_unless_it_is_strict(tmp_path):
    falling = rf"{ENDLESS}; assume w_{{i+1}} < w_i for i \geq 0"
    assert verdicts(tmp_path, rf"{falling}; w_n = \cdots \leq w_1") == ["proved"]
    rows = r"\begin{aligned} w_{n+1} &\leq w_n \\ &\;\vdots \\ &= w_1 \end{aligned}"
    assert verdicts(tmp_path, f"{falling}; {rows}") == ["proved", "proved"]
    assert set(verdicts(tmp_path, rf"{falling}; w_n < \cdots < w_1")) == {"unsupported"}


def test_a_witness_must_go_on_for_ever(tmp_path):
    # A sequence that is not negative cannot fall by c > 0 at each of endlessly many steps.
    rules = r"let c \in \mathbb{R}; assume 0 \leq w_{i+1} \leq w_i - c"
    assert verdicts(tmp_path, rf"{ENDLESS}; {rules} for i = 0..n; c \leq 0") == ["refuted"]
    assert verdicts(tmp_path, rf"{ENDLESS}; {rules} for i \geq 0; c \leq 0") == ["unsupported"]
    assert verdicts(tmp_path, rf"{ENDLESS}; {rules} for i \geq 0; w_1 \geq w_0") == ["refuted"]


def test_a_rule_on_earlier_members_binds_the_last_one_too():
    rule = rf"{ENDLESS}; assume w_{{i-1}} \geq 0 for i \geq 1"
    step = continued(read(rf"{rule}; \sum_{{i=0}}^\infty 2^{{-i}} w_i \geq 0"))
    assert Refuter().search(step).counterexample is None


def test_a_series_is_not_taken_to_converge_if_it_cannot(tmp_path):
    shift = r"\sum_{i=0}^\infty 2^{-i} w_i = w_0 + \sum_{i=0}^\infty 2^{-i-1} w_{i+1}"
    for order, verdict in ("=", "unsupported"), (r"\leq", "proved"):
        rules = rf"assume w_0 = 1; assume w_{{i+1}} {order} 4 w_i for i \geq 0"
        assert verdicts(tmp_path, f"{ENDLESS}; {rules}; {shift}") == [verdict]


def test_a_series_of_powers_of_a_matrix_is_not_cut_short():
    rules = r"assume 0 < a < 1; assume A \mathbf{1} = \mathbf{1}"
    step = read(rf"{rules}; \sum_{{i=0}}^\infty a^i A^i \mathbf{{1}} = \mathbf{{1}} / (1 - a)")
    evidence = Refuter().spot_check(step)
    assert evidence.admissible
    assert evidence.counterexample is None


def test_a_recursion_is_on_vectors_unless_only_matrices_fit():
    for rule, is_vector in ("A w_i", True), (r"A w_i A^\top", False):
        step = read(rf"define w_{{i+1}} = {rule} for i \geq 0; w_1 = w_0")
        assert (step.relation.left.shape[1] == t.ONE) == is_vector


def test_induction_keeps_the_sizes_of_blocks():
    stacked = r"\begin{pmatrix} x \\ a \end{pmatrix}"
    relation = read(rf"\|{stacked}\|^2 = d").relation
    cases = induction.by_induction(
        induction.Sequent(relation, ()), relation.right.index.variable, t.ONE, 1
    )
    assert all(case.relation.left is relation.left for case in cases)


def test_a_random_sequence_may_have_no_end(tmp_path):
    means = r"random g_i \in \mathbb{R} for i \geq 0; assume \mathbb{E}[g_{i+1}] = 2 for i \geq 0"
    assert verdicts(tmp_path, rf"{means}; \mathbb{{E}}[g_1 + \cdots + g_n] = 2 n") == ["proved"]
    assert verdicts(tmp_path, rf"{means}; \mathbb{{E}}[g_0 + \cdots + g_n] = 2 n") == ["refuted"]


# True steps, in which each choice in «» is first right and then perhaps wrong.
TEMPLATES = r"""
\sum_{i=«1|0|2»}^{«n|n-1|k»} # = \sum_{i=1}^{«k|k-1|l»} # + \sum_{i=«k+1|k|l+1»}^n #
\sum_{i=«k|k+1|l»}^{n} # = \sum_{i=«1|2»}^n # - \sum_{i=1}^{«k-1|k»} #
\prod_{i=1}^{«n|n-1»} # = (\prod_{i=«1|2»}^{«k|k-1»} #) \prod_{i=«k+1|k»}^n #
\sum_{i = 1..n, i «\leq|<|\geq» k} q_i \cdot # = \sum_{i=1}^{«k|k-1»} q_i \cdot #
\sum_{j=1}^n \sum_{i=«j|j+1|1»}^n q_j \cdot # = \sum_{i=1}^n \sum_{j=1}^{«i|i-1|n»} q_j \cdot #
\sum_{j=1}^n \sum_{i=1}^{«j|j-1»} # = \sum_{i=1}^n (n - i «+ 1|») #
\prod_{i=«1|2|k»}^n #^«2|3» «\geq|>» 0
assume «|a| \leq 1¦a \leq 1¦a \geq -1»; a^{«n|n-k|k-l»} «\leq|<» 1
assume a «\geq 0|\neq 0|\leq 1»; assume z_i \leq a z_{i-1} for i = «1|2»..«n|n-1»;
    z_«k|n» \leq a^{«k|n|k-1»} z_0
assume z_i = a z_{i-1} + # for i = «1|2»..n; z_k = a^k z_0 + \sum_{i=«1|2»}^k a^{«k-i|i|k-i+1»} #
assume # \leq z_{i-1} - z_i for i = «1|2»..«n|n-1»; \sum_{i=1}^{«k|n»} # \leq z_«0|1» - z_«k|n»
assume z_i = \sum_{j=1}^i p_j for i = «0|1|2»..«n|n-1»; z_k - z_{k-1} = p_«k|1»
assume -1 «<|\leq» a «<|\leq» 1; (1 - a) \sum_{i=«k|0|k+1»}^\infty a^i = a^{«k|k-1»}
\sum_{i=«0|1|2»}^\infty \frac{«i|1|i^2» \cdot a^i}{«i|(i+1)»!} = «a|1» e^a
"""
TERMS = [
    r"(p_i)",
    r"(i)",
    r"(a^i)",
    r"(z_i-z_{i-1})",
    r"(\frac{1}{i})",
    r"(a\,p_i)",
    r"(p_i^2+1)",
    r"(1)",
]
DRAWS = max(42, int(os.environ.get("SOUNDNESS_EXAMPLES", "0")))


def random_line(template, rng):
    for choice in template.split("«")[1:]:
        options = choice.partition("»")[0]
        right, *wrong = options.split("¦" if "¦" in options else "|")
        chosen = rng.choice(wrong) if rng.random() < 0.2 else right
        template = template.replace(f"«{options}»", chosen, 1)
    return template.replace("#", rng.choice(TERMS))


def test_no_random_step_is_both_proved_and_refuted():
    rng, templates, seen = random.Random(0), lines(TEMPLATES), Counter()
    for draw in range(DRAWS):
        line = random_line(templates[draw % len(templates)], rng)
        step = read(line)
        assert step.relation, (line, step.reason)
        is_proved = proof(step) is not None
        seen[is_proved] += 1
        assert not (is_proved and Refuter().search(step).counterexample), line
    assert min(seen[True], seen[False]) > DRAWS // 5
