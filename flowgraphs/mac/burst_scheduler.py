"""Fitting a burst into its turn, and into the duty cycle."""

import math
from bisect import bisect
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.devices.guard import TransmitGuard
from cogradio.flowgraphs.mac.notices import Notices
from cogradio.flowgraphs.mac.settings import MacSettings
from cogradio.flowgraphs.mac.timing import FRAME_SAMPLES

# A limited duty cycle is spent evenly, or the peer would be lost while it recovers. Steady use
# and one burst more then just fill it.
_STEADY_SHARE = 0.7
_SHORTEST_WITH_DATA = 21 * FRAME_SAMPLES // 10  # a handshake's control frame, and one more


class TransmitWindow(NamedTuple):
    """Gives the time limits, frequency and power for a node's next burst."""

    earliest: int  # for the burst's start: the peer is ready by then
    latest: float  # after which the reading that allowed it is stale
    end: int
    silent_by: int  # unless the daemon is heard from again
    frequency_hz: float
    power_db: float


class BurstScheduler:
    """Times each burst to fit its transmit window and the duty cycle limit."""

    def __init__(self, settings: MacSettings, radio: TransmitGuard, notices: Notices) -> None:
        self._radio = radio
        self._notices = notices
        self._timing = settings.timing
        self._latency = math.ceil(settings.device.profile.latency_s * settings.device.sample_rate)
        self._keying = round(settings.device.profile.keying_s * settings.device.sample_rate)
        self._turnaround = math.ceil(
            settings.device.profile.turnaround_s * settings.device.sample_rate
        )
        self._steady_duty = math.inf
        self._longest = self._timing.burst
        if (duty := settings.device.max_duty_cycle) < 1:
            spare = int((1 - _STEADY_SHARE) * duty * radio.window) - self._keying
            self._steady_duty = _STEADY_SHARE * duty
            self._longest = min(max(spare, _SHORTEST_WITH_DATA), self._longest)
        self.longest_rest = (self._longest + self._keying) / self._steady_duty
        self._rested = 0.0
        self._late: list[tuple[int, str]] = []

    def speak(
        self,
        turn: TransmitWindow,
        control_samples: int,
        data: Callable[[int], list[np.ndarray]],
        control: Callable[[int, int, int], np.ndarray],
    ) -> bool:
        """Send `control(start, end, count)` and then `data(room)`. True if that gave any frames."""
        start = self._soonest(turn)
        last = turn.silent_by - self._turnaround
        if start < self._rested or start + self._timing.slack + control_samples > last:
            return False
        if reason := self._radio.allows(start, turn.frequency_hz, control_samples):
            self._notices.add(f"not sending: {reason}")
            return False
        last = min(last, turn.end)
        room = min(last - start - self._timing.slack, self._longest)
        is_allowed = self._radio.allows(start, turn.frequency_hz, room) is None
        frames = data(room - control_samples) if is_allowed else []

        start = self._soonest(turn)  # building the frames has taken time
        ends = list(accumulate((each.shape[1] for each in frames), initial=start + control_samples))
        fitting = bisect(ends, last) if start <= turn.latest else 0
        if fitting < len(ends):
            self._late.append((start, "late turn"))
        if fitting:
            end = ends[fitting - 1]
            burst = np.hstack((control(start, end, fitting - 1), *frames[: fitting - 1]))
            burst *= power_ratio(turn.power_db / 2)
            self._radio.send(start, turn.frequency_hz, burst)
            self._rested = start + (end - start + self._keying) / self._steady_duty
        return bool(frames)

    def faults(self) -> list[tuple[int, str]]:
        late = self._late
        self._late = []
        return late + self._radio.faults()

    def _soonest(self, turn: TransmitWindow) -> int:
        return max(self._radio.now() + self._latency, turn.earliest)
