"""SNR over time, from a table as loggers, people and spreadsheets save it."""

import csv
import itertools
import math
import re
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.sim.scenario import CsvHints
from cogradio.flowgraphs.sim.traces.csv_cells import CellError, is_missing, read_number
from cogradio.flowgraphs.sim.traces.csv_header import (
    MAX_TITLE_LINES,
    Header,
    find_header,
    snr_unit_in,
    time_unit_in,
)
from cogradio.flowgraphs.sim.traces.csv_times import read_times

_MAX_SNR_DB = 200
_MAX_HEADER_CHARACTERS = 2**14
_REMARK = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # but not a spreadsheet's #N/A or #VALUE!
_SNR_UNIT = re.compile(r"\W*(db|lin|linear)\W*", re.IGNORECASE)


def read_csv(path: Path, hints: CsvHints) -> tuple[np.ndarray, np.ndarray]:
    """Seconds and SNR in dB, of the rows that have both."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        top = [line[:_MAX_HEADER_CHARACTERS] for line in itertools.islice(file, MAX_TITLE_LINES)]
        header = find_header(top, hints)
        file.seek(0)
        columns = _Columns(header, itertools.islice(file, header.line, None))
    if not columns.times:
        names = f"{header.names[header.time]} and {header.names[header.snr]}"
        raise InputError(f"has no rows with values for both {names} below its header")
    time_unit = hints.time_unit or time_unit_in(columns.time_name)
    is_linear = (hints.snr_unit or snr_unit_in(columns.snr_name)) == "linear"
    name = header.names[header.time]
    try:
        times = read_times(columns.times, header.delimiter, time_unit, hints.date_order)
        name = header.names[header.snr]
        return times, _read_levels(columns.levels, header.delimiter, is_linear)
    except CellError as error:
        raise InputError(f"line {columns.lines[error.row]}: {name} {error}") from None


class _Columns:
    """The text of the time and SNR cells, with each row's line number."""

    def __init__(self, header: Header, lines: Iterable[str]) -> None:
        self.time_name = header.names[header.time]  # with its unit, from a row of units too
        self.snr_name = header.names[header.snr]
        self.times: list[str] = []
        self.levels: list[str] = []
        self.lines = array("L")
        for line, cells in _rows(header, lines):
            time = cells[header.time].strip()
            level = cells[header.snr].strip()
            if not self.times and _are_units(time, level):
                self.time_name += f" {time}"
                self.snr_name += f" {level}"
            elif not (is_missing(level) or is_missing(time) or level == header.names[header.snr]):
                if header.date is not None and _is_time_of_day(time):
                    time = f"{cells[header.date]} {time}"
                self.times.append(time)
                self.levels.append(level)
                self.lines.append(line)


def _are_units(time: str, level: str) -> bool:
    has_unit = time_unit_in(time) or _SNR_UNIT.fullmatch(level)
    return bool(has_unit) and not re.search(r"\d", time + level)


def _is_time_of_day(text: str) -> bool:
    return re.match(r"\d\d?(:\d\d|\.\d\d\.\d\d(?!\d|\s+\d))", text) is not None


def _rows(header: Header, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not a remark, with its line number and a cell for every column."""
    if header.delimiter == " ":
        lines = map(str.strip, lines)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    width = len(header.names)
    first: list[str] = []
    try:
        for cells in reader:
            if not cells or _REMARK.match(cells[0]):
                continue
            if cells[-1].endswith("\n") and cells[-1].count("\n") > 1:
                raise ValueError("a quotation mark on an earlier line is never closed")
            first = first or cells
            if len(cells) != width:
                _check_alignment(cells, first, header)
                cells = cells + [""] * (width - len(cells))
            yield header.line + reader.line_num, cells
    except (ValueError, csv.Error) as error:
        raise InputError(f"line {header.line + reader.line_num}: {error}") from None


def _check_alignment(cells: list[str], first: list[str], header: Header) -> None:
    """Refuse a row whose cells may have moved to other columns."""
    width = len(header.names)
    counts = f"{len(cells)} cells under {width} columns"
    if header.delimiter == " " and max(header.time, header.snr) < len(cells) < width:
        raise ValueError(f"{counts}; between spaces, write an empty cell as '-'")
    if not "".join(cells[width:]).strip():
        return
    if header.delimiter == ",":
        raise ValueError(f"{counts}; is a comma the decimal mark?")
    # Some loggers add columns that their header lacks, but R puts a row's number in front.
    if len(cells) != len(first) or first[0] == "1":
        raise ValueError(f"{counts}; give every column a name")


def _read_levels(cells: list[str], delimiter: str, is_linear: bool) -> np.ndarray:
    levels = np.empty(len(cells))
    for row, text in enumerate(cells):
        try:
            level = read_number(text, "db", delimiter)
        except ValueError:
            raise CellError(row, f"is {text!r:.60}, which is not a plain number") from None
        if is_linear:
            if level < 0:
                raise CellError(row, f"is {text}, which no power ratio is")
            level = 10 * math.log10(level) if level else -_MAX_SNR_DB
        if not abs(level) <= _MAX_SNR_DB:
            raise CellError(
                row,
                f"is {text}, which no channel has; if it stands for no value, empty the cell, and"
                " if the column is a power ratio, set scenario.trace_snr_unit to linear",
            )
        levels[row] = level
    return levels
