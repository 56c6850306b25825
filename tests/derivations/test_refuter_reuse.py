"""Reusing the value of a part changes neither a value nor the work that is charged."""

from random import Random

import pytest
from flint import fmpq

from verifiedml.derivations.reading import read
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.evaluation import Evaluator
from verifiedml.derivations.refuter.reuse import evaluator_for
from verifiedml.derivations.refuter.structure import mentions

DECLARATIONS = r"""
% vml: size n
% vml: let a, b \in \mathbb{R}
% vml: let x_i \in \mathbb{R} for i = 1..n
% vml: define R = a^2 + 3a
% vml: define f(t) = (t + b)^2 + R
"""


@pytest.mark.parametrize(
    "formula",
    [
        "f(a) + f(b) + f(f(1))",
        r"\sum_{i=1}^n (x_i^2 + 2 x_i) \cdot R + \sum_{i=1}^n (i + 1)^2 + (n + 1)^2",
        r"R + \frac{\partial R}{\partial a} + \frac{\partial^2 R}{\partial a^2}",
        r"\left. R \right|_{a = b} + R",
    ],
)
def test_one_value_at_a_time_changes(formula, tmp_path):
    (tmp_path / "a.tex").write_text(rf"{DECLARATIONS} \[ {formula} = 0 \]")
    relation = read(tmp_path / "a.tex").steps[0].relation
    found, rng = mentions(relation), Random(0)
    members = [
        (symbol, place)
        for symbol in found.unknowns
        for place in ([(1,), (2,), (3,)] if symbol.family else [()])
    ]
    values = {member: [fmpq(1)] for member in members}
    shared, plain = Budget(10**6), Budget(10**6)
    for _ in range(60):
        values[rng.choice(members)] = [fmpq(rng.randint(-9, 9), 2)]
        indices = dict.fromkeys(found.variables, rng.randint(2, 3))
        evaluator = evaluator_for(relation, values, shared)
        expected = Evaluator(values, plain).value(relation.left, indices)
        assert evaluator.value(relation.left, indices) == expected
        assert shared.left == plain.left
    assert type(evaluator) is not Evaluator
