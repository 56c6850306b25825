import json
import shlex
from fractions import Fraction

import pytest

from verifiedml.cli.model_options import Model
from verifiedml.reporting import Report


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "pair.csv").write_text("x,y\n1,yes\n-1,no\n")
    model = {"Loss": "SVM", "lam": 4, "w": [[0.5]], "b": ["1/4"]}
    (tmp_path / "model.json").write_text(json.dumps(model))


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("", 0, "PASS"),
        ("", 0, "not unique: the optimal b run from about -0.5 to 0.5"),
        ("--b 0.75", 1, "at least 0.249999 and at most 0.250001"),
        ("--b 0.75 --tolerance 0.3", 0, "PASS"),
        ("--b 0.75 --tolerance 0.25", 1, "UNDECIDED"),
        ("--positive no", 1, "FAIL"),
        ("--loss logistic --penalty 0 --tolerance 1e300", 1, "There is no minimiser"),
    ],
)
def test_verdicts(cli, options, status, words):
    done = cli("certify", "pair.csv", "model.json", *options.split())
    assert done.returncode == status
    assert words in done.stdout


def test_the_squared_hinge_is_certified_but_not_taught(cli):
    model = shlex.split("--loss squared_hinge --lam 4 --w 0.5 --b 0")
    assert cli("certify", "pair.csv", *model).returncode == 0
    assert cli("certify", "pair.csv", *model, "--w", "0.51").returncode == 1
    refused = cli("teach", *model)
    assert refused.returncode == 2
    assert "no theory" in refused.stderr


def test_what_teach_writes_is_certified(cli):
    model = shlex.split("--loss logistic --lam 0.3 --w 2,-1 --b 2")
    cli("teach", *model, "-o", "set.csv")
    assert cli("certify", "set.csv", *model, "--tolerance", "1e-9").returncode == 0


def test_the_output_and_the_report_name_the_columns(cli, tmp_path):
    (tmp_path / "units.csv").write_text("y,width\n-,cm\nyes,1\nno,-1\n")
    done = cli("certify", "units.csv", "model.json", "--header", "1-2", "--json", "r.json")
    source = "Features: 'width'. Label: 'y'. Rows 3 to 4."
    assert (done.returncode, done.stdout.splitlines()[1]) == (0, source)
    assert source in Report.from_json((tmp_path / "r.json").read_text()).notes


def model_of(tmp_path, fields):
    (tmp_path / "m.json").write_text('{"loss": "svm", ' + fields + "}")
    return Model.of(tmp_path / "m.json")


@pytest.mark.parametrize("lam", ["0.1", "1e-1", "0.10000000000000001", "0.3333333333333333"])
def test_a_number_in_a_file_means_what_it_does_as_an_option(tmp_path, lam):
    model = model_of(tmp_path, f'"lam": {lam}, "w": [0.1, 0.0], "b": 0.3, "penalty": [0.7, 1]')
    assert model.learner.lam == Fraction(lam)
    assert (model.w, model.b) == ([Fraction("0.1"), 0], Fraction("0.3"))
    assert Fraction(str(model.learner.penalty[0])) == Fraction("0.7")


def test_doubles_that_a_program_wrote_stay_those_doubles(tmp_path):
    # This matrix is singular in doubles. Its printed digits are not positive semidefinite.
    w, penalty = [0.1, 0.1 + 0.2], [[1 / 12, 1 / 6], [1 / 6, 1 / 3]]
    model = model_of(tmp_path, f'"lam": 1, "w": {w}, "b": {1 / 3}, "penalty": {penalty}')
    assert (model.w, model.b) == (w, 1 / 3)


@pytest.mark.parametrize(("w", "b"), [([1 / 3], 0.1), ([0.1], 1 / 3)])
def test_a_fitted_double_that_prints_short_stays_a_double(tmp_path, w, b):
    model = model_of(tmp_path, f'"lam": 0.1, "w": {w}, "b": {b}, "penalty": [0.1]')
    assert (model.w, model.b) == (w, b)
    assert model.learner.lam == model.learner.penalty[0] == Fraction("0.1")


def test_the_report_is_strict_json_even_with_infinite_bounds(cli, tmp_path):
    (tmp_path / "one.csv").write_text("1,1\n2,1\n")
    done = cli("certify", "one.csv", "model.json", "--loss", "logistic", "--json", "r.json")
    assert done.returncode == 1
    (result,) = Report.from_json((tmp_path / "r.json").read_text()).results
    assert (result.id, result.verdict) == ("one.csv", "refuted")
    assert result.certificate["distance"] == ["Infinity", "Infinity"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.csv model.json", "absent.csv: No such file"),
        ("pair.csv --loss svm --w 1", "give --lam"),
        ("pair.csv model.json --w 1,2", "the model has 2 weights"),
        ("pair.csv model.json --loss ridge", "row 2: this loss needs a number"),
        ("pair.csv model.json --tolerance -1", "must not be negative"),
        ("pair.csv model.json --header 2-1", "--header must be"),
        ("pair.csv model.json --positive maybe", "neither of"),
    ],
)
def test_wrong_usage(cli, arguments, cause):
    done = cli("certify", *arguments.split())
    assert done.returncode == 2
    assert cause in done.stderr
