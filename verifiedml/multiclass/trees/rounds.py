"""The boosting loop on histogram trees."""

from collections.abc import Iterator

import numpy as np

from verifiedml.multiclass.boosting import Round, Variant, descend
from verifiedml.multiclass.trees.bins import MAX_BINS
from verifiedml.multiclass.trees.settings import Settings
from verifiedml.multiclass.trees.team import Team
from verifiedml.multiclass.trees.terms import TreeTerms
from verifiedml.multiclass.trees.training_set import TrainingSet
from verifiedml.numerics.arrays import Numbers, whole_number


def tree_rounds(
    X: Numbers,
    labels: Numbers,
    *,
    variant: Variant = "newton",
    max_depth: int = 6,
    learning_rate: float = 1.0,
    classes: int | None = None,
    sample_weight: Numbers = None,
    categorical: Numbers = (),
    max_features: int | None = None,
    subsample: float | None = None,
    max_bins: int = MAX_BINS,
    seed: int = 0,
    threads: int = 1,
) -> Iterator[Round]:
    """The endless rounds of MCBoost from f = 0, with trees and the codewords of the simplex.

    Rows that share their label and every bin count as one row, of their total weight.

    Args:
        X: NaN marks a missing value.
        labels: the class of each row of X, from 0.
        variant: "cd" has leaves ±1, "gd" has codewords, and "newton" has Newton steps.
        learning_rate: the share of the line search's step, or of Newton's, that is taken.
        classes: by default max(labels) + 1.
        categorical: the columns whose numbers stand for categories, which are split by sets.
        max_features: how many features each node draws to split on, favouring those that have
            gained most; by default all.
        subsample: splits are chosen on about this share of the rows at most, drawn by their
            weight; by default on all. The leaves' values always come from all rows.
        threads: changes the speed alone.
    """
    settings = Settings(variant, max_depth, learning_rate, max_features, subsample)
    team = Team(whole_number(threads, "threads", 1))
    random = np.random.default_rng(whole_number(seed, "seed", 0))
    training = TrainingSet.of(X, labels, sample_weight, classes, max_bins, team, categorical)
    return rounds_on(training, settings, random, team)


def rounds_on(
    training: TrainingSet, settings: Settings, random: np.random.Generator, team: Team
) -> Iterator[Round]:
    """`tree_rounds`, for rows that are binned already."""
    terms = TreeTerms(training, settings, random, team)
    dimension = training.codewords.shape[1]
    return descend(terms, settings.variant, dimension, float(settings.learning_rate))
