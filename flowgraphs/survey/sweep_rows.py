"""The CSV of rtl_power and hackrf_sweep: date, time, low Hz, high Hz, step Hz, samples, dB, …"""

import contextlib
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cogradio.engine.errors import InputError

_BATCH, _MAX_LINE = 2**18, 2**24  # characters
_MAX_TITLE = 100  # lines above the first row
HEAD = 4  # numbers before a row's levels
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y")  # 01/02/2024 could be either way round
_ROW = re.compile(r"""(?!#)\W*\d[^,;\t|]*[,;\t|][\s"']*\d+:\d+""")  # a date and a time
# An empty cell, or NaN and infinity as Windows prints them.
_NO_READING = re.compile(r"(?<![^,])\s*(-?1\.#\w*\s*|-?nan\(ind\)\s*)?(?![^,])")


class Rows(NamedTuple):
    lines: list[int]  # their numbers
    cells: list[list[str]]  # date, time and the rest
    values: np.ndarray  # the rest of them all, in one run
    starts: np.ndarray  # of each row in `values`, and the end of the last


def read_rows(path: Path, progress: Callable[[float], None]) -> Iterator[Rows]:
    """Rows are parsed many at a time, as a call for each would cost more than its numbers."""
    for lines, texts in _lines(path, progress):
        mark = next((mark for mark in ";\t|" if mark in texts[0][:24]), ",")
        text = "\n".join(texts).replace('"', "").replace("−", "-")
        if mark != ",":
            text = text.replace(",", ".").replace(mark, ",")
        cells = [row.rstrip(", ").split(",", 2) for row in text.split("\n")]
        rests = [row[-1] for row in cells]
        counts = np.array([rest.count(",") + 1 for rest in rests])
        for n in np.flatnonzero(counts <= HEAD):
            raise row_error(path, lines[n], "truncated before its first level")
        yield Rows(lines, cells, _numbers(path, lines, rests), np.r_[0, np.cumsum(counts)])


def _lines(path: Path, progress: Callable[[float], None]) -> Iterator[tuple[list[int], list[str]]]:
    """Rows and their line numbers, without titles, headers, remarks and empty rows."""
    size, done, number, started = path.stat().st_size, 0, 0, False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while batch := file.read(_BATCH) + file.readline(_MAX_LINE):
            progress((done := done + len(batch)) / size)
            lines, texts, before = [], [], number
            for number, line in enumerate(batch.removesuffix("\n").split("\n"), before + 1):
                if _ROW.match(line):
                    started = True
                    lines.append(number)
                    texts.append(line)
                elif started and line.lstrip(" \"'")[:1].isdigit():
                    cause = "truncated, or does not start with a date and a time"
                    raise row_error(path, number, cause)
                elif not started and number > _MAX_TITLE:
                    return
            if lines:
                yield lines, texts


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
        if np.isfinite(time_s := _midnight(date) + 3600 * hours + 60 * minutes + seconds):
            return time_s
    raise row_error(path, number, f"expected a time like 2024-12-31, 23:59:59, not {date},{time}")


def row_error(path: Path, number: int, cause: str) -> InputError:
    return InputError(f"{path} line {number}: {cause}")


@lru_cache(maxsize=1)
def _midnight(date: str) -> float:
    """NaN if it is no date."""
    for layout in _DATES:
        with contextlib.suppress(ValueError):
            day = datetime.strptime(date.strip(), layout)
            return (day - datetime(1970, 1, 1)).total_seconds()
    return np.nan
