"""Kinds of primary users on which spectrum policies are measured."""

import json
from collections.abc import Iterable
from typing import NamedTuple


class ChannelSet(NamedTuple):
    """Describes a benchmark's channels: how many, how many are sensed, and their occupancy."""

    channels: int
    sensed: int
    p01: tuple[float, float]  # each channel's is drawn evenly from this range
    p11: tuple[float, float]


CHANNEL_SETS = {
    "identical": ChannelSet(8, 1, (0.2, 0.2), (0.8, 0.8)),
    "bursty": ChannelSet(8, 1, (0.02, 0.1), (0.7, 0.95)),
    "mixed": ChannelSet(8, 1, (0.05, 0.9), (0.1, 0.9)),
    "wide": ChannelSet(16, 4, (0.05, 0.9), (0.1, 0.9)),
    "alternating": ChannelSet(6, 1, (0.6, 0.9), (0.05, 0.3)),
}


def overrides_for(p01: Iterable[float], p11: Iterable[float], **user: object) -> list[str]:
    """Config overrides for a channel every 5 MHz, each with such a primary user."""
    users = [{"p01": a, "p11": b, **user} for a, b in zip(p01, p11, strict=True)]
    channels = [900e6 + 5e6 * n for n in range(len(users))]
    return [f"spectrum.channels={channels}", f"scenario.primaries={json.dumps(users)}"]
