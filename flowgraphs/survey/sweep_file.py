"""The rows of rtl_power or hackrf_sweep, put together into sweeps."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.survey.sweep_rows import HEAD, Rows, read_rows, row_error, row_time

MAX_BINS = 2**20


class SweepFile:
    """A sweep is a set of rows in any order, and ends where one of them comes again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        hops = self._first_sweep()
        if not hops:
            raise InputError(f"{path} is empty, or has no rows of rtl_power or hackrf_sweep")
        self._lows = np.array(sorted(hops))
        bins = [hops[low] for low in self._lows]
        # Each hop's number of bins, and where its part of `_places` starts.
        self._widths = np.array([len(hop) for hop in bins])
        self._firsts = np.cumsum(self._widths) - self._widths
        self.frequencies_hz, self._places = np.unique(np.concatenate(bins), return_inverse=True)
        breaks = np.flatnonzero(np.diff(self.frequencies_hz) > 2.5 * self.step_hz) + 1
        self.ranges = [
            (part[0] - self.step_hz / 2, part[-1] + self.step_hz / 2)
            for part in np.split(self.frequencies_hz, breaks)
        ]

    def sweeps(self, progress: Callable[[float], None]) -> Iterator[tuple[float, np.ndarray]]:
        """Each sweep's time and its dB in every bin, NaN where there is no reading."""
        seen: set[int] = set()
        time_s, levels = 0.0, np.empty(0, np.float32)
        for rows in read_rows(self.path, progress):
            hops = self._hops(rows)
            widths = self._widths[hops]
            bounds = np.r_[0, np.cumsum(widths)]
            run = np.arange(bounds[-1])
            places = self._places[run + np.repeat(self._firsts[hops] - bounds[:-1], widths)]
            values = rows.values[run + np.repeat(rows.starts[:-1] + HEAD - bounds[:-1], widths)]
            values[~(abs(values) < 300)] = np.nan
            beginnings = []
            for row, hop in enumerate(hops.tolist()):
                if hop in seen or not seen:
                    beginnings.append(row)
                    seen.clear()
                seen.add(hop)
            for n, (first, stop) in enumerate(pairwise([0, *beginnings, len(hops)])):
                if n:
                    if len(levels):
                        yield time_s, levels
                    time_s = row_time(self.path, rows.lines[first], *rows.cells[first][:2])
                    levels = np.full(len(self.frequencies_hz), np.nan, np.float32)
                part = slice(bounds[first], bounds[stop])
                levels[places[part]] = values[part]
        yield time_s, levels

    def _first_sweep(self) -> dict[float, np.ndarray]:
        """The bins of each hop, by its low edge."""
        hops: dict[float, np.ndarray] = {}
        total = 0
        for rows in read_rows(self.path, lambda _: None):
            for line, start in zip(rows.lines, rows.starts, strict=False):
                low, high, step = rows.values[start : start + 3].tolist()
                if not 0 < step <= 2 * (high - low) < np.inf:
                    raise row_error(
                        self.path, line, "expected low Hz, high Hz and step Hz after the time"
                    )
                if low in hops:
                    return hops
                # rtl_power writes its last bin twice.
                bins = max(1, round(min((high - low) / step, 2 * MAX_BINS)))
                if (total := total + bins) > MAX_BINS:
                    raise row_error(self.path, line, f"a sweep may have {MAX_BINS:,} bins at most")
                hops[low], self.step_hz = low + step * (np.arange(bins) + 0.5), step
        return hops

    def _hops(self, rows: Rows) -> np.ndarray:
        """Each row's place in `_lows`."""
        lows, counts = rows.values[rows.starts[:-1]], np.diff(rows.starts) - HEAD
        hops = np.minimum(self._lows.searchsorted(lows), len(self._lows) - 1)
        unknown, widths = self._lows[hops] != lows, self._widths[hops]
        for n in np.flatnonzero(unknown | (counts < widths) | (counts > widths + 3)):
            if unknown[n]:
                cause = f"the first sweep has no row that starts at {lows[n]:.0f} Hz"
            elif counts[n] < widths[n]:
                cause = f"truncated, at {counts[n]} of {widths[n]} levels"
            else:
                cause = f"{counts[n]} levels for {widths[n]} bins"
            raise row_error(self.path, rows.lines[n], cause)
        return hops
