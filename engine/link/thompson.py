"""Thompson sampling, as ns-3's Wi-Fi rate manager does it."""

import math
from typing import Any

import numpy as np

from cogradio.engine.link.policy import LinkPolicy, Situation
from cogradio.engine.vocabulary import FrameResult


class Thompson(LinkPolicy):
    """Independent Beta posteriors that decay with time, drawn anew after each outcome."""

    uses_counts = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._counts = np.zeros((2, len(self.methods)))
        self._time_s = 0.0
        self._draw()

    def choose(self, situation: Situation) -> int:
        return self._next

    def learn(self, result: FrameResult) -> None:
        now = max(self._time_s, result.time_s)
        self._counts *= math.exp(-self.options.decay_hz * (now - self._time_s))
        self._time_s = now
        self._counts[int(result.outcome != "ack"), result.method] += 1
        self._draw()

    def _draw(self) -> None:
        counts = np.floor(self._counts) if self.options.truncate else self._counts
        self._next = int(np.argmax(self.rng.beta(*(1 + counts)) * self.rates))
