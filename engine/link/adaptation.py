"""A link's knowledge and policy, joined to the frames that are in flight."""

import pkgutil
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogradio.engine.link.gittins_index import gittins_index
from cogradio.engine.link.knowledge import LinkKnowledge
from cogradio.engine.link.policy import LinkPolicy
from cogradio.engine.link.settings import LINK_POLICIES, LinkSettings, check_against
from cogradio.engine.vocabulary import Choice, FrameResult, Measurements, Method


class _Decision(NamedTuple):
    method: int
    context: int


class LinkAdaptation:
    def __init__(
        self, settings: LinkSettings, methods: Sequence[Method], rng: np.random.Generator
    ) -> None:
        pinned = check_against(settings, methods)
        self.knowledge = LinkKnowledge(methods, settings.half_life)
        self.policy: LinkPolicy = pkgutil.resolve_name(
            LINK_POLICIES[settings.policy].implementation
        )(methods, settings.theta_min, settings.options if pinned is None else pinned, rng)
        self._unmeasured = self.knowledge.contexts(Measurements())
        self._latest: dict[int, tuple[int, np.ndarray]] = {}  # by channel: slot, contexts
        self._open: dict[int, dict[int, _Decision]] = {}  # by slot, then channel

    def decide(self, slot: int, channels: Sequence[int]) -> list[int]:
        """A method for each channel that the slot might use."""
        unsettled = [next(iter(by_channel.values())).method for by_channel in self._open.values()]
        decisions = self._open[slot] = {}
        for channel in channels:
            _, contexts = self._latest.get(channel, (0, self._unmeasured))
            method = self.policy.choose(self.knowledge.evidence(contexts), unsettled)
            decisions[channel] = _Decision(method, contexts[method])
        return [decision.method for decision in decisions.values()]

    def note_use(self, slot: int, used: Choice | None) -> None:
        """Forget the decisions that the radio did not act on."""
        decisions = self._open.pop(slot)
        if used is not None:
            self._open[slot] = {used.channel: decisions[used.channel]}

    def learn(self, result: FrameResult) -> None:
        decisions = self._open.pop(result.slot, None)
        if decisions is None or result.outcome == "fault":
            return
        # Credit the context that the choice was made in: how stale it had become is part of the
        # risk.
        self.knowledge.record(*decisions[result.channel], result.outcome == "ack")
        self.policy.learn(result)
        newest, _ = self._latest.get(result.channel, (0, None))
        informative = result.outcome == "timeout" or result.measurements != Measurements()
        if informative and result.slot >= newest:
            self._latest[result.channel] = result.slot, self.knowledge.contexts(result.measurements)


def warm_up() -> None:
    """Load the kernels that decisions use."""
    knowledge = LinkKnowledge([Method("", "", 1.0, 0)], half_life=1.0)
    knowledge.evidence(knowledge.contexts(Measurements()))
    gittins_index(1, 1, 0.5)
