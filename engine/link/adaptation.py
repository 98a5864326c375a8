"""A link's knowledge and policy, joined to the frames that are in flight."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from cogradio.engine.link.knowledge import LinkKnowledge
from cogradio.engine.link.policy import LinkPolicy, Situation
from cogradio.engine.link.settings import LinkSettings, check_against
from cogradio.engine.policies import PolicyError, blamed
from cogradio.engine.vocabulary import Choice, FrameResult, Measurements, Method

_WHOLE_NUMBERS = (int, np.integer)
_UNMEASURED = (-1, Measurements())


class _Decision(NamedTuple):
    channel: int
    method: int
    context: Measurements


class LinkAdaptation:
    def __init__(
        self,
        kind: type[LinkPolicy],
        settings: LinkSettings,
        methods: Sequence[Method],
        rng: np.random.Generator,
    ) -> None:
        pinned = check_against(settings, methods)
        self.knowledge = LinkKnowledge(methods, settings)
        self._name, self._method_count = settings.policy, len(methods)
        options = settings.options if pinned is None else pinned
        self.policy = blamed(self._name, kind, methods, settings.theta_min, options, rng)
        if not hasattr(self.policy, "notices"):
            raise PolicyError(f"policy {self._name} must call super().__init__(*arguments)")
        self._latest: dict[int, tuple[int, Measurements]] = {}  # by channel, with their slot
        self._open: dict[int, list[_Decision]] = {}  # by slot

    def decide(self, slot: int, time_s: float, channels: Sequence[int]) -> list[int]:
        """A method for each channel that the slot might use."""
        unsettled = [decisions[0].method for decisions in self._open.values()]
        decisions = self._open[slot] = []
        for channel in channels:
            _, context = self._latest.get(channel, _UNMEASURED)
            situation = Situation(slot, time_s, channel, context, unsettled, self.knowledge)
            method = blamed(self._name, self.policy.choose, situation)
            if not (isinstance(method, _WHOLE_NUMBERS) and 0 <= method < self._method_count):
                raise PolicyError(
                    f"policy {self._name} chose {method!r}, not a method's number from 0 to"
                    f" {self._method_count - 1}"
                )
            decisions.append(_Decision(channel, int(method), context))
        return [decision.method for decision in decisions]

    def note_use(self, slot: int, used: Choice | None) -> None:
        """Forget the decisions that the radio did not act on."""
        if used is None:
            del self._open[slot]
        elif len(self._open[slot]) > 1:
            self._open[slot] = [each for each in self._open[slot] if each.channel == used.channel]

    def learn(self, result: FrameResult) -> None:
        decisions = self._open.pop(result.slot, None)
        if decisions is None or result.outcome == "fault":
            return
        # Credit the context that the choice was made in: how stale it was is part of the risk.
        self.knowledge.record(result.method, decisions[0].context, result.outcome == "ack")
        blamed(self._name, self.policy.learn, result)
        informative = result.outcome == "timeout" or result.measurements != _UNMEASURED[1]
        if informative and result.slot > self._latest.get(result.channel, _UNMEASURED)[0]:
            self._latest[result.channel] = result.slot, result.measurements


def rehearse(kind: type[LinkPolicy], settings: LinkSettings, methods: Sequence[Method]) -> None:
    """Load a policy's kernels, by a few decisions of a copy that is thrown away."""
    link = LinkAdaptation(
        kind, structs.replace(settings, priors=()), methods, np.random.default_rng(0)
    )
    for slot in range(10):
        (method,) = link.decide(slot, 0.0, [0])
        link.learn(FrameResult(slot, 0.0, slot, 0, method, 0, "ack", Measurements(10.0)))
