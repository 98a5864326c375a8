"""The CSV of rtl_power and hackrf_sweep: date, time, low Hz, high Hz, step Hz, samples, dB, …"""

import contextlib
import math
import re
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cogradio.flowgraphs.survey.sweeps.lines import Lines, row_error

HEAD = 4  # numbers before a row's levels
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y")  # 01/02/2024 could be either way round
# An empty cell, or NaN and infinity as Windows prints them.
_NO_READING = re.compile(r"(?<![^,])\s*(-?1\.#\w*\s*|-?nan\(ind\)\s*)?(?![^,])")


class Rows(NamedTuple):
    """A batch of rows as numbers."""

    lines: list[int]  # their numbers
    cells: list[list[str]]  # date, time and the rest
    level_counts: np.ndarray
    values: np.ndarray  # the rest of them all, in one run
    starts: np.ndarray  # of each row in `values`, and the end of the last


def parse_rows(path: Path, lines: Lines, with_levels: bool = True) -> Rows:
    """Rows are parsed many at a time, as a call for each would cost more than its numbers."""
    mark = next((mark for mark in ";\t|" if mark in lines.texts[0][:24]), ",")
    text = "\n".join(lines.texts).replace('"', "").replace("−", "-")
    if mark != ",":
        text = text.replace(",", ".").replace(mark, ",")
    cells = [row.rstrip(", ").split(",", 2) for row in text.split("\n")]
    rests = [row[-1] for row in cells]
    counts = np.array([rest.count(",") + 1 for rest in rests])
    for n in np.flatnonzero(counts <= HEAD):
        raise row_error(path, lines.numbers[n], "truncated before its first level")
    level_counts = counts - HEAD
    if not with_levels:
        rests = [",".join(rest.split(",", HEAD)[:HEAD]) for rest in rests]
        counts = np.full(len(rests), HEAD)
    values = _numbers(path, lines.numbers, rests)
    return Rows(lines.numbers, cells, level_counts, values, np.r_[0, np.cumsum(counts)])


def _numbers(path: Path, lines: list[int], rests: list[str]) -> np.ndarray:
    try:
        return np.loadtxt([",".join(rests)], delimiter=",", comments=None)
    except ValueError:
        if len(lines) > 1:
            rows = zip(lines, rests, strict=True)
            return np.concatenate([_numbers(path, [line], [rest]) for line, rest in rows])
    try:
        return np.array(_NO_READING.sub("nan", rests[0]).split(","), float)
    except ValueError as error:
        raise row_error(path, lines[0], f"truncated or damaged: {error}") from None


def row_time(path: Path, number: int, date: str, time: str) -> float:
    with contextlib.suppress(ValueError):
        hours, minutes, seconds = map(float, time.split(":"))
        time_s = _midnight(date) + 3600 * hours + 60 * minutes + seconds
        if math.isfinite(time_s):
            return time_s
    raise row_error(path, number, f"expected a time like 2024-12-31, 23:59:59, not {date},{time}")


@lru_cache(maxsize=1)
def _midnight(date: str) -> float:
    """NaN if it is no date."""
    for layout in _DATES:
        with contextlib.suppress(ValueError):
            day = datetime.strptime(date.strip(), layout)
            return (day - datetime(1970, 1, 1)).total_seconds()
    return np.nan
