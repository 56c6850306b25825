"""MCBoostClassifier beside three libraries on real tables, all at their defaults and on one thread.

    python benchmarks/boosting_tables.py FOLDER {development,held-out} [--only LIBRARY...]

`boosting_catalogue.py` says how to fill the folder. A figure is a mean over four folds, except that
CatBoost, which is slow, runs on the first alone. Figures are kept in the folder, so that `--only`
can run some libraries again and show the others as they were.
"""

import argparse
import json
import time
from itertools import islice
from pathlib import Path

import numpy as np
from boosting import quality
from boosting_catalogue import GROUPS, load
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits
from timing import duration, print_header, print_row

from verifiedml import MCBoostClassifier

SPLITS = StratifiedKFold(4, shuffle=True, random_state=0)
FOLDS = {"MCBoost": 4, "LightGBM": 4, "scikit-learn": 4, "CatBoost": 1}
LIBRARIES = list(FOLDS)


def prepared(library, X):
    """A new model, and the table with its text columns as that library wants them."""
    text = list(X.select_dtypes(exclude="number"))
    if library == "CatBoost":
        options = {"thread_count": 1, "verbose": False, "allow_writing_files": False}
        return CatBoostClassifier(cat_features=text, **options), X.fillna(dict.fromkeys(text, "?"))
    model = {
        "MCBoost": MCBoostClassifier(n_jobs=1),
        "LightGBM": LGBMClassifier(n_jobs=1, verbose=-1),
        "scikit-learn": HistGradientBoostingClassifier(random_state=0),
    }[library]
    return model, X.astype(dict.fromkeys(text, "category"))


def cross_validated(model, X, y, folds):
    """For each fold: accuracy in per cent, the log loss, and the processor time of the fit."""
    figures = []
    for train, test in islice(SPLITS.split(X, y), folds):
        rows, start = X.iloc[train], time.process_time()
        model.fit(rows, y[train])
        seconds = time.process_time() - start
        figures.append((*quality(model, X.iloc[test], y[test]), seconds))
    return figures


def summary(title, tables):
    """`tables` has every library's figures for each table. MCBoost's are for the rival's folds."""
    print(f"\n{len(tables)} {title} tables, as MCBoost's figure and then the rival's\n")
    print_header("rival", "accuracy", "log loss", "more accurate", "lower loss", "MCBoost's speed")
    for rival in LIBRARIES[1:]:
        pair = [
            [np.mean(table[library][: FOLDS[rival]], axis=0) for table in tables]
            for library in ("MCBoost", rival)
        ]
        accuracies, losses, seconds = np.transpose(pair, (2, 0, 1))
        print_row(
            rival,
            "{:.2f}%, {:.2f}%".format(*accuracies.mean(axis=1)),
            "{:.3f}, {:.3f}".format(*losses.mean(axis=1)),
            wins(*accuracies),
            wins(*-losses),
            f"{np.median(seconds[1] / seconds[0]):.1f}×",
        )


def wins(ours, theirs):
    lead = (ours - theirs).round(6)
    return f"{np.sum(lead > 0)}, {np.sum(lead < 0)}"


def figures_of(folder, name, library, is_wanted):
    path = folder / f"{Path(name).name}.{library}.json"
    if is_wanted or not path.exists():
        X, y = load(folder, name)
        path.write_text(json.dumps(cross_validated(*prepared(library, X), y, FOLDS[library])))
    return json.loads(path.read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("group", choices=GROUPS)
    parser.add_argument("--only", nargs="*", choices=LIBRARIES, default=LIBRARIES)
    options = parser.parse_args()
    for name in ("breast", "car"):
        MCBoostClassifier().fit(*load(options.folder, name))  # compiles
    print_header("table", "rows × features, classes", *LIBRARIES)
    binary, multiclass = [], []
    with threadpool_limits(1):
        for name in GROUPS[options.group]:
            X, y = load(options.folder, name)
            table = {
                library: figures_of(options.folder, name, library, library in options.only)
                for library in LIBRARIES
            }
            (binary if y.max() == 1 else multiclass).append(table)
            means = (np.mean(figures, axis=0) for figures in table.values())
            cells = (f"{a:.2f}%, {loss:.3f}, {duration(fit)}" for a, loss, fit in means)
            print_row(name, f"{len(X):,} × {X.shape[1]}, {y.max() + 1}", *cells)
    summary("binary", binary)
    summary("multiclass", multiclass)
    summary(options.group, binary + multiclass)
