"""Whole theorems: what is proved, and what an unfinished proof says."""

from pathlib import Path

import verifiedml as vml

MOVES = Path(__file__).parent / "proofs" / "moves.tex"


def test_each_move_proves_its_theorem():
    report = vml.check(MOVES, jobs=1)
    theorems = [step.verdict for step in report.steps if step.theorem]
    assert report.ok
    assert theorems == ["proved"] * 10
