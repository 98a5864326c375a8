"""The records of a log from the Intel 5300 or the Atheros CSI tool.

csiread trusts the lengths and the antenna numbers in a log, and a wrong one makes it write outside
its buffers. So each record is checked here before csiread sees it.
"""

import contextlib
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from cogradio.engine.errors import InputError

MAX_ANTENNAS = 3
_MAX_RECORD_BYTES = 4096  # the size of both tools' buffers
_INTEL_CSI = 0xBB
_INTEL_OTHERS = (0xC0, 0xC1, 0xC3)  # the received frames themselves
_INTEL_TONES = 30
_INTEL_HEADER = struct.Struct("<11xBB3s2xBH2x")
_ATHEROS_HEADER = "10xH6xBBBB3xH"
_ATHEROS_NO_RSSI = 128


class CsiFormat(NamedTuple):
    """How a CSI log is laid out."""

    tool: Literal["intel", "atheros"]
    byte_order: Literal["big", "little"] = "big"  # of the record lengths
    start: int = 0  # some versions of the Atheros tool first write a byte to mark the order


class CsiRecord(NamedTuple):
    """One packet's measurement: where it is in the log, and its shape."""

    start: int
    end: int
    tones: int
    receive: int
    transmit: int


_FORMATS = (
    CsiFormat("intel"),
    *(CsiFormat("atheros", order, start) for order in ("big", "little") for start in (0, 1)),
)


def csi_format(path: Path) -> CsiFormat | None:
    """The format in which the file begins with a sound measurement, if there is one."""
    with path.open("rb") as file:
        head = file.read(2**20)
    for log_format in _FORMATS:
        with contextlib.suppress(InputError, StopIteration):
            next(csi_records(head, log_format))
            return log_format
    return None


def csi_records(data: bytes, log_format: CsiFormat) -> Iterator[CsiRecord]:
    """The records that hold a measurement. A last one that was cut short is left out."""
    start = log_format.start
    while start + 2 < len(data):
        length = int.from_bytes(data[start : start + 2], log_format.byte_order)
        end = start + 2 + length
        try:
            if not 0 < length <= _MAX_RECORD_BYTES:
                raise ValueError("the length is wrong")
            if end > len(data):
                return
            if log_format.tool == "intel":
                record = _intel_record(data, start, end)
            else:
                record = _atheros_record(data, start, end, log_format)
        except (ValueError, struct.error):
            raise InputError(
                f"is a CSI log that is damaged at byte {start}; 'head -c {start}' keeps the part"
                " before that"
            ) from None
        if record:
            yield record
        start = end


def _intel_record(data: bytes, start: int, end: int) -> CsiRecord | None:
    code = data[start + 2]
    if code in _INTEL_OTHERS:
        return None
    receive, transmit, rssi, selection, size = _INTEL_HEADER.unpack_from(data, start)
    antennas = {selection >> 2 * chain & 3 for chain in range(receive)}
    body = start + _INTEL_HEADER.size
    is_sound = (
        code == _INTEL_CSI
        and 1 <= transmit <= MAX_ANTENNAS
        and 1 <= receive == len(antennas)
        and max(antennas) < MAX_ANTENNAS
        and size == 2 * _INTEL_TONES * receive * transmit + 12 == end - body
    )
    if not is_sound:
        raise ValueError("the fields disagree")
    if not (any(rssi) and any(data[body:end])):
        return None
    return CsiRecord(start, end, _INTEL_TONES, receive, transmit)


def _atheros_record(data: bytes, start: int, end: int, log_format: CsiFormat) -> CsiRecord | None:
    header = (">" if log_format.byte_order == "big" else "<") + _ATHEROS_HEADER
    size, tones, receive, transmit, rssi, payload = struct.unpack_from(header, data, start)
    body = start + struct.calcsize(header)
    if body + size + payload != end:
        raise ValueError("the lengths disagree")
    if not size:
        return None
    is_sound = (
        tones in (56, 114)
        and 1 <= receive <= MAX_ANTENNAS
        and 1 <= transmit <= MAX_ANTENNAS
        and 8 * size >= 20 * tones * receive * transmit  # ten bits for each of I and Q
    )
    if not is_sound:
        raise ValueError("the fields disagree")
    if rssi >= _ATHEROS_NO_RSSI or not any(data[body : body + size]):
        return None
    return CsiRecord(start, end, tones, receive, transmit)
