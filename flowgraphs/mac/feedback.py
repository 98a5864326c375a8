"""Feedback, at both ends: what a receiver says, and what a sender makes of it."""

from collections.abc import Iterable
from typing import NamedTuple

from cogradio.engine.vocabulary import FrameResult, Grant, Measurements, Outcome
from cogradio.flowgraphs.modem.formats import BEAMFORMING, MODES, SISO, STBC, VBLAST
from cogradio.flowgraphs.modem.header import (
    ACK_BITS,
    FRAME_IDS,
    FeedbackHeader,
    from_level,
    to_level,
)
from cogradio.flowgraphs.modem.receiver import DataFrame

TIMEOUT_SLOTS = 3  # in which later feedback may yet acknowledge a frame whose own was lost
# Places among the five measurements, which `Quality` and the header hold in the same order.
EFFECTIVE_SNR_OF_MODE = {SISO: 2, BEAMFORMING: 2, STBC: 3, VBLAST: 4}


class Acknowledger:
    """Remembers which recent frames from each sender passed their CRC."""

    def __init__(self) -> None:
        self._recent: dict[int, tuple[int, int]] = {}  # by source: newest frame id, bitmap

    def answer(self, frame: DataFrame) -> FeedbackHeader:
        header = frame.header
        quality = frame.quality
        newest, acks = self._recent.get(header.source, (0, 0))
        advance = (header.frame_id - newest) % FRAME_IDS or FRAME_IDS
        acks = (acks << advance | frame.intact) % 2**ACK_BITS
        self._recent[header.source] = header.frame_id, acks
        addressing = header.destination, header.source, header.frame_id, header.next_channel
        levels = map(to_level, quality[:-1])
        return FeedbackHeader._make((*addressing, acks, *levels, quality.beam, 0))


def measurements(fed_back: Iterable[int], modes: tuple[int, ...]) -> Measurements:
    levels = [from_level(level) for level in fed_back]
    return Measurements(
        snr_db=levels[0],
        eigen_spread_db=levels[1] if VBLAST in modes else None,
        effective_snr_db={MODES[mode]: levels[EFFECTIVE_SNR_OF_MODE[mode]] for mode in modes},
    )


class SentFrame(NamedTuple):
    """Remembers a transmitted frame until its outcome is known."""

    slot: int
    time_s: float
    frame_id: int
    channel: int
    method: int
    payload_bytes: int

    def result(self, outcome: Outcome, measured: Measurements = Measurements()) -> FrameResult:  # noqa: B008
        return FrameResult(*self, outcome, measured)


def unsent(grant: Grant, time_s: float, frame_id: int = 0) -> FrameResult:
    """The fault that stands for a grant which came too late to be followed."""
    wanted = grant.choices[0]
    return SentFrame(grant.slot, time_s, frame_id, wanted.channel, wanted.method, 0).result("fault")


class AckTracker:
    """The frames that await feedback, oldest first."""

    def __init__(self, ack_bits: int = ACK_BITS, timeout_slots: int = TIMEOUT_SLOTS) -> None:
        self._ack_bits = ack_bits
        self._timeout_slots = timeout_slots
        self._waiting: list[tuple[SentFrame, int]] = []  # with the slot count at which each expires
        self._slots = 0

    def __len__(self) -> int:
        return len(self._waiting)

    def enter(self, frame: SentFrame) -> None:
        self._waiting.append((frame, self._slots + self._timeout_slots))

    def acknowledge(self, frame_id: int, acks: int, measured: Measurements) -> list[FrameResult]:
        """Settle the frame that the feedback is about, and the earlier ones in its bitmap.

        The bitmap cannot tell a failed CRC from a frame never heard, so a frame of an earlier slot
        that it does not acknowledge is a timeout.
        """
        results = []
        later = []
        heard_slot = None
        for frame, deadline in reversed(self._waiting):
            age = (frame_id - frame.frame_id) % FRAME_IDS
            if age >= self._ack_bits:
                later.append((frame, deadline))
            elif age == 0:
                heard_slot = frame.slot
                results.append(frame.result("ack" if acks & 1 else "nack", measured))
            else:
                failure: Outcome = "nack" if frame.slot == heard_slot else "timeout"
                results.append(frame.result("ack" if acks >> age & 1 else failure))
        self._waiting = later[::-1]
        return results[::-1]

    def end_slot(self) -> list[FrameResult]:
        """The frames that have waited long enough."""
        self._slots += 1
        if not self._waiting:
            return []
        overdue = [
            frame.result("timeout") for frame, deadline in self._waiting if deadline < self._slots
        ]
        del self._waiting[: len(overdue)]
        return overdue

    def give_up(self) -> list[FrameResult]:
        waiting = self._waiting
        self._waiting = []
        return [frame.result("timeout") for frame, _ in waiting]
