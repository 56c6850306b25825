import json
import shlex

import pytest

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
        ("--loss logistic --penalty 0 --tolerance 1e300", 1, "UNDECIDED"),
    ],
)
def test_verdicts(cli, options, status, words):
    done = cli("certify", "pair.csv", "model.json", *options.split())
    assert done.returncode == status
    assert words in done.stdout


def test_what_teach_writes_is_certified(cli):
    model = shlex.split("--loss logistic --lam 0.3 --w 2,-1 --b 2")
    cli("teach", *model, "-o", "set.csv")
    assert cli("certify", "set.csv", *model, "--tolerance", "1e-9").returncode == 0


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
        ("pair.csv model.json --loss ridge", "row 2: ridge needs a number"),
        ("pair.csv model.json --tolerance -1", "must not be negative"),
        ("pair.csv model.json --positive maybe", "neither of"),
    ],
)
def test_wrong_usage(cli, arguments, cause):
    done = cli("certify", *arguments.split())
    assert done.returncode == 2
    assert cause in done.stderr
