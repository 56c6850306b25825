"""The pytest plugin's reports and derivations."""

import json
import subprocess
import sys

import pytest
from theorem_files import below, toy, write

from verifiedml.reporting import Report

TRUE = "% vml: let x \\in \\mathbb{R}\n\\[ x^2 \\geq 0 \\]"
FALSE = "<!-- vml: let x \\in \\mathbb{R} -->\n\n$$ x^2 > 0 $$\n"


def verifiedml(pytester, *arguments):
    return pytester.run(sys.executable, "-m", "verifiedml", *arguments)


def read(path):
    return Report.from_json(path.read_text(encoding="utf-8"))


def timeless(path):
    """A JSON report, but for its times and replay commands."""

    def drop(fields):
        return {name: value for name, value in fields.items() if name not in ("seconds", "replay")}

    return json.loads(path.read_text(encoding="utf-8"), object_hook=drop)


def test_pytest_writes_the_report_that_verify_does(pytester):
    here = pytester.path
    write(here / "test_a.py", toy("true"), toy("false", below(7), name="b"), "more = [b]\ndel b")
    write(here / "test_a.tex", TRUE, head="")
    write(here / "test_b.py", "from test_a import toy as t\n", toy("z"), "def test(): pass")
    assert verifiedml(pytester, "verify", ".", "--no-witnesses", "--json", "cli.json").ret == 1
    files = {"json": "r.json", "junit": "r.xml", "markdown": "r.md", "html": "r.html"}
    for workers in ("0", "2"):
        options = [f"--vml-{format}={workers}/{name}" for format, name in files.items()]
        run = pytester.runpytest_subprocess("-n", workers, "--vml-no-witnesses", *options)
        run.assert_outcomes(passed=3, failed=1)
        assert timeless(here / workers / "r.json") == timeless(here / "cli.json")
        for name in files.values():
            assert "n is small" in (here / workers / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("source", "options", "note"),
    [
        (toy("b", "raise KeyboardInterrupt", name="b"), [], "interrupted"),
        (toy("b", below(0), name="b") + toy("c", name="c"), ["-x"], "Not finished: 1 of 3"),
        (toy("b", "import os; os._exit(0)", name="b"), ["-n", "1"], "Not finished: 1 of 2"),
    ],
    ids=["interrupt", "first failure", "crash"],
)
def test_a_run_that_is_cut_short_is_incomplete(pytester, source, options, note):
    write(pytester.path / "test_a.py", toy("a"), source)
    assert pytester.runpytest_subprocess("--vml-json=r.json", *options).ret != 0
    report = read(pytester.path / "r.json")
    assert (report.complete, report.results[0].ok) == (False, True)
    assert note in " ".join(report.notes)


def test_a_broken_file_or_a_repeated_id_fails_the_report(pytester):
    write(pytester.path / "test_a.py", toy())
    write(pytester.path / "test_b.py", toy())
    write(pytester.path / "test_c.py", "def (")
    run = pytester.runpytest_subprocess("--vml-json=r.json", "--continue-on-collection-errors")
    run.assert_outcomes(failed=2, errors=1)
    run.stdout.fnmatch_lines(["*two claims have the id 'toy/small', in test_a.py and in test_b.py"])
    assert read(pytester.path / "r.json").notes == ("test_c.py could not be collected.",)


def test_a_report_of_nothing_fails_the_run(pytester):
    write(pytester.path / "test_a.py", "import pytest\npytestmark = pytest.mark.skip\n", toy())
    run = pytester.runpytest_subprocess("--vml-json=r.json")
    run.stdout.fnmatch_lines(["No claim or derivation was checked."])
    assert run.ret == 1
    assert read(pytester.path / "r.json").results[0].skipped


def test_a_report_never_replaces_a_source(pytester):
    source = write(pytester.path / "test_a.py", toy())
    assert pytester.runpytest("--vml-json", "test_a.py").ret == pytest.ExitCode.USAGE_ERROR
    assert toy() in source.read_text()


def test_derivations_are_collected_only_when_asked_for(pytester):
    write(pytester.path / "true.tex", TRUE, head="")
    write(pytester.path / "notes/false.md", FALSE, head="")
    write(pytester.path / "README.md", "Nothing to check.", head="")

    def collected(*options):
        lines = pytester.runpytest_subprocess("--collect-only", "-q", *options).outlines
        return [line.partition("::")[0] for line in lines if "::" in line]

    assert collected() == []
    assert collected("true.tex") == ["true.tex"]
    assert collected("-o", "vml_derivations=notes/*.md") == ["notes/false.md"]
    run = pytester.runpytest_subprocess("--vml-derivations", "--vml-json=r.json")
    run.assert_outcomes(passed=1, failed=1)
    run.stdout.fnmatch_lines(["notes/false.md:3: refuted*"])
    verifiedml(pytester, "check", "notes/false.md", "true.tex", "--json", "cli.json")
    assert timeless(pytester.path / "r.json") == timeless(pytester.path / "cli.json")


def test_an_unrelated_run_imports_only_the_hooks(tmp_path):
    source = """
        import sys
        VALUES = [1, 2]
        def test():
            print(*sorted(name for name in sys.modules if name.startswith("verifiedml")))
        """
    write(tmp_path / "test_a.py", source, head="")
    output = subprocess.check_output([sys.executable, "-m", "pytest", "-qs"], cwd=tmp_path)
    modules = {name.removeprefix("verifiedml") for name in output.decode().split("\n")[0].split()}
    constants = {".derivations", ".derivations.suffixes"}
    assert modules == {"", "._lazy", ".errors", ".testing", ".testing.plugin", *constants}
