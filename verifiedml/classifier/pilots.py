"""Pilots: models with a quarter of the stages, tried on rows that they have not seen.

They choose the length of the model that sees every row, and its temperature.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from verifiedml.classifier.fitting import Booster
from verifiedml.classifier.observations import Splitter, effective_rows
from verifiedml.classifier.temperature import calibrate, spread
from verifiedml.multiclass.trees.training_set import TrainingSet
from verifiedml.multiclass.trees.tree import Forest
from verifiedml.numerics.arrays import Floats

RATE = 0.2
# The pilots' stages at each trial, and the stages and rate of the model that is then fitted.
# Noisy data is served best by a short pilot, and then by small steps, which average more trees.
_PLANS = {6: (24, 0.05), 12: (48, 0.07), 25: (100, 0.12), 50: (200, RATE)}
_MOST_STAGES, _SMALL_TABLE = 1000, 1000
# A longer pilot must lower the loss by this share of it, over the root of the rows held out.
_LEAST_GAIN = 0.5
# Up to four pilots each hold out a quarter of the rows, until there are enough.
_FOLDS, _ENOUGH_HELD, _MOST_HELD = 4, 150, 10_000
# The rows are in the order of their hashes, so the first are a fair sample.
_SAMPLE = slice(1000)
_LEAN_ROWS_PER_SPLIT = 20


class Trial(NamedTuple):
    """How pilots of so many stages did on so many rows, at their best temperature.

    That is in units of the spread of a model's scores on its own training rows, in which it
    changes little from stage to stage.
    """

    stages: int
    rows: int
    log_loss: float
    temperature: float

    def beats(self, log_loss: float) -> bool:
        return self.log_loss < log_loss * (1 - _LEAST_GAIN / math.sqrt(self.rows))


def planned(
    booster: Booster, training: TrainingSet, keeps_rate: bool
) -> tuple[Booster, Trial | None]:
    """The booster with the length that pilots choose, and their trial at that length."""
    totals = np.bincount(training.labels, training.weights)
    best, guessing = None, entr(totals / totals.sum()).sum()
    for trial in _trials(booster.at(RATE, max(_PLANS)), training, list(_PLANS)):
        if best is None or trial.beats(best.log_loss):
            best = trial
        # Features that only matter together are found late, so stopping is kept for small tables,
        # where the pilots are most of the work, and for pilots that have found something.
        elif len(training.codes) < _SMALL_TABLE and best.beats(guessing):
            break
    stages, rate = _PLANS[best.stages if best else max(_PLANS)]
    if keeps_rate:
        given = booster.settings.learning_rate
        stages, rate = round(min(stages * rate / given, _MOST_STAGES)), given
    return booster.at(rate, stages), best


def temperature(
    booster: Booster, training: TrainingSet, forest: Forest, trial: Trial | None
) -> float:
    """The temperature of a forest that has seen every row. Pilots run unless there is a trial."""
    length = math.ceil(booster.stages / 4)
    trial = trial or next(_trials(replace(booster, stages=length), training, [length]), None)
    if trial is None:
        return lean_temperature(booster, training, forest)
    scores = forest(training.codes[_SAMPLE], booster.team)
    return trial.temperature * spread(scores, training.weights[_SAMPLE])


def is_lean(forest: Forest, training: TrainingSet) -> bool:
    """Whether the splits are too few to fit much of the training rows' noise."""
    splits = (len(forest.nodes) - len(forest.starts)) // 2
    return len(training.codes) >= _LEAN_ROWS_PER_SPLIT * splits


def lean_temperature(booster: Booster, training: TrainingSet, forest: Forest) -> float:
    """The temperature of a lean forest, from its own rows. They flatter it, so at least 1."""
    scores = forest(training.codes[_SAMPLE], booster.team)
    truth = training.labels[_SAMPLE], training.weights[_SAMPLE], int(training.repeats.sum())
    return max(calibrate(scores, *truth, start=1.0).temperature, 1.0)


def _trials(booster: Booster, training: TrainingSet, lengths: Sequence[int]) -> Iterator[Trial]:
    """A trial at each length, as the pilots grow. There is none if no row can be held out."""
    splitter, share = Splitter(training, booster.random), _MOST_HELD / len(training.codes)
    pilots, helds, rows = [], [], 0
    for fold in range(_FOLDS):
        rest, held = splitter.hold_out(min(share, 1 / _FOLDS), fold)
        if len(held.codes):
            pilots.append(_relative_scores(booster, rest, held, lengths))
            helds.append(held)
            rows = effective_rows(*helds)
        if rows >= _ENOUGH_HELD:
            break
    if not pilots:
        return
    labels = np.concatenate([held.labels for held in helds])
    weights = np.concatenate([held.weights for held in helds])
    relative = None
    steps = booster.track(zip(*pilots, strict=True), len(lengths), "Calibrating")
    for length, scores in zip(lengths, steps, strict=True):
        relative, loss = calibrate(np.concatenate(scores), labels, weights, rows, relative)
        yield Trial(length, rows, loss, relative)


def _relative_scores(
    booster: Booster, rest: TrainingSet, held: TrainingSet, lengths: Sequence[int]
) -> Iterator[Floats]:
    """At each length, one pilot's scores on the held rows, over their spread on its own."""
    stages, codes = booster.stages_on(rest), np.concatenate([held.codes, rest.codes[_SAMPLE]])
    scores = np.zeros((len(codes), len(rest.codewords)))
    for more in np.diff(lengths, prepend=0).tolist():
        scores += Forest.of(list(chain.from_iterable(islice(stages, more))))(codes, booster.team)
        yield scores[: len(held.codes)] / spread(scores[len(held.codes) :], rest.weights[_SAMPLE])
