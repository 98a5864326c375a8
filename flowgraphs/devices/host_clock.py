"""Time for a device without timestamps, from the host's clock and a count of samples."""

import math
import time

_MAX_LEAD_S = 0.002
_MAX_LAG_S = 0.010
_WATCH_S = 2.0


class HostClock:
    """Counts the device's samples. Within one stream, each follows the last without a gap."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._zero = time.monotonic()
        self.expect_stream()

    def now(self) -> int:
        return round((time.monotonic() - self._zero) * self._rate)

    def expect_stream(self) -> None:
        """Call just before the receiver starts, and `stream_started` just after."""
        self._asked = self.now()
        self._started = math.inf
        self._next: int | None = None
        self.doubt = 0  # by how much its samples may be stamped too late
        self._least_lag = math.inf
        self._watched = 0
        self.has_slipped = False  # samples were lost unseen, or the crystal is slow: start anew

    def stream_started(self) -> None:
        self._started = self.now()
        if self._next is None:
            self.doubt = self._started - self._asked

    def stamp(self, count: int) -> int:
        """The time of the first of `count` samples that have just arrived."""
        now = self.now()
        if self._next is None:
            self._next = max(int(min(self._started, now - count)), self._asked)
            self.doubt = self._next - self._asked
        start = self._next
        self._next = self._next + count
        lag_s = (now - self._next) / self._rate
        if lag_s < -_MAX_LEAD_S:  # a fast crystal: the clock follows it
            self._zero += lag_s + _MAX_LEAD_S
        # A busy host delays some arrivals; only a slip delays them all.
        self._least_lag = min(self._least_lag, lag_s)
        self._watched = self._watched + count
        if self._watched > _WATCH_S * self._rate:
            self.has_slipped |= self._least_lag > _MAX_LAG_S
            self._least_lag = math.inf
            self._watched = 0
        return start
