"""From a file's name to its reader."""

import re
from pathlib import Path

import numpy as np

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.units import mhz
from cogradio.flowgraphs.iq_file import IqFile
from cogradio.flowgraphs.recording import ARCHIVES, open_sigmf, recording_files
from cogradio.flowgraphs.survey.sweep_file import SweepFile

RAW_FORMATS = {"cu8": "u1", "cs8": "i1", "cs16": "<i2", "cf32": "<f4"}
MIN_SAMPLES = 1024
MAX_ANTENNAS = 16

_GQRX = re.compile(r"gqrx_\d{8}_\d{6}_(\d+)_(\d+)_fc")
_QUANTITY = re.compile(r"(?<![a-z\d])(\d+(?:\.\d+)?)([kmg]?)(hz|sps|)(?![a-z\d])")
_PREFIXES = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9}


def open_recording(
    path: Path,
    sample_rate: float | None = None,
    center_hz: float | None = None,
    format: str | None = None,
) -> IqFile | SweepFile:
    """What is given here overrides the file's name and metadata."""
    name = path.name.lower()
    paired = name.endswith((".sigmf-meta", ".sigmf-data"))
    try:
        if format is None and name.endswith((".csv", ".tsv", ".txt")):
            if sample_rate is not None or center_hz is not None:
                raise InputError(f"{path} is a sweep, which takes no sample rate or centre")
            return SweepFile(path)
        if name.endswith((*ARCHIVES, ".sigmf-meta")) or (
            format is None and (paired or recording_files(path)[0].exists())
        ):
            file = open_sigmf(path)
        else:
            file = _open_raw(path, format)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    if sample_rate is not None:
        file.sample_rate = sample_rate
    if center_hz is not None:
        file.tunings = [(0, center_hz)]
    if not file.sample_rate > 0:
        raise InputError(
            f"the sample rate of {path} is unknown: neither its name nor any metadata gives one."
            " Give it, as in --rate 2.4M"
        )
    file.check_length()
    if file.count < MIN_SAMPLES:
        raise InputError(
            f"{path} is {'truncated or too short' if file.count else 'empty'}: it holds"
            f" {file.count} samples, and a noise floor takes {MIN_SAMPLES}"
        )
    if file.antennas > MAX_ANTENNAS:
        raise InputError(f"{path} has {file.antennas} channels; the limit is {MAX_ANTENNAS}")
    return file


def _open_raw(path: Path, format: str | None) -> IqFile:
    stream, name = path.open("rb"), path.name.lower()
    said: dict[str, float] = {}
    for number, prefix, unit in _QUANTITY.findall(name):
        # To rtl_433, a bare M is the centre and a bare k the rate.
        said[unit or {"m": "hz", "k": "sps"}.get(prefix, "")] = float(number) * _PREFIXES[prefix]
    if gqrx := _GQRX.search(name):
        said = {"hz": float(gqrx[1]), "sps": float(gqrx[2])}
    formats = [word for word in re.findall(r"[a-z\d]+", name) if word in RAW_FORMATS]
    if format is None and not formats and not gqrx and not name.endswith(".cfile"):
        raise InputError(
            f"the format of {path} is unknown: give --format {'|'.join(RAW_FORMATS)} for raw IQ,"
            " or end a sweep's name in .csv"
        )
    format = (format or ["cf32", *formats][-1]).lower()
    if format not in RAW_FORMATS:
        raise InputError(f"there is no format {format!r}{nearest(format, RAW_FORMATS)}")
    return IqFile(
        path, stream, path.stat().st_size, np.dtype(RAW_FORMATS[format]),
        zero=127.5 if format == "cu8" else 0,
        sample_rate=said.get("sps", 0), tunings=[(0, said.get("hz"))],
    )  # fmt: skip


def recorded_ranges(file: IqFile | SweepFile) -> list[tuple[float, float]]:
    """The lowest and highest frequency of each tuning, or of each unbroken part of a sweep."""
    if isinstance(file, SweepFile):
        return file.ranges
    half = file.sample_rate / 2
    return sorted({((center or 0) - half, (center or 0) + half) for _, center in file.tunings})


def check_channels(file: IqFile | SweepFile, channels_hz: list[float]) -> None:
    ranges = recorded_ranges(file)
    for frequency in channels_hz:
        if not any(low <= frequency <= high for low, high in ranges):
            covered = ", ".join(f"{mhz(low)} to {mhz(high)}" for low, high in ranges[:8])
            unknown = isinstance(file, IqFile) and file.tunings[0][1] is None
            raise InputError(
                f"{mhz(frequency)} is outside {file.path}, which covers {covered}"
                + (" about a centre that is unknown" if unknown else "")
            )
