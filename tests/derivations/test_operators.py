"""The two tables of operators agree with each other, and with mpmath."""

import ast
from fractions import Fraction
from pathlib import Path
from typing import get_args

import mpmath
import pytest
import z3
from flint import arb, ctx, fmpq
from random_steps import lines, read

from verifiedml.derivations import operators, refuter, terms
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.reading import show
from verifiedml.derivations.refuter import Refuter, evaluation
from verifiedml.derivations.refuter.scalars import Dual, OutsideDomain, Perturbation

POINTS = [Fraction(n, 8) for n in (-80, -25, -13, -8, -1, 0, 1, 4, 8, 13, 25, 38, 80)]

PROVED = r"""
\sin^2 a + \cos^2 a = 1
\sin(a - b)^2 = 1 - \operatorname{cos}^2(b - a)
\sum_{i=1}^n (\sin^2 p_i + \cos^2 p_i) = n
\sin 0 = 0
\lfloor a \rfloor \leq a
\left\lceil a \right\rceil < a + 1
\lfloor a + n \rfloor = \lfloor a \rfloor + n
\lceil \lfloor a \rfloor \rceil = \lfloor a \rfloor
\lceil 7/2 \rceil = 4
assume a \leq b; \lfloor a \rfloor \leq \lfloor b \rfloor
assume a \leq n; \lceil a \rceil \leq n
assume a > 0; \lceil a \rceil \geq 1
\lfloor a \rfloor + \lfloor b \rfloor \leq \lfloor a + b \rfloor
assume a > 0; 1 / \lceil 1 / a \rceil \leq a
\cos(a - a) = 1
assume a^2 = 0; \sin a + \cos a = 1
\sin(-a) = -\sin a
\sum_{i=1}^n \cos(p_i - q_i) = \sum_{j=1}^n \cos(q_j - p_j)
\sum_{i=1}^n \delta_{ik} \sin(p_i - p_l) = -\sin(p_l - p_k)
|\sin a| \leq 1
\cos a \geq -1
\sum_{i=1}^n \cos p_i \leq n
|\sin a| \leq |a|
assume a > 0; \sin a < a
\cos a \geq 1 - a^2 / 2
\sin a \cos a \leq \frac{1}{2}
\log(2 + \cos a) \geq 0
\sin 4 < -0.75
\cos 1 > 0.54
\frac{d}{dt} \sin(a t) = a \cos(a t)
\frac{d^2}{dt^2} \cos t = -\cos t
assume \cos t \neq 0; \frac{d}{dt} \frac{\sin t}{\cos t} = \frac{1}{\cos^2 t}
\nabla_x \cos(x^\top y) = -\sin(x^\top y) \cdot y
assume a \geq 0; \operatorname{LambertW}(a) \cdot \exp(\operatorname{LambertW}(a)) = a
\operatorname{LambertW}(1 / e) \cdot \exp(1 + \operatorname{LambertW}(1 / e)) = 1
\operatorname{LambertW}(-0.3) > -0.49
\operatorname{rank}(A) \geq 0
\lceil \operatorname{rank}(x y^\top) \rceil = \operatorname{Rank}(x y^\top)
"""

REFUTED = r"""
\sin^2 a - \cos^2 a = 1
\sin^2 a + \cos^2 b = 1
\sin(-a) = \sin a
\cos(-a) = -\cos a
\cos 0 = 0
\lfloor a \rfloor < a
\lfloor -a \rfloor = -\lfloor a \rfloor
\lfloor n / 2 \rfloor = n / 2
\lfloor 1 / n \rfloor = 1 / n
\lceil a \rceil = \lfloor a \rfloor + 1
\lfloor 2 a \rfloor = 2 \lfloor a \rfloor
\frac{d}{dt} \lfloor t \rfloor = 0
\cos a < 1
\sin a \leq a
|\sin a| < |a|
\cos a > 1 - a^2 / 2
\sin a \leq 0.999
assume a > 0; \sin a > 0
\sqrt{\sin^2 a} = \sin a
\frac{\sin a}{\sin a} = 1
\sin(\frac{1}{a}) \leq 1
\sin(a + b) = \sin a + \sin b
\sin 4 > 0
\frac{d}{dt} \cos t = \sin t
\frac{d^2}{dt^2} \sin t = \sin t
\sum_{i=1}^n \sin(\frac{1}{i}) \leq 10
\sin a^2 = \sin^2 a
e^{\sin(-a)} = e^{\sin a}
assume \sin a < 0; \log \sin(-a) = \log \sin a
(\cos 3)^{13} > 0
\sqrt{\cos 2} \geq 0
\sin(10^{22}) > 0
\sum_{i=1}^n \delta_{ik} \sin(p_i - p_l) = \sin(p_l - p_k)
\sum_{i=1}^n \sum_{j=1}^n |\sin(p_i - p_j)| = 0
\frac{d}{dt} |\sin t| \leq 1
\operatorname{LambertW}(a) \cdot \exp(\operatorname{LambertW}(a)) = a
\operatorname{LambertW}(a^2) \cdot \exp(a^2) = a^2
\operatorname{LambertW}(-0.37) < 0
\operatorname{rank}(A) \geq 1
\operatorname{rank}(A + B) = \operatorname{rank}(A) + \operatorname{rank}(B)
\operatorname{rank}(a A) = \operatorname{rank}(A)
"""

# False only at multiples of π, which no enclosure can show.
FALSE_AT_PI = r"""
\sin \pi \neq 0
\frac{\sin \pi}{\sin \pi} = 1
\cos \pi > -1
\sin(\pi / 4) < \cos(\pi / 4)
e^{\sin a} < e
\log(1 + \cos a) \leq 1
assume \sin a = 0; a = 0
"""


def test_the_prover_and_the_refuter_have_the_same_operators():
    table = operators.table()
    written_out = {name for name in table if isinstance(table[name], operators.Abbreviation)}
    assert table.keys() - written_out == refuter.operators.table().keys()


@pytest.mark.parametrize("package", [operators, refuter.operators])
def test_no_two_files_define_one_name(package):
    assert len(package.table()) == len(list(Path(package.__file__).parent.glob("[!_]*.py")))


def test_no_two_operators_share_a_spelling():
    notations = [each.notation for each in operators.table().values() if each.notation]
    spellings = [s for each in notations for s in (each.command, *each.synonyms, *each.words)]
    assert len(spellings) == len(set(spellings))


def test_the_refuter_imports_nothing_of_the_prover():
    for path in Path(refuter.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                for name in (f"{node.module}.{alias.name}" for alias in node.names):
                    assert not name.startswith((operators.__name__, "verifiedml.derivations.core"))


def test_the_refuter_evaluates_every_kind_of_term():
    assert evaluation._RULES.keys() == set(get_args(terms.Term))


def reference(name):
    return abs if name == "abs" else getattr(mpmath, name)


def evaluated(name, x):
    with ctx.workprec(128):
        return refuter.operators.table()[name].evaluate([x], 1)[0]


def domain(name):
    """The points at which the function is real and finite."""
    points = [a for a in POINTS if "gamma" not in name or a > 0 or a.denominator > 1]
    values = {a: mpmath.mpmathify(reference(name)(float(a))) for a in points}
    return [a for a, y in values.items() if y.imag == 0 and mpmath.isfinite(y)]


@pytest.mark.parametrize("name", operators.functions())
def test_values_domains_and_derivatives_match_mpmath(name):
    function = operators.functions()[name]
    for a in POINTS:
        x = fmpq(a.numerator, a.denominator)
        if a not in domain(name):
            with pytest.raises(OutsideDomain):
                evaluated(name, x)
            continue
        expected = pytest.approx(float(reference(name)(float(a))))
        assert float(evaluated(name, x)) == expected
        assert function.enclose is None or float(function.enclose(arb(x))) == expected
        if a and not (name == "floor" and a.denominator == 1):
            derivative = evaluated(name, Dual(Perturbation(1), x, fmpq(1))).slope
            assert float(derivative) == pytest.approx(float(mpmath.diff(reference(name), float(a))))


@pytest.mark.parametrize("name", operators.functions())
def test_the_axioms_allow_the_true_values(name):
    """An axiom such as sin² + cos² = 1 holds for no decimal, so each value has some slack."""
    for a in domain(name):
        declarations = {}

        def value_of(other, a=a, declarations=declarations):
            y = Fraction(float(reference(other)(float(a))))
            slack = 0 if y.denominator <= 8 else abs(y) / 10**12
            low, high = (z3.RealVal(end).sexpr() for end in (y - slack, y + slack))
            declarations[other] = (
                f"(declare-const y{other} Real) (assert (<= {low} y{other} {high}))"
            )
            return f"y{other}"

        axioms = operators.functions()[name].axioms(value_of(name), z3.RealVal(a).sexpr(), value_of)
        solver = z3.Solver()
        solver.from_string(" ".join([*declarations.values(), *(f"(assert {x})" for x in axioms)]))
        assert solver.check() == z3.sat, a


def uses(step):
    assert step.relation is not None, step.reason
    return attempt_proof(step.relation, step.assumptions).uses


@pytest.mark.parametrize("line", lines(PROVED))
def test_a_true_step_is_proved(line):
    assert uses(read(line)) is not None
    assert not Refuter().spot_check(read(line)).counterexample


@pytest.mark.parametrize("line", lines(REFUTED))
def test_a_false_step_is_refuted_and_not_proved(line):
    assert Refuter().search(read(line)).counterexample
    assert uses(read(line)) is None


@pytest.mark.parametrize("line", lines(FALSE_AT_PI))
def test_a_step_that_fails_only_at_multiples_of_pi_is_not_proved(line):
    assert uses(read(line)) is None


def test_a_proof_names_the_laws_that_it_was_given():
    assert {"the laws of sin", "the laws of cos"} <= set(uses(read(r"\sin^2 a + \cos^2 a = 1")))


def test_a_function_is_shown_by_its_name():
    assert show(read(r"\sin a \cos^2 b = 0").relation.left) == "(sin(a) * (cos(b) ^ 2))"


@pytest.mark.parametrize("term", [r"\sin^{-1} a", r"\sin 2 a", r"\sin a / 2", r"\cos(n + 1) a"])
def test_a_doubtful_spelling_is_not_read(term):
    assert read(f"{term} = 0").relation is None
