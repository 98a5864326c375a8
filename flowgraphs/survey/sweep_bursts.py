"""Bursts in a file of sweeps: neighbouring bins that fall idle in the same sweep end one."""

import numpy as np

from cogradio.flowgraphs.survey.findings import MAX_LISTED, earliest
from cogradio.flowgraphs.survey.sweep_file import SweepFile


class SweepBursts:
    def __init__(self, file: SweepFile, edges: np.ndarray) -> None:
        """`edges` are when each sweep starts, and the last one ends."""
        self._file, self._edges = file, edges
        # Of the run that each bin is in: its sweeps so far, and the sum of its excess power.
        self._lengths = np.zeros(len(file.frequencies_hz), int)
        self._sums = np.zeros(len(file.frequencies_hz))
        self._tables, self._held, self.count = [np.empty((0, 6))], 0, 0

    def add(self, first: int, excess: np.ndarray) -> None:
        """`excess` is [sweep, bin] from sweep `first` on: 0 where idle, and NaN where unread."""
        # Row 0 stands for the runs that were under way.
        bins, rows = np.nonzero((held_over(self._sums, excess) > 0).T)
        if not len(bins):
            return
        runs = np.flatnonzero(np.diff(bins * (len(excess) + 2) + rows, prepend=-2) > 1)
        lengths = np.add.reduceat(np.where(rows, 1, self._lengths[bins]), runs)
        cells = np.where(rows, np.fmax(excess[rows - 1, bins], 0), self._sums[bins])
        sums, last = np.add.reduceat(cells, runs), np.maximum.reduceat(rows, runs)
        bins, going = bins[runs], last == len(excess)
        self._lengths[:] = self._sums[:] = 0
        self._lengths[bins[going]], self._sums[bins[going]] = lengths[going], sums[going]
        ended = np.flatnonzero(~going)[np.argsort(last[~going], kind="stable")]
        self._keep(self._table(first + last[ended], bins[ended], lengths[ended], sums[ended]))

    def finish(self) -> np.ndarray:
        """End the runs that are under way. Returns the table of those that never paused."""
        sweeps = len(self._edges) - 1
        bins = np.flatnonzero(self._lengths == sweeps)
        ends = np.full(len(bins), sweeps)
        carriers = self._table(ends, bins, self._lengths[bins], self._sums[bins])
        self._sums[bins] = 0
        self.add(sweeps, np.zeros((1, len(self._sums))))
        return carriers

    def table(self) -> np.ndarray:
        """The earliest bursts."""
        return earliest(np.concatenate(self._tables))

    def _keep(self, table: np.ndarray) -> None:
        self._tables.append(table)
        self._held, self.count = self._held + len(table), self.count + len(table)
        if self._held > 2 * MAX_LISTED:
            self._tables, self._held = [self.table()], MAX_LISTED

    def _table(
        self, ends: np.ndarray, bins: np.ndarray, lengths: np.ndarray, sums: np.ndarray
    ) -> np.ndarray:
        """The bursts of runs, which are in order of the sweep that ends them and then of bin."""
        hz, step = self._file.frequencies_hz[bins], self._file.step_hz
        if not len(hz):
            return np.empty((0, 6))
        apart = (np.diff(hz, prepend=-np.inf) > 1.5 * step) | (np.diff(ends, prepend=-1) > 0)
        firsts = np.flatnonzero(apart)
        ends, lengths = ends[firsts], np.maximum.reduceat(lengths, firsts)
        totals = np.add.reduceat(sums, firsts)
        centroids = np.add.reduceat(sums * hz, firsts) / totals
        lows, highs = hz[firsts] - step / 2, np.maximum.reduceat(hz, firsts) + step / 2
        times = self._edges[ends - lengths], self._edges[ends]
        return np.column_stack([*times, centroids, lows, highs, totals / lengths])


def held_over(before: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`before` and then `rows`, with each NaN replaced by the value above it."""
    held = np.vstack([before, rows])
    for n in np.flatnonzero(np.isnan(rows).any(axis=1)):
        np.copyto(held[n + 1], held[n], where=np.isnan(rows[n]))
    return held
