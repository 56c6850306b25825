"""An estimator that cannot be audited at all is wrong usage, not a finding."""

import subprocess
import sys

import pytest
from sample_solvers import ridge
from sklearn.linear_model import LogisticRegression, Ridge

import verifiedml as vml


def fail(*_, **__):
    raise RuntimeError("first line\nsecond line")


class PlainRidge:
    def __init__(self, lam=1.0, extra=None):
        self.lam, self.extra = lam, extra

    def fit(self, X, y):
        self.coef_, self.intercept_ = ridge(X, y, self.lam)


def broken(**members):
    return type("BrokenRidge", (PlainRidge,), members)


def only_at_its_default(self, lam=1.0):
    self.lam = lam if lam == 1 else fail()


@pytest.mark.parametrize(
    "estimator",
    [
        pytest.param(broken(__init__=fail), id="construction"),
        pytest.param(broken(__init__=only_at_its_default), id="a copy's construction"),
        pytest.param(broken(get_params=fail), id="get_params"),
        pytest.param(broken(__sklearn_tags__=fail), id="tags"),
        pytest.param(PlainRidge(extra=broken(__deepcopy__=fail)()), id="a setting's copy"),
        pytest.param(broken(fit=fail), id="fit"),
    ],
)
def test_the_error_is_one_line(estimator):
    with pytest.raises(vml.InvalidInput, match=r"^.*RuntimeError.*: first line$"):
        vml.audit(estimator, isolate=False, families="wide", budget=3600)


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (Ridge(solver="lsq"), "'solver' parameter"),
        (Ridge(max_iter="many"), "'max_iter' parameter"),
        (Ridge(solver="lbfgs"), "could not fit any instance: .*positive=True"),
        (LogisticRegression(C=-1), "'C' parameter"),
    ],
)
def test_a_bad_setting_is_named(estimator, words):
    with pytest.raises(vml.InvalidInput, match=words):
        vml.audit(estimator, isolate=False, instances=1)


def test_an_error_on_some_instances_is_a_finding_even_if_only_those_are_run():
    kind = broken(fit=lambda self, X, y: PlainRidge.fit(self, X, y) if X.shape[1] > 1 else fail())
    (result,) = vml.audit(kind, isolate=False, families="one-feature").results
    assert result.verdict == "crashed"


MODULE = """
import os, sys

def fail(*_):
    raise RuntimeError("first line\\nsecond line")

class MyRidge:
    def __init__(self, lam=1.0):
        self.lam = lam

    fit = fail
"""


@pytest.mark.parametrize(
    ("fault", "options"),
    [
        ("fail()", []),
        ("MyRidge.__init__ = lambda self, lam: sys.exit('first line')", ["--set", "lam=2"]),
        ("MyRidge.__copy__ = fail; MyRidge = MyRidge()", ["--set", "lam=2"]),
        ("fail() if os.path.exists('imported') else os.mkdir('imported')", []),
        ("", []),
    ],
    ids=["import", "construction", "copy", "import in the solver's process", "fit"],
)
def test_the_command_gives_one_line_and_status_2(fault, options, cli, tmp_path):
    (tmp_path / "mine.py").write_text(MODULE + fault)
    done = cli("audit", "mine:MyRidge", "--instances", 1, *options)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "first line" in done.stderr


def test_a_reproducer_whose_estimator_no_longer_constructs_reproduces_nothing(tmp_path):
    (found,) = vml.audit(Ridge(), penalty_factor=1, isolate=False, families="wide").results
    script = found.reproducer.replace("alpha=lam", "removed=lam")
    done = subprocess.run([sys.executable], input=script.encode(), capture_output=True)
    assert done.returncode == 2
    assert b"removed" in done.stderr
