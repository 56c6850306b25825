"""`verifiedml verify PATH`."""

import json
import pickle
import shlex
import shutil
import subprocess
import sys

import pytest
from theorem_files import HEAD, below, toy, write

from verifiedml import InvalidInput
from verifiedml.testing import suite
from verifiedml.testing.snapshot import Snapshot


@pytest.fixture
def gather(tmp_path, monkeypatch):
    """Loads in this process, and forgets the user's modules afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield lambda *arguments: suite.gather(arguments)
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(getattr(module, "__spec__", "")):
            del sys.modules[name]


def test_files_folders_and_ids_mix_on_two_processes(cli, tmp_path):
    write(tmp_path / "flat/limits.py", "LIMIT = 10**10", head="")
    write(tmp_path / "flat/queue.py", "raise SystemExit('this must shadow nothing')", head="")
    write(tmp_path / "flat/my-lemma.py", "from limits import LIMIT\n", toy("a", below("LIMIT")))
    write(tmp_path / "paper/__init__.py", head="")
    write(tmp_path / "paper/_shared.py", "LIMIT = 7", head="")
    write(tmp_path / "paper/part/__init__.py", head="")
    write(tmp_path / "paper/part/b.py", "from .._shared import LIMIT\n", toy("b", below("LIMIT")))
    write(tmp_path / "paper/train.py", "open('trained', 'w')", head="")
    arguments = "verify flat/my-lemma.py erratum/three-point-svm paper --jobs 2 --json r.json"
    done = cli(*arguments.split())
    results = json.loads((tmp_path / "r.json").read_text())["results"]
    assert [(r["id"], r["ok"]) for r in results] == [
        ("a", True),
        ("b", False),
        ("erratum/three-point-svm", True),
    ]
    assert done.returncode == 1
    assert "paper/train.py" in done.stderr
    assert not (tmp_path / "trained").exists()
    assert results[1]["replay"] == """verifiedml verify paper/part/b.py::b --replay '{"n":7}'"""
    assert cli(*shlex.split(results[1]["replay"])[1:]).returncode == 1


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        ({}, ["gone.py"], "gone.py: there is no such file"),
        ({}, ["./gone"], "there is no such file"),
        ({"a.py": ""}, ["a.py"], "a.py: no claim was found"),
        ({"d/a.txt": ""}, ["d"], "d: no claim was found"),
        ({"a.py": toy(), "b.py": ""}, ["a.py", "b.py"], "b.py: no claim"),
        ({"d/a.py": toy(), "d/b.py": "def ("}, ["d"], r"SyntaxError.*b.py, line 3"),
        ({"a.py": "import not_installed"}, ["a.py"], "ModuleNotFoundError at a.py:3"),
        ({"a.py": toy() + "raise SystemExit(0)"}, ["a.py"], "SystemExit at a.py:6"),
        ({"a.py": "import pytest; pytest.skip('no')"}, ["a.py"], "cannot be imported: Skipped"),
        ({"a.py": toy(), "b.py": toy()}, ["."], "id 'toy/small', in a.py and in b.py"),
        ({"a.py": toy() + toy(name="other")}, ["a.py::toy"], "two claims"),
        ({"a.py": toy("teaching/theorem-1")}, ["a.py", "theorem-1"], "in the shipped suite"),
        ({"a.py": toy()}, ["a.py::large"], "nearest are toy/small"),
        ({"a.py": toy()}, ["a.py", "toy/small"], "PATH::ID"),
        ({"a.tex": ""}, ["a.tex"], "verifiedml check"),
        ({"a.v2.py": toy()}, ["a.v2.py"], "a dot in its name"),
        ({"json.py": toy()}, ["json.py"], "'json' is taken"),
        ({"d/a.py": toy("a"), "e/a.py": toy("b")}, ["d", "e"], "both the module 'a'"),
        (
            {"d/h.py": "", "e/h.py": "", "d/a.py": "import h\n" + toy(), "e/b.py": "import h"},
            ["d/a.py", "e/b.py"],
            "both the module 'h'",
        ),
    ],
)
def test_what_cannot_be_loaded_is_an_error(gather, tmp_path, files, arguments, cause):
    for name, text in files.items():
        write(tmp_path / name, text)
    with pytest.raises(InvalidInput, match=cause):
        gather(*arguments)


def test_each_claim_is_found_once(gather, tmp_path):
    write(tmp_path / "d/a.py", toy("A_1"), "again = [toy, None]\n")
    write(tmp_path / "d/b.py", "from a import toy\n", toy("b", name="b"), "both = (b,)\ndel b")
    write(tmp_path / "d/c.py", "from a import claim, st\n", toy("c"), head="")
    for hidden in (".git", "build", "env"):
        write(tmp_path / "d" / hidden / "x.py", "raise ValueError")
    (tmp_path / "d/env/pyvenv.cfg").touch()
    (tmp_path / "d/loop").symlink_to(tmp_path / "d")
    assert list(gather("d", "d/a.py").claims) == ["A_1", "b", "c"]
    assert list(gather("d::a-1").claims) == list(gather("d/b.py::A_1").claims) == ["A_1"]


def test_a_path_wins_over_an_id(gather, tmp_path):
    write(tmp_path / "teaching/mine.py", toy())
    assert list(gather("teaching").claims) == ["toy/small"]
    assert "teaching/theorem-1" in gather("::teaching").claims


@pytest.mark.parametrize(("encoding", "loads"), [("utf-8-sig", True), ("utf-16", False)])
def test_a_file_from_windows_is_never_passed_over(gather, tmp_path, encoding, loads):
    write(tmp_path / "a.py", toy("a"))
    source = "from verifiedml.testing import claim\n" + HEAD.partition("\n")[0] + "\n" + toy("b")
    (tmp_path / "b.py").write_text(source, encoding=encoding, newline="\r\n")
    if loads:
        assert list(gather(".").claims) == ["a", "b"]
    else:
        with pytest.raises(InvalidInput, match=r"b\.py cannot be imported"):
            gather(".")


@pytest.mark.parametrize("options", [["--jobs", "1"], ["--replay", '{"n": 1}']])
def test_a_claim_that_exits_does_not_pass(cli, tmp_path, options):
    write(tmp_path / "a.py", toy(body="raise SystemExit(0)"))
    done = cli("verify", "a.py", *options)
    assert done.returncode == 1
    assert "SystemExit" in done.stdout


def test_a_lone_claim_cannot_end_the_command_with_status_0(cli, tmp_path):
    write(tmp_path / "a.py", toy(body="import os; os._exit(0)"))
    assert cli("verify", "a.py", "--jobs", "2").returncode == 1


def test_a_snapshot_holds_what_is_imported_and_no_more(gather, tmp_path):
    project = tmp_path / "project"
    late = "import late; check.true(late.X == space.deep.Y == pkg.Z, 'all are here')"
    write(project / "a.py", "import os, pkg, space.deep\n", toy(body=late))
    write(project / "late.py", "X = 1", head="")
    write(project / "space/deep.py", "Y = 1", head="")
    write(project / "pkg/__init__.py", "from .inner import Z", head="")
    write(project / "pkg/inner.py", "Z = 1", head="")
    write(project / "private.py", "PASSWORD = 1", head="")
    packed = pickle.dumps(Snapshot(["a"], gather("project/a.py").loader.roots))
    assert b"PASSWORD" not in packed
    shutil.rmtree(project)
    code = """if True:
        import pickle, sys
        pickle.load(sys.stdin.buffer).install()
        import a, verifiedml.testing
        print(verifiedml.testing.run_claim(a.toy).verdict)"""
    assert subprocess.check_output([sys.executable, "-c", code], input=packed).strip() == b"tested"
