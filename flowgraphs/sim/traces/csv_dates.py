"""Dates and times of day in a CSV trace, in seconds.

dateutil reads the date, the hour and the zone. It is slow, so it sees each hour only once.
"""

import contextlib
import re
from datetime import datetime, timezone
from typing import NamedTuple

import numpy as np

from cogradio.flowgraphs.sim.scenario import DateOrder, TimeUnit
from cogradio.flowgraphs.sim.traces.csv_cells import CellError

_HOUR_S = 3600
_DAY_S = 24 * _HOUR_S
_SECOND = r"(?P<second>[0-6]\d(?:[.,:]\d+)?)"
_ZONE = r"(?P<rest>(?:[\sA-Za-z+-].*)?)"
_FORMS = (
    # 2019-12-16T13:40:04.5+01:00, Mon Dec 16 13:40:04 UTC 2019, 12/16/19 1:40 PM or 13:40:04
    re.compile(
        rf"(?P<date>(?:.*?[\sT_-])??)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::{_SECOND})?{_ZONE}"
    ),
    # 2019.12.16_13.40.04 or 2019-12-16 13-40-04
    re.compile(rf"(?P<date>.*[\sT_])(?P<hour>\d\d?)[.-](?P<minute>[0-5]\d)[.-]{_SECOND}{_ZONE}"),
    # 20191216T134004 or 20191216134004
    re.compile(rf"(?P<date>\d{{8}})[\sT_-]?(?P<hour>\d\d)(?P<minute>[0-5]\d){_SECOND}{_ZONE}"),
)
_TWO_FIELDS = re.compile(r"(\d+):([0-5]\d(?:[.,]\d+)?)")
_NUMERIC_DATE = re.compile(r"(?<![\w:])(\d{1,4})[./-](\d\d?)(?:[./-](\d{1,4}))?(?!\d)")
_DATE_FORMATS: dict[DateOrder, tuple[str, ...]] = {
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
    "ymd": ("%Y %m %d", "%y %m %d"),
}
_DEFAULT_DATE = datetime(2000, 1, 1)  # a leap year, in which every day exists


class _Hour(NamedTuple):
    """A timestamp's text without its minutes and seconds."""

    date: str
    hour: str
    rest: str  # AM or PM, a zone, or a year


def read_dates(cells: list[str], unit: TimeUnit | None, order: DateOrder | None) -> np.ndarray:
    if _TWO_FIELDS.fullmatch(cells[0]):
        return _read_two_fields(cells, unit)
    form = next((form for form in _FORMS if form.fullmatch(cells[0])), _FORMS[0])
    first_rows: dict[tuple[str, ...], int] = {}  # by the fields of an `_Hour`
    hour_rows = np.empty(len(cells), np.int64)
    seconds = np.empty(len(cells))
    for row, text in enumerate(cells):
        if not (parts := form.fullmatch(text)):
            raise _unreadable(row, cells)
        hour_rows[row] = first_rows.setdefault(parts.group("date", "hour", "rest"), row)
        second = (parts["second"] or "0").replace(",", ".").replace(":", ".")
        seconds[row] = 60 * int(parts["minute"]) + float(second)
    hours = {row: _Hour(*fields) for fields, row in first_rows.items()}
    starts = np.empty(len(cells))
    starts[list(hours)] = _read_hours(hours, order, cells)
    times = starts[hour_rows] + seconds
    return times if hours[0].date.strip() else _unwrap(times, _DAY_S)


def _unreadable(row: int, cells: list[str]) -> CellError:
    return CellError(
        row,
        f"is {cells[row]!r:.60}, which is not a plain number, or a time such as 13:40:04 or"
        " 2019-12-16 13:40:04 in the same form as the other rows",
    )


def _unwrap(times: np.ndarray, period_s: float) -> np.ndarray:
    """A clock that falls by most of its period has come round, as at midnight."""
    laps = np.cumsum(np.diff(times, prepend=times[0]) < -0.75 * period_s)
    return times + period_s * laps


def _read_two_fields(cells: list[str], unit: TimeUnit | None) -> np.ndarray:
    """Minutes and seconds, or hours and minutes; only seconds are written with a fraction."""
    values = np.empty(len(cells))
    for row, text in enumerate(cells):
        if not (parts := _TWO_FIELDS.fullmatch(text)):
            raise _unreadable(row, cells)
        values[row] = 60 * int(parts[1]) + float(parts[2].replace(",", "."))
    if unit == "min":
        return _unwrap(60 * values, _DAY_S)
    if unit == "s" or re.search("[.,]", cells[0]):
        return _unwrap(values, _HOUR_S)
    raise CellError(
        0,
        f"is {cells[0]}, which may end in seconds or in minutes; set scenario.trace_time_unit to s"
        " or min",
    )


def _read_hours(hours: dict[int, _Hour], order: DateOrder | None, cells: list[str]) -> list[float]:
    """When each hour begins. Every order of day and month that fits must give the same."""
    readings: dict[DateOrder, list[float]] = {}
    failures = []
    has_date = bool(hours[0].date.strip())
    for candidate in [order] if order else _DATE_FORMATS:
        starts = []
        for row, hour in hours.items():
            try:
                if bool(hour.date.strip()) != has_date:
                    raise ValueError("only some rows have a date")
                starts.append(_start_s(hour, candidate))
            except (ValueError, OverflowError):
                failures.append(row)
                break
        else:
            readings[candidate] = [start - starts[0] for start in starts]
    if not readings:
        row = max(failures)
        if order:
            raise CellError(row, f"is {cells[row]!r:.60}, which is no time in the order {order}")
        raise _unreadable(row, cells)
    for row, starts_of_row in zip(hours, zip(*readings.values(), strict=True), strict=True):
        if len(set(starts_of_row)) > 1:
            raise CellError(
                row,
                f"is {cells[row]!r}, in which the day and the month are ambiguous; set"
                f" scenario.trace_date_order to {' or '.join(readings)}",
            )
    return next(iter(readings.values()))


def _start_s(hour: _Hour, order: DateOrder) -> float:
    if not (hour.date + hour.rest).strip():
        return int(hour.hour) * _HOUR_S  # elapsed hours may pass 23
    from dateutil import parser  # slow to import

    date = _NUMERIC_DATE.sub(lambda found: _iso_date(found, order), hour.date.rstrip("T_- "))
    # Only differences count, so a zone that is unnamed or unknown may as well be UTC.
    moment = parser.parse(
        f"{date} {hour.hour}:00:00{hour.rest}",
        default=_DEFAULT_DATE,
        tzinfos=lambda _name, offset_s: offset_s or 0,
    )
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()


def _iso_date(found: re.Match[str], order: DateOrder) -> str:
    """dateutil would swap a day and a month that do not fit, and so guess row by row."""
    text = " ".join(found.groups(str(_DEFAULT_DATE.year)))
    for date_format in _DATE_FORMATS[order]:
        with contextlib.suppress(ValueError):
            return datetime.strptime(text, date_format).date().isoformat()
    raise ValueError(f"{found[0]} is no date in the order {order}")
