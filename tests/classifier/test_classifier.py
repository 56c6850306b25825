import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax, softmax
from sklearn.datasets import load_digits, load_wine, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss, recall_score
from sklearn.model_selection import cross_validate
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import verifiedml as vml
from verifiedml import MCBoostClassifier
from verifiedml import multiclass as mc
from verifiedml.classifier.observations import Splitter
from verifiedml.classifier.temperature import calibrate
from verifiedml.multiclass.trees.team import Team
from verifiedml.multiclass.trees.training_set import TrainingSet

every_variant = pytest.mark.parametrize("variant", ["newton", "gd", "cd"])


def noisy(rows=600, features=8, classes=3):
    """Training rows and as many test rows. Only the first four features matter."""
    X, y = make_classification(
        2 * rows,
        features,
        n_informative=4,
        n_redundant=0,
        n_classes=classes,
        flip_y=0.1,
        shuffle=False,
        random_state=0,
    )
    return X[::2], y[::2], X[1::2], y[1::2]


@parametrize_with_checks(
    [MCBoostClassifier(), MCBoostClassifier("gd", 20), MCBoostClassifier("cd", 10)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_column_names_are_held_to():
    check_dataframe_column_names_consistency("MCBoost", MCBoostClassifier(n_estimators=5))


def test_digits_at_the_defaults():
    X, y = load_digits(return_X_y=True)
    model = MCBoostClassifier().fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.953  # LightGBM has 0.952
    assert log_loss(y[1::2], model.predict_proba(X[1::2])) < 0.11


@pytest.mark.parametrize(("variant", "rounds"), [("gd", 6), ("cd", 12)])
def test_the_papers_variants_are_the_papers_algorithms(variant, rounds):
    X, y, _, _ = noisy(200)
    model = MCBoostClassifier(variant, 6, 1, calibrate=False).fit(X, y)
    exact = mc.boost(X, y, variant=variant, rounds=rounds)
    assert_allclose(model.decision_function(X), exact(X) @ exact.codewords.T, atol=1e-9)
    assert_allclose(model.predict_proba(X), mc.class_probabilities(exact(X), exact.codewords))
    assert model.train_risk_[-1] == pytest.approx(exact.rounds[-1].risk / 200)


def test_a_data_frame_with_string_labels_and_nullable_columns():
    frame = pd.DataFrame(
        {"size": pd.array([1, 2, None, None, 8, 9] * 5, "Int64"), "is_wet": [True, False] * 15}
    )
    labels = pd.Series(["low", "low", "unknown", "unknown", "high", "high"] * 5, dtype="category")
    model = MCBoostClassifier().fit(frame, labels)
    assert model.predict(frame).tolist() == labels.tolist()
    assert model.classes_.tolist() == ["high", "low", "unknown"]
    assert model.feature_names_in_.tolist() == ["size", "is_wet"]
    assert model.predict_proba(frame).max(axis=1).min() > 0.9


def test_masked_entries_are_missing():
    X = np.ma.array([[1], [1], [2]], mask=[[0], [1], [0]])
    assert MCBoostClassifier().fit(X, [0, 1, 0]).predict([[1], [np.nan]]).tolist() == [0, 1]


@pytest.mark.parametrize("arrange", [np.asfortranarray, np.float32, lambda X: X.astype(">f8")])
def test_the_layout_of_the_input_changes_nothing(arrange):
    X, y, _, _ = noisy(100)
    X = X.astype(np.float32).astype(float)
    plain, other = (MCBoostClassifier(n_estimators=8).fit(rows, y) for rows in (X, arrange(X)))
    assert_array_equal(other.predict_proba(arrange(X)), plain.predict_proba(X))


@every_variant
def test_weights_are_repeats_in_any_order(variant):
    X, y, X_test, _ = noisy()
    rng = np.random.default_rng(0)
    weights = rng.integers(4, size=len(y))
    rows = rng.permutation(np.repeat(np.arange(len(y)), weights))
    weighted = MCBoostClassifier(variant, 12, 3).fit(X, y, weights)
    repeated = MCBoostClassifier(variant, 12, 3).fit(X[rows], y[rows])
    assert_array_equal(weighted.predict_proba(X_test), repeated.predict_proba(X_test))


@pytest.mark.parametrize("scale", [2.0**-900, 1, 2.0**800])
def test_probabilities_follow_the_weights_at_any_scale(scale):
    model = MCBoostClassifier(n_estimators=200, calibrate=False)
    model.fit([[0], [0]], [0, 1], [3 * scale, scale])
    assert_allclose(model.predict_proba([[0]]), [[0.75, 0.25]])


def test_a_few_cells_with_many_rows_get_their_frequencies():
    shares = np.array([0.1, 0.7, 0.95, 0.4])
    cells = np.repeat(np.arange(4), 2000)
    y = np.tile(np.arange(2000), 4) < 2000 * shares[cells]
    model = MCBoostClassifier().fit(cells[:, None], y)
    assert_allclose(model.predict_proba(np.arange(4)[:, None])[:, 1], shares, atol=0.03)


def logistic(rows, kind):
    """Training rows with noisy labels, and 3,000 test rows."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows + 3000, 10 if kind == "binary" else 5))
    X = np.sign(X) if kind == "binary" else X
    y = rng.random(len(X)) < expit(2 * X[:, 0])
    return X[:rows], y[:rows], X[rows:], y[rows:]


@pytest.mark.parametrize("stops", [False, True])
@pytest.mark.parametrize(("rows", "kind"), [(1000, "real"), (60, "real"), (1000, "binary")])
def test_a_weight_that_all_rows_share_changes_nothing(rows, kind, stops):
    X, y, X_test, _ = logistic(rows, kind)
    plain, weighted = (
        MCBoostClassifier(early_stopping=stops).fit(X, y, weights).predict_proba(X_test)
        for weights in (None, np.full(rows, 8))
    )
    assert_allclose(weighted, plain)


@pytest.mark.parametrize("kind", ["real", "binary"])
@pytest.mark.parametrize("by_class", [False, True])
def test_oversampling_spoils_neither_probabilities_nor_early_stopping(kind, by_class):
    X, y, X_test, y_test = logistic(1000, kind)
    copies = np.where(y, 5, 1) if by_class else np.random.default_rng(1).integers(1, 20, 1000)
    weights = np.where(y_test & by_class, 5, 1)
    for stops in (False, True):
        model = MCBoostClassifier(early_stopping=stops)
        model.fit(np.repeat(X, copies, axis=0), np.repeat(y, copies))
        assert log_loss(y_test, model.predict_proba(X_test), sample_weight=weights) < 0.6
    assert model.n_estimators_ < 60


@pytest.mark.parametrize("stops", [False, True])
@pytest.mark.parametrize("is_noisy", [False, True])
@pytest.mark.parametrize(
    "table",
    [
        np.array([[0, 0], [0, 1], [1, 0], [1, 1]]),
        np.arange(150)[:, None],
        np.eye(30),
        np.random.default_rng(0).integers(6, size=(40, 5)),
    ],
    ids=["four cells", "one code", "one-hot", "sparse grid"],
)
def test_discrete_data_keeps_its_frequencies(table, is_noisy, stops):
    rng = np.random.default_rng(0)
    chances = rng.permutation(np.linspace(0.05, 0.95, len(table)))
    chances = chances if is_noisy else chances.round()
    cells = rng.integers(len(table), size=200 * len(table))
    y = rng.random(len(cells)) < chances[cells]
    model = MCBoostClassifier(early_stopping=stops).fit(table[cells], y)
    assert np.abs(model.predict_proba(table)[:, 1] - chances).mean() < 0.05


def test_a_tally_of_measured_items_is_known_by_its_mixed_labels():
    rng = np.random.default_rng(0)
    items, chances, cells = rng.random((60, 3)), rng.random(60), rng.integers(60, size=12_000)
    model = MCBoostClassifier().fit(items[cells], rng.random(len(cells)) < chances[cells])
    assert np.abs(model.predict_proba(items)[:, 1] - chances).mean() < 0.05


def test_a_row_that_is_much_of_the_data_is_never_held_out_whole():
    X, y, _, _ = logistic(500, "real")
    X[:200], y[:200] = X[0], True
    splitter = Splitter(TrainingSet.of(X, y, None, 2, 255, Team()), np.random.default_rng(0))
    rest, held = splitter.hold_out(0.5)
    assert min(rest.weights.max(), held.weights.max()) > 70


def test_folds_share_out_each_class_evenly_and_keep_copies_together():
    X, y = np.arange(400.0).reshape(200, 2), np.arange(200) < 20
    training = TrainingSet.of(X, y, np.arange(200) % 5 + 1, 2, 255, Team())
    splitter = Splitter(training, np.random.default_rng(0))
    folds = [splitter.hold_out(0.25, fold) for fold in range(4)]
    assert sorted(cell for _, held in folds for cell in held.cells) == list(range(200))
    for rest, held in folds:
        assert set(rest.cells).isdisjoint(held.cells)
        assert rest.weights.sum() + held.weights.sum() == 600
        assert_allclose(np.bincount(held.labels, held.repeats), [45, 5], atol=2)


@pytest.mark.parametrize("stages", ["auto", 200])
@pytest.mark.parametrize(
    ("rows", "features", "shape", "most"),
    [
        (1000, 1, np.copy, 20),
        (200, 1, np.copy, 20),
        (1000, 8, np.sign, 20),
        (500, 4, np.copy, 1e5),
        (200, 4, np.copy, 1e5),
    ],
)
def test_uneven_copies_of_random_labels_teach_nothing(rows, features, shape, most, stages):
    rng = np.random.default_rng(0)
    X, y = shape(rng.standard_normal((2 * rows, features))), rng.integers(2, size=2 * rows)
    model = MCBoostClassifier(n_estimators=stages)
    model.fit(X[:rows], y[:rows], rng.integers(1, most, rows))
    assert log_loss(y[rows:], model.predict_proba(X[rows:])) < 0.71


def test_a_few_heavy_rows_are_little_evidence():
    losses = []
    for rng in map(np.random.default_rng, range(10)):
        X, y = rng.standard_normal((2200, 8)), rng.random(2200) < 0.5
        copies = np.minimum(1 + (3 * rng.pareto(1.2, 200)).astype(int), 200)
        model = MCBoostClassifier().fit(X[:200], y[:200], copies)
        losses.append(log_loss(y[200:], model.predict_proba(X[200:])))
    assert max(losses) < 0.8  # 0.95 if each held-out row counts as one


def test_one_row_a_class_gives_no_certainty():
    model = MCBoostClassifier().fit([[0], [1]], ["a", "b"])
    assert 0.5 < model.predict_proba([[0]])[0, 0] < 0.9


def test_noise_gets_few_small_steps_and_clean_data_many():
    X, y, X_test, y_test = logistic(1000, "real")
    model, long = (MCBoostClassifier(n_estimators=n).fit(X, y) for n in ("auto", 200))
    assert (model.n_estimators_, model.learning_rate_) == (24, 0.05)
    assert (long.n_estimators_, long.learning_rate_) == (200, 0.2)
    assert model.score(X_test, y_test) > long.score(X_test, y_test) + 0.01
    assert MCBoostClassifier().fit(X, X.sum(axis=1) > 0).n_estimators_ == 200


@pytest.mark.parametrize(("rate", "stages"), [(0.025, 48), (1, 1), (1e-300, 1000)])
def test_a_given_rate_is_kept_and_the_stages_make_up_for_it(rate, stages):
    model = MCBoostClassifier(learning_rate=rate).fit(*logistic(1000, "real")[:2])
    assert (model.learning_rate_, model.n_estimators_) == (rate, stages)


def test_the_pilot_waits_for_features_that_only_matter_together():
    X = np.random.default_rng(0).standard_normal((3000, 50))
    y = X[:, 0] * X[:, 1] > 0
    assert MCBoostClassifier().fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.95


def towns(kind):
    """Forty towns, of which every third has class 1, as do rows without a town."""
    rng = np.random.default_rng(0)
    numbers = rng.integers(41, size=1200)
    names = pd.Series([None if n == 40 else f"town {n}" for n in numbers], dtype=kind)
    frame = pd.DataFrame({"noise": pd.array(rng.integers(9, size=1200), "Int64"), "town": names})
    frame.loc[0, "noise"] = None
    return frame, (numbers % 3 == 0) | (numbers == 40)


@every_variant
@pytest.mark.parametrize("kind", [object, "string", "category"])
def test_one_split_takes_a_set_of_categories(kind, variant):
    frame, y = towns(kind)
    model = MCBoostClassifier(variant, 1, 1, max_features=None, subsample=None).fit(frame, y)
    assert_array_equal(model.predict(frame), y)
    new = pd.DataFrame({"noise": 1, "town": ["town 3", "town 4", None, "nowhere"]})
    for rows in (new, new.astype({"town": "category"})):
        assert model.predict(rows).tolist() == [True, False, True, False]


def test_neither_the_order_nor_the_type_of_categories_changes_the_model():
    frame, y = towns(object)
    other = frame.astype({"town": pd.CategoricalDtype(frame["town"].dropna().unique())})
    one, two = MCBoostClassifier().fit(frame, y), MCBoostClassifier().fit(other[::-1], y[::-1])
    assert_array_equal(one.predict_proba(other), two.predict_proba(frame))


def test_a_lone_column_of_categories_gets_its_frequencies():
    rng = np.random.default_rng(0)
    chances, cells = rng.random(60), rng.integers(60, size=2400)
    frame = pd.DataFrame({"code": pd.Categorical(cells)})
    model = MCBoostClassifier().fit(frame, rng.random(2400) < chances[cells])
    assert np.abs(model.predict_proba(frame)[:, 1] - chances[cells]).mean() < 0.08


def test_a_column_of_names_does_not_take_over():
    X, y, _, _ = logistic(300, "real")
    frame = pd.DataFrame({"x": X[:, 0], "name": [f"n{row}" for row in range(300)]})
    assert MCBoostClassifier().fit(frame, y).feature_importances_[1] < 0.2


def test_bad_columns_are_named():
    frame, y = towns(object)
    model = MCBoostClassifier(n_estimators=1).fit(frame, y)
    with pytest.raises(vml.InvalidInput, match="'noise' must hold numbers"):
        model.predict(frame.assign(noise="loud"))
    with pytest.raises(vml.InvalidInput, match="must be a DataFrame"), pytest.warns(match="names"):
        model.predict(frame.to_numpy())
    with pytest.raises(vml.InvalidInput, match="'day' must hold numbers"):
        model.fit(frame[["noise"]].assign(day=pd.Timestamp(0)), y)
    with pytest.raises(vml.InvalidInput, match="'town' cannot be read"):
        model.fit(frame.assign(town=["a", ["b"]] * 600), y)


def test_categories_that_change_between_text_and_numbers_are_refused():
    numbers = pd.DataFrame({"code": [7, 8] * 10}, dtype="category")
    for old, new in ((numbers, numbers.astype(str)), (numbers.astype(str), numbers.astype(int))):
        model = MCBoostClassifier(n_estimators=1).fit(old, [0, 1] * 10)
        with pytest.raises(vml.InvalidInput, match=r"'code' has values such as .*same type"):
            model.predict(new)
        assert len(model.predict(pd.DataFrame({"code": [np.nan]}))) == 1


@pytest.mark.parametrize("kind", [object, "string", "category"])
def test_a_missing_label_is_refused(kind):
    with pytest.raises(vml.InvalidInput, match="a label is missing"):
        MCBoostClassifier().fit([[0], [1], [2]], pd.Series(["a", "b", None], dtype=kind))


@pytest.mark.parametrize(
    ("given", "share"),
    [("balanced", 0.5), ({"b": 2}, 0.4), ({"a": 6, "b": 2, "c": 1}, 0.1), ({"a": 0}, 1)],
)
def test_class_weights_give_the_probabilities_of_weighted_rows(given, share):
    model = MCBoostClassifier(n_estimators=200, class_weight=given, calibrate=False)
    model.fit([[0]] * 3, ["a", "a", "b"], [1, 2, 1])
    assert model.predict_proba([[0]])[0, 1] == pytest.approx(share, abs=1e-6)


def test_balanced_weights_find_a_rare_class():
    X, y = make_classification(8000, weights=[0.95], n_informative=6, random_state=0)
    model = MCBoostClassifier(class_weight="balanced").fit(X[:3000], y[:3000])
    assert recall_score(y[3000:], model.predict(X[3000:]), average=None).min() > 0.75
    assert_array_equal(list(model.staged_predict_proba(X))[-1], model.predict_proba(X))


@pytest.mark.parametrize("variant", ["gd", "cd"])
def test_the_papers_variants_at_their_defaults(variant):
    scoring = ["accuracy", "neg_log_loss"]
    folds = cross_validate(MCBoostClassifier(variant), *load_wine(return_X_y=True), scoring=scoring)
    assert folds["test_accuracy"].mean() > 0.93
    assert folds["test_neg_log_loss"].mean() > -0.25
    X, y, X_test, y_test = logistic(300, "real")
    assert log_loss(y_test, MCBoostClassifier(variant).fit(X, y).predict_proba(X_test)) < 0.6


@pytest.mark.parametrize(("variant", "depth"), [("newton", 7), ("gd", 2), ("cd", 1)])
def test_each_variant_has_its_own_depth(variant, depth):
    X, y, _, _ = noisy()
    auto, given = (MCBoostClassifier(variant, 3, *more).fit(X, y) for more in ((), (depth,)))
    assert_array_equal(auto.train_risk_, given.train_risk_)


def test_a_lean_model_needs_no_pilot_and_is_still_never_certain(capsys):
    X = np.random.default_rng(0).standard_normal((4000, 3))
    model = MCBoostClassifier("gd", 50, verbose=True).fit(X.round(1), X[:, 0].round(1) > 0)
    assert "Calibrating" not in capsys.readouterr().err
    assert 0.999 < model.predict_proba(X).max() < 1 - 1e-5
    X, y, _, _ = noisy(4000)
    assert MCBoostClassifier("gd", 50).fit(X, y).temperature_ == pytest.approx(1, abs=0.05)


@every_variant
def test_no_limit_on_the_depth(variant):
    X, y, _, _ = noisy()
    free, deep, shallow = (MCBoostClassifier(variant, 3, d).fit(X, y) for d in (None, 600, 4))
    assert_array_equal(free.predict_proba(X), deep.predict_proba(X))
    assert free.train_risk_[-1] < shallow.train_risk_[-1]


def test_the_seed_and_not_the_threads_decides_the_model():
    X, y, X_test, _ = noisy(25_000, 30)
    one, two, every, other = (
        MCBoostClassifier(n_estimators=4, subsample=None, n_jobs=jobs, random_state=seed)
        .fit(X, y)
        .predict_proba(X_test)
        for jobs, seed in ((1, 5), (2, 5), (-1, 5), (1, 6))
    )
    assert_array_equal(two, one)
    assert_array_equal(every, one)
    assert np.abs(other - one).max() > 0.01


@every_variant
@pytest.mark.parametrize("classes", [2, 3])
def test_stages_are_the_shorter_models(variant, classes):
    X, y, X_test, _ = noisy(classes=classes)
    model, short = (MCBoostClassifier(variant, n, 2, calibrate=True).fit(X, y) for n in (7, 3))
    for name in ("predict", "predict_proba", "decision_function"):
        stages = list(getattr(model, f"staged_{name}")(X_test))
        assert len(stages) == model.n_estimators_ == len(model.train_risk_) == 7
        assert_array_equal(stages[-1], getattr(model, name)(X_test))
    assert_allclose(
        stages[2] * model.temperature_, short.decision_function(X_test) * short.temperature_
    )


@every_variant
@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        (np.arange(6.0)[:, None], [0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 2, 2]),
        (np.arange(21.0)[:, None], [0] * 10 + [1] * 10 + [2], [0] * 10 + [1] * 10 + [2]),
        ([[7, np.nan]] * 4, [0, 1, 1, 2], [1] * 4),
        ([[-np.inf], [np.inf]], [0, 1], [0, 1]),
    ],
    ids=["separable", "lone row", "constant", "infinite"],
)
def test_thousands_of_rounds_give_no_nan(variant, X, y, expected):
    model = MCBoostClassifier(variant, 1000 if variant == "cd" else 2000, 2).fit(X, y)
    assert model.predict(X).tolist() == model.predict_proba(X).argmax(axis=1).tolist() == expected
    for figures in (model.decision_function(X), model.feature_importances_, model.train_risk_):
        assert np.isfinite(figures).all()


@every_variant
def test_a_class_without_weight_is_never_predicted(variant):
    X, y, _, _ = noisy(90)
    model = MCBoostClassifier(variant, 300, 2).fit(X, y, y != 1)
    assert set(model.predict(X)) == {0, 2}
    assert model.predict_proba(X).mean(axis=0).argmin() == 1


@pytest.mark.parametrize("stages", ["auto", 200])
def test_the_temperature_is_near_the_best_for_unseen_rows(stages):
    X, y, X_test, y_test = noisy(1500)
    model, raw = (
        MCBoostClassifier(n_estimators=stages, calibrate=flag).fit(X, y) for flag in ("auto", False)
    )
    scores = raw.decision_function(X_test)
    assert_allclose(model.decision_function(X_test) * model.temperature_, scores)
    best = min(log_loss(y_test, softmax(scores / T, axis=1)) for T in np.geomspace(1, 50, 40))
    assert log_loss(y_test, model.predict_proba(X_test)) < 1.03 * best
    if stages == 200:  # the pilots may stop before the model is overconfident
        assert log_loss(y_test, raw.predict_proba(X_test)) > 2 * best


@pytest.mark.parametrize("start", [None, 1e-3, 1e3])
def test_calibration_minimises_the_weighted_log_loss(start):
    rng = np.random.default_rng(0)
    labels, weights = rng.integers(3, size=400), rng.random(400)
    scores = 7 * (rng.standard_normal((400, 3)) + np.eye(3)[labels])
    scores -= scores.mean(axis=1, keepdims=True)

    def loss(T):
        return -np.average(log_softmax(scores / T, axis=1)[np.arange(400), labels], weights=weights)

    found = calibrate(scores, labels, weights, 10**6, start)
    assert found.temperature == pytest.approx(minimize_scalar(loss, bounds=(1, 50)).x, rel=0.02)
    assert found.log_loss == pytest.approx(loss(found.temperature))


def test_calibration_of_flawless_and_of_useless_scores():
    scores, weights = np.array([[2.0, -2.0]]), np.ones(1)
    flawless = calibrate(scores, np.array([0]), weights, 9)
    assert np.exp(-flawless.log_loss) == pytest.approx(0.95, abs=0.003)
    assert calibrate(scores, np.array([1]), weights, 9).temperature == 200
    assert calibrate(0 * scores, np.array([1]), weights, 9) == (1, np.log(2))


@every_variant
def test_early_stopping_keeps_the_best_stage(variant):
    X, y, X_val, y_val = noisy()
    names, weights = np.array(["c", "a", "b"]), np.arange(len(y_val)) % 3
    options = {"early_stopping": True, "n_iter_no_change": 5, "tol": 0, "calibrate": True}
    model = MCBoostClassifier(variant, 500, 3, **options)
    model.fit(X, names[y], X_val=X_val, y_val=names[y_val], sample_weight_val=weights)
    losses = model.validation_loss_
    assert model.n_estimators_ == losses.argmin() + 1 == len(losses) - 5
    loss = log_loss(names[y_val], model.predict_proba(X_val), sample_weight=weights)
    assert loss == pytest.approx(losses.min())
    plain = MCBoostClassifier(variant, model.n_estimators_, 3).fit(X, names[y])
    assert_array_equal(model.predict(X_val), plain.predict(X_val))
    assert model.set_params(tol=10).fit(X, y).n_estimators_ == 1


@pytest.mark.parametrize("weight", [3, np.float32(0.5)])
def test_one_number_is_the_weight_of_every_row(weight):
    X, y, X_val, y_val = noisy(100)

    def scores(weights):
        model = MCBoostClassifier(n_estimators=5, early_stopping=True)
        model.fit(X, y, weights, X_val=X_val, y_val=y_val, sample_weight_val=weights)
        return model.decision_function(X_val)

    assert_array_equal(scores(weight), scores(np.full(100, weight)))


def test_early_stopping_holds_rows_out_but_not_a_lone_one():
    X, y, _, _ = noisy()
    y[0] = 3
    model = MCBoostClassifier(n_estimators=2000, early_stopping=True, validation_fraction=0.5)
    assert 5 < model.fit(X, y).n_estimators_ < 300
    assert model.validation_loss_.min() > 0.4
    assert model.predict(X[:1]) == 3


@every_variant
def test_importances_find_the_features_that_matter(variant):
    X, y, _, _ = noisy(2000, 12)
    X[:, -1] = 1
    shares = MCBoostClassifier(variant, 20, 3).fit(X, y).feature_importances_
    assert shares[:4].min() > shares[4:].max()
    assert (shares.sum(), shares[-1]) == (pytest.approx(1), 0)


def test_a_few_features_are_found_among_many():
    X, y, X_test, y_test = noisy(1000, 400)
    assert MCBoostClassifier(calibrate=False).fit(X, y).score(X_test, y_test) > 0.62


@pytest.mark.parametrize(("given", "count"), [("auto", 5), ("log2", 5), (0.1, 2), (1.0, None)])
def test_ways_to_say_max_features(given, count):
    X, y, _, _ = noisy(100, 20)
    said, meant = (MCBoostClassifier("newton", 3, max_features=m).fit(X, y) for m in (given, count))
    assert_array_equal(said.train_risk_, meant.train_risk_)


def test_a_stored_model_predicts_the_same_even_as_a_read_only_map(tmp_path):
    X, y, X_test, _ = noisy()
    model = MCBoostClassifier(n_estimators=10, verbose=True, n_jobs=2).fit(X, y)
    joblib.dump(model, tmp_path / "model")
    for stored in (pickle.loads(pickle.dumps(model)), joblib.load(tmp_path / "model", "r")):
        assert_array_equal(stored.predict_proba(X_test), model.predict_proba(X_test))


def test_a_pickle_from_before_categories_is_refused():
    model = MCBoostClassifier()
    del model.class_weight
    with pytest.raises(vml.InvalidInput, match="earlier version"):
        pickle.loads(pickle.dumps(model))


def test_the_progress_bar_shows_only_on_request(capsys):
    X, y, _, _ = noisy()
    MCBoostClassifier(n_estimators=12).fit(X, y)
    assert capsys.readouterr() == ("", "")
    MCBoostClassifier(n_estimators=12, verbose=True).fit(X, y)
    out, err = capsys.readouterr()
    assert not out
    assert all(text in err for text in ("Boosting", "12/12", "Calibrating"))


@pytest.mark.parametrize(
    ("options", "arguments", "cause"),
    [
        ({"variant": "ada"}, {}, "variant"),
        ({"max_depth": "deep"}, {}, "max_depth"),
        ({"n_estimators": 0}, {}, "n_estimators"),
        ({"learning_rate": "fast"}, {}, "learning_rate"),
        ({"max_features": "half"}, {}, "max_features"),
        ({"max_features": 1.5}, {}, "max_features"),
        ({"calibrate": "yes"}, {}, "calibrate"),
        ({"class_weight": "even"}, {}, "class_weight must be a dict"),
        ({"class_weight": {2: 1}}, {}, "class 2, which y lacks"),
        ({"class_weight": {0: -1}}, {}, "class_weight must not be negative"),
        ({"class_weight": {0: 0, 1: 0}}, {}, "zero for every class"),
        ({"class_weight": {0: np.nan}}, {}, "class_weight"),
        ({"n_jobs": 0}, {}, "n_jobs"),
        ({"random_state": "x"}, {}, "random_state"),
        ({"early_stopping": "auto"}, {}, "early_stopping"),
        ({"early_stopping": True, "tol": -1}, {}, "tol"),
        ({"early_stopping": True, "n_iter_no_change": 0}, {}, "n_iter_no_change"),
        ({"early_stopping": True, "validation_fraction": 2}, {}, "validation_fraction"),
        ({"early_stopping": True}, {}, "held out no row of 2"),
        ({}, {"y": [4, 4]}, "1 class, 4"),
        ({}, {"X_val": [[0]], "y_val": [0]}, "early_stopping=True"),
        ({"early_stopping": True}, {"X_val": [[0]]}, "y_val"),
        ({"early_stopping": True}, {"X_val": [[0]], "y_val": [5]}, "class 5"),
        (
            {"early_stopping": True},
            {"X_val": [[0]], "y_val": [0], "sample_weight_val": [0]},
            "in the validation set",
        ),
    ],
)
def test_bad_input_names_its_cause_and_leaves_no_stale_model(options, arguments, cause):
    rows = {"X": [[0], [1]], "y": [0, 1]}
    model = MCBoostClassifier(n_estimators=1).fit(**rows).set_params(**options)
    with pytest.raises(vml.InvalidInput, match=cause):
        model.fit(**rows | arguments)
    with pytest.raises(NotFittedError):
        model.predict([[0]])
