"""The survey of an IQ recording: one look at its background, then one pass for bursts."""

import logging
from typing import NamedTuple

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.recording import IqFile
from cogradio.flowgraphs.survey.background import Background, measure_background
from cogradio.flowgraphs.survey.bursts import BurstJoiner, Signal
from cogradio.flowgraphs.survey.cells import CellDetector
from cogradio.flowgraphs.survey.findings import MAX_BURSTS, Picture, Progress
from cogradio.flowgraphs.survey.pulses import find_pulses
from cogradio.flowgraphs.survey.sources import MIN_SAMPLES
from cogradio.flowgraphs.survey.spectra import Spectra

log = logging.getLogger(__name__)

_SHORTEST = 100  # samples; anything briefer is a click
_CHANNEL_BINS, _MOST_BINS = 16, 2**14


class Scan(NamedTuple):
    """For each band asked for: a table of bursts, one of carriers, and the power of its noise."""

    bursts: list[np.ndarray]
    carriers: list[list[list[float]]]
    noises: list[float]
    tunings: list[tuple[float, float, float]]  # start, end and centre
    floor: float

    def signals(self, band: int) -> np.ndarray:
        """Bursts and carriers in one table."""
        bursts, carriers = self.bursts[band], self.carriers[band]
        return np.vstack([bursts, carriers]) if carriers else bursts


def scan(
    file: IqFile,
    bands: list[tuple[float, float]],
    progress: Progress,
    gap_s: float | None = None,
    picture: Picture | None = None,
) -> Scan:
    """`bands` are (low, high) in Hz, and each is searched as if nothing lay outside it."""
    rate, stops = file.sample_rate, [start for start, _ in file.tunings[1:]] + [file.count]
    tunings = [(a, b, hz or 0.0) for (a, hz), b in zip(file.tunings, stops, strict=True) if b > a]
    shortest = min(stop - start for start, stop, _ in tunings)
    if shortest < MIN_SAMPLES // 2:
        raise InputError(f"{file.path} retunes after {shortest} samples, too few for a noise floor")
    size = _block_size(rate, min(high - low for low, high in bands), file.count, shortest)
    spectra, bin_hz = Spectra(file, size), rate / size
    file.check_digest(progress)
    if picture:
        offsets = (np.arange(size) - size // 2) * bin_hz
        picture.begin(-(-file.count // size), file.count / rate, offsets, len(tunings) > 1)

    joiners = [BurstJoiner(size / rate, _SHORTEST / rate, gap_s) for _ in bands]
    carriers: list[list[list[float]]] = [[] for _ in bands]
    noises, covered = [0.0] * len(bands), []
    backgrounds: dict[float, Background] = {}
    for start, stop, center in tunings:
        if center not in backgrounds:
            spans = [(a, b) for a, b, hz in tunings if hz == center]
            backgrounds[center] = measure_background(spectra, spans)
        background, lowest = backgrounds[center], center - rate / 2
        detector = CellDetector(background.level)
        parts = {
            n: _bins((low - lowest) / bin_hz, (high - lowest) / bin_hz, size)
            for n, (low, high) in enumerate(bands)
            if high > lowest and low < lowest + rate
        }
        for first, power, envelope in spectra.stream(start, stop, background.dc):
            ratios, states = detector.detect(power)
            for n, bins in parts.items():
                level, origin = background.level[bins], lowest + bins.start * bin_hz
                found = find_pulses(
                    ratios[:, bins], states[:, bins], level, envelope, background.envelope
                )
                for begin, end, *band, strength in sorted(found):
                    if first + begin < stop and not any(
                        abs(bins.start + band[0] - middle) < high - low and strength < 2 * steady
                        for low, high, middle, steady in background.carriers
                    ):
                        times = (first + begin) / rate, min(first + end, stop) / rate
                        hz, low, high = (origin + bin_hz * place for place in band)
                        joiners[n].add(Signal(*times, hz, low, high, strength))
            if picture:
                picture.add(first // size, power)
            reached = min(first + len(power) * size, stop)
            progress("bursts", reached / file.count)
            if full := sum(map(len, joiners)) > MAX_BURSTS:
                break
        covered.append((start / rate, reached / rate, center))
        for n, bins in parts.items():
            noises[n] = float(background.noise[bins].sum()) / size
            for low, high, middle, steady in background.carriers:
                if (shared := min(high, bins.stop) - max(low, bins.start)) > 0:
                    band = [lowest + bin_hz * place for place in (middle, low - 0.5, high - 0.5)]
                    if bins.start <= middle < bins.stop or 2 * shared > bins.stop - bins.start:
                        carriers[n].append(
                            [*covered[-1][:2], *band, steady * shared / (high - low)]
                        )
        if full:
            log.warning(f"stopped after {MAX_BURSTS:,} bursts, {reached / rate:g} s into the file")
            break
    floor = float(np.median([background.floor for background in backgrounds.values()]))
    return Scan([joiner.table() for joiner in joiners], carriers, noises, covered, floor)


def _block_size(rate: float, narrowest_hz: float, count: int, shortest: int) -> int:
    """Rows and bins share the gain of a higher rate: 0.5 ms by 2 kHz at 250 kS/s."""
    wanted = max(np.sqrt(rate / 24), _CHANNEL_BINS * rate / narrowest_hz)
    most = min(_MOST_BINS, count / 128, shortest / 16)
    return max(64, 2 ** round(np.log2(min(wanted, most))))


def _bins(low: float, high: float, size: int) -> slice:
    """The bins of a band, less those at its edges into which the window spreads a neighbour."""
    guard = min(2, (high - low) / 4)
    first = int(np.clip(np.ceil(low + guard) if low > 0 else 0, 0, size - 1))
    return slice(first, int(np.clip(high - guard + 1 if high < size else size, first + 1, size)))
