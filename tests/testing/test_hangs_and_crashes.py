"""A claim that hangs or crashes fails under that name, and the others still run."""

import contextlib
import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from hypothesis import strategies as st
from theorem_files import toy, write

import verifiedml as vml
from verifiedml.testing import claim, replay_claim, run_claim

NUMBERS = st.fixed_dictionaries({"n": st.integers(0, 10**9)})
IMPORTS = "import itertools, os, signal, time\n"
SLEEPS = toy("sleeps", "time.sleep(600)", name="sleeps")
# It holds the interpreter's lock, and never looks for signals.
STUCK_IN_C = toy("stuck", "sum(itertools.repeat(0))", name="stuck")

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no alarm")


def declared(function, instances=NUMBERS, timeout=0.05):
    return claim("toy", instances=instances, cross_check=False, timeout=timeout)(function)


def spins(check, n):
    while True:
        with contextlib.suppress(Exception):
            pass


def swallows(check, n):
    with contextlib.suppress(BaseException):
        time.sleep(600)
    check.true(True, "fine")


def fails_on_its_way_out(check, n):
    try:
        time.sleep(600)
    finally:
        check.true(False, "it has an answer")


@pytest.mark.parametrize("function", [spins, swallows, fails_on_its_way_out])
def test_a_hang_times_out_with_its_instance(function):
    for result in run_claim(declared(function)), replay_claim(declared(function), '{"n": 0}'):
        assert (result.verdict, result.witness) == ("unsupported", {"n": 0})
        assert result.message.startswith("timed out: an instance took more than 0.05 s")
        assert "test_hangs_and_crashes.py:" in result.message


def test_a_strategy_that_hangs_times_out():
    result = run_claim(declared(spins, NUMBERS.map(lambda _: time.sleep(600))))
    assert (result.verdict, result.witness) == ("unsupported", None)
    assert "drawing an instance took" in result.message


def test_a_hang_while_shrinking_keeps_the_refutation():
    calls = []

    def fails_then_hangs(check, n):
        time.sleep(600 if calls else 0)
        calls.extend([n] if n > 5 else [])
        check.true(n <= 5, "n is small")

    result = run_claim(declared(fails_then_hangs, timeout=1))
    assert (result.verdict, result.witness) == ("refuted", {"n": calls[0]})


def test_anothers_alarm_is_put_back():
    before = signal.signal(signal.SIGALRM, print)
    timer = signal.setitimer(signal.ITIMER_REAL, 10_000)
    try:
        run_claim(declared(spins))
        assert signal.getsignal(signal.SIGALRM) is print
        assert 1_000 < signal.getitimer(signal.ITIMER_REAL)[0] < 10_000
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), "1s", None, True])
def test_a_wrong_timeout_is_refused(timeout):
    with pytest.raises(vml.InvalidInput, match="timeout"):
        declared(spins, timeout=timeout)


def test_a_crash_names_the_users_function_and_not_numpys():
    def inverse(n):
        return np.linalg.inv([[n]])

    result = run_claim(declared(lambda check, n: inverse(n), timeout=float("inf")))
    assert (result.verdict, result.witness) == ("unsupported", {"n": 0})
    start = "the code under test crashed: inverse raised LinAlgError at test_hangs_and_crashes.py:"
    assert result.message.startswith(start)
    misuse = run_claim(declared(lambda check, n: check.equal(n, n, "it"), timeout=30))
    assert misuse.message == "the third argument is the tolerance; write what='it'"


def test_verify_outlives_a_hang_or_a_crash_in_compiled_code(cli, tmp_path):
    killed = toy("killed", "os.kill(os.getpid(), signal.SIGKILL)", name="killed")
    write(tmp_path / "a.py", IMPORTS, STUCK_IN_C, killed, toy())
    assert cli("verify", "a.py", "--timeout", "0.5s", "--json", "r.json").returncode == 1
    stuck, killed, fine = json.loads((tmp_path / "r.json").read_text())["results"]
    assert stuck["message"].startswith("timed out: an instance took more than 0.5 s")
    assert killed["message"].startswith("the code under test crashed: its process was ended")
    assert (stuck["witness"], killed["witness"], fine["ok"]) == ({"n": 0}, {"n": 0}, True)


def test_pytest_goes_on_after_a_hang_and_ends_on_one_in_compiled_code(pytester):
    write(pytester.path / "test_a.py", IMPORTS, SLEEPS, toy(), STUCK_IN_C)
    done = pytester.runpytest_subprocess("-v", "--vml-timeout=0.5", timeout=120)
    assert done.ret == 1
    done.stdout.fnmatch_lines(["*sleeps FAILED*", "*toy/small PASSED*"])
    done.stderr.fnmatch_lines(["Timeout*", "*test_a.py*in stuck"])


def test_a_debugger_may_wait_at_its_prompt(tmp_path):
    stops = toy("stops", "breakpoint(); check.true(True, 'fine')", n="st.just(1)", name="stops")
    write(tmp_path / "a.py", IMPORTS, SLEEPS, stops)
    command = [sys.executable, "-m", "verifiedml", "verify", "a.py", "--jobs=1", "--timeout=0.5"]
    typed = "import time; time.sleep(2.5); print(6 * 7)\ncontinue\n"
    done = subprocess.run(command, cwd=tmp_path, input=typed, capture_output=True, encoding="utf-8")
    assert "sleeps is unsupported: timed out" in done.stdout
    assert "(Pdb) 42" in done.stdout
    assert "stops: tested" in done.stderr
