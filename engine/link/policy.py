"""The interface of a link policy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cogradio.engine.vocabulary import FrameResult, Method


class Evidence(NamedTuple):
    """(successes, failures) for each method in the present context."""

    own: np.ndarray
    floor: np.ndarray  # with harder cases added: the method is at least this good
    ceiling: np.ndarray  # with easier cases added: it is at most this good


class LinkPolicy(ABC):
    """Chooses among methods. What is known about them is kept elsewhere, and handed in."""

    def __init__(
        self, methods: Sequence[Method], theta_min: float, options: Any, rng: np.random.Generator
    ) -> None:
        self.methods = methods
        self.rates = np.array([method.rate for method in methods])
        self.theta_min = theta_min
        self.options = options
        self.rng = rng

    @abstractmethod
    def choose(self, evidence: Evidence, unsettled: Sequence[int]) -> int:
        """The next frame's method. `unsettled` are those of frames with no outcome yet."""

    def learn(self, result: FrameResult) -> None:  # noqa: B027
        """Take note of an outcome. Outcomes come in any order, and faults never do."""


def posterior_mean(counts: np.ndarray) -> np.ndarray:
    return (counts[:, 0] + 1) / (counts[:, 0] + counts[:, 1] + 2)
