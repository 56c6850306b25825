"""No output replaces an input, or a file that is not an earlier output of its kind."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from theorem_files import toy, write
from typer.testing import CliRunner

import verifiedml as vml
from verifiedml.cli import app
from verifiedml.reporting import Report
from verifiedml.reporting.files import write_atomically

ROOT = Path(__file__).parents[2]
GENERATED = "verification.md", "errata.md"
FILES = {
    "a.csv": "x1,y\n1,1\n2,1\n3,-1\n",
    "b.csv": "1,1\n",
    "m.json": '{"loss": "ridge", "lam": 1, "w": [0.5]}',
    "set.csv": "x1,y\n1,1\n",
    "ids.txt": "1\n2\n",
    "other.json": '{"format": 1, "claim": "a witness"}',
    "tests.xml": '<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="pytest tests" />',
    "index.html": "<!doctype html>\n<title>On verifiedml</title>",
    "docs/errata.md": "# Errata\n\nMine. Reports say: Written by `verifiedml`, with versions.\n",
    "main.tex": "% vml: let a \\in \\mathbb{R}\n\\input{part.inc}\n",
    "part.inc": "\\[ a + a = 2a \\]\n",
    "__init__.py": "",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        write(tmp_path / name, text, head="")
    Path("link").symlink_to("m.json")
    Path("twin").hardlink_to("b.csv")
    return tmp_path


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def run(command):
    return CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)


@pytest.mark.parametrize(
    "command",
    [
        "certify --json a.csv b.csv m.json",
        "certify --json set.csv b.csv m.json",
        "certify b.csv m.json --html link",
        "certify b.csv m.json --junit twin",
        "certify b.csv m.json --json nowhere/../a.csv",
        "certify b.csv m.json --json other.json",
        "certify b.csv m.json --junit tests.xml",
        "certify b.csv m.json --html index.html",
        "certify b.csv m.json --json __init__.py",
        "check main.tex --markdown part.inc",
        "teach m.json -o m.json",
        "teach m.json -o link",
        "teach m.json -o a.csv",
        "teach m.json -o b.csv",
        "teach m.json --size -o ids.txt",
        "verify --reports docs",
        "verify --reports new --markdown new/errata.md",
        "audit --command nothing --loss ridge --json a.csv",
    ],
)
def test_a_command_refuses_and_changes_nothing(folder, command):
    before = contents(folder)
    with pytest.raises(vml.InvalidInput, match="would"):
        run(command)
    assert contents(folder) == before


@pytest.mark.parametrize(
    "options", ["--loss svm --lam 1/3 --w 2,-7 --b 2", "--size", "--boundary", "--w 0", ""]
)
def test_teach_replaces_its_own_output(folder, options):
    Path("out").touch()
    assert run(f"teach m.json {options} -o out").exit_code == 0
    assert run("teach m.json --w 3 -o out").exit_code == 0
    assert Path("out").read_text() == run("teach m.json --w 3").stdout


@pytest.mark.parametrize(
    "earlier",
    [*ROOT.glob("tests/stored/report-*.json"), *(ROOT / "reports" / name for name in GENERATED)],
    ids=lambda path: path.name,
)
@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_a_report_replaces_an_earlier_one_of_any_format(tmp_path, earlier, ending):
    path = tmp_path / "report"
    path.write_bytes(earlier.read_bytes().replace(b"\n", ending))
    for format in ("junit", "html", "markdown", "json", "json"):
        Report((), 7).write(path, format)
    assert Report.from_json(path.read_text()).seed == 7


def test_a_report_from_python_replaces_nothing_else(folder):
    with pytest.raises(vml.InvalidInput, match="not a report"):
        Report((), 0).write("m.json")
    Report((), 0).write("checked.md")
    with pytest.raises(vml.InvalidInput, match="the input"):
        vml.check("checked.md").write("checked.md")


def test_an_edited_reproducer_stays(tmp_path):
    path = tmp_path / "reproduce.py"
    for _ in range(2):
        write_atomically(path, ["ours"])
    path.write_text("mine")
    with pytest.raises(vml.InvalidInput, match="other content"):
        write_atomically(path, ["ours"])
    assert contents(tmp_path) == {path: b"mine"}


def test_pytest_refuses_before_it_runs(pytester):
    write(pytester.path / "test_a.py", toy())
    mine = write(pytester.path / "data.json", "[1]", head="")
    assert pytester.runpytest("--vml-json=data.json").ret == pytest.ExitCode.USAGE_ERROR
    assert mine.read_text() == "[1]"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no /dev/stdout")
def test_a_log_on_standard_output_keeps_its_text(tmp_path):
    code = "from verifiedml.reporting import Report as R; print(1); "
    code += "R((), 0).write('/dev/stdout', 'json'); print(2)"
    log = write(tmp_path / "log", "0\n", head="")
    with log.open("a") as stream:
        subprocess.run([sys.executable, "-c", code], stdout=stream, check=True)
    assert log.read_text() == f"0\n1\n{Report((), 0).to_json()}2\n"
