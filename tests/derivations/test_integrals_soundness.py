"""A hunt for false proofs and false refutations of steps with integrals and densities."""

from fractions import Fraction
from random import Random

import mpmath
import pytest

from verifiedml.derivations.core import expressions as e
from verifiedml.derivations.core.polynomials import FIRST, ONE
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.reading import read_text
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.tactics import Search

INFINITY = mpmath.inf
POWERS = [Fraction(n, 2) for n in (-1, 0, 1, 2, 3, 4, 6)]
RATES = [Fraction(1, 2), Fraction(2), Fraction(3)]


def step_of(display, *directives):
    lines = [f"% vml: {line}" for line in directives]
    [step] = read_text("\n".join([*lines, rf"\[ {display} \]"])).steps
    assert step.relation, step.reason
    return step


def is_proved(step):
    return attempt_proof(step.relation, step.assumptions).uses is not None


def integrals(rng):
    """One of each kind, all convergent: as written, as a function, and its ends."""
    p, q, c, n = rng.choice(POWERS), rng.choice(POWERS), rng.choice(RATES), rng.randrange(4)
    a, b = rng.sample([-2, -1, 0, 1, 3], 2)
    mp, mq, mc = (mpmath.mpf(x.numerator) / x.denominator for x in (p, q, c))
    exp, half_line = mpmath.exp, (0, INFINITY)
    return [
        (rf"x^{{{p}}} (1 - x)^{{{q}}}", lambda x: x**mp * (1 - x) ** mq, (0, 1)),
        (rf"x^{{{p}}} (3 - x)^{{{q}}}", lambda x: x**mp * (3 - x) ** mq, (0, 3)),
        (rf"x^{{{p}}} e^{{-({c}) x}}", lambda x: x**mp * exp(-mc * x), half_line),
        (rf"x^{{{p}}} e^{{-({c}) x^2}}", lambda x: x**mp * exp(-mc * x * x), half_line),
        (
            rf"x^{{{p}}} (3 + ({c}) x / 7)^{{-5}}",
            lambda x: x**mp / (3 + mc * x / 7) ** 5,
            half_line,
        ),
        (
            rf"x^{n} e^{{-({c}) x^2}} \log(x)",
            lambda x: x**n * exp(-mc * x * x) * mpmath.log(x),
            half_line,
        ),
        (rf"x^{{{p}}} \log(1 - x)", lambda x: x**mp * mpmath.log(1 - x), (0, 1)),
        (rf"x^{n} e^{{({c}) x}}", lambda x: x**n * exp(mc * x), (-INFINITY, a)),
        (rf"x^{n} e^{{-({c}) x}}", lambda x: x**n * exp(-mc * x), (a, INFINITY)),
        (
            rf"x^{n} e^{{1 + ({a}) x - ({c}) x^2}}",
            lambda x: x**n * exp(1 + a * x - mc * x * x),
            (-INFINITY, INFINITY),
        ),
        (rf"x^{n} e^{{({c}) x}}", lambda x: x**n * exp(mc * x), (a, b)),
        (rf"x^{n} \log(x)", lambda x: x**n * mpmath.log(x), (a + 3, b + 3)),
        (rf"(x + 3)^{{{-p}}}", lambda x: (x + 3) ** -mp, (a, b)),
        (rf"\frac{{x}}{{{c} + x^2}}", lambda x: x / (mc + x * x), (a, b)),
    ]


def test_values_agree_with_numerical_quadrature():
    """Neither the prover nor the refuter may put an integral outside a narrow band."""
    rng, proved, refuted = Random(0), 0, 0
    drawn = [each for _ in range(3) for each in integrals(rng)]
    for body, function, ends in drawn:
        low, high = ({INFINITY: r"\infty", -INFINITY: r"-\infty"}.get(end, end) for end in ends)
        written = rf"\int_{{{low}}}^{{{high}}} {body} \, dx"
        value = float(mpmath.quad(function, ends))
        margin = 1e-4 * (1e-2 + abs(value))
        above, below = (
            step_of(f"{written} {order} {value + gap:.12f}")
            for order, gap in ((">", margin), ("<", -margin))
        )
        assert not any(map(is_proved, (above, below))), written
        true = [
            step_of(f"{written} < {value + margin:.12f}"),
            step_of(f"{written} > {value - margin:.12f}"),
        ]
        assert not any(Refuter().spot_check(step).counterexample for step in true), written
        proved += is_proved(true[0])
        refuted += bool(Refuter().spot_check(above).counterexample)
    assert min(proved, refuted) >= 0.95 * len(drawn)


WEIGHTS = ["q(z)", "p(z)", "p(z | x)", "p(x, z)", "p(x | z) q(z)", r"q(z) \frac{p(z)}{q(z)}"]
FACTORS = ["", "z", "z^2", r"\log q(z)", r"\log p(z)", r"\log\frac{q(z)}{p(z | x)}", "q(z)"]


@pytest.mark.parametrize("form", [r"\int {} \cdot 1 \, dz", r"\sum_z {}"])
def test_no_proof_about_densities_has_a_counterexample(form):
    rng, proved = Random(0), 0
    for _ in range(25):
        weight, factor = rng.choice(WEIGHTS), rng.choice(FACTORS)
        left = form.format(f"{weight} {factor}")
        others = [f"{rng.choice(WEIGHTS)} {factor}", f"{weight} {rng.choice(FACTORS)}"]
        right = rng.choice([*map(form.format, others), "0", "1", "p(x)"])
        order = rng.choice(["="] * 8 + [r"\leq", r"\geq"])
        step = step_of(f"{left} {order} {right}", "density p(x, z), q(z)")
        if is_proved(step):
            proved += 1
            assert Refuter().spot_check(step).counterexample is None, step.text
    assert proved >= 2


def variable(integral):
    return e.SymbolEntry(integral.variable, (FIRST, FIRST))


@pytest.mark.parametrize(
    ("display", "proposal"),
    [
        # Its derivative is not the integrand.
        (r"\int_0^1 e^{x^2} dx = 1", lambda integral, body: [(ONE, variable(integral))]),
        # Its constant varies with x.
        (
            r"\int_0^1 e^{x^2} dx - \int_0^1 e^{t^2} dt \neq 0",
            lambda i, body: [(body, variable(i))],
        ),
        # The core takes the radicand of a `Root` on trust.
        (
            r"\int_0^1 e^{x^2} dx = 5",
            lambda integral, body: [(ONE, e.times(e.Root(e.Literal(-1)), variable(integral)))],
        ),
    ],
)
def test_the_core_checks_a_proposed_antiderivative(monkeypatch, display, proposal):
    asked = []

    def antiderivative(self, integral, body, x, slope):
        asked.append(integral)
        return proposal(integral, body)

    monkeypatch.setattr(Search, "antiderivative", antiderivative)
    assert not is_proved(step_of(display))
    assert asked
