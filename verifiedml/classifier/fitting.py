"""From a training set to a model: the rounds, and early stopping."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, cast

import numpy as np

from verifiedml.classifier.observations import effective_rows
from verifiedml.classifier.temperature import calibrate
from verifiedml.multiclass import Round
from verifiedml.multiclass.trees.rounds import rounds_on
from verifiedml.multiclass.trees.settings import Settings
from verifiedml.multiclass.trees.team import Team
from verifiedml.multiclass.trees.training_set import TrainingSet
from verifiedml.multiclass.trees.tree import FEATURE, Forest, Tree
from verifiedml.numerics.arrays import Floats


@dataclass(frozen=True)
class Booster:
    """Runs the loop by stages: a round, or for CD-MCBoost a sweep over the coordinates.

    `track` passes on an iterator of at most so many stages, and may show its progress.
    """

    settings: Settings
    stages: int
    random: np.random.Generator
    team: Team
    track: Callable[[Iterator[Any], int, str], Iterator[Any]]

    def at(self, rate: float, stages: int) -> "Booster":
        return replace(self, settings=replace(self.settings, learning_rate=rate), stages=stages)

    def stages_on(self, training: TrainingSet) -> Iterator[list[Round]]:
        rounds = rounds_on(training, self.settings, self.random, self.team)
        length = training.codewords.shape[1] if self.settings.variant == "cd" else 1
        return (list(islice(rounds, length)) for _ in range(self.stages))

    def boost(self, training: TrainingSet) -> list[list[Round]]:
        return list(self.track(self.stages_on(training), self.stages, "Boosting"))

    def boost_while_improving(
        self, training: TrainingSet, validation: TrainingSet, patience: int, tolerance: float
    ) -> tuple[list[list[Round]], Floats, float]:
        """The stages up to the best, every stage's validation loss, and the best's temperature."""
        stages, losses = [], []
        scores = np.zeros((len(validation.codes), len(validation.codewords)))
        truth = validation.labels, validation.weights, effective_rows(validation)
        best, least, best_temperature, temperature = 0, math.inf, 1.0, None
        for stage in self.track(self.stages_on(training), self.stages, "Boosting"):
            scores += Forest.of(stage)(validation.codes, self.team)
            temperature, loss = calibrate(scores, *truth, start=temperature)
            stages.append(stage)
            losses.append(loss)
            if not best or loss < least - tolerance:
                best, least, best_temperature = len(stages), loss, temperature
            elif len(stages) - best >= patience:
                break
        return stages[:best], np.array(losses), best_temperature


def importances(rounds: list[Round], features: int) -> Floats:
    """Each feature's share of the gains of all splits. All are zero if there is no split."""
    shapes = [cast(Tree, update.predictor).shape for update in rounds]
    used = np.concatenate([shape.nodes[:, FEATURE] for shape in shapes])
    gains = np.bincount(used, np.concatenate([shape.gains for shape in shapes]), features)
    return np.asarray(gains / (gains.sum() or 1.0), dtype=float)
