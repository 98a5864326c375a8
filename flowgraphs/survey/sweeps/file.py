"""The rows of rtl_power or hackrf_sweep, put together into sweeps."""

import logging
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.survey.sweeps.lines import read_lines, row_error
from cogradio.flowgraphs.survey.sweeps.rows import HEAD, Rows, parse_rows, row_time

log = logging.getLogger(__name__)

MAX_BINS = 2**20
_LAYOUT_SWEEPS = 3  # in a row that bring no new hop, after which all are taken to be known
_HACKRF_HOP_HZ = 5e6
_MOST_SURPLUS = 3  # levels in a row, beyond its bins


class Hop(NamedTuple):
    """The range of frequencies that one row covers."""

    low_hz: float
    high_hz: float
    step_hz: float
    centers_hz: np.ndarray  # of its bins


class SweepFile:
    """A sweep has at most one row for each hop. Any may be missing, even from the first."""

    def __init__(self, path: Path) -> None:
        self.path = path
        hops, lows, times = self._beginning()
        if not hops:
            raise InputError(
                f"{path} is empty, or has no rows of rtl_power or hackrf_sweep as UTF-8 text"
            )
        self.step_hz = hops[0].step_hz
        self.ranges = _ranges(hops)
        self._lows = np.array([hop.low_hz for hop in hops])
        self._split_by_time = _splits_by_time(lows, times, len(hops))
        # Each hop's number of bins, and where its part of `_places` starts.
        self._widths = np.array([len(hop.centers_hz) for hop in hops])
        self._firsts = np.cumsum(self._widths) - self._widths
        centers = np.concatenate([hop.centers_hz for hop in hops])
        self.frequencies_hz, self._places = np.unique(centers, return_inverse=True)

    def sweeps(self, progress: Callable[[float], None]) -> Iterator[tuple[float, np.ndarray]]:
        """Each sweep's time and its dB in every bin, NaN where there is no reading."""
        seen: set[int] = set()
        stamp = ""
        time_s = 0.0
        levels = np.empty(0, np.float32)
        for lines in read_lines(self.path, progress, log.warning):
            rows = parse_rows(self.path, lines)
            hops = self._hops(rows)
            widths = self._widths[hops]
            bounds = np.r_[0, np.cumsum(widths)]
            run = np.arange(bounds[-1])
            places = self._places[run + np.repeat(self._firsts[hops] - bounds[:-1], widths)]
            values = rows.values[run + np.repeat(rows.starts[:-1] + HEAD - bounds[:-1], widths)]
            values[~(abs(values) < 300)] = np.nan
            beginnings = []
            for row, hop in enumerate(hops.tolist()):
                begins = rows.cells[row][1] != stamp if self._split_by_time else hop == 0
                if begins or hop in seen or not seen:
                    beginnings.append(row)
                    stamp = rows.cells[row][1]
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

    def _beginning(self) -> tuple[list[Hop], list[float], list[str]]:
        """The hops in order of frequency, and the low edge and time of each of the first rows."""
        hops: dict[float, Hop] = {}
        lows: list[float] = []
        times: list[str] = []
        bins = 0
        rows_to_last_hop = 0
        for lines in read_lines(self.path, lambda _: None, lambda _: None):
            rows = parse_rows(self.path, lines, with_levels=False)
            times += [cells[1] for cells in rows.cells]
            for row, low in enumerate(rows.values[rows.starts[:-1]].tolist()):
                lows.append(low)
                if low not in hops:
                    hops[low] = self._new_hop(rows, row, MAX_BINS - bins)
                    bins += len(hops[low].centers_hz)
                    rows_to_last_hop = len(lows)
            if len(lows) - rows_to_last_hop >= _LAYOUT_SWEEPS * len(hops):
                break
        return [hops[low] for low in sorted(hops)], lows, times

    def _new_hop(self, rows: Rows, row: int, most_bins: int) -> Hop:
        line = rows.lines[row]
        low, high, step = rows.values[rows.starts[row] :][:3].tolist()
        if not 0 < step <= 2 * (high - low) < np.inf:
            raise row_error(self.path, line, "expected low Hz, high Hz and step Hz after the time")
        bins = max(1, round(min((high - low) / step, 2 * MAX_BINS)))
        if bins > most_bins:
            raise row_error(self.path, line, f"a sweep may have {MAX_BINS:,} bins at most")
        offset = _first_center(high - low, bins, rows.level_counts[row])
        return Hop(low, high, step, low + step * (np.arange(bins) + offset))

    def _hops(self, rows: Rows) -> np.ndarray:
        """Each row's place in `_lows`."""
        lows = rows.values[rows.starts[:-1]]
        hops = np.minimum(self._lows.searchsorted(lows), len(self._lows) - 1)
        unknown = self._lows[hops] != lows
        counts = rows.level_counts
        widths = self._widths[hops]
        for n in np.flatnonzero(unknown | (counts < widths) | (counts > widths + _MOST_SURPLUS)):
            if unknown[n]:
                cause = f"the first sweeps have no row that starts at {lows[n]:.0f} Hz"
            elif counts[n] < widths[n]:
                cause = f"truncated, at {counts[n]} of {widths[n]} levels"
            else:
                cause = f"{counts[n]} levels for {widths[n]} bins"
            raise row_error(self.path, rows.lines[n], cause)
        return hops


def _first_center(span_hz: float, bins: int, levels: int) -> float:
    """How many steps above a row's low edge its first bin is centred."""
    if bins == 1:  # the power of the whole hop, with no FFT
        return 0.5
    if levels == bins and span_hz == _HACKRF_HOP_HZ:  # hackrf_sweep's edges lie between bins
        return 0.5
    # rtl_power writes its last bin twice. When it crops, it may keep up to two bins more than
    # its edges span, and they stay centred on the hop.
    return -max(levels - 1 - bins, 0) / 2


def _splits_by_time(lows: list[float], times: list[str], hops: int) -> bool:
    """Whether sweeps begin where the time changes, and not at the lowest hop as both tools' do.

    The time alone will not do, since hackrf_sweep's changes in mid-sweep.
    """
    changes = [row for row in range(1, len(times)) if times[row] != times[row - 1]]
    between_sweeps = bool(changes) and all(row % hops == 0 for row in changes)
    return between_sweeps and set(lows[::hops]) != {min(lows)}


def _ranges(hops: list[Hop]) -> list[tuple[float, float]]:
    """The edges of each unbroken part of the sweep."""
    ranges: list[tuple[float, float]] = []
    for hop in hops:
        adjoins = ranges and hop.low_hz - ranges[-1][1] <= 1.5 * hop.step_hz
        low = ranges.pop()[0] if adjoins else hop.low_hz
        ranges.append((low, hop.high_hz))
    return ranges
