"""Ways to rank channels for sensing."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct

from cogradio.engine.policies import NoOptions
from cogradio.engine.spectrum.knowledge import SpectrumKnowledge
from cogradio.engine.spectrum.whittle_index import whittle_index

_REDRAW_PERIOD = 8  # slots between two draws of a channel's parameters


class SpectrumPolicy(ABC):
    Options: ClassVar[type[Struct]] = NoOptions  # the type of `spectrum.options`

    def __init__(self, channels: int, options: Any, rng: np.random.Generator) -> None:
        self.channels = channels
        self.options = options
        self.rng = rng

    @abstractmethod
    def rank(self, slot: int, knowledge: SpectrumKnowledge) -> list[int]:
        """Every channel, the most promising first."""


class Whittle(SpectrumPolicy):
    """By Whittle's index, with p01 and p11 given or drawn from the posterior."""

    def __init__(self, channels: int, options: Any, rng: np.random.Generator) -> None:
        super().__init__(channels, options, rng)
        self._transitions = [(options.p01, options.p11)] * channels

    def rank(self, slot: int, knowledge: SpectrumKnowledge) -> list[int]:
        priorities = []
        for channel in range(self.channels):
            due = (slot + channel) % _REDRAW_PERIOD == 0 or self._transitions[channel][0] is None
            if due and self.options.p01 is None:
                self._transitions[channel] = knowledge.draw_transitions(channel, self.rng)
            omega = knowledge.belief(slot, channel, *self._transitions[channel])
            # The index is flat over part of a negatively correlated channel's range.
            priorities.append((whittle_index(omega, *self._transitions[channel]), omega))
        return sorted(range(self.channels), key=priorities.__getitem__, reverse=True)


class Random(SpectrumPolicy):
    def rank(self, slot: int, knowledge: SpectrumKnowledge) -> list[int]:
        return self.rng.permutation(self.channels).tolist()
