"""Radio time, in samples."""

import time


class SampleClock:
    """Stands still until samples pass, so the host is never late."""

    def catch_up(self, now: int) -> int:
        """`now`, or a later time if the host has fallen too far behind to use it."""
        return now

    def wait_until(self, then: int) -> None:
        pass

    def resume(self) -> None:
        """A new session begins; the wait for it is no delay."""


class WallClock(SampleClock):
    """Runs as a device's does. Its buffers cover for a host that is up to `buffer_s` behind."""

    def __init__(self, sample_rate: float, buffer_s: float) -> None:
        self._sample_rate = sample_rate
        self._buffer_s = buffer_s
        self._epoch: float | None = None

    def catch_up(self, now: int) -> int:
        if self._epoch is None:
            self._epoch = time.monotonic() - now / self._sample_rate
        lag_s = time.monotonic() - self._epoch - now / self._sample_rate
        return now + round(lag_s * self._sample_rate) if lag_s > self._buffer_s else now

    def wait_until(self, then: int) -> None:
        if self._epoch is not None:
            early_s = self._epoch + then / self._sample_rate - time.monotonic()
            if early_s > 0:
                time.sleep(early_s)

    def resume(self) -> None:
        self._epoch = None
