"""Feedback, at both ends: what a receiver says, and what a sender makes of it."""

from typing import NamedTuple

from cogradio.engine.vocabulary import FrameResult, Measurements, Outcome
from cogradio.flowgraphs.modem.formats import BEAMFORMING, MODES, SISO, STBC, VBLAST
from cogradio.flowgraphs.modem.header import (
    ACK_BITS,
    FRAME_IDS,
    FeedbackHeader,
    from_level,
    to_level,
)
from cogradio.flowgraphs.modem.receiver import DataFrame

PATIENCE_SLOTS = (
    3  # a frame whose feedback was lost may still be acknowledged by so many later ones
)


class Acknowledger:
    """Remembers which recent frames from each sender passed their CRC."""

    def __init__(self) -> None:
        self._recent: dict[int, tuple[int, int]] = {}  # by source: newest frame id, bitmap

    def answer(self, frame: DataFrame) -> FeedbackHeader:
        header, quality = frame.header, frame.quality
        newest, acks = self._recent.get(header.source, (0, 0))
        advance = (header.frame_id - newest) % FRAME_IDS or FRAME_IDS
        acks = (acks << advance | frame.intact) % 2**ACK_BITS
        self._recent[header.source] = header.frame_id, acks
        addressing = header.destination, header.source, header.frame_id, header.next_channel
        levels = map(to_level, quality[:-1])
        return FeedbackHeader._make((*addressing, acks, *levels, quality.beam, 0))


def measurements(feedback: FeedbackHeader, modes: tuple[int, ...]) -> Measurements:
    single = feedback.single_snr
    levels = {
        SISO: single,
        BEAMFORMING: single,
        STBC: feedback.stbc_snr,
        VBLAST: feedback.vblast_snr,
    }
    return Measurements(
        snr_db=from_level(feedback.snr),
        eigen_spread_db=from_level(feedback.eigen_spread) if VBLAST in modes else None,
        effective_snr_db={MODES[mode]: from_level(levels[mode]) for mode in modes},
    )


class SentFrame(NamedTuple):
    slot: int
    time_s: float
    frame_id: int
    channel: int
    method: int
    payload_bytes: int

    def result(self, outcome: Outcome, measured: Measurements = Measurements()) -> FrameResult:  # noqa: B008
        return FrameResult(*self, outcome, measured)


class Ledger:
    """The frames that await feedback, oldest first."""

    def __init__(self) -> None:
        self._waiting: list[
            tuple[SentFrame, int]
        ] = []  # each with the slot count at which it expires
        self._slots = 0

    def enter(self, frame: SentFrame) -> None:
        self._waiting.append((frame, self._slots + PATIENCE_SLOTS))

    def acknowledge(self, feedback: FeedbackHeader, measured: Measurements) -> list[FrameResult]:
        """Settle the frame that the feedback is about, and the earlier ones in its bitmap.

        The bitmap cannot tell a failed CRC from a frame never heard, so an earlier frame that it
        does not acknowledge is a timeout.
        """
        results, later = [], []
        for frame, deadline in self._waiting:
            age = (feedback.frame_id - frame.frame_id) % FRAME_IDS
            if age >= ACK_BITS:
                later.append((frame, deadline))
            elif age == 0:
                results.append(frame.result("ack" if feedback.acks & 1 else "nack", measured))
            else:
                results.append(frame.result("ack" if feedback.acks >> age & 1 else "timeout"))
        self._waiting = later
        return results

    def end_slot(self) -> list[FrameResult]:
        """The frames that have waited long enough."""
        self._slots += 1
        overdue = [
            frame.result("timeout") for frame, deadline in self._waiting if deadline < self._slots
        ]
        del self._waiting[: len(overdue)]
        return overdue

    def give_up(self) -> list[FrameResult]:
        waiting, self._waiting = self._waiting, []
        return [frame.result("timeout") for frame, _ in waiting]
