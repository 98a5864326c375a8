"""The Gittins policies: use the method with the largest index × rate. They seek return alone."""

import numpy as np

from cogradio.engine.link.policies.gittins.index import normal_indices, table_index
from cogradio.engine.link.policy import LinkPolicy, Situation


class Gittins(LinkPolicy):
    """For Bernoulli returns. An index is held under that of easier cases, and above the mean of
    harder ones."""

    def choose(self, situation: Situation) -> int:
        own, floor, ceiling = situation.evidence
        indices = np.minimum(self.indices(own), self.indices(ceiling))
        indices = np.maximum(indices, floor[:, 0] / (floor.sum(axis=1) + 1))
        return situation.best(indices * self.rates, "the highest Gittins index × rate")

    def indices(self, counts: np.ndarray) -> np.ndarray:
        cells = (np.rint(counts).astype(int) + 1).tolist()
        return np.array([table_index(alpha, beta, self.options.discount) for alpha, beta in cells])


class GittinsNormal(Gittins):
    """For normal returns: mean + standard deviation × the standard process's index at n trials.

    Every method starts with a tenth of a success and a tenth of a failure, so that an untried one
    has a mean, and none has zero variance.
    """

    def indices(self, counts: np.ndarray) -> np.ndarray:
        trials = counts.sum(axis=1)
        mean = (counts[:, 0] + 0.1) / (trials + 0.2)
        table = normal_indices(self.options.discount)
        beyond = np.minimum(1, len(table) / (trials + 1))  # past the table, the index falls as 1/n
        standard = np.interp(trials, range(len(table)), table) * beyond
        return mean + np.sqrt(mean * (1 - mean)) * standard
