"""The interface of a spectrum policy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct

from cogradio.engine.policies import NoOptions
from cogradio.engine.spectrum.knowledge.occupancy import SpectrumKnowledge

Ranking = Sequence[int] | np.ndarray


class SpectrumPolicy(ABC):
    """Defines the interface of a policy that ranks the channels to sense in each slot."""

    Options: ClassVar[type[Struct]] = NoOptions  # the type of `spectrum.options`

    def __init__(self, channels: int, options: Any, rng: np.random.Generator) -> None:
        self.channels = channels
        self.options = options
        self.rng = rng

    @abstractmethod
    def rank(self, slot: int, knowledge: SpectrumKnowledge) -> Ranking:
        """Every channel, the most promising first."""

    def leaders(self, slot: int, knowledge: SpectrumKnowledge, count: int) -> list[int]:
        """The head of the ranking, which a built-in policy may find without the rest."""
        return np.asarray(self.rank(slot, knowledge))[:count].tolist()
