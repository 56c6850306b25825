import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import verifiedml as vml
from verifiedml import cli as command
from verifiedml import multiclass
from verifiedml.reporting import ClaimResult, Report, markdown
from verifiedml.reporting.files import write_atomically
from verifiedml.testing import suite

STORED = Path(__file__).parents[1] / "stored"


def test_a_run_on_two_processes_writes_every_report(cli, tmp_path):
    done = cli(
        *shlex.split(
            "verify corollary-2 erratum --examples 6 --seed 3 --jobs 2 --json r.json --reports out"
        )
    )
    assert done.returncode == 0
    assert "1 proved, 6 refuted as expected (seed 3)." in done.stdout
    assert "[7/7]" in done.stderr
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["format"], report["seed"]) == (1, 3)
    assert report["versions"]["verifiedml"] == vml.__version__
    first = report["results"][0]
    assert (first["id"], first["verdict"]) == ("teaching/corollary-2", "proved")
    assert first["instances"] >= first["cross_checked"] >= 3
    assert first["seconds"] > 0
    assert "erratum/three-point-svm" in (tmp_path / "out/errata.md").read_text(encoding="utf-8")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "r.json"]


def test_list(cli):
    done = cli("verify", "--list", "MCBoost/")
    listed = [line.split()[0] for line in done.stdout.splitlines()[2:]]
    assert done.returncode == 0
    assert listed == [id for id in suite.shipped_claims() if id.startswith("mcboost/")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mcboost/margin-bnd"], "nearest are mcboost/margin-bound"),
        (["erratum", ""], "no claim matches"),
        (["--examples", "0"], "--examples"),
        (["--replay", "{}"], "one claim"),
        (["theorem-1", "--replay", "{"], "not a JSON object"),
        (["theorem-1", "--replay", '{"x": 1}'], "not an instance of teaching/theorem-1"),
        (["--list", "--json", "r.json"], "runs nothing"),
        (["--json", "lemma.py"], "would replace the source"),
        (["--budget", "soon"], "a time such as"),
    ],
)
def test_wrong_usage(cli, arguments, cause):
    done = cli("verify", *arguments)
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_failure_exits_1_and_prints_a_command_that_replays_it(monkeypatch, capsys, tmp_path):
    def run(arguments):
        monkeypatch.setattr(sys, "argv", arguments)
        with pytest.raises(SystemExit) as exit:
            command.main()
        return exit.value.code, capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", {})
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.MonkeyPatch.context() as fault:
        fault.setattr(multiclass, "distance_bound", lambda classes: 4.0)
        status, output = run(["verifiedml", "verify", "simplex-optimality"])
        assert status == 1
        assert "Instance:\n  rotation = [[" in output
        replay = shlex.split(output.split("Replay:\n")[1].splitlines()[0])
        assert run(replay)[0] == 1
    assert run(replay)[0] == 0


def test_importing_loads_nothing_heavy():
    code = "import sys, verifiedml, verifiedml.testing.plugin, verifiedml.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "scipy", "cvxpy", "hypothesis", "flint"} & set(loaded)


def test_pytest_collects_a_claim_and_shows_its_failure(pytester):
    pytester.makepyfile(
        """
        from hypothesis import strategies as st
        from verifiedml.testing import claim

        @claim("toy/small", paper="", source="", instances=st.builds(dict, n=st.integers(0)))
        def small(check, n):
            check.cvxpy.at_most(n, 10, 0, "n is small", scale=1)
        """
    )
    result = pytester.runpytest_subprocess("--vml-seed", "5", "--vml-examples", "50")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*toy/small is refuted*", "*n = 11"])
    _, *replay = shlex.split(result.stdout.get_lines_after("Replay:")[0])
    pytester.runpytest_subprocess(*replay).stdout.fnmatch_lines(["*got 11*"])


def test_a_report_of_nothing_is_not_ok():
    assert not Report((), seed=0).ok


def holds_all_of(now, stored):
    if isinstance(stored, dict):
        return all(holds_all_of(now[name], value) for name, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds_all_of, now, stored))
    return now == stored


def test_a_stored_report_opens_whole():
    text = (STORED / "report-format-1.json").read_text(encoding="utf-8")
    assert holds_all_of(json.loads(Report.from_json(text).to_json()), json.loads(text))
    with pytest.raises(vml.InvalidInput, match="its format is 2"):
        Report.from_json(text.replace('"format": 1', '"format": 2'))


def test_text_stays_text_in_markdown():
    result = ClaimResult(id="a|b", verdict="tested", statement="<script>[x](y) *w*")
    page = markdown.verification_page(Report((result,), seed=0))
    assert r"| a\|b |" in page
    assert r"\<script\>\[x\](y) \*w\*" in page


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    def interrupted():
        yield "half"
        raise KeyboardInterrupt

    path = tmp_path / "report"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_atomically(path, interrupted())
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]
