"""The hypothesis of the claims about optimality conditions: without λ > 0, w need not be unique."""

import numpy as np
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml import reference

from .conclusions import confirm_unique
from .trial import Drop

LOSSES = {
    **{name: name for name in ("ridge", "svm", "logistic", "poisson", "gamma", "multinomial")},
    "squared-hinge": "squared_hinge",
    "tweedie": vml.losses.Tweedie(1.5),
    "huber": vml.losses.Huber(1),
    "quantile": vml.losses.Quantile(0.25),
    "epsilon-insensitive": vml.losses.EpsilonInsensitive(0.5),
}
PENALTIES = {"quadratic": {"penalty": [2, 1]}, "l1": {"l1": 0.25}, "box": {"bounds": (-1, 1)}}
LABELS = {"multinomial": [0, 1, 2], **dict.fromkeys(["poisson", "gamma", "tweedie"], (1, 4, 3))}


def repeated_columns(name, lam):
    """With every argument that one of the claims takes."""

    def instance(first, second):
        X = np.repeat([[first], [second], [1.0]], 2, axis=1)
        y = np.array(LABELS.get(name, [1, -1, 1]), dtype=float)
        problem = {"name": name, "X": X, "y": y, "s": np.ones(3), "lam": lam, "intercept": False}
        of_losses = {"p": 1.5, "delta": 1.0, "q": 0.25, "epsilon": 0.5}
        of_penalties = {"A": np.eye(2), "l1": 0.25, "lower": -np.ones(2), "width": 2.0}
        return problem | of_losses | of_penalties

    return st.builds(instance, st.integers(-2, 2), st.integers(-2, 2))


def w_is_unique(check, name, X, y, lam):
    learner = vml.Learner(LOSSES.get(name, "ridge"), lam, **PENALTIES.get(name, {}))
    confirm_unique(check, reference.learner_program(learner, X, y))


HYPOTHESES = {
    f"objectives/{name}": [
        Drop("λ > 0", repeated_columns(name, 1.0), repeated_columns(name, 0.0), w_is_unique)
    ]
    for name in LOSSES | PENALTIES
}
