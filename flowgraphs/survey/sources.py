"""From a file's name to its reader."""

from pathlib import Path

from cogradio.engine.errors import InputError
from cogradio.engine.units import mhz
from cogradio.flowgraphs.iq.file import IqFile
from cogradio.flowgraphs.iq.names import center_from_name, rate_from_name
from cogradio.flowgraphs.iq.raw import open_raw
from cogradio.flowgraphs.iq.recording import ARCHIVES, open_sigmf, recording_files
from cogradio.flowgraphs.iq.wav import open_wav
from cogradio.flowgraphs.survey.sweeps.file import SweepFile

MIN_SAMPLES = 1024
MAX_ANTENNAS = 16

_SWEEPS = (".csv", ".tsv", ".txt")
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".7z", ".coco")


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
        if format is None and name.removesuffix(".gz").endswith(_SWEEPS):
            if sample_rate is not None or center_hz is not None:
                raise InputError(f"{path} is a sweep, which takes no sample rate or centre")
            return SweepFile(path)
        if name.endswith((*ARCHIVES, ".sigmf-meta")) or (
            format is None and (paired or recording_files(path)[0].exists())
        ):
            file = open_sigmf(path)
        elif name.endswith(_COMPRESSED):
            raise InputError(
                f"{path} is compressed: unpack it first. Only SigMF archives and sweeps"
                " named .csv.gz are read as they are"
            )
        else:
            is_wav = format is None and name.endswith((".wav", ".wave", ".rf64"))
            file = open_wav(path) if is_wav else open_raw(path, format)
            file.sample_rate = sample_rate or file.sample_rate or rate_from_name(path) or 0
            if center_hz is None:
                file.tunings = [(0, _center(file))]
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


def _center(file: IqFile) -> float | None:
    """From a WAV file's header if it has one there, or else from the name."""
    ((_, recorded),) = file.tunings
    try:
        named = center_from_name(file.path, file.sample_rate)
    except InputError:
        if recorded is None and file.sample_rate:  # an unknown rate is reported first
            raise
        return recorded
    # The header's 32 bits end at 4.29 GHz, and HDSDR's names are rounded to a kilohertz.
    if recorded is None or (named or 0) >= 2**32:
        return named
    if named is not None and abs(named - recorded) > 1e3:
        file.notes.append(
            f"the centre of {file.path} is taken from its header, {mhz(recorded)},"
            f" though its name says {mhz(named)}"
        )
    return recorded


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
