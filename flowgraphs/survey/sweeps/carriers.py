"""Signals in a file of sweeps that never pause, and the skirts that waver beside them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cogradio.flowgraphs.survey.sweeps.file import SweepFile
from cogradio.flowgraphs.survey.sweeps.floor import Floor

_MARGIN = 2.0  # a reading within this factor of the threshold is neither clearly idle nor busy


class Counts(NamedTuple):
    """Of each bin's readings in the whole file."""

    read: np.ndarray
    low: np.ndarray  # clearly idle
    busy: np.ndarray
    high: np.ndarray  # clearly busy
    excess: np.ndarray  # the sum of the busy ones' power above the noise

    @property
    def marginal(self) -> np.ndarray:
        return self.read - self.low - self.high


class Skirts(NamedTuple):
    """Bins beside carriers, and for each the range of bins from its carrier's edge up to it."""

    bins: np.ndarray
    firsts: np.ndarray
    stops: np.ndarray


class SweepCarriers:
    """A bin pauses only if it falls back to the noise, not if it wavers about the threshold."""

    def __init__(self, file: SweepFile, floor: Floor, blocks: Iterable[np.ndarray]) -> None:
        """`blocks` are the power [sweep, bin] of the whole file."""
        self._file = file
        self._floor = floor
        counts = _count(blocks, floor)
        self._excess = counts.excess / np.maximum(counts.read, 1)
        self._steady = _steady(counts, floor.shape)
        keyed = _keyed(counts, floor.shape) & ~self._steady
        raised = self._number_runs((2 * counts.low < counts.read) & ~keyed)
        mostly_busy = (2 * counts.busy > counts.read) & ~keyed
        self._bins = _sharing(self._number_runs(self._steady | mostly_busy), self._steady)
        self._numbers = self._number_carriers(raised, clear=2 * counts.high > counts.read)
        self._skirts = self._find_skirts(raised, keyed)

    def table(self, duration_s: float) -> np.ndarray:
        bins = np.flatnonzero(self._bins)
        if not len(bins):
            return np.empty((0, 6))
        hz = self._file.frequencies_hz[bins]
        firsts = np.flatnonzero(np.diff(self._numbers[bins], prepend=0))
        powers = np.add.reduceat(self._excess[bins], firsts)
        centroids = np.add.reduceat(self._excess[bins] * hz, firsts) / powers
        lows = hz[firsts] - self._file.step_hz / 2
        highs = np.maximum.reduceat(hz, firsts) + self._file.step_hz / 2
        times = np.tile([0, duration_s], (len(firsts), 1))
        return np.column_stack([times, centroids, lows, highs, powers])

    def remove(self, power: np.ndarray, excess: np.ndarray) -> None:
        """Clear the carriers from `excess`, the power above the noise in busy [sweep, bin].

        A reading on a skirt stays only if it stands out from those between it and the carrier.
        """
        bins, firsts, stops = self._skirts
        if len(bins):
            noise = self._floor.noise
            least = noise + self._excess * self._steady  # a fade is no gap in a carrier
            log_snr = np.log(np.fmax(power, least) / noise)
            sums = np.cumsum(np.pad(log_snr, ((0, 0), (1, 0))), axis=1)
            between = (sums[:, stops] - sums[:, firsts]) / (stops - firsts)
            excess[:, bins] *= log_snr[:, bins] > between + np.log(self._floor.ratio)
        excess[:, self._steady] = 0

    def _find_skirts(self, raised: np.ndarray, keyed: np.ndarray) -> Skirts:
        """The bins within a carrier's own width of it, but for those that switch on and off."""
        if not self._steady.any():
            return Skirts(*np.empty((3, 0), int))
        hz = self._file.frequencies_hz
        carriers = np.flatnonzero(self._steady)
        nearest = carriers[np.rint(np.interp(hz, hz[carriers], range(len(carriers)))).astype(int)]
        widths = np.bincount(raised)[raised[nearest]]
        near = abs(hz - hz[nearest]) < (widths + 0.5) * self._file.step_hz
        bins = np.flatnonzero(near & ~keyed & ~self._steady)
        edges = nearest[bins]
        return Skirts(bins, np.minimum(edges, bins + 1), np.maximum(edges + 1, bins))

    def _number_carriers(self, raised: np.ndarray, clear: np.ndarray) -> np.ndarray:
        """A run of raised bins is one carrier, unless a gap parts two that are clearly busy."""
        parts = self._number_runs(self._bins)
        cores = np.flatnonzero(_sharing(parts, clear))
        parted = (np.diff(parts[cores]) > 0) & (np.diff(raised[cores]) == 0)
        return raised + np.cumsum(np.bincount(cores[1:][parted], minlength=len(raised)))

    def _number_runs(self, flags: np.ndarray) -> np.ndarray:
        """Each run of adjacent flagged bins has its number, from 1. Other bins have 0."""
        adjacent = np.diff(self._file.frequencies_hz) <= 1.5 * self._file.step_hz
        continues = np.r_[False, flags[:-1] & adjacent]
        return np.cumsum(flags & ~continues) * flags


def _count(blocks: Iterable[np.ndarray], floor: Floor) -> Counts:
    limit = (floor.noise * floor.ratio).astype(np.float32)
    totals = np.zeros((len(Counts._fields), len(limit)))
    for power in blocks:
        busy = power > limit
        cells = Counts(
            read=power > 0,
            low=power < limit / _MARGIN,
            busy=busy,
            high=power > limit * _MARGIN,
            excess=np.where(busy, power - floor.noise, 0),
        )
        totals += [each.sum(axis=0) for each in cells]
    return Counts(*totals)


def _steady(counts: Counts, shape: float) -> np.ndarray:
    """The bins that never fall back to the noise, and pass the threshold only by wavering."""
    # With little averaging a signal fades too: P(reading < x) grows as x to the power of k.
    fades = 3 * (counts.marginal + 2) * _MARGIN ** (-2 * shape)
    unbroken = counts.low <= np.minimum(fades, counts.read / 4)
    idle = counts.read - counts.busy
    faint = (counts.busy > 0) & (counts.high == 0)
    wavers = ~_is_gap(counts.busy - counts.high, idle, shape)
    return unbroken & (faint | (wavers & (counts.busy > idle)))


def _keyed(counts: Counts, shape: float) -> np.ndarray:
    """The bins that switch between clearly idle and clearly busy."""
    # With its neighbours', since among many bins of a skirt some have none by chance.
    nearby = np.convolve(counts.marginal, np.ones(3))[1:-1]
    return _is_gap(nearby, np.minimum(counts.low, counts.high), shape)


def _is_gap(inside: np.ndarray, outside: np.ndarray, shape: float) -> np.ndarray:
    """Whether a range of levels is all but empty. Readings that scatter more prove less."""
    return 10 * (inside + 1 / shape) < outside


def _sharing(runs: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """Which bins are in the same numbered run as a marked one."""
    return (runs > 0) & np.isin(runs, runs[marked])
