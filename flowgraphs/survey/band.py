"""The bursts and carriers of one range of frequencies."""

import numpy as np

from cogradio.flowgraphs.survey.background import Background
from cogradio.flowgraphs.survey.bursts import BurstJoiner, Signal
from cogradio.flowgraphs.survey.pulses import Chunk, find_pulses


class Band:
    """A range of frequencies that is searched as if nothing lay outside it."""

    def __init__(self, low_hz: float, high_hz: float, joiner: BurstJoiner) -> None:
        self._edges = (low_hz, high_hz)
        self.joiner = joiner
        self.carriers: np.ndarray = np.empty((0, 6))

    def tune(self, center: float, rate: float, background: Background) -> bool:
        """Whether any of it is in view."""
        size = len(background.level)
        low, high = ((hz - center) / rate * size + size / 2 for hz in self._edges)
        # The window spreads a neighbour into the bins at each edge.
        guard = min(2, (high - low) / 4)
        first = int(np.clip(np.ceil(low + guard) if low > 0 else 0, 0, size - 1))
        stop = int(np.clip(high - guard + 1 if high < size else size, first + 1, size))
        self._bins = slice(first, stop)
        self._rate = rate
        self._background = background
        self._hz = lambda place: center + rate * (place / size - 0.5)
        self.noise = float(background.noise[first:stop].sum()) / size
        return high > 0 and low < size

    def search(self, first: int, stop: int, whole: Chunk) -> None:
        """Take the chunk from sample `first` to `stop`."""
        bins = self._bins
        rate = self._rate
        signals = []
        chunk = whole._replace(
            ratios=np.ascontiguousarray(whole.ratios[:, bins]),
            states=np.ascontiguousarray(whole.states[:, bins]),
            level=whole.level[bins],
        )
        hz = self._hz
        carriers = self._background.carriers
        for start, end, centroid, low, high, power, tonal in set(find_pulses(chunk)):
            centroid += bins.start
            wavering = carriers and any(
                abs(centroid - each.centroid) < each.stop - each.first and power < 2 * each.power
                for each in carriers
            )
            if first + start < stop and not wavering:
                times = (first + start) / rate, min(first + end, stop) / rate
                band = hz(centroid), hz(bins.start + low), hz(bins.start + high)
                signals.append(Signal(*times, *band, power, tonal))
        self.joiner.add(signals, first / rate, stop / rate)

    def note_carriers(self, start_s: float, end_s: float) -> None:
        first = self._bins.start
        stop = self._bins.stop
        for low, high, middle, power in self._background.carriers:
            shared = min(high, stop) - max(low, first)
            if first - 0.5 <= middle < stop - 0.5 or 2 * shared > stop - first:
                band = map(self._hz, (middle, low - 0.5, high - 0.5))
                row = [start_s, end_s, *band, power * shared / (high - low)]
                self.carriers = np.vstack([self.carriers, row])

    def signals(self) -> np.ndarray:
        """Bursts and carriers in one table."""
        bursts = self.joiner.table()
        return np.vstack([bursts, self.carriers]) if len(self.carriers) else bursts
