"""SNR over time, from the feedback in a run log."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from cogradio.engine.errors import InputError

_OUTAGE_SLOTS, _OUTAGE_DB = 3, -30.0  # fewer in a row may be lost feedback on a good channel


class _Logged(Struct, gc=False):
    """A frame, a silent slot, or a header, which has no time."""

    time_s: float | None = None
    snr_db: float | None = None
    outcome: str | None = None


def is_run_log(path: Path) -> bool:
    with path.open("rb") as file:
        return b'"cogradio-run-log"' in file.readline(2**20)


def read_run_log(path: Path) -> tuple[np.ndarray, np.ndarray]:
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
    decode = msgspec.json.Decoder(_Logged).decode
    offset_s = 0.0
    last_s = -math.inf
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
