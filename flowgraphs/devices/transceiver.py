"""What a node with a peer asks of its radio, real or simulated.

Times count modem samples on the device's clock, which never goes back. One thread makes every call.
"""

from typing import NamedTuple, Protocol

import numpy as np


class Heard(NamedTuple):
    """Holds a block of received samples, with the device time of the first."""

    start: int  # later than the end of the last, if samples were lost or the radio was sending
    samples: np.ndarray  # complex64 [antenna, time], relative to full scale at the present gain


class Transceiver(Protocol):
    """Defines how a node tunes, receives and sends timed bursts on a real or simulated device."""

    @property
    def rx_gain_db(self) -> float:
        """As the device has it."""

    def now(self) -> int:
        """The device's time, which is ahead of what has been read."""

    def tune(self, frequency_hz: float, wide: bool = False) -> int:
        """Listen there. Returns the time from which samples are of the new frequency alone.

        With `wide` they are the whole sampled band, `oversampling` for each modem sample.
        """

    def set_rx_gain(self, gain_db: float) -> int:
        """Returns the time from which samples have the new gain."""

    def read(self) -> Heard:
        """Wait for the next samples. There are none if the device has been silent for a while."""

    def send(self, start: int, frequency_hz: float, burst: np.ndarray) -> None:
        """Queue a burst [antenna, time] for `start`, which is at least `latency_s` after `now`."""

    def faults(self) -> list[tuple[int, str]]:
        """When and what: underflows, overflows, late bursts and stalls since the last call."""

    def close(self) -> None:
        """Drop what is queued, and leave the transmitter off."""
