"""Measured channels: MIMO responses in .npz, and SNR over time in CSV or a run log."""

import csv
import itertools
import math
import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from cogradio.engine.errors import InputError

MAX_TRACE_BYTES = 2**30
_OUTAGE_SLOTS, _OUTAGE_DB = 3, -30.0  # fewer in a row may be lost feedback on a good channel
_COLUMNS = ("time_s", "snr_db")
# An empty row, a row of units, or a remark; but not a spreadsheet's #N/A or #VALUE!.
_NOT_DATA = re.compile(r"([][()\s-]|(?i:s|sec|seconds|db))*|#(?!N/A|[A-Z/0]+[!?]).*")
# 1,200.5 or 1.200,5 or 1 200: thousands whose mark cannot be the decimal one.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,](?=.*[.,])|[\s'’])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


class Trace(NamedTuple):
    times: np.ndarray  # seconds from the first row
    rows: np.ndarray  # SNR in dB, or responses [time, subcarrier, receive, transmit]

    def row_at(self, time_s: float) -> int:
        """Each row holds until the next, the last as long as the one before it; then it repeats."""
        last = self.times[-1]
        if last == 0:
            return len(self.times) - 1
        period = 2 * last - self.times[self.times.searchsorted(last) - 1]
        return int(self.times.searchsorted(time_s % period, side="right")) - 1


def read_trace(path: Path, antennas: tuple[int, int]) -> Trace:
    """`antennas` is (transmit, receive); a trace with more gives its first ones."""
    try:
        status = path.stat()
        if status.st_size > MAX_TRACE_BYTES:
            raise InputError(f"is over {MAX_TRACE_BYTES // 2**30} GiB")
        return _read(path, antennas, (status.st_ino, status.st_size, status.st_ctime_ns))
    except OSError as error:
        raise InputError(f"scenario.trace: cannot read {path}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"scenario.trace: {path} {error}") from None


@lru_cache(maxsize=1)  # a comparison checks and plays one trace many times
def _read(path: Path, antennas: tuple[int, int], _version: tuple[int, ...]) -> Trace:
    if path.suffix.lower() == ".npz":
        times, rows = _read_npz(path, antennas)
    else:
        times, rows = _read_run_log(path) if _is_run_log(path) else _read_csv(path)
    return Trace(times - times[0], rows)


def _read_npz(path: Path, antennas: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as packed, np.load(path) as archive:
            if not {"t", "h"} <= set(archive):
                raise InputError(
                    f"needs the arrays t and h, and has {', '.join(archive) or 'none'}"
                )
            if sum(entry.file_size for entry in packed.infolist()) > MAX_TRACE_BYTES:
                raise InputError(f"unpacks to over {MAX_TRACE_BYTES // 2**30} GiB")
            times, responses = archive["t"].astype(float).ravel(), archive["h"].astype(np.complex64)
    except (InputError, PermissionError):
        raise
    except Exception as error:  # damage surfaces in zipfile, zlib, tokenize or NumPy
        raise InputError(f"is damaged, or not a NumPy archive of numbers: {error}") from None
    if responses.ndim != 4 or len(responses) != len(times) or not responses.size:
        raise InputError(
            f"needs h as [time, subcarrier, rx, tx] with a row for each of its {len(times)} times,"
            f" not {list(responses.shape)}"
        )
    transmit, receive = antennas
    if responses.shape[2] < receive or responses.shape[3] < transmit:
        measured = f"{responses.shape[3]}x{responses.shape[2]}"
        raise InputError(
            f"is a {measured} channel, too few antennas for radio.antennas: {transmit}x{receive}"
        )
    if not (np.isfinite(times).all() and np.isfinite(responses).all()):
        raise InputError("holds NaN or infinite values")
    if (np.diff(times) < 0).any():
        raise InputError(f"goes back in time at t[{np.argmax(np.diff(times) < 0) + 1}]")
    return times, responses[:, :, :receive, :transmit]


class _Logged(Struct, gc=False):
    """A frame, a silent slot, or a header, which has no time."""

    time_s: float | None = None
    snr_db: float | None = None
    outcome: str | None = None


def _is_run_log(path: Path) -> bool:
    with path.open("rb") as file:
        return b'"cogradio-run-log"' in file.readline(2**20)


def _read_run_log(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The SNR that feedback reported, and outages."""
    rows: list[tuple[float, float]] = []
    for timed_out, run in itertools.groupby(_sent_frames(path), lambda sent: sent[1] == "timeout"):
        if not timed_out:
            rows += [(time_s, snr) for time_s, _, snr in run if snr is not None and abs(snr) < 100]
        elif len(slots := sorted({time_s for time_s, *_ in run})) >= _OUTAGE_SLOTS:
            rows += [(time_s, _OUTAGE_DB) for time_s in slots]
    if not rows:
        raise InputError("is a run log in which no frame has an SNR")
    times, levels = np.array(rows).T
    return times, levels


def _sent_frames(path: Path) -> Iterator[tuple[float, str, float | None]]:
    """Time, outcome and SNR, with runs end to end. A last line cut short is left out."""
    decode, offset_s, last_s = msgspec.json.Decoder(_Logged).decode, 0.0, -math.inf
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, text in enumerate(file, start=1):
            try:
                line = decode(text)
            except msgspec.DecodeError as error:
                if text.strip() and text.endswith("\n"):
                    raise InputError(f"line {number}: {error}") from None
                continue
            if line.time_s is not None and line.outcome and line.outcome != "fault":
                offset_s += max(last_s - line.time_s, 0.0)
                last_s = line.time_s
                yield last_s + offset_s, line.outcome, line.snr_db


def _read_csv(path: Path) -> tuple[np.ndarray, np.ndarray]:
    times: list[float] = []
    levels: list[float] = []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        header_line, delimiter, places = _find_header(file)
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                if _NOT_DATA.fullmatch(" ".join(cells)):
                    continue
                time_s, snr_db = _read_row(cells, places, delimiter)
                if times and time_s < times[-1]:
                    raise ValueError(f"time goes back from {times[-1]:g} to {time_s:g}")
                times.append(time_s)
                levels.append(snr_db)
        except (ValueError, csv.Error) as error:
            raise InputError(f"line {header_line + reader.line_num}: {error}") from None
    if not times:
        raise InputError("has no rows below its header")
    return np.array(times), np.array(levels)


def _find_header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """The header's line number, separator and column names. Titles above it are passed over."""
    for number, line in enumerate(itertools.islice(lines, 100), start=1):
        for delimiter in ",;\t| ":
            cells = line.rstrip("\r\n").lstrip("# ").split(delimiter)
            names = [
                "_".join(re.findall(r"[a-z0-9]+", cell.lower()))
                for cell in cells
                if cell or delimiter != " "
            ]
            if set(_COLUMNS) <= set(names):
                return number, delimiter, names
    raise InputError("has no header with the columns time_s and snr_db, or is not UTF-8 text")


def _read_row(cells: list[str], names: list[str], delimiter: str) -> tuple[float, float]:
    if "".join(cells[len(names) :]).strip():
        raise ValueError(
            f"{len(cells)} cells under {len(names)} columns; is a comma the decimal mark?"
        )
    numbers = []
    for column in _COLUMNS:
        text = "".join(cells[names.index(column) :][:1]).strip()
        try:
            bare = text.lower().removesuffix(column.partition("_")[2]).replace("−", "-")
            if grouped := _GROUPED.fullmatch(bare.strip()):
                bare = bare.replace(grouped[1], "")
            is_ambiguous = delimiter == "," and re.search(r",\d{3}\b", bare)
            number = float(bare if is_ambiguous else bare.replace(",", "."))
        except ValueError:
            raise ValueError(f"{column} is {text!r}, which is not a plain number") from None
        if not math.isfinite(number) or (column == "snr_db" and abs(number) > 200):
            raise ValueError(f"{column} is {text}, which no channel has")
        numbers.append(number)
    return numbers[0], numbers[1]
