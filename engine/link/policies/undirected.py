"""Policies that explore by chance."""

import numpy as np

from cogradio.engine.link.knowledge.counts import estimated_psr
from cogradio.engine.link.policy import LinkPolicy, Situation


class EpsilonGreedy(LinkPolicy):
    """With probability ε any method; otherwise the one with the best estimated return."""

    def choose(self, situation: Situation) -> int:
        if self.rng.random() < self.options.epsilon:
            situation.reason = "exploring: drawn at random"
            return int(self.rng.choice(np.flatnonzero(situation.allowed)))
        returns = estimated_psr(situation.evidence) * self.rates
        return situation.best(returns, "the best estimated return")


class Boltzmann(LinkPolicy):
    """Each method with probability proportional to exp(estimated return / temperature)."""

    def choose(self, situation: Situation) -> int:
        returns = estimated_psr(situation.evidence) * self.rates
        noise = self.rng.gumbel(size=len(returns))  # the largest sum is a draw from that law
        indices = returns / returns[situation.allowed].max() + self.options.temperature * noise
        return situation.best(indices, "drawn with odds that grow with the estimated return")
