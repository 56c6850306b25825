"""How a solver's process starts and ends."""

import os
import select
import shlex
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifiedml.auditing.command_line import split

# The solver and its child hold a named pipe open, so it ends when both have.
STUCK = """
import os, re, subprocess

def fit(*_):
    pipe = open("alive", "w")
    subprocess.Popen(["sleep", "60"], stdout=pipe)
    print(os.getpgrp(), file=pipe, flush=True)
    re.match("(a+)+b", "a" * 99)  # holds the interpreter's lock

class Ridge:
    def __init__(self, lam=1):
        self.lam = lam

    fit = fit
"""


@pytest.mark.parametrize(
    "solver",
    [
        ["stuck:fit"],
        ["stuck:Ridge"],
        ["--command", shlex.join([sys.executable, "-c", "import stuck; stuck.fit()"])],
    ],
    ids=["function", "estimator", "command"],
)
def test_a_solver_and_its_children_end_when_the_audit_is_killed(solver, tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK)
    os.mkfifo(tmp_path / "alive")
    audit = [sys.executable, "-m", "verifiedml", "audit", *solver, "--loss=ridge", "--jobs=1"]
    with (
        os.fdopen(os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as pipe,
        subprocess.Popen(audit, cwd=tmp_path, process_group=0) as running,
    ):
        has_started = select.select([pipe], [], [], 120)[0]
        os.killpg(running.pid, signal.SIGKILL)
        assert has_started
        group = int(pipe.read())
        if not select.select([pipe], [], [], 30)[0]:
            os.killpg(group, signal.SIGKILL)
            pytest.fail("the solver outlived the audit")
        assert pipe.read() == b""


@pytest.mark.parametrize(
    "words",
    [
        [r"C:\tools\solver.exe", "--fast"],
        [r"C:\$Tools\(x86)\fit.exe"],
        ["node", r"examples\solver.js"],
        [r".venv\Scripts\python", r"..\..\_build\2\fit.py"],
        [r"\\server\share\solver.exe", r"--data=D:\runs\$x" + "\\", "next"],
        [r'"C:\Program Files\R\bin\Rscript.exe"', r'--in="C:\my data\new.csv"'],
        [r'"\\server\my share\fit.exe"', r'''"C:\Users\O'Brien\fit.R"'''],
        [r"C:\Übung\数据\fit.exe"],
    ],
)
def test_a_windows_path_keeps_its_backslashes(words):
    assert split(" ".join(words)) == [word.replace('"', "") for word in words]


@pytest.mark.parametrize(
    "command",
    [r"my\ solver \#1 \"a\" it\'s", r"C:\\tools\\fit.exe", r'''python -c "print(\"a\n\")" ""'''],
)
def test_a_shell_s_escapes_still_work(command):
    assert split(command) == shlex.split(command)


@given(st.lists(st.text("a.:\\ '\"\n")))
def test_quoted_words_come_back_whole(words):
    assert split(shlex.join(words)) == words


def test_a_missing_program_is_named_as_it_was_typed(cli):
    done = cli("audit", "--command", r"C:\tools\solver.exe --fast", "--loss", "ridge")
    assert done.returncode == 2
    assert r"cannot run C:\tools\solver.exe:" in done.stderr
