"""The energy detector's measurement."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from cogradio.flowgraphs.sensing.band_plan import BandPlan
from cogradio.flowgraphs.sensing.periodogram import Periodogram


class EnergyDetector:
    def __init__(self, plan: BandPlan) -> None:
        self._periodogram, self._bins = Periodogram(plan.taper), cache(plan.bins)

    def read_db(self, samples: np.ndarray, channels: Sequence[int]) -> list[float]:
        """The power in channels of one look, from whole blocks of its samples [antenna, time].

        It is scaled as if each channel's density filled the modem's band.
        """
        blocks = samples.shape[1] // self._periodogram.size
        spectrum = sum(self._periodogram.rows(stream, blocks)[0] for stream in samples)
        sums = (np.take(spectrum, self._bins(channel)) for channel in channels)
        return [10 * math.log10(part.sum() / (len(part) * len(samples)) + 1e-30) for part in sums]
