"""A hunt for false proofs about vector functions, entrywise functions and named variables."""

from collections import Counter
from random import Random

import pytest

from verifiedml.derivations.core import algebra
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.reading import read_text
from verifiedml.derivations.refuter import Refuter

DECLARATIONS = r"""
\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}
% vml: size d
% vml: let x, y \in \mathbb{R}^d
% vml: let A \in \mathbb{R}^{d \times d}
% vml: let i, j \in 1..d
% vml: function \phi: \mathbb{R} \to \mathbb{R}
% vml: function F: \mathbb{R}^{d \times d} \to \mathbb{R}
% vml: function g_k: \mathbb{R}^d \to \mathbb{R}^d for k = 1..d
% vml: assume x_j > 0
"""
# Each @ is i or j, at random.
FACTORS = [
    r"x_@ e^{y_@}",
    r"\frac{x_@}{x_@}",
    r"\log(x_@) \cdot 0",
    r"\sqrt{x_@}^2",
    r"g_@(x)_@",
    r"\phi(A x)_@",
    r"\arctan(x_@ - y_@)",
    r"\pd{g_@(x)_@}{x_@}",
    r"\mathrm{softmax}(y)_@ \mathrm{sign}(y_@)",
    *[r"\frac{\partial^2 F(A)}{\partial A_{@@} \partial A_{@@}}"] * 4,
]
# Each activation of z, with its slope.
ACTIVATIONS = {
    r"\phi(#)": r"\phi'(#)",
    r"\exp(#)": "e^{#}",
    r"\sin(#)": r"\cos(#)",
    r"# \odot #": "2 #",
    r"\mathrm{sigmoid}(#)": r"\mathrm{sigmoid}(#) \odot \mathrm{sigmoid}(-#)",
}


def entries(random):
    """Two sides that differ at most in their indices."""
    factor = random.choice(FACTORS)
    weight = random.choice(["", r"\delta_{ij} \cdot ", r"(1 - \delta_{ij}) \cdot "])
    if random.random() < 0.5:
        left = random.choices("ij", k=factor.count("@"))
        sides = left, random.sample(left, len(left))
    else:
        sides = (random.choices("ij", k=factor.count("@")) for _ in range(2))
    filled = (factor.replace("@", "%s") % tuple(side) for side in sides)
    return "$$" + " = ".join(weight + side for side in filled) + "$$"


def backpropagation(random, slip):
    """The gradient of two layers. With `slip`, one part of it is wrong."""
    (first, inner), (second, outer) = random.choices(list(ACTIVATIONS.items()), k=2)
    equations = {"z": "A x", "h": first.replace("#", "z"), "o": "A h + y"}
    is_assumed = random.random() < 0.5
    lines = [r"let z, h, o \in \mathbb{R}^d"] if is_assumed else []
    keyword = "assume" if is_assumed else "define"
    lines += [f"{keyword} {name} = {value}" for name, value in equations.items()]
    lines.append(rf"define J = y^\top ({second.replace('#', 'o')})")
    error = rf"(y \odot ({outer.replace('#', 'h' if slip == 0 else 'o')}))"
    transposed, at = "A" if slip == 1 else r"A^\top", "x" if slip == 2 else "z"
    step = rf"\pd{{J}}{{z}} = ({transposed} {error}) \odot ({inner.replace('#', at)})"
    return "".join(f"% vml: {line}\n" for line in lines) + f"$${step}$$"


def verdict(text):
    [step] = read_text(DECLARATIONS + text).steps
    assert step.relation is not None, step.reason
    assert not step.reason
    is_proved = attempt_proof(step.relation, step.assumptions).uses is not None
    evidence = Refuter().spot_check(step)
    assert not (is_proved and evidence.counterexample), f"falsely proved: {text}"
    return "proved" if is_proved else "refuted" if evidence.counterexample else "open"


def hunt(count):
    random = Random(0)
    return Counter(verdict(entries(random)) for _ in range(count))


def test_no_step_about_entries_is_both_proved_and_refuted():
    verdicts = hunt(100)
    assert min(verdicts["proved"], verdicts["refuted"]) >= 15, verdicts


@pytest.mark.parametrize("seed", range(1, 7))
def test_backpropagation_is_proved_unless_it_has_a_slip(seed):
    assert verdict(backpropagation(Random(seed), None)) == "proved"
    assert verdict(backpropagation(Random(seed), seed % 3)) == "refuted"


def rows_and_columns_sorted_apart(label, places):
    return label, sorted(places[::2]) + sorted(places[1::2])


def without_own_places(label, places):
    return label, list(places[3:])


@pytest.mark.parametrize("fault", [rows_and_columns_sorted_apart, without_own_places])
def test_the_hunt_exposes_a_fault_in_calls(monkeypatch, fault):
    monkeypatch.setattr(algebra, "_with_sorted_partials", fault)
    with pytest.raises(AssertionError, match="falsely proved"):
        hunt(400)


def test_the_hunt_exposes_indices_that_are_equated_where_they_differ(monkeypatch):
    def in_every_term(self, body):
        names = sorted(name for name in body.free if name in self.indices.spans)
        return self.substitute_unchecked(body, dict.fromkeys(names, (names[0], 0)))

    monkeypatch.setattr(algebra.Algebra, "rigidly_settled", in_every_term)
    with pytest.raises(AssertionError, match="falsely proved"):
        hunt(400)
