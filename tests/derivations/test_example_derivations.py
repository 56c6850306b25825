"""Whole derivations, and mistakes of the kinds that readers report. A twin is a wrong step."""

import pickle
from pathlib import Path

import pytest

import verifiedml as vml
from verifiedml.derivations.judging import attempt_proof
from verifiedml.derivations.reading import read
from verifiedml.derivations.scheduling import first_results
from verifiedml.reporting.wording import finding

HERE = Path(__file__).parent
FILES = sorted([*HERE.glob("errata/*.tex"), *HERE.parents[1].glob("examples/derivations/*.tex")])

RATES = {
    "gradient-descent-smooth": ["small-gradient"],
    "gradient-descent-convex": ["one-step", "average", "last-iterate"],
    "gradient-descent-strongly-convex": ["linear-rate", "gap"],
    "sgd": ["mean-gap", "rate"],
}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_the_steps_are_proved_and_the_twins_refuted(path):
    results = vml.check(path, require="proved").results
    assert [finding(each) for each in results if not each.ok or each.skipped > each.given] == []
    assert {"proved", "refuted"} <= {result.verdict for result in results}
    whole = {each.theorem for each in results if each.verdict == "proved"}
    assert whole.issuperset(RATES.get(path.stem, ()))

    refuted = {(each.line, each.statement) for each in results if each.verdict == "refuted"}
    twins = [step for step in read(path).steps if (step.line, step.text) in refuted]
    accepted = [s.line for s in twins if attempt_proof(s.relation, s.assumptions).uses is not None]
    assert accepted == [], "the prover alone accepts a twin"


def test_a_sequence_without_an_end_stays_so_in_a_worker():
    (path,) = (each for each in FILES if each.stem == "linear-convergence")
    steps = pickle.loads(pickle.dumps(read(path).steps))
    verdicts = [result.verdict for result in first_results(steps, seed=0, jobs=1)]
    assert verdicts == [result.verdict for result in first_results(read(path).steps, 0, 1)]
    assert "proved" in verdicts
