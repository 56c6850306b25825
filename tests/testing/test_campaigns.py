"""Time budgets, interruptions, lost workers and Dask."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest
from dask_cluster import Cluster, wait_until
from hypothesis import strategies as st
from theorem_files import below, toy, write

from verifiedml.reporting import ClaimResult, Report
from verifiedml.testing import claim
from verifiedml.testing.campaign import Campaign
from verifiedml.testing.rounds import ClaimRound, RoundOutcome, run_round
from verifiedml.testing.suite import Selection
from verifiedml.testing.tally import ClaimTally, Seen

WAIT = "import os, pathlib, time\n"


def declared(function, values, **more):
    instances = st.fixed_dictionaries({"m": st.booleans(), "n": values})
    return claim("toy", instances=instances, examples=20, cross_check=False, **more)(function)


def campaign_of(one, rounds):
    """The report after so many rounds, or when nothing is left to do."""
    campaign = Campaign(Selection({one.id: one}), budget=3600, jobs=1)
    with closing(campaign.run()) as running:
        for _ in zip(range(rounds), running, strict=False):
            pass
    return campaign.report(), campaign.rounds


@pytest.mark.parametrize("largest", [40, 10**12])
def test_rounds_add_only_the_instances_that_are_new(largest):
    seen = set()

    def record(check, m, n):
        seen.add((m, n))
        check.true(True, "fine")

    one = declared(record, st.integers(0, largest), pinned=[{"n": 0, "m": False}])
    report, _ = campaign_of(one, 8)
    assert report.ok
    assert 40 < report.results[0].instances == len(seen)


def test_a_finite_domain_ends_the_campaign():
    report, rounds = campaign_of(declared(lambda check, m, n: check.true(True, ""), st.none()), 99)
    assert (report.ok, report.results[0].instances, rounds) == (True, 2, 2)
    assert "Nothing new was left to draw for toy" in report.notes[0]


def test_a_later_round_can_refute():
    seen = set()

    def tires(check, m, n):
        check.true(len(seen) < 50 or n in seen, "it is early")
        seen.add(n)

    report, rounds = campaign_of(declared(tires, st.integers(0)), 99)
    (result,) = report.results
    assert (result.verdict, report.complete) == ("refuted", True)
    assert 2 < rounds < 99
    assert json.loads(result.replay.split("'")[1]) == result.witness


def test_only_the_first_round_decides_whether_there_is_evidence_enough():
    never = declared(lambda check, m, n: None, st.integers(0, 10**9).filter(lambda n: False))
    thin = run_round(never, ClaimRound("toy", 0, None, number=1))
    crashed = RoundOutcome(
        ClaimResult(id="toy", verdict="unsupported", message="the strategy raised")
    )
    good = RoundOutcome(ClaimResult(id="toy", verdict="tested"))
    for outcomes, ok in [((good, thin), True), ((thin, good), False), ((good, crashed), False)]:
        tally = ClaimTally(Seen())
        for number in (1, 0):
            tally.add(number, outcomes[number])
        assert tally.result().ok == ok


def test_a_claim_is_not_reported_before_its_first_round():
    tally = ClaimTally(Seen())
    tally.add(1, RoundOutcome(ClaimResult(id="toy", verdict="tested", instances=5)))
    assert tally.result() is None


def test_a_spent_budget_still_runs_every_claim(cli, tmp_path):
    write(tmp_path / "a.py", toy("a"), toy("b", name="b"))
    done = cli("verify", "a.py", "--budget", "0.000001s")
    assert done.returncode == 0
    assert "2 rounds" in done.stdout


def start(folder, *arguments):
    command = [sys.executable, "-m", "verifiedml", "verify", *arguments, "--json", "r.json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=folder, text=True, start_new_session=True, **pipes)


def finish(process, folder):
    _, errors = process.communicate(timeout=120)
    assert "Traceback" not in errors, errors
    return Report.from_json((folder / "r.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(("jobs", "ending"), [("1", signal.SIGINT), ("2", signal.SIGTERM)])
def test_an_interrupted_run_keeps_its_results(tmp_path, jobs, ending):
    stuck = "pathlib.Path('stuck').touch(); time.sleep(600)"
    write(tmp_path / "a.py", WAIT, toy("quick"), toy("slow", stuck, name="slow"))
    process = start(tmp_path, "a.py", "--jobs", jobs, "--junit", "r.xml")
    assert "quick: tested" in process.stderr.readline()
    wait_until((tmp_path / "stuck").exists)
    os.killpg(process.pid, ending)
    report = finish(process, tmp_path)
    assert process.returncode == 128 + ending
    assert [(result.id, result.ok) for result in report.results] == [("quick", True)]
    assert (report.complete, report.ok) == (False, False)
    assert report.notes == ("The run was interrupted.", "Not finished: slow.")
    assert "interrupted" in (tmp_path / "r.xml").read_text()


def test_a_claim_that_kills_its_process_fails_alone(tmp_path):
    write(tmp_path / "a.py", WAIT, toy("deadly", "os._exit(0)"), toy("fine", name="fine"))
    process = start(tmp_path, "a.py", "--jobs", "2")
    report = finish(process, tmp_path)
    assert (process.returncode, report.complete) == (1, False)
    assert [result.verdict for result in report.results] == ["unsupported", "tested"]
    assert "exited with status 0, 3 times" in report.results[0].message


def test_a_cluster_without_the_users_files_loses_a_worker_and_then_all(tmp_path):
    pytest.importorskip("distributed")
    project, marks = tmp_path / "project", tmp_path / "marks"
    marks.mkdir()
    helper = f"""
        marks = pathlib.Path({str(marks)!r})
        def pause():
            while not (marks / "go").exists():
                (marks / str(os.getppid())).touch()
                time.sleep(0.05)
        """
    write(project / "helper.py", helper, head=WAIT)
    slow = toy("slow", "helper.pause(); check.true(True, 'fine')", name="slow")
    write(project / "a.py", "import helper\n", slow, toy("false", below(7)))
    write(project / "a.tex", "% vml: let x \\in \\mathbb{R}\n\\[ x^2 \\geq 0 \\]", head="")

    with closing(Cluster(tmp_path / "cluster")) as cluster:
        arguments = ["project/a.py", "--scheduler", cluster.address]
        process = start(tmp_path, *arguments, "erratum/three-point-svm")
        wait_until(lambda: cluster.tasks_waiting() > 0)
        sources = {file: file.read_bytes() for file in project.glob("*.py")}
        for file in sources:
            file.unlink()
        workers = {str(cluster.add_worker().pid): cluster.workers[-1] for _ in range(2)}
        wait_until(lambda: list(marks.iterdir()))
        workers[next(marks.iterdir()).name].kill()
        wait_until(lambda: len(list(marks.iterdir())) == 2)
        (marks / "go").touch()
        report = finish(process, tmp_path)
        assert (process.returncode, report.complete) == (1, True)
        assert [(result.verdict, result.ok) for result in report.results] == [
            ("tested", True),
            ("refuted", False),
            ("refuted", True),
        ]
        assert [step.verdict for step in report.results[0].steps] == ["proved"]
        assert len(list(tmp_path.glob(".verifiedml/witnesses/false-*/*.json"))) == 1

        for file, source in sources.items():
            file.write_bytes(source)
        process = start(tmp_path, "project/a.py::slow", *arguments[1:], "--budget", "1h")
        assert "slow: tested" in process.stderr.readline()
        cluster.scheduler.kill()
        report = finish(process, tmp_path)
        assert (process.returncode, report.complete, report.results[0].ok) == (2, False, True)
        assert "was lost" in report.notes[0]
