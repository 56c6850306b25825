"""The histogram trees under the classifier, and that their two claims bite."""

import dataclasses
import os
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import verifiedml as vml
from verifiedml import multiclass as mc
from verifiedml.multiclass import boosting
from verifiedml.multiclass.trees import draws, growing, team, terms
from verifiedml.multiclass.trees.bins import MISSING, OTHER, Bins
from verifiedml.multiclass.trees.lanes import aligned_zeros
from verifiedml.multiclass.trees.rows import Rows, zero_terms
from verifiedml.multiclass.trees.team import Team
from verifiedml.multiclass.trees.training_set import TrainingSet
from verifiedml.multiclass.trees.tree import Forest
from verifiedml.testing import run_claim, runner, suite

VARIANTS = ["newton", "gd", "cd"]
NAN, INF = np.nan, np.inf


def noisy(rows, features=5, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=rows)
    centres = rng.standard_normal((classes, features))
    return centres[labels] + rng.standard_normal((rows, features)), labels


def take(count, *args, **options):
    return list(islice(mc.tree_rounds(*args, **options), count))


def column(*values):
    return np.array(values, dtype=float)[:, None]


def stump(X, labels):
    return take(1, X, labels, variant="gd", max_depth=1)[0].predictor


def codes_of(values, max_bins, weights=None):
    X = column(*values)
    return Bins.of(X, weights, max_bins, Team()).encode(X, Team())[:, 0]


def with_arguments(change):
    return lambda correct: lambda *args: correct(*change(*args))


def with_result(change):
    return lambda correct: lambda *args: change(correct(*args))


def missing_as_largest(codes):
    return np.minimum(codes, MISSING - 1)


def as_numbers(rows, classes, is_categorical, *rest):
    return rows, classes, is_categorical & False, *rest


def sparing_a_feature(state):
    return state._replace(pool=state.pool[:-1], cumulative=state.cumulative[:-1])


FAULTS = [
    ("tree-search", growing, "first_draws", with_result(sparing_a_feature)),
    ("tree-search", terms, "Grower", with_arguments(as_numbers)),
    ("tree-search", Bins, "encode", with_result(missing_as_largest)),
    ("tree-search", Bins, "encode", with_result(lambda codes: codes | 1)),
    (
        "tree-search",
        growing.Grower,
        "grow",
        with_arguments(lambda self, weight, mu, unit: (self, weight, mu and 2 * mu, unit)),
    ),
    (
        "tree-search",
        terms.TreeTerms,
        "move",
        with_arguments(lambda self, step: (self, step * (1 + 1e-6))),
    ),
    ("tree-search", boosting, "best_step", with_result(lambda step: step * 1.01)),
    ("newton-step", terms.TreeTerms, "_add_up", with_result(lambda sums: sums * (1 + 1e-6))),
    (
        "newton-step",
        terms,
        "Tree",
        with_result(lambda tree: dataclasses.replace(tree, scores=tree.scores * (1 + 1e-6))),
    ),
    ("newton-step", terms.TreeTerms, "move", with_arguments(lambda self, step: (self, step / 2))),
]


@pytest.mark.parametrize(("id", "owner", "name", "spoil"), FAULTS)
def test_a_planted_fault_is_refuted(monkeypatch, id, owner, name, spoil):
    monkeypatch.setattr(owner, name, spoil(getattr(owner, name)))
    monkeypatch.setattr(runner, "_MAX_SHRINK_CHECKS", 1)
    result = run_claim(suite.shipped_claims()[f"mcboost/{id}"], derivation=False)
    assert result.verdict == "refuted", result.message


WITHOUT_EXTRA = """
import sys
sys.modules["numba"] = sys.modules["sklearn"] = None
import verifiedml as vml
from verifiedml.testing import run_claim, suite
for id in ("mcboost/tree-search", "mcboost/newton-step"):
    print(run_claim(suite.shipped_claims()[id], examples=40, derivation=False).verdict)
try:
    vml.MCBoostClassifier
except ImportError as error:
    print(error)
"""


def python(program, **environment):
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", program]
    return subprocess.check_output(command, env=os.environ | environment, encoding="utf-8")


def test_without_the_extra_the_claims_hold_and_the_classifier_says_what_to_install():
    *verdicts, message = python(WITHOUT_EXTRA).splitlines()
    assert verdicts == ["tested", "tested"]
    assert 'pip install ".[boost]"' in message


def test_numba_is_imported_only_for_trees():
    assert python("import sys, verifiedml.multiclass; print('numba' in sys.modules)") == "False\n"


SAMPLED_RUN = """
import numpy as np
from itertools import islice
from verifiedml.multiclass import tree_rounds
from verifiedml.multiclass.trees.team import Team
from verifiedml.multiclass.trees.tree import Forest
rng = np.random.default_rng(0)
X, labels = rng.standard_normal((600, 9)), rng.integers(9, size=600)
X[X > 1.5] = np.nan
X[:, :3] = np.round(3 * X[:, :3])
options = {"max_depth": 2, "max_features": 3, "subsample": 0.5, "categorical": [0, 1, 2]}
for y in (labels, labels % 2):
    rounds = list(islice(tree_rounds(X, y, **options), 3))
    codes = rounds[0].predictor.bins.encode(X, Team())
    print(rounds[-1].risk, np.abs(Forest.of(rounds)(codes, Team())).sum())
"""


def test_compiled_kernels_agree_with_their_python_which_checks_bounds(capsys):
    exec(SAMPLED_RUN, {})
    compiled, plain = capsys.readouterr().out, python(SAMPLED_RUN, NUMBA_DISABLE_JIT="1")
    assert_allclose(np.array(compiled.split(), float), np.array(plain.split(), float), rtol=1e-12)


@pytest.mark.parametrize("can_write", [True, False])
def test_kernels_are_cached_beside_a_read_only_package_or_else_just_compiled(tmp_path, can_write):
    # A file in the place of a folder stops even the superuser.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "twice.py").write_text(
        "from verifiedml.multiclass.trees.compiling import kernel\n"
        "@kernel\ndef twice(x): return 2 * x\n"
    )
    home = tmp_path / ("home" if can_write else "__pycache__")
    folders = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "PYTHONPATH": str(tmp_path)}
    assert (
        python("from twice import twice; print(twice(2))", NUMBA_CACHE_DIR="", **folders) == "4\n"
    )
    assert bool(list(tmp_path.rglob("*.nbi"))) == can_write


@pytest.mark.parametrize("variant", ["gd", "cd"])
def test_trees_of_depth_one_are_the_exhaustive_stumps(variant):
    X, labels = noisy(200)
    slow = mc.boost(X, labels, variant=variant, rounds=12).rounds
    fast = take(12, X, labels, variant=variant, max_depth=1)
    assert_allclose([(r.step, r.risk) for r in fast], [(r.step, r.risk) for r in slow], rtol=1e-9)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("classes", [2, 10])
def test_the_kept_risk_and_the_packed_forest_are_those_of_f(variant, classes):
    X, labels = noisy(17_000, classes=classes)
    options = {"max_depth": 3, "learning_rate": 0.5, "max_features": 2, "subsample": 0.2}
    rounds = take(12, X, labels, variant=variant, **options)
    codewords = mc.simplex_codewords(classes)
    f = sum(update.step * update.direction(X, classes - 1) for update in rounds)
    assert rounds[-1].risk == pytest.approx(mc.margin_loss(f, labels, codewords).sum(), rel=1e-12)
    assert np.all(np.diff([update.risk for update in rounds]) < 0)
    codes = rounds[0].predictor.bins.encode(X, Team())
    assert_allclose(Forest.of(rounds)(codes, Team()), f @ codewords.T, atol=1e-13)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("classes", [2, 3])
def test_threads_change_no_bit(monkeypatch, variant, classes):
    monkeypatch.setattr(team, "_WORK_PER_THREAD", 1)
    X, labels = noisy(30_000, classes=classes)
    options = {"variant": variant, "max_depth": 3, "max_features": 4, "subsample": 0.3}
    one, *others = (take(4, X, labels, threads=count, **options) for count in (1, 2, 3))
    for other in others:
        assert [update.risk for update in other] == [update.risk for update in one]
        assert_array_equal(Forest.of(other).scores, Forest.of(one).scores)


def test_a_team_covers_every_item_once_and_passes_errors_on():
    spans = []
    Team(3).share(lambda *span: spans.append(span), 10, 10**9)
    Team(3).share(lambda *span: spans.append(span), 10, 1000)
    assert sorted(spans) == [(0, 3), (0, 10), (3, 6), (6, 10)]
    with pytest.raises(ZeroDivisionError):
        Team(2).share(lambda start, stop: 1 / (start - 1), 2, 10**9)


def test_lanes_are_padded_and_aligned():
    for columns, width in ((1, 8), (8, 8), (9, 16)):
        matrix = aligned_zeros(3, columns)
        assert (matrix.shape, matrix.ctypes.data % 64) == ((3, width), 0)


def test_the_learning_rate_scales_the_line_search():
    X, labels = noisy(50)
    whole, part = (take(1, X, labels, variant="gd", max_depth=1, learning_rate=r) for r in (1, 0.3))
    assert part[0].step == 0.3 * whole[0].step


def test_gains_are_in_units_of_the_mean_loss():
    # Each leaf has P = 1 and N = 1 for one class each, and μ = 1. The root is worth nothing.
    first, second = take(2, column(0, 1), [0, 1], max_depth=1)
    assert first.predictor.shape.gains == pytest.approx([4 * 0.5 / 2, 0, 0])
    assert second.predictor.shape.gains[0] == pytest.approx(np.exp(-1))


def test_each_of_few_values_has_a_bin():
    values = [-INF, -1e308, 0, 5e-324, 1 + 2.0**-52, 1 + 2.0**-51, 1e308, INF]
    assert codes_of([*values, NAN], 8).tolist() == [*range(8), MISSING]
    assert codes_of([-INF, INF], 2).tolist() == [0, 1]
    assert codes_of(range(255), 255).tolist() == list(range(255))


def test_many_values_share_bins_of_equal_weight():
    assert np.bincount(codes_of(range(1000), 4)).tolist() == [250] * 4
    weights = np.repeat([3.0, 1.0], [100, 300])
    assert np.bincount(codes_of(range(400), 2, weights)).tolist() == [100, 300]


@pytest.mark.parametrize("common", [-1, 500])
def test_a_common_value_takes_one_bin_and_no_more(common):
    sizes = np.bincount(codes_of([*range(100), *[common] * 9900], 5))
    assert sorted(sizes) == [25, 25, 25, 25, 9900]


def test_long_tables_are_encoded_block_by_block():
    X = np.tile(np.arange(3, dtype=np.float32), 400_000)[:, None]
    assert_array_equal(Bins.of(X[:3], None, 255, Team()).encode(X, Team()), X)


def test_a_cut_lies_halfway_between_the_nodes_values():
    X = np.array([[0, 0], [0, 10], *([1, value] for value in range(11))], dtype=float)
    tree = take(1, X, [0, 1, *[2] * 11], max_depth=2)[0].predictor
    leaves = tree.leaves([[0, value] for value in (0, 4, 5, 10)])
    assert leaves[0] == leaves[1] != leaves[2] == leaves[3]


@pytest.mark.parametrize("labels", [[0, 0, 1], [0, 1, 1]])
def test_a_missing_value_that_training_never_saw_follows_most_rows(labels):
    tree = stump(column(0, 1, 2), labels)
    assert_array_equal(tree(column(0, 1, 2, NAN))[:, 0], 1 - 2 * np.array([*labels, labels[1]]))


def test_a_split_on_missing_alone_keeps_all_numbers_together():
    X = np.array([[0, 0], [0, NAN], *([1, value] for value in range(-5, 6))], dtype=float)
    tree = take(1, X, [0, 1, *[2] * 11], max_depth=2)[0].predictor
    leaves = tree.leaves([[0, value] for value in (-9, 0, 9, NAN)])
    assert leaves[0] == leaves[1] == leaves[2] != leaves[3]


def test_a_deep_tree_stops_when_no_split_gains():
    X, labels = noisy(300)
    (update,) = take(1, X, labels, max_depth=10**9)
    shape = update.predictor.shape
    assert 6 < shape.depth < 60
    assert set(update.predictor.leaves(X)) == set(range(shape.leaves))


def test_a_sample_keeps_heavy_rows_and_is_unbiased():
    weights = np.random.default_rng(0).lognormal(sigma=2, size=2000)
    rows, sample = (
        Rows(np.zeros((2000, 1), np.uint8), np.zeros(2000, np.uint32), w, zero_terms(2000, 2))
        for w in (weights, np.zeros(2000))
    )
    heavy, seed, kept = weights.sum() / 500, np.array([12345]), np.empty(2000, np.uint32)
    chances, sums = np.minimum(weights / heavy, 1), np.zeros(2000)
    for _ in range(2000):
        count = draws.draw_rows(weights, heavy, seed, kept)
        assert abs(count - chances.sum()) < 1
        sums[kept[:count]] += 1
    assert_allclose(sums / 2000, chances, atol=0.05)
    draws.copy_rows(0, count, rows, kept, heavy, sample)
    assert_allclose(sample.weights[:count], (weights / chances)[kept[:count]])


@pytest.mark.parametrize(
    ("rows", "features", "kept"), [(60, 5, None), (200, 5, 64), (200, 90, 90), (4096, 5, 512)]
)
def test_a_sample_is_never_tiny(rows, features, kept):
    training = TrainingSet.of(*noisy(rows, features), None, None, 255, Team())
    assert draws.sample_size(training, 0.125) == kept


def test_features_are_drawn_by_their_gains_without_repeats_or_constants():
    codes = np.array([[0, 0, 0, 0, 0, 0], [1, 0, 1, 1, 1, 1]], np.uint8)
    state, drawn = draws.first_draws(codes, np.random.default_rng(0)), np.empty((5000, 3), "u4")
    draws.weigh_features(state)
    draws.draw_features(state, drawn)
    assert_allclose(np.bincount(drawn.flat) / 5000, codes[1] * 0.6, atol=0.03)
    state.gains[[2, 5]] = 2, 8
    draws.weigh_features(state)
    draws.draw_features(state, drawn)
    assert np.all(np.diff(np.sort(drawn), axis=1) > 0)
    assert_allclose(np.bincount(drawn[:, 0]) / 5000, [0.1, 0, 0.2, 0.1, 0.1, 0.5], atol=0.02)


@pytest.mark.parametrize("classes", [2, 3])
def test_one_split_sets_apart_any_set_of_many_categories(classes):
    values = np.repeat([*range(200), NAN], 10)[:, None]
    labels = np.repeat(np.random.default_rng(0).random(201) < 0.3, 10).astype(int)
    tree = take(1, values, labels, classes=classes, max_depth=1, categorical=[0])[0].predictor
    leaves = tree.leaves(values)
    assert_array_equal(leaves != leaves[labels.argmin()], labels)
    assert tree.leaves([[0.5], [999]]).tolist() == [leaves[labels.argmin()]] * 2


def test_rare_categories_share_a_bin():
    X = column(*range(100), *np.repeat(range(80, 100), 9))
    codes = Bins.of(X, None, 255, Team(), [0]).encode(X[:100], Team())
    assert codes[:, 0].tolist() == [OTHER] * 80 + list(range(20))


def test_equal_rows_are_merged_and_share_a_cell_whatever_their_label():
    X, labels = column(0, 1, 0, 2, 0), [0, 0, 1, 1, 0]
    rows = TrainingSet.of(X, labels, [600, 3, 7, 0, 400], None, 255, Team())
    assert sorted(rows.weights) == sorted(rows.repeats) == [3, 7, 1000]
    assert sorted(np.bincount(rows.cells, rows.weights)) == [3, 1007]


def test_fractional_weights_are_not_repeats():
    rows = TrainingSet.of(column(0, 1), [0, 1], [600.5, 2], None, 255, Team())
    assert (sorted(rows.weights), rows.repeats.tolist()) == ([2, 600.5], [1, 1])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"variant": "ada"}, "variant"),
        ({"X": np.empty((0, 1))}, "empty"),
        ({"X": [0, 1]}, "must be a matrix"),
        ({"labels": [0]}, "1 entries for 2 rows"),
        ({"labels": [0, -1]}, "from 0 to 1"),
        ({"labels": [0, 0.5]}, "whole numbers"),
        ({"labels": [0, 2], "classes": 2}, "from 0 to 1"),
        ({"sample_weight": [1, -2]}, r"sample_weight\[1\] is -2"),
        ({"sample_weight": -2}, "is -2"),
        ({"sample_weight": [2]}, "1 entries for 2 rows"),
        ({"sample_weight": [0, 0]}, "zero for every row"),
        ({"sample_weight": [1, NAN]}, "NaN"),
        ({"sample_weight": [1, 1e300]}, "limit"),
        ({"max_depth": 0}, "max_depth"),
        ({"learning_rate": 1.01}, "learning_rate"),
        ({"learning_rate": True}, "learning_rate"),
        ({"subsample": 0}, "subsample"),
        ({"max_features": 0}, "max_features"),
        ({"max_bins": 1}, "at least 2"),
        ({"max_bins": 256}, "at most 255"),
        ({"categorical": [1]}, "columns from 0 to 0"),
        ({"threads": 0}, "threads"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input_names_its_cause(change, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        mc.tree_rounds(**{"X": column(0, 1), "labels": [0, 1]} | change)


def test_a_tree_refuses_other_columns():
    with pytest.raises(vml.InvalidInput, match="2 columns, but had 1"):
        stump(column(0, 1), [0, 1])([[0, 1]])
