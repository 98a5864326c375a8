"""The survey of an IQ recording: one look at its background, then a pass for bursts."""

import logging
from typing import NamedTuple

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.recording import IqFile
from cogradio.flowgraphs.survey.background import Background, measure_background
from cogradio.flowgraphs.survey.bursts import BurstJoiner, Signal
from cogradio.flowgraphs.survey.cells import FAINT, CellDetector, tally
from cogradio.flowgraphs.survey.findings import MAX_BURSTS, Picture, Progress
from cogradio.flowgraphs.survey.pulses import Chunk
from cogradio.flowgraphs.survey.sources import MIN_SAMPLES
from cogradio.flowgraphs.survey.spectra import Spectra

log = logging.getLogger(__name__)

_SHORTEST = 100  # samples; anything briefer is a click
_CHANNEL_BINS, _MOST_BINS = 16, 2**14


class Band:
    """A range of frequencies that is searched as if nothing lay outside it."""

    def __init__(self, low_hz: float, high_hz: float, joiner: BurstJoiner) -> None:
        self._edges, self.joiner = (low_hz, high_hz), joiner
        self.carriers = np.empty((0, 6))

    def tune(self, center: float, rate: float, background: Background) -> bool:
        """Whether any of it is in view."""
        size = len(background.level)
        low, high = ((hz - center) / rate * size + size / 2 for hz in self._edges)
        # The window spreads a neighbour into the bins at each edge.
        guard = min(2, (high - low) / 4)
        first = int(np.clip(np.ceil(low + guard) if low > 0 else 0, 0, size - 1))
        stop = int(np.clip(high - guard + 1 if high < size else size, first + 1, size))
        self._bins, self._rate, self._background = slice(first, stop), rate, background
        self._hz = lambda place: center + rate * (place / size - 0.5)
        self.noise = float(background.noise[first:stop].sum()) / size
        return high > 0 and low < size

    def search(
        self, first: int, stop: int, ratios: np.ndarray, states: np.ndarray, envelope: np.ndarray
    ) -> None:
        """Take the chunk from sample `first` to `stop`."""
        bins, rate, background, signals = self._bins, self._rate, self._background, []
        if states[:, bins].max() < FAINT:
            return
        chunk = Chunk(ratios[:, bins], background.level[bins], envelope, background.envelope)
        for start, end, *places, power, tonal in chunk.pulses(states[:, bins]):
            wavering = any(
                abs(bins.start + places[0] - middle) < high - low and power < 2 * steady
                for low, high, middle, steady in background.carriers
            )
            if first + start < stop and not wavering:
                times = (first + start) / rate, min(first + end, stop) / rate
                hz, low, high = (self._hz(bins.start + place) for place in places)
                signals.append(Signal(*times, hz, low, high, power, tonal))
        self.joiner.add(signals, first / rate, stop / rate)

    def note_carriers(self, start_s: float, end_s: float) -> None:
        first, stop = self._bins.start, self._bins.stop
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


class Scan(NamedTuple):
    bands: list[Band]
    tunings: list[tuple[float, float, float]]  # start, end and centre
    floor: float
    bin_hz: float
    spectrum: np.ndarray  # [(frequency, energy of signals, its scatter), bin]


def scan(
    file: IqFile,
    bands: list[tuple[float, float]],
    progress: Progress,
    gap_s: float | None = None,
    picture: Picture | None = None,
    narrowest_hz: float = np.inf,
) -> Scan:
    """`bands` are (low, high) in Hz. Bins are made fine enough for channels of `narrowest_hz`."""
    rate, stops = file.sample_rate, [start for start, _ in file.tunings[1:]] + [file.count]
    tunings = [(a, b, hz or 0.0) for (a, hz), b in zip(file.tunings, stops, strict=True) if b > a]
    shortest = min(stop - start for start, stop, _ in tunings)
    if shortest < MIN_SAMPLES // 2:
        raise InputError(f"{file.path} retunes after {shortest} samples, too few for a noise floor")
    size = _block_size(rate, narrowest_hz, file.count, shortest)
    spectra, bin_hz = Spectra(file, size), rate / size
    if picture:
        offsets = (np.arange(size) - size // 2) * bin_hz
        picture.begin(-(-file.count // size), file.count / rate, offsets, len(tunings) > 1)

    found = [
        Band(low, high, BurstJoiner(size / rate, _SHORTEST / rate, gap_s)) for low, high in bands
    ]
    backgrounds: dict[float, Background] = {}
    tallies: dict[float, np.ndarray] = {}
    covered = []
    for start, stop, center in tunings:
        if center not in backgrounds:
            spans = [(a, b) for a, b, hz in tunings if hz == center]
            backgrounds[center] = measure_background(spectra, spans)
            tallies[center] = np.zeros((2, size))
        background, detector = backgrounds[center], CellDetector(backgrounds[center].level)
        tuned = [band for band in found if band.tune(center, rate, background)]
        for first, power, envelope in spectra.stream(start, stop, background.dc):
            reached = min(first + len(power) * size, stop)
            ratios, states = detector.detect(power)
            tally(ratios, states, tallies[center])
            for band in tuned:
                band.search(first, reached, ratios, states, envelope)
            if picture:
                picture.add(first // size, power)
            progress("bursts", reached / file.count)
            if full := sum(len(band.joiner) for band in found) > MAX_BURSTS:
                break
        covered.append((start / rate, reached / rate, center))
        for low, high, *_ in background.carriers:
            excess = 1 - background.noise[low:high] / background.level[low:high]
            tallies[center][0, low:high] += excess * (reached - start) / size
        for band in tuned:
            band.note_carriers(start / rate, reached / rate)
        if full:
            log.warning(f"stopped after {MAX_BURSTS:,} bursts, {reached / rate:g} s into the file")
            break
    floor = float(np.median([each.floor for each in backgrounds.values()]))
    return Scan(found, covered, floor, bin_hz, _spectrum(tallies, backgrounds, bin_hz))


def _spectrum(
    tallies: dict[float, np.ndarray], backgrounds: dict[float, Background], bin_hz: float
) -> np.ndarray:
    """The tallies of all tunings on one grid, with an empty bin at each end of each."""
    origin, places, parts = min(tallies), [], []
    for center, (excess, cells) in tallies.items():
        level, half = backgrounds[center].level, len(cells) // 2
        places.append(round((center - origin) / bin_hz) + np.arange(-half - 1, half + 1))
        part = np.array([np.maximum(excess, 0), 3 * np.sqrt(cells + 1)]) * level
        parts.append(np.pad(part, ((0, 0), (1, 1))))
    grid, bins = np.unique(np.concatenate(places), return_inverse=True)
    return np.array([origin + grid * bin_hz, *(np.bincount(bins, row) for row in np.hstack(parts))])


def _block_size(rate: float, narrowest_hz: float, count: int, shortest: int) -> int:
    """Rows and bins share the gain of a higher rate: 0.5 ms by 2 kHz at 250 kS/s."""
    wanted = max(np.sqrt(rate / 24), _CHANNEL_BINS * rate / narrowest_hz)
    most = min(_MOST_BINS, count / 128, shortest / 16)
    return max(64, 2 ** round(np.log2(min(wanted, most))))
