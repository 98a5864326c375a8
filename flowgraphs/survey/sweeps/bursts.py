"""Bursts in a file of sweeps: neighbouring bins that fall idle in the same sweep end one."""

import numpy as np

from cogradio.flowgraphs.survey.findings import MAX_LISTED, earliest
from cogradio.flowgraphs.survey.sweeps.clock import SweepTimes
from cogradio.flowgraphs.survey.sweeps.file import SweepFile


class SweepBursts:
    """Counts the bursts as blocks of sweeps go by, and keeps the earliest."""

    def __init__(self, file: SweepFile, times: SweepTimes) -> None:
        self._file = file
        self._times = times
        # The sweeps that follow a pause, or the end of the file. No burst goes on into them.
        self._stops = 1 + np.flatnonzero(times.ends_s < np.r_[times.starts_s[1:], np.inf])
        # Of the run that each bin is in: its sweeps so far, and the sum of its excess power.
        self._lengths = np.zeros(len(file.frequencies_hz), int)
        self._sums = np.zeros(len(file.frequencies_hz))
        self._tables = [np.empty((0, 6))]
        self._held = 0
        self.count = 0

    def add(self, first: int, excess: np.ndarray) -> None:
        """`excess` is [sweep, bin] from sweep `first` on: 0 where idle, and NaN where unread."""
        within = slice(*self._stops.searchsorted([first, first + len(excess)], side="right"))
        for stop in self._stops[within]:
            before, excess = np.split(excess, [stop - first])
            self._extend(first, np.pad(before, ((0, 1), (0, 0))))
            first = stop
        self._extend(first, excess)

    def table(self) -> np.ndarray:
        """The earliest bursts."""
        return earliest(np.concatenate(self._tables))

    def _extend(self, first: int, excess: np.ndarray) -> None:
        # Row 0 stands for the runs that were under way.
        bins, rows = np.nonzero((held_over(self._sums, excess) > 0).T)
        if not len(bins):
            return
        runs = np.flatnonzero(np.diff(bins * (len(excess) + 2) + rows, prepend=-2) > 1)
        lengths = np.add.reduceat(np.where(rows, 1, self._lengths[bins]), runs)
        cells = np.fmax(np.vstack([self._sums, excess])[rows, bins], 0)
        sums = np.add.reduceat(cells, runs)
        last = np.maximum.reduceat(rows, runs)
        bins = bins[runs]
        going = last == len(excess)
        self._lengths[:] = self._sums[:] = 0
        self._lengths[bins[going]] = lengths[going]
        self._sums[bins[going]] = sums[going]
        ended = np.flatnonzero(~going)[np.argsort(last[~going], kind="stable")]
        self._keep(self._table(first + last[ended], bins[ended], lengths[ended], sums[ended]))

    def _keep(self, table: np.ndarray) -> None:
        self._tables.append(table)
        self._held += len(table)
        self.count += len(table)
        if self._held > 2 * MAX_LISTED:
            self._tables = [self.table()]
            self._held = MAX_LISTED

    def _table(
        self, ends: np.ndarray, bins: np.ndarray, lengths: np.ndarray, sums: np.ndarray
    ) -> np.ndarray:
        """The bursts of runs, which are in order of the sweep that ends them and then of bin."""
        if not len(bins):
            return np.empty((0, 6))
        hz = self._file.frequencies_hz[bins]
        step = self._file.step_hz
        apart = (np.diff(hz, prepend=-np.inf) > 1.5 * step) | (np.diff(ends, prepend=-1) > 0)
        firsts = np.flatnonzero(apart)
        ends = ends[firsts]
        lengths = np.maximum.reduceat(lengths, firsts)
        totals = np.add.reduceat(sums, firsts)
        centroids = np.add.reduceat(sums * hz, firsts) / totals
        lows = hz[firsts] - step / 2
        highs = np.maximum.reduceat(hz, firsts) + step / 2
        starts_s = self._times.starts_s[ends - lengths]
        ends_s = self._times.ends_s[ends - 1]
        return np.column_stack([starts_s, ends_s, centroids, lows, highs, totals / lengths])


def held_over(before: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`before` and then `rows`, with each NaN replaced by the value above it."""
    held = np.vstack([before, rows])
    for n in np.flatnonzero(np.isnan(rows).any(axis=1)):
        np.copyto(held[n + 1], held[n], where=np.isnan(rows[n]))
    return held
