"""The time column of a CSV trace, in seconds: elapsed time, Unix time or dates."""

import re

import numpy as np

from cogradio.flowgraphs.sim.scenario import DateOrder, TimeUnit
from cogradio.flowgraphs.sim.traces.csv_cells import CellError, read_number
from cogradio.flowgraphs.sim.traces.csv_dates import read_dates

_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "day": 86_400}
_UNIX_TIME_S = (9e8, 4e9)  # 1998 to 2096
_SPREADSHEET_DAYS = (36_000, 72_000)  # the same years
_DOUBTFUL_STEP = 100  # rows so far apart are more likely in milliseconds than in seconds
_NUMBER = re.compile(r"([-+−]?[\d.,\s'’]+(?:e[-+]?\d+)?)\s*(ns|us|ms|s|min|h)?", re.IGNORECASE)
_COMPACT = re.compile(r"(19|20)\d{12}(\.\d+)?")  # a date, such as 20191216134004


def read_times(
    cells: list[str], delimiter: str, unit: TimeUnit | None, order: DateOrder | None
) -> np.ndarray:
    number = _NUMBER.fullmatch(cells[0])
    if number and _is_number(number[1], delimiter) and (unit or not _COMPACT.fullmatch(cells[0])):
        suffix = (number[2] or "").lower()
        values = _read_numbers(cells, suffix or unit or "s", delimiter)
        _check_order(values, cells)
        times = values * _SECONDS[suffix or unit or _infer_unit(values)]
        if not _UNIX_TIME_S[0] < times[0] < _UNIX_TIME_S[1]:
            return times
    else:
        times = read_dates(cells, unit, order)
        _check_order(times, cells)
    return _spread_repeats(times - times[0])


def _is_number(text: str, delimiter: str) -> bool:
    try:
        read_number(text, "", delimiter)
    except ValueError:
        return False
    return True


def _read_numbers(cells: list[str], unit: str, delimiter: str) -> np.ndarray:
    values = np.empty(len(cells))
    for row, text in enumerate(cells):
        try:
            values[row] = read_number(text, unit, delimiter)
        except ValueError:
            raise CellError(row, f"is {text!r:.60}, which is not a plain number") from None
    if not np.isfinite(values).all():
        row = int(np.isfinite(values).argmin())
        raise CellError(row, f"is {cells[row]}, which is not a time")
    return values


def _infer_unit(values: np.ndarray) -> TimeUnit:
    """Unix time shows its unit by its size. Other numbers are seconds, unless that is doubtful."""
    units: tuple[TimeUnit, ...] = ("s", "ms", "us", "ns")
    for unit in units:
        if _UNIX_TIME_S[0] < values[0] * _SECONDS[unit] < _UNIX_TIME_S[1]:
            return unit
    steps = np.diff(np.unique(values))
    step = np.median(steps) if len(steps) else 1
    could_be_days = _SPREADSHEET_DAYS[0] < values[0] < _SPREADSHEET_DAYS[1] and step < 1e-3
    if step >= _DOUBTFUL_STEP or could_be_days:
        raise CellError(
            0,
            f"has no unit, and rises by {step:g} a row; set scenario.trace_time_unit to one of"
            f" {', '.join(_SECONDS)}",
        )
    skips_sixty_to_99 = (values % 100 < 60).all() and values[0] // 100 < values[-1] // 100
    if skips_sixty_to_99 and values[0] >= 10_000 and step < 20:
        raise CellError(
            0,
            "looks like a time of day without its colons; write it as 13:40:04, or set"
            " scenario.trace_time_unit if it is elapsed time",
        )
    return "s"


def _check_order(times: np.ndarray, cells: list[str]) -> None:
    if len(back := np.flatnonzero(np.diff(times) < 0)):
        row = int(back[0]) + 1
        raise CellError(
            row,
            f"goes back from {cells[row - 1]} to {cells[row]}; sort the rows by time, or keep one"
            " measurement in a file",
        )


def _spread_repeats(times: np.ndarray) -> np.ndarray:
    """Rows that share a timestamp are spread evenly over one tick of their coarse clock."""
    distinct, first, counts = np.unique(times, return_index=True, return_counts=True)
    if len(distinct) == len(times):
        return times
    if len(distinct) == 1:
        raise CellError(0, "is the same in every row; save it with all its digits")
    tick = np.diff(distinct).min()
    place = np.arange(len(times)) - np.repeat(first, counts)
    return times + tick * place / np.repeat(counts, counts)
