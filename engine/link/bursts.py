"""A slot's frames, taken together: they met one channel, so they are one event and not many."""

from collections import deque
from typing import Any

from msgspec import Struct

from cogradio.engine.vocabulary import FrameResult, Measurements

UNMEASURED = Measurements()
_MOST_SLOTS = 4096  # awaiting results; twice the longest delay that a scenario can have
_STRAGGLING_SLOTS = 128  # by which a slot's other results may follow its first


class SlotOutcome(Struct, frozen=True, gc=False):
    """Combines the results of one slot's frames into a single observation to learn from."""

    slot: int
    channel: int
    method: int
    power_db: float
    context: Measurements  # what the choice was made on, at full power
    measured: Measurements  # by the far end, at full power
    passed: float  # the share of the frames
    timed_out: bool  # all of them
    weight: float  # 1, or their share of the slot's frames if others were reported earlier
    note: Any  # the `Situation.note` of its decision, which may have been another policy's
    frames: int = 1


class Decision(Struct, eq=False, gc=False):
    """One channel's part in a grant, and how many results have come of it."""

    asked: int  # the channel's number in the grant
    channel: int  # and its number now
    method: int
    power_db: float
    context: Measurements
    policy: Any  # that made it
    note: Any = None
    frames: int = 0

    def burst(self, results: list[FrameResult]) -> SlotOutcome:
        """Of results that have been counted in `frames`."""
        measured = UNMEASURED
        acks = 0
        timeouts = 0
        for result in results:
            acks += result.outcome == "ack"
            timeouts += result.outcome == "timeout"
            if measured is UNMEASURED and result.measurements != UNMEASURED:
                measured = result.measurements
        if self.power_db and measured is not UNMEASURED:
            measured = shifted(measured, -self.power_db)
        count = len(results)
        return SlotOutcome(
            result.slot, self.channel, result.method, self.power_db, self.context, measured,
            acks / count, timeouts == count, count / self.frames, self.note, count,
        )  # fmt: skip


class Flight:
    """The latest slots' decisions. A radio never says which result is a slot's last, so each is
    kept until it is too old to have more."""

    def __init__(self) -> None:
        self.decisions: dict[int, list[Decision]] = {}
        self.unsettled: dict[int, int] = {}  # by slot, the methods that have no outcome yet
        self._settled: deque[int] = deque()

    def enter(self, slot: int, decisions: list[Decision]) -> None:
        self.decisions[slot], self.unsettled[slot] = decisions, decisions[0].method
        if len(self.unsettled) > 1 and (oldest := next(iter(self.unsettled))) < slot - _MOST_SLOTS:
            self.drop(oldest)

    def settle(self, slot: int) -> Decision | None:
        """The decision that a result belongs to, if it is still known."""
        if self.unsettled.pop(slot, None) is not None:
            self._settled.append(slot)
            if len(self._settled) > _STRAGGLING_SLOTS:
                self.decisions.pop(self._settled.popleft(), None)
        decisions = self.decisions.get(slot)
        return decisions[0] if decisions else None

    def drop(self, slot: int) -> None:
        self.decisions.pop(slot, None)
        self.unsettled.pop(slot, None)


def shifted(measured: Measurements, gain_db: float) -> Measurements:
    """As they would be with so much more transmit power."""
    return Measurements(
        None if measured.snr_db is None else measured.snr_db + gain_db,
        measured.eigen_spread_db,
        {mode: snr_db + gain_db for mode, snr_db in measured.effective_snr_db.items()},
    )
