"""Zhao's queue: on identical channels, Whittle's policy needs only the sign of p11 − p01."""

from typing import Any

import numpy as np

from cogradio.engine.spectrum.knowledge.occupancy import SpectrumKnowledge
from cogradio.engine.spectrum.policies.base import Ranking, SpectrumPolicy


class RoundRobin(SpectrumPolicy):
    """Where states persist, idle channels stay at the head and busy ones go to the end.

    Where they alternate, the whole queue is also turned round in every slot.
    """

    def __init__(self, channels: int, options: Any, rng: np.random.Generator) -> None:
        super().__init__(channels, options, rng)
        self._queue = np.arange(channels)  # by the chance of having been idle in `_slot`
        self._slot = -1

    def rank(self, slot: int, knowledge: SpectrumKnowledge) -> Ranking:
        alternates = self._alternates(slot, knowledge)
        for then in np.unique(knowledge.seen[knowledge.seen > self._slot]).tolist():
            queue = self._at(then, alternates)
            sensed = knowledge.seen[queue] == then
            idle = knowledge.idle[queue] > 0.5
            parts = queue[sensed & idle], queue[~sensed], queue[sensed & ~idle]
            self._queue = np.concatenate(parts)
            self._slot = then
        return self._at(slot, alternates)

    def _at(self, slot: int, alternates: bool) -> np.ndarray:
        return self._queue[::-1] if alternates and (slot - self._slot) % 2 else self._queue

    def _alternates(self, slot: int, knowledge: SpectrumKnowledge) -> bool:
        if self.options.correlation is not None:
            return self.options.correlation == "negative"
        _, p01, p11 = knowledge.hypotheses(slot).mean(axis=1).T
        return bool((p11 - p01) @ knowledge.counts.sum(axis=1) < 0)
