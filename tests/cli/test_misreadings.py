"""A model that is the optimum of its file as that was meant is not called wrong."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import verifiedml as vml
from verifiedml.cli import app

RNG = np.random.default_rng(0)
FEATURES = pd.DataFrame(
    {
        "age": RNG.integers(20, 70, 40),
        "smokes": RNG.integers(0, 2, 40),
        "dose": RNG.normal(size=40).round(2),
        "male": RNG.integers(0, 2, 40),
    }
)
RISK = (FEATURES @ [0.05, 1, 1, -1] + RNG.normal(size=40)).round(2)
WEIGHTS = RNG.integers(1, 6, 40)


def fitted(loss="ridge", X=FEATURES, y=RISK, weights=None):
    best = vml.solve(vml.Learner(loss, intercept=True), X, y, weights)
    return {"loss": loss, "lam": 1, "w": best.w.tolist(), "b": best.b}


@pytest.fixture
def certify(tmp_path):
    """The verdict, or else the refusal."""

    def run(data, model, *options):
        if isinstance(data, dict):
            np.savez(path := tmp_path / "data.npz", **data)
        else:
            data.to_csv(path := tmp_path / "data.csv", index=False)
        (tmp_path / "m.json").write_text(json.dumps(model))
        done = CliRunner().invoke(app, ["certify", str(path), str(tmp_path / "m.json"), *options])
        if isinstance(done.exception, vml.InvalidInput):
            return str(done.exception)
        return done.stdout.splitlines()[-1].partition(":")[0]

    return run


@pytest.mark.parametrize("loss", ["ridge", "logistic", "svm"])
@pytest.mark.parametrize("place", range(4))
def test_the_label_in_any_column(certify, loss, place):
    y = RISK if loss == "ridge" else (RISK.median() < RISK).astype(int)
    table, model = FEATURES.copy(), fitted(loss, y=y)
    table.insert(place, "risk", y)
    rough, wrong = model | {"b": model["b"] + 1e-3}, model | {"w": [1, -2, 3, 4]}
    advice = f"column {place + 1} (risk); say which column holds them with --label"
    assert certify(table, model).endswith(advice)
    assert certify(table, rough).endswith(advice)
    assert certify(table, model, "--label", "risk") == "PASS"
    assert certify(table, rough, "--label", "risk") == "FAIL"
    assert certify(table, model, "--label", "male") == "FAIL"
    assert certify(table, wrong) == "FAIL"


def test_a_feature_with_a_labels_name(certify):
    table = FEATURES.rename(columns={"age": "target"}).assign(risk=RISK)
    assert "column 5 (risk)" in certify(table, fitted())


def test_weights_that_were_not_named(certify):
    model, names = fitted(weights=WEIGHTS), {"features": list(FEATURES)}
    table = FEATURES.assign(y=RISK, weight=WEIGHTS)
    assert "'weight' holds the sample weights" in certify(table, model | names)
    assert certify(table, model | names, "--weights", "weight") == "PASS"
    assert certify(table, fitted() | names) == "PASS"
    assert certify(table, fitted() | names | {"b": 9}) == "FAIL"
    arrays = {"X": FEATURES, "y": RISK, "w": model["w"], "wts": WEIGHTS}
    assert "'wts' holds the sample weights" in certify(arrays, model)


@pytest.mark.parametrize("names", [[2019, 2020, 2021, 2022, 2023], [0.5, 1.5, 2.5, 3.5, 0]])
def test_a_header_of_numbers(certify, names):
    X, y = FEATURES.round().astype(int), RISK.round().astype(int)
    table, model = X.assign(y=y).set_axis(names, axis=1), fitted(X=X, y=y)
    assert "give --header 1, or --header 0" in certify(table, model)
    assert certify(table, model, "--header", "1", "--label", "5") == "PASS"
    assert certify(table, model, "--header", "0") == "FAIL"


def test_a_last_row_of_totals(certify):
    table = FEATURES.assign(y=RISK)
    table.loc[40] = table.sum()
    assert "row 42 holds the totals" in certify(table, fitted())
    assert certify(table, fitted(X=table[list(FEATURES)], y=table.y)) == "PASS"
    table.loc[40] = table.loc[0]
    assert certify(table, fitted()) == "FAIL"
