"""What a node asks of its device. Times are in samples."""

from typing import NamedTuple, Protocol

import numpy as np

from cogradio.engine.vocabulary import Truth
from cogradio.flowgraphs.modem.numerology import (
    FEEDBACK_SAMPLES,
    STANDARD_FRAME_SAMPLES,
    TAIL_SAMPLES,
)

TURNAROUND_SAMPLES = 160
# After sensing, every slot lasts this long, whatever is sent in it.
TURN_SAMPLES = STANDARD_FRAME_SAMPLES + TURNAROUND_SAMPLES + FEEDBACK_SAMPLES + TAIL_SAMPLES + 100


class Listen(NamedTuple):
    """Tune to a look of the band plan, and deliver `duration` samples at the device's rate."""

    start: int
    look: int
    duration: int


class Turn(NamedTuple):
    """Tune, send the burst if there is one, and deliver `duration` samples. This ends a slot."""

    start: int
    channel: int
    duration: int
    burst: np.ndarray | None
    # How the burst was made, for a simulator's faults and oracle.
    method: int = 0
    beam: int = 0
    power_db: float = 0.0


class Answer(NamedTuple):
    """From a node that is only listening: it has heard so much, and may have a burst to send."""

    heard: int
    start: int = 0
    burst: np.ndarray | None = None


Order = Listen | Turn | Answer


class SimulatedDevice(Protocol):
    """Defines a device that carries out its nodes' orders one at a time, in lockstep."""

    antennas: tuple[int, ...]  # that each of its nodes receives on
    exhausted: bool

    def obey(self, order: Order) -> tuple[int, np.ndarray] | None:
        """Carry out an order; returns the node that hears something next, and its samples."""

    def truth(self) -> Truth | None:
        """About the slot that has just ended."""
