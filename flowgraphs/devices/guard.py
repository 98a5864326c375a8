"""The limits on what a node sends, checked for every burst just before the device."""

import math
import time
from collections import deque

import numpy as np

from cogradio.engine.units import mhz
from cogradio.flowgraphs.devices.emission import outside_bands
from cogradio.flowgraphs.devices.resampling import TAPS, interpolate, load_kernels
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.devices.transceiver import Heard, Transceiver

MAX_PEAK = 0.9  # of full scale, between samples too; the rest is for the device's own filters
_MAX_EXCESS = 1.5  # a rare header peaks above full scale, and its burst is sent that much weaker
_MAX_OVERSHOOT = 2.3  # the sum of the magnitudes of the interpolator's taps, in its worst phase
_BLOCK = 16
_FINENESS = 8


class TransmitGuard:
    """A transceiver that drops a burst whole, and reports a fault, unless every limit holds."""

    def __init__(self, radio: Transceiver, settings: DeviceSettings) -> None:
        load_kernels()
        self._radio = radio
        self._settings = settings
        profile = settings.profile
        rate = settings.sample_rate
        self._keying = round(profile.keying_s * rate)
        # The duty cycle holds in every stretch this long: a second, or what one burst needs.
        self.window = round(
            max(1, (profile.burst_s + profile.keying_s) / settings.max_duty_cycle) * rate
        )
        self._keyed: deque[tuple[int, int]] = deque()  # when the transmitter was on
        self._refusals: list[tuple[int, str]] = []
        self._epoch = time.time() - time.monotonic()

    def allows(self, start: int, frequency_hz: float, length: int) -> str | None:
        """None if such a burst may be sent; otherwise why not."""
        settings = self._settings
        end = start + length
        low, high = settings.profile.frequencies
        if not settings.transmit:
            return "radio.transmit is false"
        if not low <= frequency_hz <= high:
            return f"this radio does not tune to {mhz(frequency_hz)}"
        if reason := outside_bands(settings, frequency_hz):
            return reason
        if settings.transmit_until is not None and self._off_at(end) > settings.transmit_until:
            return "radio.transmit_until has passed"
        if self._keyed and start < self._keyed[-1][1]:
            return "the burst before it has not ended"
        # Of the windows that hold a part of this burst, the one that ends with it is the fullest.
        since = end - self.window
        keyed = sum(off - max(on, since) for on, off in self._keyed if off > since)
        keyed += self._keying + length
        if settings.max_duty_cycle < 1 and keyed > round(settings.max_duty_cycle * self.window):
            return "radio.max_duty_cycle is used up"
        return None

    def send(self, start: int, frequency_hz: float, burst: np.ndarray) -> None:
        reason: str | None
        if burst.ndim != 2 or len(burst) != self._settings.antennas[0] or not burst.size:
            reason = f"a burst of shape {burst.shape}, for {self._settings.antennas[0]} antennas"
        elif not math.isfinite(excess := true_peak(burst) / MAX_PEAK):
            reason = "a sample is not finite"
        elif excess > _MAX_EXCESS:
            reason = "the burst would clip"
        else:
            reason = self.allows(start, frequency_hz, burst.shape[1])
        if reason:
            self._refusals.append((start, f"refused: {reason}"))
            return
        while self._keyed and self._keyed[0][1] <= start - self.window:
            self._keyed.popleft()
        self._keyed.append((start - self._keying, start + burst.shape[1]))
        self._radio.send(start, frequency_hz, burst / np.float32(excess) if excess > 1 else burst)

    def faults(self) -> list[tuple[int, str]]:
        refusals = self._refusals
        self._refusals = []
        return refusals + self._radio.faults()

    @property
    def rx_gain_db(self) -> float:
        return self._radio.rx_gain_db

    def now(self) -> int:
        return self._radio.now()

    def tune(self, frequency_hz: float, wide: bool = False) -> int:
        return self._radio.tune(frequency_hz, wide)

    def set_rx_gain(self, gain_db: float) -> int:
        return self._radio.set_rx_gain(gain_db)

    def read(self) -> Heard:
        return self._radio.read()

    def close(self) -> None:
        self._radio.close()

    def _off_at(self, end: int) -> float:
        """The POSIX time by which the transmitter is off. Setting the clock back gains nothing."""
        wall = max(time.time(), self._epoch + time.monotonic())
        ahead_s = max(end - self.now(), 0) / self._settings.sample_rate
        return wall + ahead_s + self._settings.profile.turnaround_s


def true_peak(burst: np.ndarray) -> float:
    """The largest magnitude, between samples too, wherever that could pass MAX_PEAK."""
    magnitudes = abs(burst)
    peak = float(magnitudes.max())
    if not MAX_PEAK / _MAX_OVERSHOOT < peak < math.inf:
        return peak
    high = np.flatnonzero(magnitudes > MAX_PEAK / _MAX_OVERSHOOT)
    antennas, times = np.divmod(high, burst.shape[1])
    antennas, blocks = np.unique([antennas, times // _BLOCK], axis=1)
    around = blocks[:, None] * _BLOCK + np.arange(-TAPS, _BLOCK + TAPS)
    inside = (around >= 0) & (around < burst.shape[1])
    pieces = burst[antennas[:, None], around * inside] * inside
    ringing = TAPS * _FINENESS  # where a piece was cut from its neighbours
    return float(abs(interpolate(pieces, _FINENESS)[:, ringing:-ringing]).max())
