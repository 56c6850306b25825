"""Claims run in IEEE 754's default mode, whichever mode a library has set."""

import json
from pathlib import Path

import pytest
from float_modes import float_mode, needs_mxcsr
from hypothesis import strategies as st
from theorem_files import toy, write

from verifiedml.numerics.environment import departures
from verifiedml.testing import claim, run_claim

pytestmark = needs_mxcsr

LIBRARY = (Path(__file__).parents[1] / "float_modes.py").read_text(encoding="utf-8")
LIBRARY += "loaded = float_mode('fast-math')\nloaded.__enter__()\n"
CLAIMS = [
    toy("true", "check.true(n - n == 0, 'n = n')", n="st.floats(-1, 1)", name="true"),
    toy("false", "check.true(n == 0, 'n = 0')", n="st.floats(0, 2.3e-308)", name="false"),
]


def assert_right(path):
    true, false = json.loads(path.read_text(encoding="utf-8"))["results"]
    assert (true["verdict"], false["verdict"]) == ("tested", "refuted"), true["message"]
    assert false["witness"]["n"] > 0
    assert repr(false["witness"]["n"]) in false["replay"]


def test_the_callers_mode_is_put_back():
    floats = st.fixed_dictionaries({"x": st.floats(-3, 7)})
    declare = claim("toy", instances=floats, examples=20, cross_check=False)
    with float_mode("fast-math"):
        result = run_claim(declare(lambda check, x: check.same(departures(), [], "the mode")))
        assert departures()
    assert result.verdict == "tested", result.message


@pytest.mark.parametrize(("jobs", "on_first_use"), [(1, False), (2, False), (1, True)])
def test_verify_runs(cli, tmp_path, jobs, on_first_use):
    write(tmp_path / "library.py", LIBRARY, head="")
    late = "".join(CLAIMS).replace("check.true", "import library; check.true")
    write(tmp_path / "a.py", *([late] if on_first_use else ["import library\n", *CLAIMS]))
    assert cli("verify", "a.py", "--jobs", jobs, "--json", "r.json").returncode == 1
    assert_right(tmp_path / "r.json")


def test_pytest_runs(pytester):
    pytester.makeconftest(LIBRARY)
    write(pytester.path / "test_a.py", *CLAIMS)
    pytester.runpytest_subprocess("--vml-json=r.json").assert_outcomes(passed=1, failed=1)
    assert_right(pytester.path / "r.json")
