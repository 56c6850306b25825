"""Random features and sample weights, with the patterns that real tables have."""

import numpy as np
from numpy.random import Generator

from verifiedml.numerics.arrays import Floats

BLOCK_SIZES = sorted([*(2**power for power in range(5, 17)), 100, 1000, 10_000])


def normal(rng: Generator, rows: int, features: int) -> Floats:
    """Independent, with a variance of 1."""
    return rng.standard_normal((rows, features))


def collinear(rng: Generator, rows: int, features: int) -> Floats:
    """Repeated rows, and a zero, a constant and a repeated column."""
    X = normal(rng, rows, features)
    X[:, 3:4], X[:, 2:3], X[:, 1:2] = X[:, :1], 1.0, 0.0
    X[: rows // 4] = X[rows - rows // 4 :]
    return X


def repeated_columns(rng: Generator, rows: int, features: int) -> Floats:
    """The later half are multiples of earlier ones, as one quantity is in two units."""
    X, half = normal(rng, rows, features), features // 2
    X[:, features - half :] = X[:, :half] * np.resize([1, -1, 2, 1, 0.5], half)
    return X


def constant_columns(rng: Generator, rows: int, features: int) -> Floats:
    """The first is all ones and the last another constant, which is no short binary number."""
    X = normal(rng, rows, features)
    X[:, -1], X[:, 0] = rng.uniform(0.1, 5), 1.0
    return X


def constant_rows(rng: Generator, rows: int, features: int) -> Floats:
    """A fifth of the rows are zero, and a fifth have one value throughout."""
    X, kind = normal(rng, rows, features), rng.integers(5, size=(rows, 1))
    return np.select([kind == 0, kind == 1], [0.0, X[:, :1]], X)


def correlated(rng: Generator, rows: int, features: int, rest: float = 0.4) -> Floats:
    """One common factor, and this much of each feature's own."""
    return normal(rng, rows, 1) + rest * normal(rng, rows, features)


def small_integers(rng: Generator, rows: int, features: int) -> Floats:
    """Columns that are near one another, so that an active set has to drop some."""
    return (rng.integers(-3, 4, (rows, 1)) + rng.integers(-1, 2, (rows, features))).astype(float)


def ratings(rng: Generator, rows: int, features: int) -> Floats:
    """Whole numbers from 0 to 3."""
    return rng.integers(4, size=(rows, features)).astype(float)


def binary(rng: Generator, rows: int, features: int) -> Floats:
    """Indicators, some common and some rare."""
    return (rng.random((rows, features)) < rng.uniform(0.1, 0.7, features)).astype(float)


def signs(rng: Generator, rows: int, features: int) -> Floats:
    """−1 or +1."""
    return 2 * binary(rng, rows, features) - 1


def rare_indicators(rng: Generator, rows: int, features: int) -> Floats:
    """Every other feature is 1 on one to three rows."""
    X = normal(rng, rows, features)
    for column in range(1, features, 2):
        X[:, column] = rng.permutation(rows) < rng.integers(1, 4)
    return X


def unit_range(rng: Generator, rows: int, features: int) -> Floats:
    """Each feature runs from exactly 0 to exactly 1."""
    X = rng.random((rows, features))
    return np.asarray((X - X.min(axis=0)) / np.ptp(X, axis=0))


def standardised(rng: Generator, rows: int, features: int) -> Floats:
    """Correlated features, each with a mean of 0 and a variance of 1."""
    X = correlated(rng, rows, features, 1.0)
    return np.asarray((X - X.mean(axis=0)) / X.std(axis=0))


def proportions(rng: Generator, rows: int, features: int) -> Floats:
    """Each row sums to 1."""
    return rng.dirichlet(np.full(features, 0.5), rows)


def negative(rng: Generator, rows: int, features: int) -> Floats:
    """Skewed, and all below 0, like the logarithms of probabilities."""
    return -rng.exponential(size=(rows, features))


def powers(rng: Generator, rows: int, features: int) -> Floats:
    """Those of one variable, by which the rows are sorted."""
    return np.sort(rng.uniform(-1, 1.5, rows))[:, None] ** np.arange(1.0, features + 1)


def one_hot(rng: Generator, rows: int, features: int) -> Floats:
    """Blocks of up to four levels, with no level dropped."""
    blocks = np.array_split(np.arange(features), -(-features // 4))
    return np.hstack([np.eye(len(b))[rng.integers(len(b), size=rows)] for b in blocks])


def counts(rng: Generator, rows: int, features: int) -> Floats:
    """Like the counts of words: mostly zero, and the later features are rarer."""
    rates = 1 / np.arange(1, features + 1)
    return rng.poisson(rates * rng.exponential(size=(rows, features))).astype(float)


def pixels(rng: Generator, rows: int, features: int) -> Floats:
    """Whole numbers from 0 to 255."""
    return rng.integers(256, size=(rows, features)).astype(float)


def heavy_tails(rng: Generator, rows: int, features: int) -> Floats:
    """Student's t with three degrees of freedom."""
    return rng.standard_t(3, (rows, features))


def beside_binary(rng: Generator, rows: int, features: int) -> Floats:
    """Indicators, after one feature in the thousands, such as an income."""
    X = binary(rng, rows, features)
    X[:, 0] = 3000 * rng.lognormal(0, 0.5, rows)
    return X


def uneven_weights(rng: Generator, rows: int) -> Floats:
    """From 0.3 to 15."""
    return 2 * np.exp(rng.uniform(-2, 2, rows))


def some_zero_weights(rng: Generator, rows: int) -> Floats:
    """Two in five are zero."""
    return uneven_weights(rng, rows) * (rng.random(rows) < 0.6)


def three_heavy_weights(rng: Generator, rows: int) -> Floats:
    """Three of 100 among ones."""
    return np.where(rng.permutation(rows) < 3, 100.0, 1.0)


def huge_weights(rng: Generator, rows: int) -> Floats:
    """Near 10,000."""
    return 1e4 * uneven_weights(rng, rows)


def tiny_weights(rng: Generator, rows: int) -> Floats:
    """Like unnormalised densities."""
    return 1e-9 * uneven_weights(rng, rows)


def spread_weights(rng: Generator, rows: int) -> Floats:
    """Over six orders of magnitude, like importance weights."""
    return 10 ** rng.uniform(-4, 2, rows)


def mask_weights(rng: Generator, rows: int) -> Floats:
    """0 for the first third, and 1 for the rest, as for a fold that is held out."""
    return (np.arange(rows) >= rows // 3).astype(float)


def normalised_weights(rng: Generator, rows: int) -> Floats:
    """They sum to 1."""
    weights = uneven_weights(rng, rows)
    return weights / float(weights.sum())


def equal_weights(rng: Generator, rows: int) -> Floats:
    """All the same, but not 1."""
    return np.full(rows, float(rng.integers(2, 9)))


def whole_weights(rng: Generator, rows: int) -> Floats:
    """Frequencies from 0 to 4, as a bootstrap gives them."""
    return rng.integers(5, size=rows).astype(float)
