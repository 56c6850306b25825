"""The commands parse and print their numbers alike in every floating-point mode."""

import pytest
from float_modes import MODES, float_mode, needs_mxcsr
from typer.testing import CliRunner

from verifiedml.cli import app


@needs_mxcsr
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "command",
    [
        "certify data.csv --loss ridge --lam 1e-160 --w 1,0 --tolerance 1e-18",
        "certify data.csv model.json --tolerance 1e-18",
        "teach --loss svm --lam 0.3 --w 0.7,1e-310",
    ],
)
def test_the_output_does_not_depend_on_the_mode(mode, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The optimum is (1, 0) if subnormal numbers survive, and 0.1 and 0.3 round to nearest.
    (tmp_path / "data.csv").write_text("a,b,y\n1e-310,0,1e150\n0,0.1,0.3\n0,0.3,-0.1\n")
    (tmp_path / "model.json").write_text('{"loss": "ridge", "lam": 1e-160, "w": [1, 1e-310]}')
    with float_mode(mode):
        done = CliRunner().invoke(app, command.split())
    usual = CliRunner().invoke(app, command.split())
    assert usual.stdout
    assert (done.exit_code, done.stdout) == (usual.exit_code, usual.stdout)
