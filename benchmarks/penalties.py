"""Processor time of `Learner` and `solve` with banded penalties of about 5,000 rows."""

import time
from functools import reduce

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline

import verifiedml as vml

SIZE = 5000


def differences(order, size=SIZE):
    D = sparse.eye_array(size, format="csr")
    for _ in range(order):
        D = D[1:] - D[:-1]
    return (D.T @ D).tocsr()


def grid(order, *sides):
    return reduce(sparse.kronsum, (differences(order, side) for side in sides))


def timed(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return result, f"{time.process_time() - start:.2g} s"


def main():
    rng = np.random.default_rng(0)
    second, order = differences(2), rng.permutation(SIZE)
    penalties = {
        "second differences": second,
        "the same, as a dense array": second.toarray(),
        "the same, times 0.1": 0.1 * second,
        "fourth differences, permuted": differences(4)[order][:, order],
        "third plus fourth differences": differences(3) + differences(4),
        "Laplacian of a 70 × 70 grid": grid(1, 70, 70),
        "second differences on that grid": grid(2, 70, 70),
        "Laplacian of a 17 × 17 × 17 grid": grid(1, 17, 17, 17),
    }
    print("| penalty | `Learner` |\n| --- | --- |")
    for name, A in penalties.items():
        print(f"| {name} | {timed(vml.Learner, 'ridge', penalty=A)[1]} |")

    places, knots = rng.uniform(0, SIZE - 3, 4 * SIZE), np.arange(-3.0, SIZE + 1)
    designs = {
        "the identity": sparse.eye_array(SIZE),
        "cubic B-splines, 20,000 rows": BSpline.design_matrix(places, knots, 3),
        "dense, 200 rows": rng.normal(size=(200, SIZE)),
    }
    print("\n| X | ridge | logistic | svm |\n| --- | --- | --- | --- |")
    for name, X in designs.items():
        scores = X @ np.sin(np.arange(SIZE) / 100)
        y = np.sign(scores / scores.std() + rng.normal(size=len(scores)) / 2)
        cells = []
        for loss in ("ridge", "logistic", "svm"):
            found, seconds = timed(vml.solve, vml.Learner(loss, 10, penalty=second), X, y)
            cells.append(f"{seconds}, {found.certificate.distance[1]:.0e}")
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
