"""The Gittins policy for Bernoulli returns."""

from collections.abc import Sequence

import numpy as np

from cogradio.engine.link.gittins_index import table_index
from cogradio.engine.link.policy import Evidence, LinkPolicy


class Gittins(LinkPolicy):
    """Use the method with the largest index × rate. It seeks return alone, and ignores θ_min.

    A method's index is held under that of easier cases, and above the mean of harder ones.
    """

    def choose(self, evidence: Evidence, unsettled: Sequence[int]) -> int:
        indices = np.minimum(self._indices(evidence.own), self._indices(evidence.ceiling))
        floor = evidence.floor[:, 0] / (evidence.floor.sum(axis=1) + 1)
        return int(np.argmax(np.maximum(indices, floor) * self.rates))

    def _indices(self, counts: np.ndarray) -> list[float]:
        cells = (np.rint(counts).astype(int) + 1).tolist()
        return [table_index(alpha, beta, self.options.discount) for alpha, beta in cells]
