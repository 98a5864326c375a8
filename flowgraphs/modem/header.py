"""The two headers, bit for bit. A feedback frame is a header and nothing else.

Fields are packed from the least significant bit of the first octet, in the order written here.
Four octets of CRC-32 follow.
"""

import itertools
import operator
from typing import NamedTuple, TypeVar

from cogradio.flowgraphs.modem.formats import CODE_NAMES, Format

VERSION = 1
FRAME_IDS = 2**12
ACK_BITS = 16
LOWEST_DB = -12.0
HIGHEST_DB = 51.5


class DataHeader(NamedTuple):
    """Gives a data frame's addresses, id, length, MIMO mode, modulation and code."""

    source: int
    destination: int
    frame_id: int
    next_channel: int
    mode: int
    modulation: int
    code: int
    length: int  # payload octets
    frames_left: int = 0  # in this burst; feedback follows the last
    control: int = 0  # it heads a burst between two nodes

    @property
    def format(self) -> Format:
        return Format(self.mode, self.modulation, self.code)


class FeedbackHeader(NamedTuple):
    """Carries a receiver's ACK bitmap, quantised SNRs and preferred beam to the sender."""

    source: int
    destination: int
    frame_id: int  # the newest data frame heard, which the measurements describe
    next_channel: int
    acks: int  # bit n: frame_id − n passed its CRC
    snr: int
    eigen_spread: int
    single_snr: int  # effective SNR with one stream: beamformed, if there are two antennas
    stbc_snr: int
    vblast_snr: int
    beam: int
    spare: int = 0

    @property
    def levels(self) -> tuple[int, ...]:
        return self[5:10]


Header = TypeVar("Header", DataHeader, FeedbackHeader)

_LEAD_BITS = 4  # version and kind, two bits each
_KINDS = {DataHeader: 0, FeedbackHeader: 1}
_COMMON_WIDTHS = (8, 8, 12, 8)
_WIDTHS = {
    DataHeader: (*_COMMON_WIDTHS, 2, 2, 4, 13, 10, 1),
    FeedbackHeader: (*_COMMON_WIDTHS, ACK_BITS, 7, 7, 7, 7, 7, 12, 1),
}
_SHIFTS = {
    kind: tuple(itertools.accumulate(widths[:-1], initial=_LEAD_BITS))
    for kind, widths in _WIDTHS.items()
}
_FIELDS = {
    kind: [(shift, 2**width - 1) for shift, width in zip(_SHIFTS[kind], widths, strict=True)]
    for kind, widths in _WIDTHS.items()
}
_LEADS = {kind: VERSION | number << 2 for kind, number in _KINDS.items()}
_OCTETS = {kind: (_LEAD_BITS + sum(widths)) // 8 for kind, widths in _WIDTHS.items()}

DATA_OCTETS, FEEDBACK_OCTETS = _OCTETS.values()
DATA_LEAD, FEEDBACK_LEAD = _LEADS.values()
DATA_CODE = CODE_NAMES.index("1/12")
FEEDBACK_CODE = CODE_NAMES.index("1/8")

# (shift, mask) of what the receiver's kernel reads for itself.
LEAD_FIELD = (0, 2**_LEAD_BITS - 1)
MODE_FIELD, MODULATION_FIELD, CODE_FIELD, LENGTH_FIELD = _FIELDS[DataHeader][4:8]


def pack(header: DataHeader | FeedbackHeader) -> bytes:
    kind = type(header)
    if any(map(operator.rshift, header, _WIDTHS[kind])):
        for name, value, width in zip(header._fields, header, _WIDTHS[kind], strict=True):
            if value >> width:
                raise ValueError(
                    f"the header's {name} must be from 0 to {2**width - 1}, not {value}"
                )
    word = sum(map(operator.lshift, header, _SHIFTS[kind]), _LEADS[kind])
    return word.to_bytes(_OCTETS[kind], "little")


def unpack(kind: type[Header], octets: bytes) -> Header:
    word = int.from_bytes(octets, "little")
    return kind._make([word >> shift & mask for shift, mask in _FIELDS[kind]])


def to_level(decibels: float) -> int:
    """A measurement in seven bits, in half decibels."""
    return round(2 * (min(HIGHEST_DB, max(LOWEST_DB, decibels)) - LOWEST_DB))


def from_level(level: int) -> float:
    return LOWEST_DB + level / 2
