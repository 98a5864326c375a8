"""The survey of an IQ recording: one look at its background, then passes for bursts."""

import logging
from typing import NamedTuple

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.iq.file import IqFile
from cogradio.flowgraphs.survey.background import Background, measure_background
from cogradio.flowgraphs.survey.band import Band
from cogradio.flowgraphs.survey.bursts import BurstJoiner
from cogradio.flowgraphs.survey.cells import CellDetector
from cogradio.flowgraphs.survey.findings import MAX_BURSTS, Picture, Progress
from cogradio.flowgraphs.survey.pulses import Chunk
from cogradio.flowgraphs.survey.sources import MIN_SAMPLES
from cogradio.flowgraphs.survey.spectra import Spectra

log = logging.getLogger(__name__)

_SHORTEST = 100  # samples; anything briefer is a click
_CHANNEL_BINS = 16
_MOST_BINS = 2**14


class Scan(NamedTuple):
    """Holds the signals, tunings, noise floor and spectrum found in an IQ recording."""

    bands: list[Band]
    tunings: list[tuple[float, float, float]]  # start, end and centre
    floor: float
    sample_rate: float
    bin_hz: float
    spectrum: np.ndarray  # [(frequency, energy of signals, its scatter), bin]


class Scanner:
    """Passes after the first use the same background, and skip the chunks that were idle."""

    def __init__(
        self, file: IqFile, gap_s: float | None = None, narrowest_hz: float = np.inf
    ) -> None:
        """Bins are made fine enough for channels of `narrowest_hz`."""
        stops = [start for start, _ in file.tunings[1:]] + [file.count]
        self._tunings = [
            (range(start, stop), hz or 0.0)
            for (start, hz), stop in zip(file.tunings, stops, strict=True)
            if stop > start
        ]
        shortest = min(len(span) for span, _ in self._tunings)
        if shortest < MIN_SAMPLES // 2:
            raise InputError(
                f"{file.path} retunes after {shortest} samples, too few for a noise floor"
            )
        self._file = file
        self._gap_s = gap_s
        self._size = _block_size(file.sample_rate, narrowest_hz, file.count, shortest)
        self._spectra = Spectra(file, self._size)
        self._backgrounds: dict[float, Background] = {}  # by centre
        self._idle: set[int] = set()  # chunks, by their first sample

    def scan(
        self, edges: list[tuple[float, float]], progress: Progress, picture: Picture | None = None
    ) -> Scan:
        """`edges` are each band's (low, high) in Hz. Only a first pass draws a whole picture."""
        count = self._file.count
        rate = self._file.sample_rate
        size = self._size
        if picture:
            offsets = (np.arange(size) - size // 2) * rate / size
            picture.begin(-(-count // size), count / rate, offsets, len(self._tunings) > 1)
        bands = [
            Band(low, high, BurstJoiner(size / rate, _SHORTEST / rate, self._gap_s))
            for low, high in edges
        ]
        detectors: dict[float, CellDetector] = {}
        covered = []
        for span, center in self._tunings:
            background = self._background(center)
            detector = detectors.setdefault(center, CellDetector(background.level))
            tuned = [band for band in bands if band.tune(center, rate, background)]
            for first in span[:: self._spectra.chunk]:
                reached = min(first + self._spectra.chunk, span.stop)
                if chunk := self._chunk(first, span, background, detector, picture):
                    for band in tuned:
                        band.search(first, reached, chunk)
                progress("bursts", reached / count)
                if is_full := sum(len(band.joiner) for band in bands) > MAX_BURSTS:
                    break
            covered.append((span.start / rate, reached / rate, center))
            for low, high, *_ in background.carriers:
                excess = 1 - background.noise[low:high] / background.level[low:high]
                detector.tally[0, low:high] += excess * (reached - span.start) / size
            for band in tuned:
                band.note_carriers(span.start / rate, reached / rate)
            if is_full:
                log.warning(
                    f"stopped after {MAX_BURSTS:,} bursts, {reached / rate:g} s into the file"
                )
                break
        floor = float(np.median([self._backgrounds[center].floor for center in detectors]))
        return Scan(bands, covered, floor, rate, rate / size, _spectrum(detectors, rate / size))

    def _background(self, center: float) -> Background:
        if center not in self._backgrounds:
            spans = [span for span, hz in self._tunings if hz == center]
            self._backgrounds[center] = measure_background(self._spectra, spans)
        return self._backgrounds[center]

    def _chunk(
        self,
        first: int,
        span: range,
        background: Background,
        detector: CellDetector,
        picture: Picture | None,
    ) -> Chunk | None:
        """None if nothing is sent in it."""
        if first in self._idle:
            return None
        power, envelope = self._spectra.at(first, span, background.dc)
        if picture:
            picture.add(first // self._size, power)
        if (states := detector.detect(power)) is None:
            self._idle.add(first)
            return None
        return Chunk(power, states, background.level, envelope, background.envelope, self._size)


def _spectrum(detectors: dict[float, CellDetector], bin_hz: float) -> np.ndarray:
    """The tallies of all tunings on one grid, with an empty bin at each end of each."""
    origin = min(detectors)
    places = []
    parts = []
    for center, detector in detectors.items():
        (excess, cells) = detector.tally
        level = detector.level
        half = len(detector.level) // 2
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
