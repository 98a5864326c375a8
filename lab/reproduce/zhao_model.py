"""Zhao's world: Gilbert-Elliott channels with no radio, in which the engine's own policies run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc, gammaincinv

from cogradio.daemon.config.plugins import SPECTRUM
from cogradio.engine.primaries import Occupancy, PrimaryUser
from cogradio.engine.spectrum.knowledge.occupancy import SpectrumKnowledge
from cogradio.engine.spectrum.policies.base import SpectrumPolicy
from cogradio.engine.spectrum.settings import SPECTRUM_POLICIES, WhittleOptions

Channels = Sequence[tuple[float, float]]  # p01 and p11 of each


class Access(NamedTuple):
    """The chance of sending on a sensed channel, by its true state."""

    if_idle: float = 1.0
    if_busy: float = 0.0


class Run(NamedTuple):
    """Arrays of [slot, sensed channel]."""

    idle: np.ndarray
    sent: np.ndarray


def draw_idle(channels: Channels, slots: int, rng: np.random.Generator) -> np.ndarray:
    """[slot, channel]"""
    occupancy = Occupancy([PrimaryUser(*each) for each in channels], rng)
    busy = []
    for _ in range(slots):
        busy.append(occupancy.busy)
        occupancy.step()
    return ~np.array(busy)


def told(channels: Channels) -> WhittleOptions:
    return WhittleOptions(*zip(*channels, strict=True))


def make_policy(name: str, channels: int, options: object = None, seed: int = 0) -> SpectrumPolicy:
    options = options or SPECTRUM_POLICIES[name].options()
    return SPECTRUM.load(name)(channels, options, np.random.default_rng([seed, 1]))


def play(
    name: str, options: object, idle: np.ndarray, sensed: int, access: Access, seed: int
) -> Run:
    """As in Zhao's model, the policy learns from the ACK alone."""
    slots, channels = idle.shape
    policy = make_policy(name, channels, options, seed)
    knowledge = SpectrumKnowledge(channels)
    luck = np.random.default_rng([seed, 2]).random(idle.shape)
    sent = luck < np.where(idle, access.if_idle, access.if_busy)
    acked = (sent & idle).tolist()
    idle_without_ack = (1 - access.if_idle) / (2 - access.if_idle)
    chosen = np.empty((slots, sensed), int)
    for slot in range(slots):
        chosen[slot] = policy.rank(slot, knowledge)[:sensed]
        for channel in chosen[slot].tolist():
            knowledge.record(slot, channel, acked[slot][channel] or idle_without_ack)
    return Run(np.take_along_axis(idle, chosen, 1), np.take_along_axis(sent, chosen, 1))


def best_access(miss: float, limit: float, samples: int, snr: float) -> Access:
    """An energy detector that misses with probability δ, under the best rule for the limit ζ.

    Above ζ the rule is cautious, and lets some idle readings pass. Below ζ it is aggressive, and
    sends on some busy readings, which no radio here ever does.
    """
    false_alarm = float(gammaincc(samples, (1 + snr) * gammaincinv(samples, miss)))
    reads_idle = min(1.0, limit / miss)
    reads_busy = max(0.0, (limit - miss) / (1 - miss))
    return Access(
        if_idle=(1 - false_alarm) * reads_idle + false_alarm * reads_busy,
        if_busy=miss * reads_idle + (1 - miss) * reads_busy,
    )
