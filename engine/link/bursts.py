"""A slot's frames, taken together: they met one channel, so they are one event and not many."""

from collections import OrderedDict
from typing import NamedTuple

from cogradio.engine.vocabulary import FrameResult, Measurements

UNMEASURED = Measurements()
_MOST_SLOTS = 4096  # awaiting results; twice the longest delay that a scenario can have


class Burst(NamedTuple):
    slot: int
    channel: int
    method: int
    power_db: float
    context: Measurements  # what the choice was made on, at full power
    measured: Measurements  # by the far end, at full power
    passed: float  # the share of the frames
    timed_out: bool  # all of them
    weight: float  # 1, or their share of the slot's frames if others were reported earlier


class Decision:
    """One channel's part in a grant, and the results that have come of it."""

    __slots__ = ("asked", "channel", "context", "frames", "method", "power_db")

    def __init__(self, channel: int, method: int, power_db: float, context: Measurements) -> None:
        self.asked = self.channel = channel  # its number in the grant, and its number now
        self.method, self.power_db, self.context = method, power_db, context
        self.frames = 0

    def burst(self, results: list[FrameResult]) -> Burst:
        """Of results that have been counted in `frames`."""
        measured, acks, timeouts = UNMEASURED, 0, 0
        for result in results:
            acks += result.outcome == "ack"
            timeouts += result.outcome == "timeout"
            if measured is UNMEASURED and result.measurements != UNMEASURED:
                measured = shifted(result.measurements, -self.power_db)
        count = len(results)
        sent = result.slot, self.channel, result.method, self.power_db, self.context
        return Burst(*sent, measured, acks / count, timeouts == count, count / self.frames)


class Flight:
    """The latest slots' decisions. A radio never says which result is a slot's last, so each is
    kept until it is too old to have more."""

    def __init__(self) -> None:
        self.decisions: OrderedDict[int, list[Decision]] = OrderedDict()
        self.unsettled: dict[int, int] = {}  # by slot, the methods that have no outcome yet

    def enter(self, slot: int, decisions: list[Decision]) -> None:
        self.decisions[slot], self.unsettled[slot] = decisions, decisions[0].method
        if len(self.decisions) > _MOST_SLOTS:
            self.unsettled.pop(self.decisions.popitem(last=False)[0], None)

    def drop(self, slot: int) -> None:
        self.decisions.pop(slot, None)
        self.unsettled.pop(slot, None)


def shifted(measured: Measurements, gain_db: float) -> Measurements:
    """As they would be with so much more transmit power."""
    if not gain_db:
        return measured
    return Measurements(
        None if measured.snr_db is None else measured.snr_db + gain_db,
        measured.eigen_spread_db,
        {mode: snr_db + gain_db for mode, snr_db in measured.effective_snr_db.items()},
    )
