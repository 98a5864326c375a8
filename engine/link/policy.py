"""The interface of a link policy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct

from cogradio.engine.link.knowledge import Evidence, LinkKnowledge
from cogradio.engine.policies import NoOptions
from cogradio.engine.vocabulary import FrameResult, Measurements, Method


class Situation:
    """What a policy may look at to choose one frame's method."""

    def __init__(
        self,
        slot: int,
        time_s: float,
        channel: int,
        measurements: Measurements,
        unsettled: Sequence[int],
        knowledge: LinkKnowledge,
    ) -> None:
        self.slot, self.time_s, self.channel = slot, time_s, channel
        self.measurements = measurements  # the newest on this channel; none after a timeout
        self.unsettled = unsettled  # the methods of frames that have no outcome yet
        self._knowledge = knowledge

    @cached_property
    def evidence(self) -> Evidence:
        return self._knowledge.evidence(self.measurements)


class LinkPolicy(ABC):
    """Chooses among methods. The counts of what has worked are kept elsewhere, and handed in."""

    Options: ClassVar[type[Struct]] = NoOptions  # the type of `link.options`
    holds_theta_min: ClassVar[bool] = False
    uses_counts: ClassVar[bool] = True  # reads `Situation.evidence`, so `link.priors` reach it

    def __init__(
        self, methods: Sequence[Method], theta_min: float, options: Any, rng: np.random.Generator
    ) -> None:
        self.methods = methods
        self.rates = np.array([method.rate for method in methods])
        self.theta_min = theta_min
        self.options = options
        self.rng = rng
        self.notices: list[str] = []  # for the operator; the daemon logs and clears them

    @abstractmethod
    def choose(self, situation: Situation) -> int:
        """The next frame's method, by its place in `methods`. The frame may yet go unsent."""

    def learn(self, result: FrameResult) -> None:  # noqa: B027
        """Take note of an outcome. Outcomes come in any order, and faults never do."""


def ladders(methods: Sequence[Method]) -> dict[str, list[int]]:
    """Each mode's methods, from the sturdiest up."""
    by_mode: dict[str, list[int]] = {method.mode: [] for method in methods}
    for number in sorted(range(len(methods)), key=lambda number: methods[number].order):
        by_mode[methods[number].mode].append(number)
    return by_mode
