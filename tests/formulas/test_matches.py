"""`matches` passes right code, and says what is wrong with the rest."""

import functools
import json
import math
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from implementations import RIGHT
from scipy import special

from verifiedml.errors import InvalidInput
from verifiedml.testing import matches, replay_claim, run_claim

PAPER = Path(__file__).with_name("paper.tex")


def run(label, function, examples=25, **options):
    return run_claim(matches(PAPER, label, **options)(function), examples=examples)


def scaled(function, factor):
    return functools.wraps(function)(lambda **arguments: function(**arguments) * factor)


@pytest.mark.parametrize("label", RIGHT)
def test_right_code_passes_and_an_error_of_one_in_a_million_does_not(label):
    result = run(label, RIGHT[label])
    assert result.verdict == "tested", result.message
    assert run(label, scaled(RIGHT[label], 1 + 1e-6), examples=100).verdict == "refuted"


def test_a_confusion_of_sizes_shrinks_and_replays():
    claim = matches(PAPER, "mse")(lambda X, y, w: np.sum((X @ w - y) ** 2) / len(w))
    result = run_claim(claim)
    assert result.verdict == "refuted"
    assert sorted(np.shape(result.witness["X"])) == [1, 2]
    assert replay_claim(claim, json.dumps(result.witness)).verdict == "refuted"


def test_instances_meet_the_assumptions_and_their_sizes_differ():
    seen = []

    def spy(a, b, C):
        seen.append((a, b))
        return RIGHT["transport"](a, b, C)

    assert run("transport", spy).ok
    for a, b in seen:
        assert len(a) != len(b)
        assert min(*a, *b) > 0
        assert (a.sum(), b.sum()) == pytest.approx((1, 1), abs=1e-14)


def test_a_point_just_past_a_jump_of_an_assumption_is_set_aside(tmp_path):
    paper = tmp_path / "paper.tex"
    directives = "size n", r"let t \in \mathbb{R}_{>0}", r"assume n = \lceil t \rceil"
    lines = *(f"% vml: {each}" for each in directives), r"\[ s = t / n \label{share} \]"
    paper.write_text("\n".join(lines))
    claim = matches(paper, "share")(lambda t, n: t / math.ceil(t))
    verdicts = [replay_claim(claim, json.dumps({"t": t, "n": 2})).verdict for t in (2, 2 + 2**-51)]
    assert verdicts == ["tested", "unsupported"]


def test_a_misprint_in_the_document_is_told_from_a_fault_of_the_code():
    result = run("misprint", lambda X, y, w, lam: X.T @ (X @ w - y) + 2 * lam * w)
    assert result.verdict == "refuted"
    assert "the formula's own sides differ" in result.message


@pytest.mark.parametrize(
    ("label", "naive"),
    [
        ("lse", lambda v: np.log(np.exp(v).sum())),
        ("softmax", lambda v: np.exp(v) / np.exp(v).sum()),
        ("sigmoid", lambda t: 1 / (1 + math.exp(-t))),
    ],
)
def test_overflow_is_a_finding_of_its_own(label, naive):
    result = run(label, naive, examples=100)
    assert result.verdict == "refuted"
    assert result.message.startswith("overflow: ")
    assert "on the way" in result.message


def test_the_tolerance_follows_the_dtype():
    def single(v):
        assert v.dtype == np.float32
        return special.softmax(v)

    assert run("softmax", single, dtype=np.float32).ok
    assert run("softmax", scaled(single, 1.001), dtype="float32").verdict == "refuted"
    # A double that has passed through single precision has lost digits that it claims to have.
    assert not run("softmax", lambda v: special.softmax(v).astype("f4").astype(float)).ok


def test_several_equations_are_a_tuple():
    assert run("moments", lambda y: (y.mean(), np.mean(y**2))).ok
    assert run("moments", lambda y: (y.mean(), y.var())).verdict == "refuted"
    assert "return a tuple" in run("moments", lambda y: y.mean()).message


@pytest.mark.parametrize(
    ("label", "wrong", "words"),
    [
        ("softmax", lambda v: special.softmax(v)[:1], "got shape"),
        ("softmax", lambda v: None, "must be real numbers"),
        ("lse", lambda v: math.nan, "got nan"),
        ("prox", lambda v, lam: v * (np.abs(v) > lam), "which is worse by"),
        ("isotonic-st", lambda v: v, "breaks the condition"),
        ("isotonic-dots", lambda v: np.sort(v), "which is worse by"),
        ("transport", lambda a, b, C: np.outer(a, b), "which is worse by"),
        ("softmax", lambda v: special.softmax(v).astype("f4"), "the result is of float32"),
        ("hard", lambda v, lam: v * (np.abs(v) >= lam), "expected 0"),
        ("normalize", lambda v: v / (np.linalg.norm(v) or 1), "expected"),
        ("clip", lambda lam: lam, "expected 65504"),
        ("largest", lambda v: np.argmax(v), "counts as in the document"),
    ],
)
def test_wrong_results(label, wrong, words):
    result = run(label, wrong, examples=100)
    assert result.verdict == "refuted"
    assert words in result.message


@pytest.mark.parametrize(
    ("label", "function", "words"),
    [
        ("gradient", lambda X, y, w: 0, r"no parameter for lam \(\\lambda\)"),
        ("gradient", lambda X, y, w, alpha: 0, "parameter alpha is no symbol.*takes X, y, w, lam"),
        ("gradient", lambda X, y, w, lam, lambda_: 0, "both lam and lambda_"),
        ("gradient", lambda L, X, y, w, lam: 0, "defined by a formula"),
        ("gradiant", lambda w: 0, "no formula has the label 'gradiant'; the nearest are gradient"),
    ],
)
def test_what_has_no_partner_is_named(label, function, words):
    with pytest.raises(InvalidInput, match=words):
        matches(PAPER, label)(function)


def test_a_parameter_with_a_default_needs_no_partner_and_the_function_can_still_be_called():
    claim = matches(PAPER, "variance")(lambda y, ddof=0: np.var(y, ddof=ddof))
    assert run_claim(claim, examples=10).ok
    assert claim([0, 2], ddof=1) == 2


def test_options_and_fixed_arguments_are_left_alone():
    assert run("variance", lambda y, lam=0: np.var(y, ddof=lam)).ok
    assert run("variance", functools.partial(lambda y, lam: np.var(y, ddof=lam), lam=0)).ok
    with pytest.raises(InvalidInput, match="no parameter for lam"):
        matches(PAPER, "prox")(functools.partial(lambda v, lam: v, lam=2))


def test_arguments_go_by_position_and_a_module_has_those_of_forward():
    class Module:
        def forward(self, X, y, unused=None, w=None):
            return np.mean((X @ w - y) ** 2)

        def __call__(self, *arguments):
            return self.forward(*arguments)

    assert run("mse", Module()).ok


def test_an_annotation_asks_for_a_tensor(monkeypatch):
    class Tensor:
        __module__ = "torch"

        def __init__(self, array):
            self.shape, self.dtype, self.tolist = array.shape, f"torch.{array.dtype}", array.tolist

    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(tensor=Tensor))

    def softmax(v: Tensor | None):
        assert type(v) is Tensor
        return Tensor(special.softmax(np.array(v.tolist())))

    assert run("softmax", softmax).ok


def test_torch():
    torch = pytest.importorskip("torch")

    def gradient(X: torch.Tensor, y: torch.Tensor, w: torch.Tensor, lam):
        loss = ((X @ w.requires_grad_() - y) ** 2).sum() / 2 + lam * w @ w / 2
        return torch.autograd.grad(loss, w, create_graph=True)[0]

    for dtype in torch.float64, torch.float32:
        assert run("gradient", gradient, dtype=dtype).ok
    assert run("gradient", scaled(gradient, 1 + 1e-6)).verdict == "refuted"
    assert "annotate" in run("lse", lambda v: torch.logsumexp(v, 0)).message


def test_jax():
    jax = pytest.importorskip("jax")

    def softmax(v: jax.Array):
        return jax.grad(jax.nn.logsumexp)(v)

    assert run("softmax", softmax).ok
    assert run("softmax", jax.grad(lambda v: jax.nn.logsumexp(v))).ok
    assert run("softmax", scaled(softmax, 1.001)).verdict == "refuted"


def test_verify_and_pytest_collect_it(cli, tmp_path, pytester):
    source = (
        "from verifiedml.testing import matches\n"
        f"@matches({str(PAPER)!r}, 'mse', examples=10)\n"
        "def mse(X, y, w): return ((X @ w - y) ** 2).mean()\n"
    )
    (tmp_path / "code.py").write_text(source)
    done = cli("verify", "code.py", "--jobs", "2", "--html", "report.html")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "mse/mse" in done.stdout
    pytester.makepyfile(test_code=source.replace("mean", "sum"))
    pytester.runpytest_subprocess().assert_outcomes(failed=1)
