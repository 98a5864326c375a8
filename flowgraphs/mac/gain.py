"""Automatic receive gain: noise well above the converter's own, and nothing near clipping."""

import math
from collections import deque

import numpy as np

from cogradio.hw_profiles.profile import Gains

_NOISE_DB, _SIGNAL_DB = -42.0, -20.0  # mean powers to aim at, relative to full scale
_LEEWAY_DB = 5.0
_CLIPPED_DB = -7.0  # above it, a signal may be far stronger than it reads
_MEMORY_S = 3.0  # longer than between beacons
_STRIDE = 8


class GainControl:
    """Picks the receive gain that keeps noise above the ADC's own and signals from clipping."""

    def __init__(self, gains: Gains, gain_db: float, slot_s: float) -> None:
        self.gain_db = gain_db
        self._gains = gains
        self._powers: list[float] = []
        # By slot: the quietest and the loudest stretch, as they would be at 0 dB.
        self._history: deque[tuple[float, float]] = deque(maxlen=math.ceil(_MEMORY_S / slot_s) + 4)

    def hear(self, samples: np.ndarray) -> None:
        if (some := samples[:, ::_STRIDE]).size >= 16:
            self._powers.append(float(np.vdot(some, some).real) / some.size)

    def end_slot(self) -> None:
        powers = [power for power in self._powers if 0 < power < math.inf]
        self._powers = []
        if not powers:
            return
        quiet_db = 10 * math.log10(min(powers))
        loud_db = 10 * math.log10(max(powers))
        loud_db += 10 * (loud_db > _CLIPPED_DB)
        self._history.append((quiet_db - self.gain_db, loud_db - self.gain_db))
        quietest, loudest = zip(*self._history, strict=True)
        wanted_db = min(_NOISE_DB - min(quietest), _SIGNAL_DB - max(loudest))
        if abs(wanted_db - self.gain_db) > _LEEWAY_DB:
            self.gain_db = self._gains.nearest(wanted_db)
