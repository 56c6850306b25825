"""The refuter's enclosures of long sums and its closed forms, against plain ball arithmetic."""

import operator
from random import Random

import pytest
from flint import arb, ctx, fmpq
from test_refuter import step

from verifiedml.derivations.refuter import closed_forms, evaluation, scalars
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.closed_forms import lift
from verifiedml.derivations.refuter.operators.exp import exp
from verifiedml.derivations.refuter.operators.log import log
from verifiedml.derivations.refuter.powers import power
from verifiedml.derivations.refuter.scalars import Indeterminate, OutsideDomain
from verifiedml.derivations.refuter.structure import mentions


@pytest.fixture(autouse=True)
def precision():
    with ctx.workprec(256):
        yield


def left_side(display, n, work=10**7):
    relation = step(f"{display} = 0").relation
    indices = dict.fromkeys(mentions(relation).variables, n)
    [value] = evaluation.Evaluator({}, Budget(work)).value(relation.left, indices)
    return arb(value)


@pytest.mark.parametrize(
    "display",
    [
        r"\sum_{i=1}^n \frac{1}{i}",
        r"\sum_{i=1}^n \frac{1}{\sqrt{n - i + 1}}",
        r"\sum_{i=1}^n \frac{1}{2i - 1501}",
        r"\sum_{i=1}^n (i - 700)^{17}",
        r"\sum_{i=1}^n (|i - 600.5| + \min(i, 900))",
        r"\sum_{i=1}^n e^{-(i - 777)^2}",
        r"\sum_{i=1}^n \frac{\log i}{i^{3/2}}",
        r"\sum_{i=1}^n (-1)^i i",
        r"\sum_{i=1}^n 0.999^i",
        r"\sum_{\substack{i=1 \\ i \neq 500}}^n \frac{1}{(i - 500)^2}",
        r"\sum_{\substack{i=1 \\ i > 40 \\ i \le n - 3}}^n i",
        r"\prod_{i=1}^n (1 + \frac{1}{i^2})",
    ],
)
def test_an_enclosure_holds_the_sum_of_the_terms_and_is_tight(display, monkeypatch):
    enclosure = left_side(display, 1501)
    monkeypatch.setattr(evaluation, "_MAX_TERMS_ADDED", 10**9)
    added = left_side(display, 1501)
    assert enclosure.overlaps(added)
    assert enclosure.rad() < 1e-8 * (1 + abs(added))


def test_a_sum_of_a_trillion_terms_takes_little_work():
    enclosure = left_side(r"\sum_{i=1}^n \frac{1}{i}", 10**12, work=30_000)
    assert enclosure.contains(arb(10**12 + 1).digamma() + arb.const_euler())
    assert enclosure.rad() < 1e-8


def test_an_enclosure_does_not_pass_over_a_pole():
    with pytest.raises(evaluation.Undefined):
        left_side(r"\sum_{i=1}^n \frac{1}{i - 123456}", 10**9)


def test_a_product_with_a_negative_factor_is_not_called_undefined():
    with pytest.raises(Indeterminate):
        left_side(r"\prod_{i=1}^n (i - 2.5)", 2000)


def random_pair(rng, depth):
    """One number, as a closed form and in plain arithmetic."""
    if depth == 0:
        value = fmpq(rng.randint(-3, 12), rng.choice((1, 1, 2, 3)))
        return (closed_forms.PI, arb.pi()) if rng.random() < 0.1 else (lift(value), value)
    operands = [random_pair(rng, rng.randrange(depth)), random_pair(rng, depth - 1)]
    if rng.random() < 0.45:
        function = rng.choice((operator.add, operator.sub, operator.mul))
        return tuple(map(function, *operands))
    exponent = rng.choice((fmpq(1, 2), fmpq(-1, 2), fmpq(2, 3), fmpq(2), fmpq(-1)))
    functions = exp, log, scalars.absolute, lambda x: power(x, exponent)
    return tuple(map(rng.choice(functions), operands[1]))


def test_a_closed_form_has_the_value_of_its_expression():
    rng, compared = Random(0), 0
    for _ in range(2500):
        try:
            form, plain = random_pair(rng, rng.randint(2, 5))
        except (OutsideDomain, Indeterminate):
            continue
        assert lift(form).ball().overlaps(arb(plain))
        compared += lift(form).ball().rad() < 1e-30
    assert compared > 1000
