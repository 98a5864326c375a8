"""The energy detector's measurement."""

import math
from collections.abc import Sequence

import numpy as np


class EnergyDetector:
    """Mean power over all antennas and over the samples since the last reading."""

    def __init__(self) -> None:
        self._energy, self._samples = 0.0, 0

    def push(self, streams: Sequence[np.ndarray]) -> None:
        for stream in streams:
            self._energy += float(np.vdot(stream, stream).real)
            self._samples += len(stream)

    def read_db(self) -> float:
        power = self._energy / self._samples
        self._energy, self._samples = 0.0, 0
        return 10 * math.log10(power + 1e-30)
