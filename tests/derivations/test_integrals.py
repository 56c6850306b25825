"""Integrals and densities: true steps are proved, and their wrong twins refuted."""

from fractions import Fraction

import pytest

import verifiedml as vml
from verifiedml.derivations.building import at, constant
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.lemmas import Lemmas
from verifiedml.derivations.reading import read_text, show
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.terms import Relation, children

REALS = r"""size n, d
let a, b, c, m, \mu, y \in \mathbb{R}
let s, r, \lambda, \sigma \in \mathbb{R}_{>0}
let u, v \in \mathbb{R}^d
function f, g: \mathbb{R} \to \mathbb{R}
function h: \mathbb{R}^d \to \mathbb{R}
function k: \mathbb{R} \times \mathbb{R} \to \mathbb{R}"""
DENSITIES = r"""size n, d
let c, m \in \mathbb{R}
let s \in \mathbb{R}_{>0}
let \theta, \theta' \in \mathbb{R}^d
function f: \mathbb{R} \to \mathbb{R}
density p(x, z), q(z), r_\theta(z), \pi_\theta(a | z)"""
CLASSES = r"""size K, n
let z \in 1..K
let y \in \{0, 1\}
let x \in \mathbb{R}^2
let x_i \in \mathbb{R}^2 for i = 1..n
density p(x, y, z)"""
INDEPENDENT = r"""density p(x, y)
assume p(x, y) = p(x) p(y) for all x, y \in \mathbb{R}"""

# The left side with its relation, a true right side, and a false one.
TWINS = {
    REALS: [
        (r"\int_0^1 x^2 \, dx =", r"\frac13", r"\frac12"),
        (r"\int_a^b x \,\mathrm{d}x =", r"\frac{b^2 - a^2}{2}", r"\frac{a^2 - b^2}{2}"),
        (r"\int_0^1 \mathrm{d}x \, x^n =", r"\frac{1}{n+1}", r"\frac{1}{n}"),
        (r"\int_a^b x e^x dx =", r"(b - 1) e^b - (a - 1) e^a", r"b e^b - a e^a"),
        (r"\int_0^y \lambda e^{-\lambda x} dx =", r"1 - e^{-\lambda y}", r"e^{-\lambda y}"),
        (r"\int_1^s \frac{dx}{x} =", r"\log s", r"\log s - 1"),
        (r"\int_1^s \log x \, dx =", r"\left[ x \log x - x \right]_1^s", r"[x \log x]_1^s"),
        (r"\int_0^a \frac{x}{1 + x^2} dx =", r"\frac12 \log(1 + a^2)", r"\log(1 + a^2)"),
        (r"\int_0^a x \sin x \, dx =", r"\sin a - a \cos a", r"\sin a + a \cos a"),
        (r"\int_0^a x e^{-x^2} dx =", r"\frac{1 - e^{-a^2}}{2}", r"1 - e^{-a^2}"),
        (r"\int_a^b f'(t) dt =", r"f(b) - f(a)", r"f(a) - f(b)"),
        (r"\int_a^b f'(t) dt =", r"f(t) \Big|_a^b", r"\left. f(t) \right|_{t=b}^{a}"),
        (r"\int_0^1 \nabla h(u + t (v - u))^\top (v - u) dt =", r"h(v) - h(u)", r"h(v)"),
        (r"\frac{d}{dy} \int_a^y f(t) dt =", r"f(y)", r"f(y) - f(a)"),
        (r"\frac{d}{dy} \int_0^1 k(t, y) dt =", r"\int_0^1 \partial_y k(t, y) dt", r"k(1, y)"),
        (r"\int_a^b (f(x) + c g(x)) dx =", r"\int_a^b f(x) dx + c \int_a^b g(t) dt", r"c"),
        (r"\int_0^1 \int_0^2 k(x, t) dx dt =", r"\int_0^2 dx \int_0^1 dt \, k(x, t)", r"k(1, 2)"),
        (r"\int_0^1 \int_0^x x t \, dt \, dx =", r"\frac18", r"\frac14"),
        (r"\int_0^1 (f(x) - x)^2 dx \geq", r"0", r"1"),
        (r"(\int_0^1 f(x) g(x) dx)^2 \leq", r"\int_0^1 f(x)^2 dx \int_0^1 g(x)^2 dx", r"1"),
        (r"\int_0^1 f(x)^2 dx \geq", r"(\int_0^1 f(x) dx)^2", r"\int_0^1 f(x) dx"),
        (r"\int_0^1 e^{f(x)} dx \geq", r"\exp(\int_0^1 f(x) dx)", r"1"),
        (r"\int_{-\infty}^\infty e^{-s x^2} dx =", r"\sqrt{\pi / s}", r"\sqrt{\pi s}"),
        (r"\int x^2 \mathcal{N}(x | \mu, \sigma^2) dx =", r"\mu^2 + \sigma^2", r"\sigma^2"),
        (r"\int e^{c x} \mathcal{N}(x; m, s) dx =", r"e^{c m + c^2 s / 2}", r"e^{c m + c^2 s}"),
        (
            r"\int \mathcal{N}(y | x, s) \mathcal{N}(x | m, r) dx =",
            r"\mathcal{N}(y | m, s + r)",
            r"\mathcal{N}(y | m, s r)",
        ),
        (r"\iint e^{-x^2 - t^2} dx dt =", r"\pi", r"2 \pi"),
        (r"\int_0^\infty x^{s-1} e^{-r x} dx =", r"\Gamma(s) r^{-s}", r"\Gamma(s) r^s"),
        (r"\int_0^{+\infty} x \lambda e^{-\lambda x} dx =", r"1 / \lambda", r"\lambda"),
        (r"\int_0^\infty e^{-x^2} dx =", r"\frac{\sqrt\pi}{2}", r"\sqrt\pi"),
        (r"\int_{-\infty}^a e^x dx =", r"e^a", r"e^{-a}"),
        (r"\int_s^\infty x^{-r-1} dx =", r"\frac{s^{-r}}{r}", r"s^{-r}"),
        (r"\int_a^b f(x) dx + \int_b^c f(x) dx =", r"-\int_c^a f(x) dx", r"\int_c^a f(x) dx"),
        (r"\int_{\mathcal{X}} (f(x) - g(x)) dx \leq", r"\int_{\mathcal{X}} |f(x) - g(x)| dx", r"0"),
        (r"\nabla_v \log \mathcal{N}(u | v, s I) =", r"(u - v) / s", r"(v - u) / s"),
        (
            r"\int_a^b f(x) g'(x) dx =",
            r"[f(x) g(x)]_a^b - \int_a^b f'(x) g(x) dx",
            r"[f(x) g(x)]_a^b",
        ),
        (r"\int_0^\infty x^{s-1} e^{-x} \log(x) dx =", r"\frac{d}{ds} \Gamma(s)", r"\Gamma(s)"),
        (r"\int_0^1 \log x \, dx =", r"-1", r"1"),
        (r"\int_0^a \frac{dx}{1 + x^2} =", r"\arctan a", r"a"),
        (r"\int \mathcal{N}(u | v, s I) u \, du =", r"v", r"s v"),
        (r"\int e^{-|x - a| / s} dx =", r"2 s", r"s"),
        (r"\int_0^1 \max(x, 1/2) dx =", r"5/8", r"1/2"),
        (r"\int x \mathbb{1}[0 \leq x \leq s] dx =", r"s^2 / 2", r"s / 2"),
        (r"\Gamma(s + 2) =", r"s (s + 1) \Gamma(s)", r"s^2 \Gamma(s)"),
        (r"\Gamma(5/2) =", r"\frac34 \sqrt\pi", r"\frac32 \sqrt\pi"),
        (r"\frac{d}{ds} \log \Gamma(s + 1) =", r"\frac1s + \frac{d}{ds} \log \Gamma(s)", r"0"),
        (r"H(\mathcal{N}(m, s)) =", r"\frac12 \log(2 \pi e s)", r"\frac12 \log(2 \pi s)"),
    ],
    DENSITIES: [
        (r"\int p(x, z) \, dz =", r"p(x)", r"p(z)"),
        (r"\int p(z \mid x) dz =", r"1", r"p(x)"),
        (r"\iint p(x | z) q(z) dz dx =", r"1", r"2"),
        (r"p(z | x) =", r"\frac{p(x | z) p(z)}{\int p(x | z') p(z') dz'}", r"p(x | z)"),
        (r"\sum_z p(x | z) p(z) =", r"p(x)", r"1"),
        (r"\sum_{z \in \mathcal{Z}} q(z) \log q(z) \leq", r"0", r"-2"),
        (r"\mathbb{E}_{z \sim q}[f(z)] =", r"\int f(z) q(z) dz", r"\int f(z) p(z) dz"),
        (r"\mathbb{E}_q[c z + 1] =", r"c \mathbb{E}_{q(z)}[z] + 1", r"c \mathbb{E}_q[z]"),
        (r"\mathbb{E}_{p(x)} \mathbb{E}_{p(z|x)}[z] =", r"\mathbb{E}_{z \sim p}[z]", r"0"),
        (
            r"\langle f(z) \rangle_{q(z)} =",
            r"\int_{\mathcal{Z}} f(z) q(z) dz",
            r"\langle f(z) \rangle_{p(z)}",
        ),
        (r"\int_{-\infty}^c q(z) dz =", r"1 - \int_c^\infty q(z) dz", r"\int_c^\infty q(z) dz"),
        (r"\mathbb{P}_q(z > c) =", r"\int_c^\infty q(z) dz", r"\int_{-\infty}^c q(z) dz"),
        (r"\mathbb{P}_q(z > s) \leq", r"\mathbb{E}_q[z^2] / s^2", r"\mathbb{E}_q[z] / s"),
        (r"\mathrm{Var}_q[z] \geq", r"0", r"1"),
        (r"\int q(z) (f(z) - c)^2 dz \geq", r"0", r"\int q(z) f(z)^2 dz"),
        (r"KL(q(z) || p(z|x)) \geq", r"0", r"1"),
        (r"D_{\mathrm{KL}}(q \| r_\theta) =", r"H(q, r_\theta) - H(q)", r"H(q) - H(q, r_\theta)"),
        (r"D_{KL}\left(q \,\middle\|\, r_\theta\right) \geq", r"0", r"D_{KL}(r_\theta \| q)"),
        (r"\int \nabla_\theta r_\theta(z) dz =", r"0", r"\theta"),
        (
            r"\mathbb{E}_{a \sim \pi_\theta(\cdot | z)}[\nabla_\theta \log \pi_\theta(a | z)] =",
            r"0",
            r"\theta",
        ),
        (r"\int r_{\theta'}(z) dz =", r"\int r_\theta(z) dz", r"0"),
        (
            r"\int q(z) \log \mathcal{N}(z | 0, 1) dz =",
            r"-\frac12 \log(2\pi) - \frac12 \mathbb{E}_q[z^2]",
            r"0",
        ),
    ],
    "density p(y, z)": [
        (r"\mathbb{E}[Z | Y = y] =", r"\int z \, p(z | y) dz", r"\mathbb{E}[Z]"),
    ],
    "density p(x, y, z)": [
        (r"\mathbb{E}[\mathbb{E}[Z | Y]] =", r"\mathbb{E}[Z]", r"1"),
    ],
    "density p(y), p(z | y)": [
        (r"H(Y, Z) =", r"H(Y) + H(Z | Y)", r"H(Y) + H(Z)"),
        (r"I(y; z) =", r"H(z) - H(z | y)", r"0"),
    ],
    "density q(z)\nfunction f: \\mathbb{R} \\to \\mathbb{R}\nassume f convex": [
        (r"\mathbb{E}_q[f(z)] \geq", r"f(\mathbb{E}_q[z])", r"f(0)"),
    ],
    INDEPENDENT: [
        (r"p(x | y) =", r"p(x)", r"2 p(x)"),
        (r"\iint x y \, p(x, y) dx dy =", r"\int x p(x) dx \int y p(y) dy", r"1"),
    ],
    CLASSES: [
        (r"\sum_{z=1}^K p(x, z) =", r"p(x)", r"1"),
        (r"\sum_{k=1}^K p(z = k | x) =", r"1", r"K"),
        (r"p(y = 1 | x) =", r"1 - p(y = 0 | x)", r"p(y = 0 | x)"),
        (r"\sum_y \int p(x, y) dx =", r"1", r"2"),
        (r"\sum_i \log p(x_i) =", r"\sum_i \log \sum_z p(x_i | z) p(z)", r"0"),
        (r"\mathrm{E}(Y) =", r"p(y = 1)", r"p(y = 0)"),
    ],
}


def document(directives, *displays):
    lines = [f"% vml: {line}" for line in directives.splitlines()]
    return "\n".join([*lines, *(rf"\[ {display} \]" for display in displays)])


def results(tmp_path, directives, *displays):
    path = tmp_path / "steps.tex"
    path.write_text(document(directives, *displays), encoding="utf-8")
    return vml.check(path).results


CASES = [pytest.param(key, *twin, id=twin[0]) for key, twins in TWINS.items() for twin in twins]


@pytest.mark.parametrize(("directives", "left", "true", "false"), CASES)
def test_a_true_step_is_proved_and_its_twin_refuted(tmp_path, directives, left, true, false):
    [right] = results(tmp_path, directives, f"{left} {true}")
    assert right.verdict == "proved", right.message
    [wrong] = results(tmp_path, directives, f"{left} {false}")
    assert wrong.verdict == "refuted", wrong.message
    [step] = read_text(document(directives, f"{left} {false}")).steps
    assert attempt_proof(step.relation, step.assumptions).uses is None


# These are false or undefined, though true of a finite sum or by a careless antiderivative.
NOT_PROVED = {
    REALS: [
        r"\int_0^1 f(x)^2 dx \geq f(1/2)^2",
        r"\int_0^1 \int_0^1 \mathbb{1}[x = t] dx dt > 0",
        r"\int_0^1 \int_0^1 k(x, t)^2 dx dt \geq \int_0^1 k(x, x)^2 dx",
        r"(\int_0^1 |f(x)| dx)^2 \geq \int_0^1 f(x)^2 dx",
        r"\int_{\mathcal{X}} 1 dx \geq 1",
        r"\int_A f(x) dx = \int_B f(x) dx",
        r"\int_A e^{-x^2} dx = \sqrt\pi",
        r"\int_a^b f(x)^2 dx \geq 0",
        r"\int_{-1}^1 x^{-2} dx = -2",
        r"\int_{-1}^1 \frac{dx}{x} = 0",
        r"\int_0^1 \frac{dx}{x} > 0",
        r"\int_0^1 x^{a - 1} dx = 1 / a",
        r"\int_0^\infty e^{-a x} dx = 1 / a",
        r"\int_0^\infty e^x dx \geq 0",
        r"\int_{-\infty}^\infty x dx = 0",
        r"\int_1^\infty x^{-s} dx = \frac{1}{s - 1}",
        r"\int_0^\infty f(x) dx = \int_{-\infty}^0 f(x) dx",
        r"\frac{d}{dy} \int_0^y \mathbb{1}[x > 0] dx = \mathbb{1}[y > 0]",
        r"\int \mathcal{N}(u | v, a^2 I) du = 1",
        r"\Gamma(a + 1) = a \Gamma(a)",
        r"\int_{-\infty}^\infty (\sum_{i=1}^n e^{-|x - i|})^2 dx = n^2",
        r"\int_{-\infty}^\infty (\int_0^1 e^{-|x - t|} dt)^2 dx = 1",
    ],
    DENSITIES: [
        r"H(q) \geq 0",
        r"q(z) \leq 1",
        r"\int q(z)^2 dz \leq 1",
        r"\int p(x | z) dz = 1",
        r"\int \pi_\theta(a | z) dz = 1",
        r"\int q(2 z) dz = 1",
        r"\int_0^\infty q(z) dz = 1",
        r"\int \log q(z) dz = \int \log p(z) dz",
    ],
    CLASSES: [r"p(z = 0) > 0", r"p(y = 2) > 0", r"\sum_{k=1}^n p(z = k) = 1"],
}


@pytest.mark.parametrize(
    ("directives", "display"),
    [pytest.param(key, each, id=each) for key, steps in NOT_PROVED.items() for each in steps],
)
def test_the_prover_alone_refuses(directives, display):
    [step] = read_text(document(directives, display)).steps
    assert step.relation, step.reason
    assert attempt_proof(step.relation, step.assumptions).uses is None


# These are true, but would be false on the cells of a step density or on a finite interval.
@pytest.mark.parametrize(
    ("directives", "display"),
    [
        (DENSITIES, r"\int q(z / 2) dz = 2"),
        (DENSITIES, r"\int z \frac{d}{dz} q(z) dz = -1"),
        (DENSITIES, r"\int_6^\infty q(z) dz > 0"),
        (DENSITIES, r"\int q(z) \frac{\mathcal{N}(z | 0, 1)}{q(z)} dz = 1"),
        (DENSITIES, r"\sum_{z'} f(z')^2 q(z') \geq f(z)^2 q(z)"),
        (REALS, r"\frac{d}{ds} \int_0^\infty \mathbb{1}[x < s] dx = 1"),
        (DENSITIES, r"\mathbb{P}_q(z > c) > 0"),
        (DENSITIES, r"\int_{-\infty}^5 q(z) dz < 1"),
        (REALS, r"\int f(x - a) dx = \int f(x) dx"),
        (
            REALS + "\nset C \\subseteq \\mathbb{R}\nlet z \\in C\nassume f(z) \\geq 0",
            r"\int_C f(x) dx \geq 0",
        ),
    ],
)
def test_a_model_that_does_not_fit_refutes_nothing(directives, display):
    [step] = read_text(document(directives, display)).steps
    assert step.relation, step.reason
    assert Refuter().search(step).counterexample is None


@pytest.mark.parametrize(
    ("directives", "display", "reason"),
    [
        (REALS, r"\int y \, dy = y^2 / 2", "may be an antiderivative"),
        (REALS, r"\int f(x) dP(x) = 0", "against a measure"),
        (REALS, r"\int_0^1 a \, dW_t = 0", "stochastic"),
        (REALS, r"\int_0^1 d x dx = d / 2", "which d is the differential"),
        (REALS, r"\int_0^1 u^\top v \, du_1 = 0", "in another form"),
        (REALS, r"\int_{\mathbb{R}} e^{-s} ds = 1", "write the ends"),
        (REALS + "\nassume f(y) \\geq 0", r"\int_0^1 f(y) dy \geq 0", "for all y"),
        (REALS + "\nassume y > 0", r"\int e^{-y} dy = 1", "runs over all values"),
        (REALS, r"\mathcal{N}(m, s) = 1", "needs its point"),
        (REALS, r"\int_{\mathbb{R}^+} e^{-x^2} dx = \sqrt\pi", "is ambiguous"),
        (REALS, r"\int_{\mathbb{R}^d} e^{-\|x\|^2} dx = \sqrt\pi", "as a point of"),
        (REALS, r"\int e^{-\|u\|^2} d^nu = \pi^{d/2}", "as a point of"),
        (REALS, r"\int_{x=0}^1 \int_{t=0}^2 x \, dx \, dt = 2", "inner differential first"),
        (REALS, r"\frac{d}{da} \int_{B_a} f(x) dx = 0", "a set that varies"),
        (REALS, r"\sum_{i=1}^n \int_{A_i} f(x) dx = 0", "a set that varies"),
        (REALS, r"\int_0^1 df(a) = a", "against a measure"),
        (REALS + "\ndefine w = y^2", r"\int_0^1 y \, dw = y", "that the body has too"),
        (REALS, r"\int_0^1 \int_1^2 a y \, dy \, da = \int_0^1 [a y^2/2]_1^2 da", "which variable"),
        (REALS, r"\int_0^1 dy \, y + y^2 = 5/6", "stops being bound"),
        (DENSITIES, r"\sum_z q(z) \log p(z) - q(z) \log q(z) \leq 0", "stops being bound"),
        (CLASSES, r"\mathbb{E}[\sum_i x_i] = \sum_i x_i", "whether the mean is over"),
        (DENSITIES, r"q(x) = 1", "not a marginal or conditional"),
        (DENSITIES, r"\pi_\theta(a) = 1", "not a marginal or conditional"),
        (DENSITIES, r"\sum_z q(z) = \int q(z) dz", "both summed and integrated"),
        (DENSITIES, r"\mathbb{E}_{x \sim q(z)}[x] = 0", "different variables"),
        (DENSITIES, r"KL(p(x) \| q(z)) \geq 0", "the same variables"),
        (DENSITIES, r"H(q) = -\sum_z q(z) \log_2 q(z)", "in nats"),
        ("density p_w(x)\nlet w \\in \\mathbb{R}", r"\nabla_w p_w(x) = 0", "before its parameter"),
    ],
)
def test_what_has_two_readings_is_refused(directives, display, reason):
    [step] = read_text(document(directives, display)).steps
    assert step.relation is None
    assert reason in step.reason


def test_a_proof_names_what_it_assumes(tmp_path):
    score, exact = results(
        tmp_path, DENSITIES, r"\int \nabla_\theta r_\theta(z) dz = 0", r"\int_0^1 t \, dt = 1/2"
    )
    assumed = {
        "that the integrals exist",
        "that a derivative and an integral commute",
        "that densities are positive",
    }
    assert assumed <= set(score.uses)
    assert assumed.isdisjoint(exact.uses)


def test_a_proof_names_that_a_set_has_positive_measure(tmp_path):
    [result] = results(tmp_path, REALS, r"\int_A f(x)^2 + 1 \, dx > 0")
    assert "that a set of integration has positive measure" in result.uses


def test_a_proof_names_what_its_lemmas_assume():
    directives = REALS + "\nassume b \\geq \\int_0^1 f(x)^2 dx"
    first, second = read_text(document(directives, r"b \geq 0", r"b \geq -1")).steps
    lemmas = Lemmas()
    lemmas.add(first, ["an axiom"])
    [cited] = lemmas.near(second)
    assert lemmas.add(second, [cited.text, "signs"]) == {"an axiom", "signs"}


def test_an_integral_within_a_copy_of_itself_keeps_its_own_variable():
    [step] = read_text(document(REALS, r"\int_0^1 t y \, dt = y / 2")).steps
    integral, y = step.relation.left, step.relation.right.left.symbol
    twice = at(at(integral, y, integral), y, constant(1))
    for value, is_true in (Fraction(1, 4), True), (Fraction(1, 3), False):
        attempt = attempt_proof(Relation(twice, "=", constant(value)), ())
        assert (attempt.uses is not None) == is_true


def test_a_witness_is_a_table_of_total_mass_one(tmp_path):
    [result] = results(tmp_path, "density p(x, z)", r"\sum_z p(z) p(x | z) = p(x | z)")
    table = result.witness["p"]
    widths = {"x in [-5, 0)": 5, "x in [0, 1/2)": Fraction(1, 2), "x in [1/2, 5)": Fraction(9, 2)}
    masses = [Fraction(table[f"{x}, z = {z}"]) * widths[x] for x in widths for z in range(3)]
    assert sum(masses) == 1


def test_the_parts_of_a_density_outlive_a_walk_through_it():
    [step] = read_text(document("density p(x)", "p(x) > 0")).steps
    first, second = (children(step.relation.left) for _ in range(2))
    assert [*map(id, first)] == [*map(id, second)]


def test_the_reading_shows_the_ends_and_the_marginals():
    [step] = read_text(document("density p(x, z)", r"\int_0^\infty p(z | x) dz \leq 1")).steps
    expected = "integral(z from 0 to ∞: (p(x = x, z = z) / p(x = x))) ≤ 1"
    assert show(step.relation) == expected
