"""Thompson sampling, as ns-3's Wi-Fi rate manager does it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from cogradio.engine.link.memory import Arrays
from cogradio.engine.link.policy import LinkPolicy, Situation
from cogradio.engine.vocabulary import FrameResult


class Thompson(LinkPolicy):
    """Independent Beta posteriors that decay with time, drawn anew after each outcome."""

    uses_counts = False
    learned = ("_counts", "_time_s")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._counts = np.zeros((2, len(self.methods)))
        self._time_s = 0.0
        self._drawn: np.ndarray | None = None

    def choose(self, situation: Situation) -> int:
        if self._drawn is None:
            self._drawn = self._draw()
        return situation.best(self._drawn, "the best return in a draw from the posteriors")

    def learn(self, result: FrameResult) -> None:
        now = max(self._time_s, result.time_s)
        self._counts *= math.exp(-self.options.decay_hz * (now - self._time_s))
        self._time_s = now
        self._counts[int(result.outcome != "ack"), result.method] += 1
        self._drawn = self._draw()

    def lasting(self) -> Arrays:
        return {"counts": self._counts}

    def recall(self, stored: Mapping[str, np.ndarray], downtime_s: float) -> None:
        super().recall(stored, downtime_s)
        if (self._counts < 0).any():
            raise ValueError("a count is negative")
        self._counts *= math.exp(-self.options.decay_hz * min(downtime_s, 1e9))

    def _draw(self) -> np.ndarray:
        counts = np.floor(self._counts) if self.options.truncate else self._counts
        return self.rng.beta(*(1 + counts)) * self.rates
