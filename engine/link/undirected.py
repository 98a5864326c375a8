"""Policies that explore by chance."""

import numpy as np

from cogradio.engine.link.knowledge import Evidence, posterior_mean
from cogradio.engine.link.policy import LinkPolicy, Situation


def estimated_psr(evidence: Evidence) -> np.ndarray:
    """Each method's own mean, held between those of harder and of easier cases."""
    own, floor, ceiling = map(posterior_mean, evidence)
    return np.minimum(np.maximum(own, floor), np.maximum(ceiling, np.where(floor > 0.5, floor, 0)))


class EpsilonGreedy(LinkPolicy):
    """With probability ε any method; otherwise the one with the best estimated return."""

    def choose(self, situation: Situation) -> int:
        if self.rng.random() < self.options.epsilon:
            return int(self.rng.integers(len(self.methods)))
        return int(np.argmax(estimated_psr(situation.evidence) * self.rates))


class Boltzmann(LinkPolicy):
    """Each method with probability proportional to exp(estimated return / temperature)."""

    def choose(self, situation: Situation) -> int:
        returns = estimated_psr(situation.evidence) * self.rates
        noise = self.rng.gumbel(size=len(returns))  # the largest sum is a draw from that law
        return int(np.argmax(returns / returns.max() + self.options.temperature * noise))
