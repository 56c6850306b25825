"""MCBoostClassifier beside three libraries on real tables, all at their defaults and on one thread.

    python benchmarks/boosting_tables.py FOLDER {development,held-out} [--only LIBRARY...]

`boosting_catalogue.py` says how to fill the folder. Each figure is a mean over four folds. They are
kept in the folder, so that `--only` can run some libraries again and show the others as they were.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from boosting import quality
from boosting_catalogue import HALVES, load
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits
from timing import duration, print_header, print_row

from verifiedml import MCBoostClassifier

FOLDS = StratifiedKFold(4, shuffle=True, random_state=0)
LIBRARIES = ["MCBoost", "LightGBM", "scikit-learn", "CatBoost"]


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


def cross_validated(model, X, y):
    """Accuracy in per cent, the log loss, and the processor time of a fit."""
    figures = []
    for train, test in FOLDS.split(X, y):
        rows, start = X.iloc[train], time.process_time()
        model.fit(rows, y[train])
        seconds = time.process_time() - start
        figures.append((*quality(model, X.iloc[test], y[test]), seconds))
    return np.mean(figures, axis=0).tolist()


def summary(title, tables):
    """`tables` has the figures of every library for each table."""
    print(f"\n{len(tables)} {title} tables\n")
    print_header("library", "accuracy", "log loss", "fit, to MCBoost's", "MCBoost wins, loses")
    ours = np.array([table["MCBoost"] for table in tables])
    for library in LIBRARIES:
        theirs = np.array([table[library] for table in tables])
        (accuracy, loss, _), lead = theirs.mean(axis=0), (ours - theirs)[:, 0].round(6)
        slower = np.median(theirs[:, 2] / ours[:, 2])
        record = f"{np.sum(lead > 0)}, {np.sum(lead < 0)}"
        print_row(library, f"{accuracy:.2f}%", f"{loss:.3f}", f"{slower:.1f}×", record)


def figures_of(folder, name, library, is_wanted):
    path = folder / f"{name}.{library}.json"
    if is_wanted or not path.exists():
        X, y = load(folder, name)
        path.write_text(json.dumps(cross_validated(*prepared(library, X), y)))
    return json.loads(path.read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("--only", nargs="+", choices=LIBRARIES, default=LIBRARIES)
    options = parser.parse_args()
    for name in ("breast", "car"):
        MCBoostClassifier().fit(*load(options.folder, name))  # compiles
    print_header("table", "rows × features, classes", *LIBRARIES)
    binary, multiclass = [], []
    with threadpool_limits(1):
        for name in HALVES[options.half]:
            X, y = load(options.folder, name)
            table = {
                library: figures_of(options.folder, name, library, library in options.only)
                for library in LIBRARIES
            }
            (binary if y.max() == 1 else multiclass).append(table)
            cells = (f"{a:.2f}%, {loss:.3f}, {duration(fit)}" for a, loss, fit in table.values())
            print_row(name, f"{len(X):,} × {X.shape[1]}, {y.max() + 1}", *cells)
    summary("binary", binary)
    summary("multiclass", multiclass)
    summary(options.half, binary + multiclass)
