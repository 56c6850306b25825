"""From a training set to a model: the rounds, early stopping, and the temperature."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import cast

import numpy as np

from verifiedml.classifier.temperature import calibrate, spread
from verifiedml.multiclass import Round
from verifiedml.multiclass.trees.rounds import rounds_on
from verifiedml.multiclass.trees.settings import Settings
from verifiedml.multiclass.trees.team import Team
from verifiedml.multiclass.trees.training_set import TrainingSet
from verifiedml.multiclass.trees.tree import FEATURE, Forest, Tree
from verifiedml.numerics.arrays import Floats

# A pilot model has a quarter of the stages, and is tried on a quarter of the observations.
_PILOT_SHARE = 0.25
# Pilots are repeated until this many observations were held out, but no more are needed than that.
_FEWEST_HELD, _MOST_HELD, _MOST_PILOTS = 300, 10_000, 4
# The rows are in the order of their hashes, so the first are a fair sample.
_SAMPLE = slice(1000)
_LEAN_ROWS_PER_SPLIT = 20


@dataclass(frozen=True)
class Booster:
    """Runs the loop by stages: a round, or for CD-MCBoost a sweep over the coordinates.

    `track` passes on an iterator of about so many stages, and may show its progress.
    """

    settings: Settings
    stages: int
    random: np.random.Generator
    team: Team
    track: Callable[[Iterator[list[Round]], int, str], Iterator[list[Round]]]

    def boost(self, training: TrainingSet) -> list[list[Round]]:
        return list(self._stages(training, self.stages, "Boosting"))

    def boost_while_improving(
        self, training: TrainingSet, validation: TrainingSet, patience: int, tolerance: float
    ) -> tuple[list[list[Round]], Floats, float]:
        """The stages up to the best, every stage's validation loss, and the best's temperature."""
        stages, losses = [], []
        scores = np.zeros((len(validation.codes), len(validation.codewords)))
        truth = validation.labels, validation.weights, int(validation.repeats.sum())
        best, least, best_temperature, temperature = 0, math.inf, 1.0, None
        for stage in self._stages(training, self.stages, "Boosting"):
            scores += Forest.of(stage)(validation.codes, self.team)
            temperature, loss = calibrate(scores, *truth, start=temperature)
            stages.append(stage)
            losses.append(loss)
            if not best or loss < least - tolerance:
                best, least, best_temperature = len(stages), loss, temperature
            elif len(stages) - best >= patience:
                break
        return stages[:best], np.array(losses), best_temperature

    def temperature(self, training: TrainingSet, forest: Forest) -> float:
        """The temperature of a forest that has seen every row, from pilots that have not.

        Measured in the spread of a model's scores on its own training rows, the best temperature
        changes little from round to round.
        """
        share = min(_PILOT_SHARE, _MOST_HELD / len(training.codes))
        trials, observations = [], 0
        for _ in range(_MOST_PILOTS):
            rest, held = training.hold_out(share, self.random)
            if len(held.codes):
                stages = self._stages(rest, math.ceil(_PILOT_SHARE * self.stages), "Calibrating")
                pilot = Forest.of([update for stage in stages for update in stage])
                scores = pilot(held.codes, self.team) / self._spread(pilot, rest)
                trials.append((scores, held.labels, held.weights))
                observations += int(held.repeats.sum())
            if observations >= _FEWEST_HELD:
                break
        if not trials:
            return 1.0
        scores, labels, weights = map(np.concatenate, zip(*trials, strict=True))
        relative = calibrate(scores, labels, weights, observations).temperature
        return relative * self._spread(forest, training)

    def lean_temperature(self, training: TrainingSet, forest: Forest) -> float:
        """The temperature of a lean forest, from its own rows. They flatter it, so at least 1."""
        scores = forest(training.codes[_SAMPLE], self.team)
        truth = training.labels[_SAMPLE], training.weights[_SAMPLE], int(training.repeats.sum())
        return max(calibrate(scores, *truth, start=1.0).temperature, 1.0)

    def _stages(self, training: TrainingSet, count: int, task: str) -> Iterator[list[Round]]:
        rounds = rounds_on(training, self.settings, self.random, self.team)
        length = training.codewords.shape[1] if self.settings.variant == "cd" else 1
        return self.track((list(islice(rounds, length)) for _ in range(count)), count, task)

    def _spread(self, forest: Forest, training: TrainingSet) -> float:
        return spread(forest(training.codes[_SAMPLE], self.team), training.weights[_SAMPLE])


def is_lean(forest: Forest, training: TrainingSet) -> bool:
    """Whether the splits are too few to fit much of the training rows' noise."""
    splits = (len(forest.nodes) - len(forest.starts)) // 2
    return bool(training.repeats.sum() >= _LEAN_ROWS_PER_SPLIT * splits)


def importances(rounds: list[Round], features: int) -> Floats:
    """Each feature's share of the gains of all splits. All are zero if there is no split."""
    shapes = [cast(Tree, update.predictor).shape for update in rounds]
    used = np.concatenate([shape.nodes[:, FEATURE] for shape in shapes])
    gains = np.bincount(used, np.concatenate([shape.gains for shape in shapes]), features)
    return np.asarray(gains / (gains.sum() or 1.0), dtype=float)
