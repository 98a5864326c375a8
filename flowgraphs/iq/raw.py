"""Files that hold nothing but IQ samples."""

import re
from pathlib import Path

import numpy as np

from cogradio.engine.errors import InputError, nearest
from cogradio.flowgraphs.iq.file import IqFile
from cogradio.flowgraphs.iq.names import GQRX

FORMATS = {"cu8": "u1", "cs8": "i1", "cu16": "<u2", "cs16": "<i2", "cf32": "<f4"}
_ZEROS = {"cu8": 127.5, "cu16": 2**15}
_EXTENSIONS = {name: name for name in FORMATS} | {
    "cfile": "cf32",
    # URH counts the bits of I and Q together.
    "complex": "cf32",
    "complex16u": "cu8",
    "complex16s": "cs8",
    "complex32u": "cu16",
    "complex32s": "cs16",
}
_OTHER_SIGNEDNESS = {"cu8": "cs8", "cs8": "cu8", "cu16": "cs16", "cs16": "cu16"}
_PLACES = 64  # in the file, at which signedness is checked
_BLOCKS = 16  # in each place
_BLOCK = 64  # samples
_LOUDEST_NOISE = 0.06  # -12 dBFS


def open_raw(path: Path, format: str | None) -> IqFile:
    """Without a `format`, the name must give one."""
    size = path.stat().st_size
    format = (format or _format_from_name(path)).lower()
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}{nearest(format, FORMATS)}")
    file = IqFile(path, path.open("rb"), size, np.dtype(FORMATS[format]), _ZEROS.get(format, 0))
    if format in _OTHER_SIGNEDNESS and file.count >= _BLOCKS * _BLOCK:
        _check_signedness(file, format)
    return file


def _format_from_name(path: Path) -> str:
    name = path.name.lower()
    words = re.findall(r"[a-z\d]+", name)
    if words and words[-1] in _EXTENSIONS:
        return _EXTENSIONS[words[-1]]
    named = sorted(FORMATS.keys() & words)
    if len(named) > 1:
        raise InputError(
            f"the name of {path} is ambiguous: {' or '.join(named)} could be the format."
            f" Give it, as in --format {named[0]}"
        )
    if named:
        return named[0]
    if re.search(GQRX, name):
        return "cf32"
    raise InputError(
        f"the format of {path} is unknown: give --format {'|'.join(FORMATS)} for raw IQ,"
        " or end a sweep's name in .csv"
    )


def _check_signedness(file: IqFile, format: str) -> None:
    """With the wrong signedness, values near zero land near full scale, so no block is quiet."""
    length = _BLOCKS * _BLOCK
    starts = np.linspace(0, file.count - length, _PLACES).astype(int).tolist()
    blocks = np.hstack([file.read(start, length) for start in starts]).reshape(-1, _BLOCK)
    # A run of one value is what a recorder writes for lost samples, in either signedness.
    varying = blocks[(blocks != blocks[:, :1]).any(axis=1)].view(np.float32)
    if not len(varying):
        return
    flipped = varying - np.copysign(1, varying)
    if 4 * _quiet_power(flipped) > _quiet_power(varying):
        return
    other = _OTHER_SIGNEDNESS[format]
    signedness = "unsigned" if other.startswith("cu") else "signed"
    message = f"the bytes of {file.path} look {signedness}, not like {format}: try --format {other}"
    if _quiet_power(blocks.view(np.float32)) > _LOUDEST_NOISE:
        raise InputError(message)
    file.notes.append(f"{message}, unless the recording is clipped")


def _quiet_power(blocks: np.ndarray) -> float:
    """The power per sample of the quietest of [block, I and Q in turn]."""
    return float(np.quantile(2 * np.mean(blocks**2, axis=1), 0.02))
