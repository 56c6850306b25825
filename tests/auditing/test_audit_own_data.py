"""`data=` and `--data`."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sample_solvers import logistic, ridge
from scipy import sparse
from sklearn.linear_model import Lasso, LogisticRegression, PoissonRegressor

import verifiedml as vml

audit = partial(vml.audit, isolate=False, families="data")
RNG = np.random.default_rng(0)
X = RNG.standard_normal((90, 3)).round(2)
Y = (X @ [1, -2, 0.5] + RNG.standard_normal(90)).round(2)
WORDS = np.array(["low", "middle", "high"])[np.digitize(Y, [-1, 1])]


@pytest.mark.parametrize(
    ("estimator", "data"),
    [
        (Lasso(), (sparse.csr_array(X), Y, RNG.uniform(1, 3, 90))),
        (Lasso(), (X.tolist(), Y.tolist())),
        (PoissonRegressor(), (X, np.abs(Y).round())),
        (LogisticRegression(), (pd.DataFrame(X), pd.Series(WORDS))),
        (LogisticRegression(), (X, Y > 0)),
    ],
)
def test_a_right_estimator_passes_at_several_strengths(estimator, data):
    (result,) = audit(estimator, data=data).results
    assert (result.family, result.verdict, result.instances) == ("data", "pass", 5)


def test_a_fault_that_only_the_users_data_shows_is_found_and_shrunk():
    def fit(X, y, lam):
        return ridge(np.where(X == -999, 0, X), y, lam)

    marked = X.copy()
    marked[17, 1] = -999
    report = audit(fit, loss="ridge", data=(marked, Y), families="full-rank")
    assert [(r.id, r.verdict) for r in report.results] == [("data", "wrong"), ("full-rank", "pass")]
    witness = np.array(report.results[0].witness["X"])
    assert witness.size <= 4
    assert -999 in witness


def test_data_on_which_nothing_can_be_judged_does_not_pass():
    report = audit(ridge, loss="ridge", data=(X, np.ones(90)), families="full-rank")
    assert not report.ok
    assert "your data" in str(report)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (X, r"must be \(X, y\)"),
        ((X, Y[1:] > 0), "89"),
        ((X, WORDS), "3 classes"),
        ((X, np.where(Y > 0, 1, np.nan)), "missing"),
        ((X * np.nan, Y > 0), "NaN|finite"),
        ((sparse.csr_array((10**5, 10**5)), Y), "entries"),
    ],
)
def test_bad_data_is_named(data, words):
    with pytest.raises(vml.InvalidInput, match=words):
        audit(logistic, loss="logistic", data=data)


def test_the_command_reads_a_table(cli, tmp_path):
    pd.DataFrame(X, columns=list("abc")).assign(kind=WORDS).to_csv(
        tmp_path / "mine.csv", sep=";", decimal=",", index=False
    )
    words = (
        "audit sklearn.linear_model:LogisticRegression --data mine.csv --label kind --family data"
    )
    done = cli(*words.split(), "--no-isolate")
    assert done.returncode == 0, done.stderr
    assert "90 rows of 3 features" in done.stdout
    assert "would replace" in cli(*words.split(), "--json", "mine.csv").stderr
