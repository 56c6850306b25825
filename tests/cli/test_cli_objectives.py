"""The `certify` command on every loss and penalty."""

import json
import shlex
from fractions import Fraction

import numpy as np
import pytest
from typer.testing import CliRunner

import verifiedml as vml
from verifiedml.cli import app
from verifiedml.cli.model_options import Model

rng = np.random.default_rng(0)
X = rng.standard_normal((30, 2)).round(2)
COUNTS = rng.poisson(np.exp(X @ [1, -0.05])) + 1
KINDS = np.digitize(X[:, 0] + rng.standard_normal(30), [-0.5, 0.5])
NAMES = np.array(["ash", "elm", "oak"])
LOSSES = vml.losses


@pytest.fixture
def certify(tmp_path, monkeypatch):
    """Saves a table and a model, and runs the command in this process."""
    monkeypatch.chdir(tmp_path)

    def run(columns, model, options=""):
        rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
        (tmp_path / "data.csv").write_text("\n".join(["u,v,t", *rows]))
        (tmp_path / "m.json").write_text(json.dumps(model))
        done = CliRunner().invoke(app, ["certify", "data.csv", "m.json", *shlex.split(options)])
        if not isinstance(done.exception, SystemExit | None):
            raise done.exception
        return done

    return run


def optimum(loss, y, lam=1, **penalties):
    best = vml.solve(vml.Learner(loss, lam, intercept=True, **penalties), X, y)
    return {"lam": lam, "w": best.w.tolist(), "b": np.array(best.b).tolist(), **penalties}


@pytest.mark.parametrize(
    ("typed", "loss"),
    [
        ("Poisson", "poisson"),
        ("gamma", "gamma"),
        ("tweedie:1.5", LOSSES.Tweedie(1.5)),
        ("huber = 1/2", LOSSES.Huber(0.5)),
        ("Quantile(0.9)", LOSSES.Quantile(0.9)),
        ("epsilon-insensitive:0.25", LOSSES.EpsilonInsensitive(0.25)),
    ],
)
def test_each_loss(certify, typed, loss):
    model = optimum(loss, COUNTS) | {"loss": typed}
    assert certify([*X.T, COUNTS], model).exit_code == 0
    assert certify([*X.T, COUNTS], model, "--loss huber:9").exit_code == 1


def test_the_lasso_and_its_report(certify, tmp_path):
    model = optimum("ridge", COUNTS, lam=0, l1=[1, 30], bounds=[None, 0.5]) | {"loss": "ridge"}
    done = certify([*X.T, COUNTS], model, "--json r.json --html r.html")
    assert (done.exit_code, "0 in every minimiser: w[1]." in done.stdout) == (0, True)
    facts = json.loads((tmp_path / "r.json").read_text())["results"][0]["certificate"]
    assert (facts["zero"], facts["at_bound"]) == ([False, True], [True, False])
    assert facts["converged"]
    for change in ("--l1 0", "--bounds 0,inf"):
        assert certify([*X.T, COUNTS], model, change).exit_code == 1
    with pytest.raises(vml.InvalidInput, match="the labels are in"):
        certify([COUNTS, *X.T], optimum("ridge", COUNTS, lam=0, l1=9) | {"loss": "ridge"})


@pytest.mark.parametrize(
    ("typed", "lower", "upper"),
    [
        ("0,inf", 0, np.inf),
        ("(0, None)", 0, np.inf),
        ("0,", 0, np.inf),
        ("−∞ 1/2", -np.inf, 0.5),
        ("0,-1;2", [0, -1], 2),
        ("[[0, null], [1, 2]]", [0, -np.inf], [1, 2]),
    ],
)
def test_bounds_as_typed(typed, lower, upper):
    box = Model.of(None, loss="ridge", lam="0", w="0,0", bounds=typed).learner.separable
    assert (box.lower.tolist(), box.upper.tolist()) == (lower, upper)


def test_a_typed_l1_is_exact():
    assert Model.of(None, loss="ridge", lam="0", w="0", l1="0.1").learner.l1 == Fraction(1, 10)


def test_several_classes(certify):
    model = optimum("multinomial", KINDS) | {"loss": "multinomial"}
    for labels in (KINDS, KINDS * 5 + 5, NAMES[KINDS]):
        done = certify([*X.T, labels], model)
        assert done.exit_code == 0
    assert "in the order of w's rows: 'ash', 'elm', 'oak'." in done.stdout
    backwards = [*X.T, NAMES[2 - KINDS]]
    assert certify(backwards, model).exit_code == 1
    assert certify(backwards, model, "--classes oak,ELM,ash").exit_code == 0
    assert certify([*X.T, 2 - KINDS], model | {"classes": [2, 1, 0]}).exit_code == 0


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (KINDS, "--loss quantile", "with its parameter"),
        (KINDS, "--loss ridge:2", "loss must be one of"),
        (KINDS, "--loss quantile:2", "between 0 and 1"),
        (KINDS, "--loss ridge --b 0", "only the multinomial"),
        (KINDS, "--w 1,2", "a row of w for each class"),
        (KINDS, "--b 1,2", "b 3 entries"),
        (KINDS, "--bounds 1", "must be a pair"),
        (KINDS, "--bounds 1,0", "no value"),
        (KINDS, "--l1 -1", "must not be negative"),
        (KINDS, "--l1 1,2,3", "3 entries"),
        (KINDS, "--positive 1", "classes goes with"),
        (KINDS, "--classes 0,1", "list of 3 different"),
        (KINDS, "--classes 0,1,7", "2 is none of the model's classes"),
        (KINDS % 2, "", "3 classes, but the file has 2"),
        (np.array(["a", "B", "c"])[KINDS], "", "say with --classes"),
        (KINDS, "--loss logistic --w 1,2 --b 0", "the loss is multinomial"),
        (KINDS - 1, "--loss poisson --w 1,2 --b 0", "needs y at least 0"),
    ],
)
def test_wrong_usage_names_its_cause(certify, labels, options, cause):
    model = {"loss": "multinomial", "lam": 1, "w": [[0, 0]] * 3, "b": [0, 0, 0]}
    with pytest.raises(vml.InvalidInput, match=cause):
        certify([*X.T, labels], model, options)
