"""`neural`: PSR from a perceptron with one hidden layer."""

import warnings

import numpy as np
from scipy.special import expit

from cogradio.engine.link.knowledge.features import MCS
from cogradio.engine.link.memory import Arrays
from cogradio.engine.link.policies.base.fitted import Fitted

_HIDDEN = 12
_PENALTY = 1.0
_ITERATIONS = 60
_CENTRES, _SCALES = (0, 15, 12, 10), (2, 20, 12, 10)  # the margin is made to count most


class Neural(Fitted):
    """Predicts each method's PSR with a perceptron that has one hidden layer."""

    name = "neural"
    library = "sklearn.neural_network"

    @staticmethod
    def blank(width: int) -> Arrays:
        """Each layer's last row is its bias."""
        return {"hidden": np.zeros((width + 1, _HIDDEN)), "output": np.zeros((_HIDDEN + 1, 1))}

    @staticmethod
    def fit(rows: np.ndarray, passed: np.ndarray, seed: int) -> Arrays:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        network = MLPClassifier(
            (_HIDDEN,), solver="lbfgs", alpha=_PENALTY, max_iter=_ITERATIONS, random_state=seed
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # it is stopped early on purpose
            network.fit(_scaled(rows), np.random.default_rng([seed, 1]).random(len(rows)) < passed)
        layers = map(np.vstack, zip(network.coefs_, network.intercepts_, strict=True))
        return dict(zip(("hidden", "output"), layers, strict=True))

    @staticmethod
    def evaluate(model: Arrays, rows: np.ndarray) -> np.ndarray:
        hidden = model["hidden"]
        output = model["output"][:, 0]
        active = np.maximum(_scaled(rows) @ hidden[:-1] + hidden[-1], 0)
        return expit(active @ output[:-1] + output[-1])


def _scaled(rows: np.ndarray) -> np.ndarray:
    scaled = rows.copy()
    scaled[..., : MCS + 1] = (rows[..., : MCS + 1] - _CENTRES) / _SCALES
    return scaled
