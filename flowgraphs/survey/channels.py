"""Where the channels are: humps of the spectrum that are not busy together.

The search of the whole band is no guide to this, as it joins neighbours whose edges coincide.
"""

from collections.abc import Callable
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_dilation

from cogradio.flowgraphs.survey.band import Band
from cogradio.flowgraphs.survey.bursts import SHIFT_HZ, TONE_S
from cogradio.flowgraphs.survey.findings import END, FREQUENCY, HIGH, LOW, POWER, START
from cogradio.flowgraphs.survey.iq import Scan
from cogradio.flowgraphs.survey.occupancy import airtime, overlapping, within
from cogradio.flowgraphs.survey.pulses import LEAST_ENERGY

_MOST_FOUND = 64
_VALLEY = 4  # a hump is this many times as high as the valley that parts it from a higher one
_TONE_BINS = 6
_PACKET_S = 4e-3  # neighbours that were joined by mistake last longer, or are a minority
_BY_PRODUCT = 100  # times weaker
_RARE = 0.2  # of what chance would give
_LEAST_EXPECTED = 5  # events, for their absence to mean something


class Hump(NamedTuple):
    """Describes a peak of the spectrum that may be a channel, by its centre, edges and energy."""

    frequency: float
    low: float
    high: float
    energy: float

    @property
    def width(self) -> float:
        return 2 * max(self.high - self.frequency, self.frequency - self.low)

    def signals(self, band: Band) -> np.ndarray:
        """Its bursts, and its carriers unless they are mere traces of those."""
        bursts, carriers = (
            table[within(table, self.frequency, self.width)]
            for table in (band.joiner.table(), band.carriers)
        )
        least = np.median(bursts[:, POWER]) / _BY_PRODUCT if len(bursts) else 0
        return np.vstack([bursts, carriers[carriers[:, POWER] > least]])

    def joined(self, other: "Hump") -> "Hump":
        energy = self.energy + other.energy
        frequency = self.frequency + (other.frequency - self.frequency) * other.energy / energy
        return Hump(frequency, min(self.low, other.low), max(self.high, other.high), energy)


def find_channels(
    whole: Scan, search: Callable[[list[tuple[float, float]]], Scan]
) -> tuple[list[Hump], Scan]:
    """The channels, and a scan with a band for each, which reaches halfway to its neighbours."""
    signals = whole.bands[0].signals()
    humps = _bridged(_without_specks(_humps(whole), whole), signals) if len(signals) else []
    while len(humps) > 1:
        fences = [(below.high + above.low) / 2 for below, above in pairwise(humps)]
        found = search(list(pairwise([-np.inf, *fences, np.inf])))
        channels = _independent(humps, found)
        if len(channels) == len(humps):
            return channels, found
        humps = channels
    return humps, whole


def separate_bursts(bursts: np.ndarray, channels: list[Hump], found: Scan) -> np.ndarray:
    """The whole band's bursts, but each channel's own wherever two of them were busy at once."""
    if len(channels) < 2:
        return bursts
    tables = []
    owns = []
    busy, unlike, inside = np.zeros((3, len(bursts)), int)
    for channel, band in zip(channels, found.bands, strict=True):
        table = band.joiner.table()
        tables.append(table := table[within(table, channel.frequency, channel.width)])
        # What is wider than its channel is a slice of a burst that crosses several.
        owns.append(
            own := table[table[:, HIGH] - table[:, LOW] <= channel.width + 2 * found.bin_hz]
        )
        busy += (shared := overlapping(bursts, own))
        # Between channels that are seldom used, equal edges are no coincidence.
        for span in own[:, :2] if len(own) <= _LEAST_EXPECTED else ():
            shared &= abs(bursts[:, :2] - span).max(axis=1) > TONE_S / 2
        unlike += shared
        inside += within(bursts, channel.frequency, channel.width)
    kept = (busy < 2) | (unlike == 0) | (inside == 0)
    mixed = bursts[~kept]
    for channel, own in zip(channels, owns, strict=True):
        scraps = overlapping(bursts, own[overlapping(own, mixed)])
        kept &= ~(scraps & within(bursts, channel.frequency, channel.width))
    for n, channel in enumerate(channels):
        listed = bursts[kept & within(bursts, channel.frequency, channel.width)]
        tables[n] = tables[n][~overlapping(tables[n], listed)]
    return np.vstack([bursts[kept], *tables])


def _humps(whole: Scan) -> list[Hump]:
    hz, energy, scatter = whole.spectrum
    heights = energy + scatter
    half = whole.bin_hz / 2
    summits = np.flatnonzero((heights == grey_dilation(heights, 3)) & (energy > scatter))
    peaks: list[int] = []
    for summit in summits[np.argsort(-heights[summits])]:
        at = int(np.searchsorted(peaks, summit))
        between = (slice(*sorted((summit, peak))) for peak in peaks[max(at - 1, 0) : at + 1])
        if all(_VALLEY * heights[bins].min() < heights[summit] for bins in between):
            peaks.insert(at, summit)
        if len(peaks) == _MOST_FOUND:
            break
    valleys = [a + int(heights[a:b].argmin()) for a, b in pairwise(peaks)]
    humps = []
    for peak, (first, stop) in zip(peaks, pairwise([0, *valleys, len(hz)]), strict=False):
        # Its edges are a tenth of the way up from what it stands on.
        slopes = energy[first : peak + 1], energy[peak:stop]
        base = max(slope.min() for slope in slopes)
        bins = first + np.flatnonzero(energy[first:stop] >= base + (energy[peak] - base) / 10)
        middle = float(np.average(hz[bins], weights=energy[bins]))
        humps.append(Hump(middle, hz[bins[0]] - half, hz[bins[-1]] + half, energy[bins].sum()))
    return humps


def _without_specks(humps: list[Hump], whole: Scan) -> list[Hump]:
    """Drop humps with less energy than a burst needs, unless a faint one was found there.

    It would take a further pass to rule them out.
    """
    least = LEAST_ENERGY * whole.bands[0].noise
    signals = whole.bands[0].signals()
    energies = signals[:, POWER] * (signals[:, END] - signals[:, START]) * whole.sample_rate
    faint = signals[energies < 10 * least]
    return [h for h in humps if h.energy > least or within(faint, h.frequency, h.width).any()]


def _bridged(humps: list[Hump], signals: np.ndarray) -> list[Hump]:
    """Join the humps in the spectrum of brief, wide packets, such as the subcarriers of OFDM."""
    lengths = signals[:, END] - signals[:, START]
    channels = humps[:1]
    reach = 0.8 * (signals[:, HIGH] - signals[:, LOW])  # a tenth of the power lies further out
    for above in humps[1:]:
        first, second = (
            abs(signals[:, FREQUENCY] - hump.frequency) <= np.maximum(reach, hump.width / 2)
            for hump in (channels[-1], above)
        )
        across = lengths[first & second & (lengths < _PACKET_S)].sum()
        if 2 * across > lengths[first | second].sum():
            above = channels.pop().joined(above)
        channels.append(above)
    return channels


def _independent(humps: list[Hump], found: Scan) -> list[Hump]:
    """Join the parts of one signal, and drop by-products and humps without a burst."""
    duration = found.tunings[-1][1]
    tables = [hump.signals(band) for hump, band in zip(humps, found.bands, strict=True)]
    order = sorted((n for n, t in enumerate(tables) if len(t)), key=lambda n: -humps[n].energy)
    channels = {n: humps[n] for n in order}
    for strong, weak in combinations(order, 2):
        if strong not in channels or weak not in channels:
            continue
        a = tables[strong]
        b = tables[weak]
        main = channels[strong]
        other = channels[weak]
        tones = max(humps[strong].width, other.width) <= _TONE_BINS * found.bin_hz
        slack = TONE_S if tones else 1 / found.bin_hz
        near = max(other.low - main.high, main.low - other.high) < SHIFT_HZ
        contrast = a[:, POWER].mean() / b[:, POWER].mean()
        follows, chances = _only_during(b, a, slack, duration)
        together = follows and _only_during(a, b, slack, duration)[0]
        tied = together or (follows and (chances > _LEAST_EXPECTED or contrast > _BY_PRODUCT))
        keyed = tones and all(len(found.bands[n].joiner) for n in (strong, weak))  # no carriers
        if tied and contrast > 4:
            del channels[weak]
        elif near and (tied or (keyed and _take_turns(a, b, duration))):
            channels[strong] = main.joined(channels.pop(weak))
    return sorted(channels.values())


def _only_during(
    bursts: np.ndarray, others: np.ndarray, slack: float, duration: float
) -> tuple[bool, float]:
    """Whether bursts avoid the others' pauses, and how many would fall in them by chance."""
    around = np.clip(others[:, :2] + [-slack, slack], 0, duration)
    idle = 1 - airtime(around) / duration
    alone = airtime(around, bursts) - airtime(around)
    return idle > 0.01 and alone < _RARE * idle * airtime(bursts), idle * len(bursts)


def _take_turns(first: np.ndarray, second: np.ndarray, duration: float) -> bool:
    """Whether one is always on when the other is off, as in FSK that never pauses."""
    if min(airtime(first), airtime(second)) > 0.995 * duration:
        return True  # so quickly that each looks unbroken
    chance = (1 - airtime(first) / duration) * (1 - airtime(second) / duration)
    silent = 1 - airtime(first, second) / duration
    return silent < _RARE * chance and min(len(first), len(second)) > _LEAST_EXPECTED
