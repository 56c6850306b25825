import signal
import subprocess
import sys

import pytest

from verifiedml.reporting import Report

RIGHT = "\\[ (a + b)^2 = a^2 + 2ab + b^2 \\]\n"
WRONG = "\\[ (a - b)^2 = a^2 + 2ab + b^2 \\]\n"


def test_the_suspects_come_first(cli, tmp_path):
    (tmp_path / "p.tex").write_text(RIGHT + WRONG)
    done = cli("proofread", "p.tex", "--explain", "--github")
    heads = [line.split(": ")[:2] for line in done.stdout.splitlines() if line.startswith("p.tex")]
    assert (done.returncode, heads) == (1, [["p.tex:2", "suspect"], ["p.tex:1", "holds"]])
    assert "\n::error file=p.tex," in done.stdout
    assert "\n  guess: let a \\in \\mathbb{R}\n" in done.stdout


@pytest.mark.parametrize(
    ("text", "others", "status"), [(RIGHT, [], 0), ("Words.", [], 1), (RIGHT, ["missing.zip"], 2)]
)
def test_exit_statuses(text, others, status, cli, tmp_path):
    (tmp_path / "p.tex").write_text(text)
    done = cli("proofread", *others, "p.tex", "--json", "r.json")
    report = Report.from_json((tmp_path / "r.json").read_text())
    assert (done.returncode, report.ok) == (status, status == 0)
    assert report.results[0].verdict == ("holds" if text == RIGHT else "open")
    assert done.stderr.startswith("error: missing.zip: ") == bool(others)


def test_annotate_prints_only_the_patch(cli, tmp_path):
    (tmp_path / "p.tex").write_text(RIGHT)
    done = cli("proofread", "p.tex", "--annotate")
    directive = "% vml: let a, b \\in \\mathbb{R}"
    assert done.stdout == f"--- a/p.tex\n+++ b/p.tex\n@@ -1 +1,2 @@\n+{directive}\n {RIGHT}"
    assert done.stderr.startswith("Checked 1 of 1 claim ")


def test_an_interrupted_run_keeps_its_results(tmp_path):
    (tmp_path / "p.tex").write_text(WRONG + "\\[ e^c \\geq 1 + c \\]\n" * 1_000)
    command = [sys.executable, "-m", "verifiedml", "proofread", "p.tex", "--json", "r.json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        assert "p.tex:1: suspect" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    report = Report.from_json((tmp_path / "r.json").read_text())
    assert (process.returncode, errors, report.complete) == (130, "", False)
    assert report.results[0].verdict == "suspect"


def test_check_groups_its_undeclared_symbols(cli, tmp_path):
    (tmp_path / "p.tex").write_text("".join(f"\\[ {name} = 1 \\]\n" for name in "aabcxxx"))
    lines = cli("check", "p.tex", "--json", "r.json").stdout.splitlines()
    assert [line[:7] for line in lines if line.startswith("p.")] == [
        "p.tex:1",
        "p.tex:3",
        "p.tex:4",
    ]
    assert "     3  x (first at p.tex:5)" in lines
    assert "verifiedml proofread" in lines[-2]
    assert len(Report.from_json((tmp_path / "r.json").read_text()).results) == 7
