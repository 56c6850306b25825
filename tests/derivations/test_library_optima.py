"""Intermediate values, the KKT conditions and counting dimensions, each beside a wrong variant."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from flint import fmpz_mat
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog

import verifiedml as vml
from verifiedml.derivations.reading.theorems import LIBRARY

seeded = settings(derandomize=True, database=None, deadline=None, phases=[Phase.generate])
small = st.integers(-2, 2)
sizes = st.integers(1, 3)


def whole(*shape):
    return arrays(int, shape, elements=small, fill=st.nothing())


def intermediate_values(*, jump):
    @seeded
    @given(whole(5), small, small, st.fractions(0, 1, max_denominator=8))
    def holds(coefficients, a, b, share):
        def f(t):
            return np.polyval(coefficients.astype(object), t) + jump * (t > Fraction(1, 3))

        below, above = sorted(map(Fraction, (a, b)), key=f)
        c = f(below) + share * (f(above) - f(below))
        for _ in range(50):
            t = (below + above) / 2
            below, above = (t, above) if f(t) <= c else (below, t)
        assert min(a, b) <= t <= max(a, b)
        assert abs(f(t) - c) < 1e-9

    holds()


def kkt(*, sign):
    """Each loss has the slopes `left` and `right` on the two sides of a kink, and r = ½‖θ − c‖²."""

    @seeded
    @given(sizes, st.integers(1, 2), st.data())
    def holds(n, d, data):
        X, centre, kinks = data.draw(whole(n, d)), data.draw(whole(d)), data.draw(whole(n))
        left, right = np.sort(data.draw(whole(2, n)), axis=0)

        def objective(theta):
            gaps = X @ theta - kinks
            return np.where(gaps < 0, left, right) @ gaps + np.sum((theta - centre) ** 2) / 2

        # The minimiser is that of one quadratic piece, on the kinks of some of the losses.
        pieces = [centre - np.array(g) @ X for g in product(*zip(left, right, strict=True))]
        faces = [list(rows) for k in range(1, d + 1) for rows in combinations(range(n), k)]
        moved = [p - np.linalg.pinv(X[k]) @ (X[k] @ p - kinks[k]) for k in faces for p in pieces]
        theta = min(pieces + moved, key=objective)

        gaps = X @ theta - kinks
        bounds = np.c_[np.where(gaps > 1e-9, right, left), np.where(gaps < -1e-9, left, right)]
        assert linprog(np.zeros(n), A_eq=X.T, b_eq=sign * (centre - theta), bounds=bounds).success

    holds()


def counting_dimensions(*, spare):
    @seeded
    @given(sizes, sizes, st.data())
    def holds(m, n, data):
        c, rank = (
            data.draw(arrays(int, n, elements=st.integers(0, 1))),
            data.draw(st.integers(0, m)),
        )
        d = max(1, rank + int(c.sum()) + spare)
        A = data.draw(whole(m, rank)) @ data.draw(whole(rank, d))
        equations = np.vstack([A, c[:, None] * data.draw(whole(n, d))])
        basis, _ = fmpz_mat(equations.tolist()).nullspace()
        v = np.array([int(basis[j, 0]) for j in range(d)])
        assert v.any()
        assert not (equations @ v).any()

    holds()


@pytest.mark.parametrize(
    ("fact", "as_stated", "wrong"),
    [
        (intermediate_values, {"jump": 0}, {"jump": 5}),
        (kkt, {"sign": 1}, {"sign": -1}),
        (counting_dimensions, {"spare": 1}, {"spare": 0}),
    ],
)
def test_a_fact_holds_and_a_wrong_variant_does_not(fact, as_stated, wrong):
    fact(**as_stated)
    with pytest.raises(AssertionError):
        fact(**wrong)


@pytest.mark.parametrize("name", ["orthogonal-vector", "fermat"])
def test_a_theorem_of_the_library_is_proved(name):
    assert vml.check(LIBRARY / f"{name}.tex", require="proved", jobs=1).ok


@pytest.mark.parametrize(
    ("body", "claim", "is_proved"),
    [
        (r"\max(1 - a z, 0)", r"h \text{ convex}", True),
        (r"\min(1 - a z, 0)", r"h \text{ convex}", False),
        ("a z^2", r"h \text{ convex}", False),
        (r"\max(z, 0)", r"h \text{ 1-strongly convex}", False),
        ("z^2", r"h \text{ concave}", False),
        ("z^2 / z", r"h \text{ convex}", False),
        ("z", r"\operatorname{rank}(0 a) = 0", True),
        ("z", r"\operatorname{rank}(a) = 0", False),
    ],
)
def test_the_hypotheses_of_the_facts_can_be_shown(tmp_path, body, claim, is_proved):
    path = tmp_path / "paper.tex"
    path.write_text(
        f"% vml: let a, z \\in \\mathbb{{R}}\n% vml: define h(z) = {body}\n"
        f"% vml: theorem shown\n\\[ {claim} \\]\n% vml: qed\n"
    )
    assert vml.check(path, jobs=1).ok == is_proved
