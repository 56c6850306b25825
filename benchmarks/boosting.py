"""MCBoostClassifier beside AdaBoost, LightGBM and XGBoost, with equal threads.

    python benchmarks/boosting.py FOLDER [PART...] [--threads N] [--sets NAME...]

Each NAME.npz in FOLDER holds X_train, y_train, X_test and y_test. The parts are the functions in
PARTS. Settings are only ever chosen on rows cut from the training data.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits
from timing import duration, print_header, print_row
from xgboost import XGBClassifier

from verifiedml import MCBoostClassifier

SEEDS = 5
GRIDS = {
    "MCBoost": {"learning_rate": [0.1, 0.2], "max_depth": [6, 7, 8], "n_estimators": [200]},
    "LightGBM": {"num_leaves": [15, 31], "colsample_bytree": [0.3, 1.0], "n_estimators": [300]},
    "XGBoost": {
        "max_depth": [4, 6],
        "colsample_bynode": [0.25, 1.0],
        "n_estimators": [300],
        "learning_rate": [0.15],
    },
}


def load(path):
    with np.load(path) as data:
        classes, y = np.unique(data["y_train"], return_inverse=True)
        X, X_test = data["X_train"].astype(float), data["X_test"].astype(float)
        return X, y, X_test, np.searchsorted(classes, data["y_test"])


def contenders(name, threads):
    # Without a penalty, LightGBM diverges on shuttle's rare classes.
    penalty = float(name == "shuttle")
    return {
        "MCBoost": MCBoostClassifier(n_jobs=threads),
        "LightGBM": LGBMClassifier(n_jobs=threads, verbose=-1, reg_lambda=penalty),
        "XGBoost": XGBClassifier(n_jobs=threads),
    }


def clock(threads):
    """One thread is timed by the processor time that it uses, which other programs disturb less."""
    return time.process_time if threads == 1 else time.perf_counter


def median_time(threads, method, *arguments, budget=1.5):
    now, times = clock(threads), []
    while sum(times) < budget and len(times) < 200:
        start = now()
        method(*arguments)
        times.append(now() - start)
    return np.median(times)


def quality(model, X, y):
    """Accuracy in per cent, and the log loss."""
    probabilities = model.predict_proba(X).astype(float)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    loss = log_loss(y, probabilities, labels=model.classes_)
    return 100 * np.mean(probabilities.argmax(axis=1) == y), loss


def paper(sets, threads):
    """The paper's algorithms beside AdaBoost."""
    print_header("set", "AdaBoost", "gd", "speed-up", "cd")
    for name, (X, y, X_test, y_test) in sets.items():
        models = [
            AdaBoostClassifier(
                DecisionTreeClassifier(max_depth=2), n_estimators=50, random_state=0
            ),
            MCBoostClassifier("gd", 50, 2, n_jobs=threads),
            MCBoostClassifier("cd", 20, 1, n_jobs=threads),
        ]
        times = [median_time(threads, model.fit, X, y) for model in models]
        ada, gd, cd = (
            "{:.2f}%, {:.4f}, {}".format(*quality(model, X_test, y_test), duration(seconds))
            for model, seconds in zip(models, times, strict=True)
        )
        print_row(name, ada, gd, f"{times[0] / times[1]:.1f}×", cd)


def defaults(sets, threads):
    """Every library at its defaults."""
    print_header("set", "model", "fit", "to MCBoost", "accuracy", "log loss", "test set", "one row")
    for name, (X, y, X_test, y_test) in sets.items():
        times = []
        for library, model in contenders(name, threads).items():
            times.append(median_time(threads, model.fit, X, y))
            accuracy, loss = quality(model, X_test, y_test)
            predictions = (
                duration(median_time(threads, model.predict_proba, rows, budget=0.2))
                for rows in (X_test, X_test[:1])
            )
            fit = duration(times[-1]), f"{times[-1] / times[0]:.1f}×"
            print_row(name, library, *fit, f"{accuracy:.2f}", f"{loss:.4f}", *predictions)


def seeds(sets, threads):
    """How much the default's accuracy owes to its seed, and its log loss to the temperature."""
    print_header("set", "mean accuracy", "range", "log loss without calibration")
    for name, (X, y, *test) in sets.items():
        model = MCBoostClassifier(calibrate=False, n_jobs=threads)
        runs = [quality(model.set_params(random_state=s).fit(X, y), *test) for s in range(SEEDS)]
        accuracies, losses = np.transpose(runs)
        extent = f"{accuracies.min():.2f} to {accuracies.max():.2f}"
        print_row(name, f"{accuracies.mean():.2f}", extent, f"{losses[0]:.4f}")


def grid(library):
    names, values = zip(*GRIDS[library].items(), strict=True)
    return [dict(zip(names, choice, strict=True)) for choice in itertools.product(*values)]


def validated(model, X, y, fold=0):
    """Accuracy on a fifth of the training rows, after a fit on the others."""
    is_held = np.random.default_rng(0).permutation(len(y)) % 5 == fold
    return quality(model.fit(X[~is_held], y[~is_held]), X[is_held], y[is_held])[0]


def tuned(sets, threads):
    """Each library with the best of its defaults and a small grid."""
    print_header("set", "model", "chosen", "fit", "accuracy", "log loss")
    for name, (X, y, *test) in sets.items():
        for library, default in contenders(name, threads).items():
            choices = [{}, *grid(library)]
            models = [clone(default).set_params(**choice) for choice in choices]
            best = np.argmax([validated(model, X, y) for model in models])
            seconds = median_time(threads, models[best].fit, X, y)
            accuracy, loss = quality(models[best], *test)
            chosen = ", ".join(f"{key}={value}" for key, value in choices[best].items())
            figures = duration(seconds), f"{accuracy:.2f}", f"{loss:.4f}"
            print_row(name, library, chosen or "defaults", *figures)


def validation(sets, threads):
    """Five-fold accuracy on the training rows around the defaults, which were chosen this way."""
    print_header("rate", "depth", *sets)
    for choice in grid("MCBoost"):
        model = MCBoostClassifier(calibrate=False, n_jobs=threads, **choice)
        means = [np.mean([validated(model, *s[:2], k) for k in range(5)]) for s in sets.values()]
        print_row(f"{model.learning_rate}", f"{model.max_depth}", *(f"{m:.2f}" for m in means))


FIRST_CALL = """
from time import process_time as now
import numpy, sklearn.base
start = now()
from verifiedml import MCBoostClassifier
X, y, imported = numpy.arange(60.0).reshape(30, 2), numpy.arange(30) % 3, now()
MCBoostClassifier(n_estimators=1).fit(X, y).predict(X)
print(imported - start, now() - imported)
"""


def first_call(_sets, _threads):
    """A new process that has scikit-learn loaded, before and after the compiled code is on disk."""
    print_header("cache", "import", "first fit and predict")
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        for state in ("empty", "filled"):
            output = subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=environment)
            print_row(state, *(duration(float(seconds)) for seconds in output.split()))


PARTS = {part.__name__: part for part in (paper, defaults, seeds, tuned, validation, first_call)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--sets", nargs="+")
    options = parser.parse_args()
    names = options.sets or sorted(path.stem for path in options.folder.glob("*.npz"))
    if not names or set(options.parts) - set(PARTS):
        parser.error(f"give a folder with .npz files, and parts from: {', '.join(PARTS)}")
    data_sets = {name: load(options.folder / f"{name}.npz") for name in names}
    for variant in ("newton", "cd"):
        MCBoostClassifier(variant, 1).fit(*data_sets[names[0]][:2])  # compiles
    with threadpool_limits(options.threads):
        for part in options.parts or PARTS:
            PARTS[part](data_sets, options.threads)
            print()
