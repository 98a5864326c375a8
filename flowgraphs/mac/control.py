"""The body of the control frame that heads each burst: timing, feedback and backlog.

Its header gives the next slot's channel, the number of data frames that follow, and the last one's
id.
"""

import struct
from typing import NamedTuple

BLOCK_ACK_BITS = 64
SLOT_PARTS = 2**16 - 1  # the unit of `begins` and `ends`

_LAYOUT = struct.Struct("<BBHHB?HQ5sH")
BODY_OCTETS = _LAYOUT.size


class Control(NamedTuple):
    """Carries slot timing, backlog, ACKs and measurements at the head of each burst."""

    plan: int  # a digest of the channels and the slot's timing, which both nodes must share
    phase: int  # the slot's place in the round of meeting channels
    begins: int  # where the burst lies in its slot
    ends: int
    backlog: int  # frames that the sender would like to send
    heard: bool  # a follower has heard the leader in this slot
    frame_id: int  # the newest data frame that the sender knows of
    acks: int  # bit n: frame_id − n arrived
    levels: bytes  # the five measurements of a feedback header
    beam: int

    def pack(self) -> bytes:
        return _LAYOUT.pack(*self)

    @classmethod
    def unpack(cls, body: bytes) -> "Control | None":
        return cls._make(_LAYOUT.unpack(body)) if len(body) == _LAYOUT.size else None
