"""The two policies that ignore a channel's memory."""

import numpy as np

from cogradio.engine.spectrum.knowledge.occupancy import SpectrumKnowledge
from cogradio.engine.spectrum.policies.base import Ranking, SpectrumPolicy


class Thompson(SpectrumPolicy):
    """By a draw from the Beta posterior of each channel's idle share, times its worth."""

    def rank(self, slot: int, knowledge: SpectrumKnowledge) -> Ranking:
        busy, idle = knowledge.counts.T + 1
        return np.argsort(-self.rng.beta(idle, busy) * knowledge.worth(slot))


class Random(SpectrumPolicy):
    """Ranks the channels in a new, uniformly random order in each slot."""

    def rank(self, slot: int, knowledge: SpectrumKnowledge) -> Ranking:
        return self.rng.permutation(self.channels)
