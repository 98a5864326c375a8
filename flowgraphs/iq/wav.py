"""IQ in the two channels of a WAV or RF64 file, as SDR++, SDR# and HDSDR record it."""

import re
from pathlib import Path
from typing import IO

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.iq.file import INT24, IqFile

_COMPONENTS: dict[str, np.dtype] = {
    "PCM_U8": np.dtype("u1"),
    "PCM_16": np.dtype("<i2"),
    "PCM_24": INT24,
    "PCM_32": np.dtype("<i4"),
    "FLOAT": np.dtype("<f4"),
    "DOUBLE": np.dtype("<f8"),
}
_AUDIO_NAME = re.compile(r"^audio_\d+hz_|hz_af\.wav$")  # SDR++, and SDR# or HDSDR
_SIZE_WRAP = 2**32  # a chunk's size has 32 bits
_MAX_METADATA = 2**20  # bytes that are searched before the samples, and after them
# After its size, an auxi chunk has two 16-byte times and the centre. SDR Console's has XML.
_AUXI_CENTER = re.compile(rb"auxi..\0\0(?!<|\xff\xfe<|\xef\xbb\xbf<).{32}(.{4})", re.DOTALL)


def open_wav(path: Path) -> IqFile:
    """libsndfile reads the header. It would stop at a wrong length, so IqFile reads the samples."""
    import soundfile  # slow to import, and seldom needed

    stream = path.open("rb")
    try:
        with soundfile.SoundFile(stream) as sound:
            start = stream.tell()  # it leaves the stream at the first sample
            _check_holds_iq(path, sound.channels, sound.subtype, sound.format, sound.endian)
            component = _COMPONENTS[sound.subtype]
            sample_bytes = 2 * component.itemsize
            declared = sound.frames * sample_bytes
            sample_rate = float(sound.samplerate)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} is not a usable WAV file: {error.error_string}") from None
    stream.seek(0)
    header = stream.read(min(start, _MAX_METADATA))
    size = _data_size(stream, start, declared, path.stat().st_size - start)
    size -= size % sample_bytes
    stream.seek(start + size)
    trailer = stream.read(_MAX_METADATA)
    file = IqFile(
        path,
        stream,
        size,
        component,
        zero=128 if component.kind == "u" else 0,
        sample_rate=sample_rate,
        tunings=[(0, _auxi_center(header + trailer))],
        headers=[(0, start)],
    )
    if size != declared or (header.startswith(b"RIFF") and _unsigned(header[-4:]) > size):
        file.notes.append(
            f"the header of {path} gives the wrong length, as when a recording is cut short or"
            f" passes 4 GB; all {file.count:,} samples in the file are read"
        )
    return file


def _check_holds_iq(path: Path, channels: int, subtype: str, container: str, endian: str) -> None:
    if _AUDIO_NAME.search(path.name.lower()):
        raise InputError(f"{path} is demodulated audio by its name; record baseband IQ instead")
    if channels != 2:
        raise InputError(f"{path} is not IQ, which takes 2 channels: it has {channels}")
    if container not in ("WAV", "WAVEX", "RF64") or subtype not in _COMPONENTS or endian == "BIG":
        raise InputError(
            f"{path} must be a WAV file of little-endian PCM or float samples,"
            f" not {container} with {subtype}"
        )


def _data_size(stream: IO[bytes], start: int, declared: int, available: int) -> int:
    """The samples end where the header says only if another chunk begins there."""
    size = declared + (available - declared) // _SIZE_WRAP * _SIZE_WRAP
    stream.seek(start + size)
    following = stream.read(8)
    room = min(available - size, _MAX_METADATA)
    if re.match(rb"[\w ]{4}", following) and _unsigned(following[4:]) <= room:
        return size
    return available


def _auxi_center(metadata: bytes) -> float | None:
    match = _AUXI_CENTER.search(metadata)
    center = _unsigned(match[1]) if match else 0
    return float(center) or None


def _unsigned(data: bytes) -> int:
    return int.from_bytes(data, "little")
