"""Which channels one look covers, and the frequency bins that each of them takes.

A channel always lies at the same place in its look, so what is left of the filters' roll-off there
is part of its noise floor.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from cogradio.flowgraphs.modem.numerology import BINS, OCCUPIED

_FLAT_SHARE = 0.8  # of the sampled band; filters roll off beyond it


def whole_blocks(samples: int) -> int:
    return max(-(-samples // BINS), 1) * BINS


class BandPlan:
    """A block of `BINS` modem samples gives bins one subcarrier wide, at any oversampling."""

    def __init__(self, channels_hz: Sequence[float], sample_rate: float, oversampling: int) -> None:
        self._channels_hz = channels_hz
        self._bin_hz = sample_rate / BINS
        self._size = size = BINS * oversampling
        self.taper: np.ndarray
        if oversampling == 1:  # a DC offset stays in its own bin, where the waveform has no carrier
            self.taper = np.ones(size)
            self._dc_reach = 0
            self._width = OCCUPIED
        else:  # Hann's taper keeps a strong neighbour out, and spreads DC over three bins
            self.taper = np.hanning(size + 1)[:-1]
            self._dc_reach = 1
            self._width = OCCUPIED - 2
        reach_hz = max(_FLAT_SHARE * size - OCCUPIED, 0) * self._bin_hz
        self.centres_hz: list[float] = []  # by look
        self.look_of = [0] * len(channels_hz)
        lowest = -np.inf
        for channel in sorted(range(len(channels_hz)), key=channels_hz.__getitem__):
            if channels_hz[channel] > lowest + reach_hz:
                lowest = channels_hz[channel]
                self.centres_hz.append(lowest)
            self.centres_hz[-1] = (lowest + channels_hz[channel]) / 2
            self.look_of[channel] = len(self.centres_hz) - 1

    @property
    def terms(self) -> float:
        """The independent terms that a channel's bins in one block amount to."""
        overlaps = abs(np.fft.fft(self.taper**2) / np.sum(self.taper**2)) ** 2
        distances = np.subtract.outer(range(self._width), range(self._width))
        return float(self._width**2 / overlaps[distances].sum())

    def looks(self, channels: Iterable[int]) -> list[tuple[int, list[int]]]:
        """The looks that cover ranked channels. The best is looked at last, just before sending."""
        members: dict[int, list[int]] = {}
        for channel in channels:
            members.setdefault(self.look_of[channel], []).append(channel)
        return list(members.items())[::-1]

    def offset_bins(self, channel: int, look: int) -> float:
        return (self._channels_hz[channel] - self.centres_hz[look]) / self._bin_hz

    def bins(self, channel: int) -> np.ndarray:
        """Those nearest to its centre, without any that a DC offset reaches."""
        carriers = np.arange(self._size) - self._size // 2
        distances = abs(carriers - self.offset_bins(channel, self.look_of[channel]))
        distances[abs(carriers) <= self._dc_reach] = np.inf
        return np.sort(distances.argsort(kind="stable")[: self._width])
