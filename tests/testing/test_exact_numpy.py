"""The integer arrays that a claim's file builds never wrap around, and numpy stays usable there."""

import math
import pickle  # noqa: F401 - for the expressions
import sys

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy import asarray, multiply
from scipy import special  # noqa: F401 - for the expressions

from verifiedml.testing import claim, run_claim

X, A = [997, 2, 850, 613, 1000, 3, 991, 777], 2**40 + 1
INSTANCE = {"x": X, "a": A, "counts": [40_000, 7], "mask": [True, False, True]}


def helper(x):
    return multiply.reduce(asarray(x) ** 3)


def verdict_of(expression, expected):
    @claim("exact/numpy", instances=st.just(INSTANCE), cross_check=False)
    def holds(check, x, a, counts, mask):
        """The expression has the expected value."""
        names = {**globals(), "x": x, "a": a, "counts": counts, "mask": mask}
        check.same(eval(expression, names), expected, expression)

    result = run_claim(holds)
    return result.verdict, result.message


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("np.prod(np.array(x) ** 2)", math.prod(X) ** 2),
        ("(np.asarray(x) ** 2).prod()", math.prod(X) ** 2),
        ("(np.array(x, dtype=np.int64) ** 20)[0]", X[0] ** 20),
        ("helper(x.tolist())", math.prod(X) ** 3),
        ("np.prod([v * v for v in x])", math.prod(X) ** 2),
        ("np.prod([a, a])", A**2),
        ("np.prod([[a], [a]], 0)[0]", A**2),
        ("np.prod([2**63, 2**63])", 2**126),
        ("np.dot([a, 1], [a, 1])", A**2 + 1),
        ("np.power(a, 3)", A**3),
        ("np.multiply.outer([a], [a])[0, 0]", A**2),
        ("np.arange(1, 31).prod()", math.factorial(30)),
        ("np.prod(range(1, 31))", math.factorial(30)),
        ("np.linalg.matrix_power([[1, 1], [1, 1]], 80)[0, 0]", 2**79),
        ("np.polyval(x, 1000)", sum(v * 1000**k for k, v in enumerate(reversed(X)))),
        ("(np.asarray(x * 2**70) + 1)[0]", X[0] * 2**70 + 1),
        ("(mask << 70)[0]", 2**70),
        ("(~mask).sum() * 2**62 * 4", 2**64),
        ("(x > 5).sum() ** 40", 6**40),
        ("(np.array(x.view(np.ndarray), int) ** 20)[0]", X[0] ** 20),
    ],
)
def test_the_true_value_passes_and_the_wrapped_one_is_refuted(expression, expected):
    assert verdict_of(expression, expected) == ("tested", "")
    assert verdict_of(expression, (expected + 2**63) % 2**64 - 2**63)[0] == "refuted"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("np.ones(40_001)[counts].sum()", 2),
        ("special.logsumexp(counts)", 40_000),
        ("np.sqrt(np.asarray(counts))[0]", 200),
        ("x[:3][mask].tolist()", [997, 850]),
        ("(np.zeros(2, object) + 1).dtype == object", True),
        ("np.multiply(np.array([2**63], np.uint64), 2)[0]", 0),
        ("np.fromiter((v for v in x), int).sum()", sum(X)),
        ("np.add.identity", 0),
        ("pickle.loads(pickle.dumps(np)).__version__", np.__version__),
    ],
)
def test_numpy_does_all_else_as_usual(expression, expected):
    assert verdict_of(expression, expected) == ("tested", "")


def test_the_names_are_put_back_after_a_crash():
    assert verdict_of("1 / 0", 0)[0] == "unsupported"
    assert np is sys.modules["numpy"]
    assert asarray is np.asarray
