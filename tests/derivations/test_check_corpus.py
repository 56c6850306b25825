"""The verdicts on derivations whose truth is known. A twin is a step marked `expect refuted`."""

from pathlib import Path

import pytest

import verifiedml as vml
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.reading import read
from verifiedml.reporting.wording import finding

HERE = Path(__file__).parent
CORPUS = sorted(HERE.glob("corpus/*.tex"))
# How many true steps of a file may be only tested.
UNPROVED = {
    "held_out_gradient_descent.tex": 1,
    "held_out_softmax.tex": 1,
    "held_out_variance.tex": 2,
    "kernels.tex": 1,
    "variance.tex": 1,
}


def name(path):
    return path.name


@pytest.mark.parametrize("path", CORPUS, ids=name)
def test_twins_are_refuted_and_true_steps_proved(path):
    results = vml.check(path).results
    assert [finding(result) for result in results if not result.ok or result.skipped] == []
    tested = [finding(result) for result in results if result.verdict == "tested"]
    assert len(tested) <= UNPROVED.get(path.name, 0), "\n".join(tested)
    twins = [step.expect_refuted for step in read(path).steps]
    assert [result.verdict == "refuted" for result in results] == twins


def test_nine_in_ten_true_steps_must_be_proved():
    true_steps = sum(not step.expect_refuted for path in CORPUS for step in read(path).steps)
    assert true_steps > 0
    assert sum(UNPROVED.values()) <= true_steps / 10


@pytest.mark.parametrize("path", [*CORPUS, HERE / "false.tex"], ids=name)
def test_the_prover_alone_accepts_no_false_step(path):
    false = [step for step in read(path).steps if step.expect_refuted or path not in CORPUS]
    assert false
    accepted = [s.line for s in false if attempt_proof(s.relation, s.assumptions).uses is not None]
    assert accepted == []


@pytest.mark.parametrize(("file", "verdict"), [("true.tex", "proved"), ("false.tex", "refuted")])
def test_every_step_has_one_verdict(file, verdict):
    assert {result.verdict for result in vml.check(HERE / file).results} == {verdict}
