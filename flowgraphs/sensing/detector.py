"""The energy detector's measurement."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cogradio.flowgraphs.sensing.band_plan import BandPlan
from cogradio.flowgraphs.sensing.periodogram import Periodogram


class EnergyDetector:
    """Measures each channel's power from a periodogram of the sampled band."""

    def __init__(self, plan: BandPlan) -> None:
        self._plan = plan
        self._periodogram = Periodogram(plan.taper)
        self._weights = lru_cache(maxsize=256)(self._mean_of_bins)

    def read_db(self, samples: np.ndarray, channels: Sequence[int]) -> list[float]:
        """The power in channels of one look, from whole blocks of its samples [antenna, time].

        It is scaled as if each channel's density filled the modem's band.
        """
        return self.readings_db(samples, channels, samples.shape[1])[0].tolist()

    def readings_db(
        self, streams: Sequence[np.ndarray] | np.ndarray, channels: Sequence[int], step: int
    ) -> np.ndarray:
        """The same as [reading, channel], with a reading from each `step` samples."""
        blocks = step // self._periodogram.size
        spectra = sum(self._periodogram.rows(stream, blocks) for stream in streams)
        return 10 * np.log10(spectra @ self._weights(tuple(channels)) / len(streams) + 1e-30)

    def _mean_of_bins(self, channels: tuple[int, ...]) -> np.ndarray:
        weights = np.zeros((self._periodogram.size, len(channels)))
        for column, channel in enumerate(channels):
            bins = self._plan.bins(channel)
            weights[bins, column] = 1 / len(bins)
        return weights
