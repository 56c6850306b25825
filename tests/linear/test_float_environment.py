"""Another library may have changed the floating-point mode."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from enclosing import holds, wide_holds
from float_modes import MODES, float_mode, needs_mxcsr
from oracles import exact

import verifiedml as vml
from verifiedml import linear
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.environment import departures, ieee_defaults
from verifiedml.numerics.products import Design
from verifiedml.numerics.wide import Wide

pytestmark = needs_mxcsr

_RNG = np.random.default_rng(0)
X, LABELS, W = _RNG.normal(size=(12, 3)), np.resize([1, -1], 12), [0.3, -0.7, 0.1]
SUBNORMAL, SUBNORMAL_SINGLE = 1e-310, np.array([[1e-40]], dtype=np.float32)


def subnormal_certificate():
    """The optimum is w = 1 to 13 digits, and w = 0 if X is read as zero."""
    return vml.certify(vml.Learner("ridge", lam=1e-160), [[SUBNORMAL]], [1e150], w=[0.0])


def learner(loss):
    return vml.Learner(loss, 0.3, intercept=True)


CALLS = {
    "certify": subnormal_certificate,
    "singles": lambda: vml.solve(vml.Learner("ridge", 1e-90), SUBNORMAL_SINGLE, [1.0]),
    "weights": lambda: vml.certify(vml.Learner("ridge"), [[1e150]], [1e150], [0], 0, [SUBNORMAL]),
    "ridge": lambda: vml.solve(learner("ridge"), X, LABELS),
    "svm": lambda: vml.solve(learner("svm"), X, LABELS),
    "logistic": lambda: vml.solve(learner("logistic"), X, LABELS),
    "words": lambda: str(vml.certify(vml.Learner("ridge"), [[1.0]], [0.0], [0.0])),
    "plant": lambda: vml.plant(learner("logistic"), X, LABELS, W, 0.2),
    "teach": lambda: vml.teach(learner("logistic"), W, 0.2),
    "boundary": lambda: vml.teach_boundary(learner("svm"), W, 0.2),
    "dimension": lambda: vml.teaching_dimension(vml.Learner("svm", SUBNORMAL), [1e156]),
    "bound": lambda: linear.homogeneous_bound(vml.Learner("svm"), [SUBNORMAL]),
    "nullity": lambda: linear.rank_bound(vml.Learner("svm", penalty=[SUBNORMAL, 1.0]), [0, 1]),
    "construct": lambda: linear.construct(vml.Learner("ridge"), [SUBNORMAL]),
    "kkt": lambda: linear.kkt_residuals(learner("svm"), X, LABELS, W, 0.2),
    "objective": lambda: linear.objective(learner("logistic"), X, LABELS, W, 0.2),
    "tau": lambda: (linear.tau([SUBNORMAL, 0.3]), linear.tau_inverse([SUBNORMAL, 0.2])),
    "unpickled": lambda: pickle.loads(pickle.dumps(vml.Learner("svm", SUBNORMAL))).float_lam,
}


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("flush-to-zero", ["flush-to-zero"]),
        ("denormals-are-zero", ["denormals-are-zero"]),
        ("fast-math", ["flush-to-zero", "denormals-are-zero"]),
        ("downward", ["directed rounding"]),
        ("upward", ["directed rounding"]),
        ("toward zero", ["directed rounding"]),
    ],
)
def test_a_mode_is_named_suspended_and_put_back(mode, expected):
    with float_mode(mode):
        assert departures() == expected
        with ieee_defaults():
            assert departures() == []
        assert departures() == expected
    assert departures() == []


@pytest.mark.parametrize("mode", MODES)
def test_the_mode_is_put_back_after_an_error(mode):
    with float_mode(mode):
        with pytest.raises(KeyError), ieee_defaults():
            raise KeyError
        assert departures()


def test_a_mode_that_cannot_be_reset_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert subnormal_certificate().unique
    refusal = pytest.raises(vml.Undecided, match="has set flush-to-zero, which")
    with float_mode("flush-to-zero"), refusal:
        subnormal_certificate()


@pytest.mark.filterwarnings("ignore:this solution is not proven")
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("call", CALLS)
def test_no_bit_of_a_result_depends_on_the_mode(mode, call):
    with float_mode(mode):
        result = CALLS[call]()
    assert pickle.dumps(result) == pickle.dumps(CALLS[call]())


@pytest.mark.parametrize("mode", ["fast-math", "upward"])
def test_a_mode_that_was_set_before_the_import(mode):
    """BLAS starts its threads at numpy's import, and those that hold the last rows inherit it."""
    program = f"""
from float_modes import float_mode
with float_mode({mode!r}):
    import numpy as np, verifiedml as vml
    from verifiedml.linear import TAU_MAX
    X, y = np.full((2000, 400), 1e-310), np.full(2000, 1e150)
    found = vml.certify(vml.Learner("ridge", 4e-156), X, y, np.zeros(400))
print(*found.distance, TAU_MAX)
"""
    folder = Path(__file__).parents[1]
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=folder)
    lower, upper, tau_max = map(float, printed.split())
    assert lower < 1 - 1e-12 < 1 + 1e-12 < upper  # the optimum is 1/20 in each entry
    assert tau_max == linear.TAU_MAX


@pytest.mark.parametrize("mode", MODES)
class TestProductsInAnotherMode:
    """Only the matrix products run in the mode, as they do on a thread that inherited it."""

    @pytest.fixture(autouse=True)
    def _products_in_mode(self, mode):
        class Foreign(np.ndarray):
            def __array_ufunc__(self, ufunc, method, *inputs, **options):
                inputs = [np.asarray(value) for value in inputs]
                if "out" in options:
                    options["out"] = tuple(map(np.asarray, options["out"]))
                if ufunc is not np.matmul:
                    result = getattr(ufunc, method)(*inputs, **options)
                    return result.view(Foreign) if np.ndim(result) == 2 else result
                left, right = np.atleast_2d(inputs[0]), inputs[1].reshape(len(inputs[1]), -1)
                with float_mode(mode):  # term by term, the order that errs most
                    total = np.cumsum(left[:, :, None] * right, axis=1)[:, -1]
                return total.reshape(inputs[0].shape[:-1] + inputs[1].shape[1:])

        self.foreign = lambda values: np.array(values).view(Foreign)

    @pytest.mark.parametrize(
        ("row", "column"),
        [
            ([SUBNORMAL], [1e300]),
            ([1e300], [SUBNORMAL]),
            ([1.0] + [1e-30] * 200, [1.0] * 201),
            ([1.0] + [1.99 * 2.0**-53] * 200, [1.0] * 201),
            ([1 - 2.0**-53] * 201, [1.0] + [1e-30] * 200),
            ([1e155, 1e155, -1e155], [1.5e153] * 3),
        ],
    )
    def test_a_product(self, row, column):
        truth, design = exact(row) @ exact(column), Design(self.foreign([row]))
        with np.errstate(all="ignore"):
            products = [
                Ball(self.foreign([row])) @ Ball(np.array(column)),
                design.times(Ball(np.append(column, 0))),
                design.times_accurately(Wide(np.append(column, 0)), 1).ball,
            ]
        for ball in products:
            assert not np.isfinite(ball.rad).all() or holds(ball, truth)

    def test_sums_over_rows(self):
        column = np.append(1.0, np.full(300, 1e-15))
        design = Design(self.foreign(column[:, None]))
        rows = exact(np.column_stack([column, np.ones(301)]))
        assert holds(design.gram_ball(np.ones(301)), rows.T @ rows)
        assert wide_holds(design.transposed_times(Wide(column), 1), exact(column) @ rows)
