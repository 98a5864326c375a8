"""Measured channels: MIMO responses in .npz or a CSI log, and SNR over time in CSV or a run log."""

import zipfile
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.sim.scenario import CsvHints
from cogradio.flowgraphs.sim.traces.csi_log import read_csi_log
from cogradio.flowgraphs.sim.traces.csi_records import csi_format
from cogradio.flowgraphs.sim.traces.logged_snr import is_run_log, read_run_log
from cogradio.flowgraphs.sim.traces.snr_csv import read_csv

MAX_TRACE_BYTES = 2**30
_NO_HINTS = CsvHints()


class Trace(NamedTuple):
    """A measured channel. Each row holds until the next, and the trace repeats at its end."""

    times: np.ndarray  # seconds from the first row
    rows: np.ndarray  # SNR in dB, or responses [time, subcarrier, receive, transmit]

    @property
    def duration_s(self) -> float:
        """The last row holds as long as the one before it."""
        last = self.times[-1]
        return float(2 * last - self.times[self.times.searchsorted(last) - 1])

    def row_at(self, time_s: float) -> int:
        if not (duration_s := self.duration_s):
            return len(self.times) - 1
        return int(self.times.searchsorted(time_s % duration_s, side="right")) - 1


def read_trace(path: Path, antennas: tuple[int, int], hints: CsvHints = _NO_HINTS) -> Trace:
    """`antennas` is (transmit, receive); a trace with more gives its first ones."""
    try:
        status = path.stat()
        if status.st_size > MAX_TRACE_BYTES:
            raise InputError(f"is over {MAX_TRACE_BYTES // 2**30} GiB")
        return _read(path, antennas, hints, (status.st_ino, status.st_size, status.st_ctime_ns))
    except OSError as error:
        raise InputError(f"scenario.trace: cannot read {path}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"scenario.trace: {path} {error}") from None


@lru_cache(maxsize=1)  # a comparison checks and plays one trace many times
def _read(
    path: Path, antennas: tuple[int, int], hints: CsvHints, _version: tuple[int, ...]
) -> Trace:
    if path.suffix.lower() == ".npz":
        times, rows = _read_npz(path, antennas)
    elif log_format := csi_format(path):
        times, rows = read_csi_log(path, log_format, antennas)
    elif is_run_log(path):
        times, rows = read_run_log(path)
    else:
        times, rows = read_csv(path, hints)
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
            times = archive["t"].astype(float).ravel()
            responses = archive["h"].astype(np.complex64)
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
