"""`verifiedml audit`: modules, programs and files."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from sample_solvers import ridge

import verifiedml as vml
from verifiedml import auditing
from verifiedml.reporting import Report

TESTS = Path(__file__).parents[1]
STORED = TESTS / "stored" / "export-format-1"
EXAMPLE = ["node", str(TESTS.parent / "examples" / "solver.js")]
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
FEW = ["full-rank", "one-feature", "strong-penalty"]

MODULE = """
import numpy as np

def fit(X, y, lam):
    Z = X - X.mean(axis=0)
    w = np.linalg.solve(Z.T @ Z + {factor} * lam * np.eye(X.shape[1]), Z.T @ y)
    return w, y.mean() - X.mean(axis=0) @ w
"""


def test_from_a_finding_to_its_fix(cli, tmp_path):
    (tmp_path / "mine.py").write_text(MODULE.format(factor="len(y)"))
    done = cli("audit", "mine:fit", "--loss", "Ridge", "--json", "r.json", "--junit", "r.xml")
    assert done.returncode == 1
    assert "λ is scaled by n" in done.stdout
    report = Report.from_json((tmp_path / "r.json").read_text())
    (replay,) = (shlex.split(result.replay)[1] for result in report.results if result.replay)
    assert subprocess.run([sys.executable, tmp_path / replay]).returncode == 1

    assert (
        cli("audit", "mine.py:fit", "--loss", "ridge", "--mean-loss", "--family", "wide").returncode
        == 0
    )
    (tmp_path / "mine.py").write_text(MODULE.format(factor=1))
    assert subprocess.run([sys.executable, tmp_path / replay]).returncode == 0


def test_a_module_s_set_up_runs_where_its_solver_does(cli, tmp_path):
    package = tmp_path / "src" / "package"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("factor = 1")
    module = "import package\nfrom . import factor\npackage.factor = 2\n"
    module += MODULE.format(factor="package.factor") + "class Box:\n    fits = staticmethod(fit)"
    (package / "api.py").write_text(module)
    done = cli("audit", "src/package/api.py:Box.fits", "--loss", "ridge", "--family", "wide")
    assert "2.00 times larger" in done.stdout
    assert "calling one" not in done.stdout
    (script,) = tmp_path.glob(".verifiedml/reproducers/*")
    assert (
        b"not the optimum" in subprocess.run([sys.executable, script], capture_output=True).stderr
    )


def test_an_estimator_with_settings(cli):
    words = "audit sklearn.svm:LinearSVC --set loss=hinge --family strong-penalty"
    assert "the intercept is penalised" in cli(*words.split()).stdout
    assert cli(*words.split(), "--set", "fit_intercept=false").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "give one of"),
        ("mine --loss ridge", "MODULE:NAME"),
        ("absent:fit --loss ridge", "cannot import absent"),
        ("json:fit --loss ridge", "has no 'fit'"),
        ("--command absent-program --loss ridge", "cannot run absent-program"),
        ('--command "\'" --loss ridge', "cannot be split"),
        ("--command cat --loss ridge --timeout soon", "--timeout must be a time"),
        ("--export out --loss ridge --jobs 2", "--jobs has no effect"),
        ("--results absent results.jsonl", "results.jsonl|audit.json"),
    ],
)
def test_wrong_usage(cli, arguments, words):
    done = cli("audit", *shlex.split(arguments))
    assert done.returncode == 2
    assert any(option in done.stderr for option in words.split("|"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_keeps_the_results_and_stops_the_solver(tmp_path, stop):
    waits = "\nimport os, time\n\ndef slow(X, y, lam):\n    if X.shape[1] == 1:\n"
    waits += "        open('new', 'w').write(str(os.getpid()))\n"
    waits += "        os.rename('new', 'pid'); time.sleep(600)\n"
    (tmp_path / "mine.py").write_text(MODULE.format(factor=1) + waits + "    return fit(X, y, lam)")
    words = "-m verifiedml audit mine:slow --loss ridge --jobs 2 --json r.json"
    running = subprocess.Popen(
        [sys.executable, *words.split()],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (tmp_path / "pid").exists() and running.poll() is None:
        time.sleep(0.05)
    running.send_signal(stop)
    assert running.wait(60) == 128 + stop
    report = Report.from_json((tmp_path / "r.json").read_text())
    assert not report.complete
    assert {result.verdict for result in report.results} == {"pass"}
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@needs_node
@pytest.mark.parametrize("loss", ["ridge", "logistic"])
def test_the_javascript_example_passes(cli, loss):
    done = cli("audit", "--command", shlex.join(EXAMPLE), "--loss", loss, "--sparse", "--strict")
    assert done.returncode == 0, done.stdout


@needs_node
def test_a_program_is_diagnosed_and_reproduced(tmp_path):
    report = vml.audit(command=EXAMPLE, loss="ridge", penalty_factor=1, families=FEW)
    (found,) = (result for result in report.results if result.reproducer)
    assert found.diagnosis == "behaves as if λ were 2.00 times smaller"
    done = subprocess.run([sys.executable], input=found.reproducer.encode(), capture_output=True)
    assert b"not the optimum" in done.stderr
    assert not vml.audit(command=EXAMPLE, loss="svm", families=FEW).ok


@pytest.mark.parametrize(
    ("answer", "verdict", "words"),
    [
        ('{"w": [NaN], "b": 0}', "crashed", "NaN"),
        ('{"w": [nan], "b": 0}', "crashed", "is not JSON"),
        ('{"w": [null], "b": 0}', "crashed", "no w"),
        ('{"w": [1]}', "crashed", "no b"),
        ('{"id": "other", "w": [1], "b": 0}', "crashed", "has the id 'other'"),
        ('{"error": "out of memory"}', "crashed", "out of memory"),
        ('{"refused": "too small"}', "refused", "too small"),
        ('{"w": [0], "b": 0, "converged": false}', "unconverged", "did not converge"),
        (
            'starting\n{"level": "info"}\n{"W": [0], "B": [0], "error": 1e-9}',
            "wrong",
            "outside the tolerance",
        ),
    ],
)
def test_what_a_program_may_answer(answer, verdict, words, monkeypatch):
    monkeypatch.setattr("verifiedml.auditing.shrinking._MAX_FITS", 2)
    program = f"import sys\nfor line in sys.stdin: print({answer!r}, flush=True)"
    command = [sys.executable, "-S", "-c", program]
    (result,) = vml.audit(command=command, loss="ridge", families="one-feature").results
    assert result.verdict == verdict
    assert words in result.message


def test_a_program_that_exits_or_stays_silent(cli):
    common = "--loss", "ridge", "--family", "planted", "--timeout", "1"
    assert "exited with status 1" in cli("audit", "--command", "false", *common).stdout
    assert "flush" in cli("audit", "--command", "sleep 600", *common).stdout


def solved(folder, factor=1):
    for line in (folder / "instances.jsonl").read_text().splitlines():
        request = json.loads(line)
        weights = request["sample_weight"] and np.array(request["sample_weight"])
        w, b = ridge(np.array(request["X"]), request["y"], factor * request["lam"], weights)
        yield {"id": request["id"], "w": w.tolist(), "b": b}


def as_lines(answers):
    return "".join(json.dumps(answer) + "\n" for answer in answers)


def test_files_out_and_back(cli, tmp_path):
    assert (
        cli("audit", "--export", "out", "--loss", "ridge", "--family", ",".join(FEW)).returncode
        == 0
    )
    assert cli("audit", "--results", "out", "out/answers.jsonl", "--strict").returncode == 0
    (tmp_path / "mine.jsonl").write_text(as_lines(solved(tmp_path / "out", factor=2)))
    done = cli("audit", "--results", "out", "mine.jsonl")
    assert done.returncode == 1
    assert "2.00 times larger" in done.stdout
    assert (
        "would replace"
        in cli(*shlex.split("audit --results out mine.jsonl --json mine.jsonl")).stderr
    )
    assert "exists" in cli("audit", "--export", "out", "--loss", "svm").stderr


@pytest.mark.parametrize(
    "saved",
    [
        as_lines,
        lambda answers: (
            "\ufeffMy results\r\n\r\n" + as_lines(answers[::-1]).replace("\n", "\r\n\r\n")
        ),
        json.dumps,
        lambda answers: as_lines(a | {"w": list(map(str, a["w"]))} for a in answers),
        lambda answers: json.dumps(answers, indent=2),
        lambda answers: as_lines({"ID": [a["id"]], "W": a["w"], "B": [a["b"]]} for a in answers),
    ],
)
def test_a_stored_export_opens_with_results_as_people_save_them(saved, tmp_path):
    (tmp_path / "mine").write_bytes(saved(list(solved(STORED))).encode())
    report = auditing.read_results(STORED, tmp_path / "mine", strict=True)
    assert [(r.id, r.verdict) for r in report.results] == [
        ("teaching-set", "pass"),
        ("few-rows", "pass"),
    ]


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("instances.jsonl", lambda text: text.partition("\n")[0], "1 of its 4 instances"),
        ("instances.jsonl", lambda text: text[:-9], "line 4 is not an exported instance"),
        ("audit.json", lambda text: text.replace("0.5", "1"), "changed after the export"),
        ("audit.json", lambda text: text.replace('"format": 1', '"format": 2'), "format is 2"),
    ],
)
def test_a_damaged_export_is_refused(name, damage, words, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "copy")
    (folder / name).write_text(damage((folder / name).read_text()))
    with pytest.raises(vml.InvalidInput, match=words):
        auditing.read_results(folder, folder / "answers.jsonl")


def test_missing_or_stray_results_never_pass(tmp_path):
    def judged(answers):
        (tmp_path / "mine").write_text(answers if isinstance(answers, str) else as_lines(answers))
        return auditing.read_results(STORED, tmp_path / "mine")

    first, *others = solved(STORED)
    assert [result.verdict for result in judged(others).results] == ["crashed", "pass"]
    for answers, words in [
        ([first, first], "line 2 answers .* again"),
        ([first | {"id": "wide/0/0"}], "which is not in"),
        ([{"w": [1]}], "line 1 has no id"),
        ("id,w,b\n", "holds no results"),
        (as_lines([first])[:-5], "not valid JSON"),
    ]:
        with pytest.raises(vml.InvalidInput, match=words):
            judged(answers)
