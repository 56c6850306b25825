"""Work is counted wherever it is spent, and z3 is kept from what it cannot be stopped in."""

from itertools import count

import pytest
import z3
from flint import fmpq
from test_refuter import step

from verifiedml.derivations import judging, stalling
from verifiedml.derivations.core import arithmetic
from verifiedml.derivations.refuter.budget import Budget, Exhausted
from verifiedml.derivations.refuter.classes.extremes import every_point


@pytest.mark.parametrize(
    ("term", "answer"), [("(+ x (* (/ 1.0 2.0) y))", z3.unsat), ("(* x y)", z3.unknown)]
)
def test_the_general_solver_takes_only_linear_queries(term, answer):
    solver = arithmetic._solver("smt", z3.Context())
    unknowns = "(declare-const x Real) (declare-const y Real)"
    solver.from_string(f"{unknowns} (assert (> x 0.0)) (assert (> y 0.0)) (assert (< {term} 0.0))")
    assert solver.check() == answer


@pytest.mark.parametrize(("seconds", "answer"), [(0.1, z3.unsat), (1.0, None)])
def test_only_processor_time_makes_a_stall(monkeypatch, seconds, answer):
    answers, clock = iter([z3.unknown, z3.unknown, z3.unsat]), count(0, seconds)
    monkeypatch.setattr(z3.Solver, "check", lambda _: next(answers))
    monkeypatch.setattr(z3.Solver, "reason_unknown", lambda _: "timeout")
    monkeypatch.setattr(stalling.time, "thread_time", lambda: next(clock))
    assert stalling.answer_unless_stalled(z3.Solver()) is answer


def test_plans_and_inductions_share_one_limit(monkeypatch):
    allowed = []

    def use_it_all(claim, cuts, rewrite, work):
        allowed.append(work)
        return judging.Attempt(None, "the work limit was reached", work=work)

    monkeypatch.setattr(judging, "_follow_plan", use_it_all)
    hard = step(r"\sum_{i=1}^n a_i \le n", "a_{i+1} = a_i^2 for i = 1..n-1")
    assert judging.attempt_proof(hard.relation, hard.assumptions, 12_000).uses is None
    assert len(allowed) > 2
    assert sum(allowed) == 18_000


def test_arithmetic_at_every_point_is_paid_for():
    x = sum(every_point([fmpq(0)], [fmpq(0)] * 20, Budget(1_000)), fmpq(1))
    with pytest.raises(Exhausted):
        x * x
