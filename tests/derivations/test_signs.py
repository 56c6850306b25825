"""The kernel's rule of signs, against every case of a small family."""

import operator
from itertools import product

from verifiedml.derivations.core.kernel import Theory
from verifiedml.derivations.core.polynomials import constant

ORDERS = {"=": operator.eq, "≥": operator.ge, ">": operator.gt, "≠": operator.ne}
SIGNS = -1, 0, 1


def test_a_multiple_of_a_premise_proves_only_what_follows():
    proved = 0
    for given, wanted, ratio, square, shift in product(ORDERS, ORDERS, (-2, 2), SIGNS, SIGNS):
        theory = Theory()
        x, y = (theory.algebra.variable((name,), ()) for name in "xy")
        premise = theory.record(x - constant(1), given, [], "a premise")
        rest = theory.algebra.times(y, y).scaled(square) + constant(shift)
        goal = theory.invariant.admit(premise.polynomial.scaled(ratio) + rest)
        if theory.kernel.by_signs(goal, wanted, [premise]):
            proved += 1
            for gap, value in product((-9, -0.5, -0.1, 0, 0.1, 0.5, 9), (0, 1, 9)):
                holds = ORDERS[wanted](ratio * gap + square * value**2 + shift, 0)
                assert holds or not ORDERS[given](gap, 0), (given, wanted, ratio, square, shift)
    assert proved >= 20
