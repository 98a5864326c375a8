"""The CSV of rtl_power and hackrf_sweep: date, time, low Hz, high Hz, step Hz, samples, dB, …"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

import numpy as np

from cogradio.engine.errors import InputError

MAX_BINS = 2**20
_MAX_LINE = 2**24
_ROW = re.compile(r"""\W*\d[^,;\t|]*[,;\t|][\s"']*\d+:\d+""")  # starts with a date and a time
_NO_READING = re.compile(r"-?1\.#\w*|-?nan\(ind\)")  # how Windows prints NaN and infinity
_EPOCH = datetime(1970, 1, 1)


def _readings(levels: np.ndarray) -> np.ndarray:
    return np.where(abs(levels) < 300, levels, np.nan).astype(np.float32)


class SweepFile:
    """A sweep is a set of rows in any order, and ends where one of them comes again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        hops: dict[float, np.ndarray] = {}
        total = 0
        for number, cells in self._rows(lambda _: None):
            low, high, step = self._numbers(number, cells[2:5])
            if not 0 < step <= 2 * (high - low) < np.inf:
                raise self._error(number, "expected low Hz, high Hz and step Hz after the time")
            if low in hops:
                break
            # rtl_power writes its last bin twice.
            bins = max(1, round((high - low) / step))
            if (total := total + bins) > MAX_BINS:
                raise self._error(number, f"a sweep may have {MAX_BINS:,} bins at most")
            hops[low], self.step_hz = low + step * (np.arange(bins) + 0.5), step
        if not hops:
            raise InputError(f"{path} is empty, or has no rows of rtl_power or hackrf_sweep")
        self.frequencies_hz = np.unique(np.concatenate(list(hops.values())))
        self._places = {low: self.frequencies_hz.searchsorted(hop) for low, hop in hops.items()}
        breaks = np.flatnonzero(np.diff(self.frequencies_hz) > 2.5 * self.step_hz) + 1
        self.ranges = [
            (part[0] - self.step_hz / 2, part[-1] + self.step_hz / 2)
            for part in np.split(self.frequencies_hz, breaks)
        ]

    def sweeps(self, progress: Callable[[float], None]) -> Iterator[tuple[float, np.ndarray]]:
        """Each sweep's time and its dB in every bin, NaN where there is no reading."""
        seen: set[float] = set()
        time_s, levels = 0.0, np.empty(0)
        for number, cells in self._rows(progress):
            low, _, _, _, *values = self._numbers(number, cells[2:])
            if (places := self._places.get(low)) is None:
                raise self._error(number, f"the first sweep has no row that starts at {low:.0f} Hz")
            if len(values) < len(places):
                raise self._error(number, f"truncated, at {len(values)} of {len(places)} levels")
            if len(values) > len(places) + 3:
                raise self._error(number, f"{len(values)} levels for {len(places)} bins")
            if low in seen:
                yield time_s, _readings(levels)
                seen.clear()
            if not seen:
                time_s = self._time(number, *cells[:2])
                levels = np.full(len(self.frequencies_hz), np.nan)
            seen.add(low)
            levels[places] = values[: len(places)]
        yield time_s, _readings(levels)

    def _rows(self, progress: Callable[[float], None]) -> Iterator[tuple[int, list[str]]]:
        size, done, started = self.path.stat().st_size, 0, False
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE), ""), start=1):
                done += len(line)
                if number % 256 == 0:
                    progress(done / size)
                if line[0] != "#" and _ROW.match(line):
                    started = True
                elif started and line.lstrip(" \"'")[:1].isdigit():
                    raise self._error(number, "truncated, or does not start with a date and a time")
                elif not started and number > 100:
                    return
                else:
                    continue  # a title, a header, a remark or an empty row
                separator = next((mark for mark in ";\t|" if mark in line[:24]), ",")
                line = line.replace('"', "").replace("−", "-").rstrip(separator + " \n")
                cells = (line if separator == "," else line.replace(",", ".")).split(separator)
                if len(cells) < 7:
                    raise self._error(number, "truncated before its first level")
                yield number, cells

    def _numbers(self, number: int, cells: list[str]) -> list[float]:
        try:
            return list(map(float, cells))
        except ValueError:
            try:
                return [float(_NO_READING.sub("nan", cell.strip()) or "nan") for cell in cells]
            except ValueError as error:
                raise self._error(number, f"truncated or damaged: {error}") from None

    def _time(self, number: int, date: str, time: str) -> float:
        try:
            hours, minutes, seconds = map(float, time.split(":"))
            day = datetime.strptime(date.strip().replace("/", "-"), "%Y-%m-%d")
        except ValueError:
            raise self._error(
                number, f"expected a time like 2024-12-31, 23:59:59, not {date},{time}"
            ) from None
        return (day - _EPOCH).total_seconds() + 3600 * hours + 60 * minutes + seconds

    def _error(self, number: int, cause: str) -> InputError:
        return InputError(f"{self.path} line {number}: {cause}")
