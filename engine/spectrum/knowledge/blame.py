"""Whether a lost frame is its method's fault, or a primary user's.

A frame is suspect if its channel was probably busy when sensed, or read busy in the next slot.
To excuse every suspect loss would flatter the methods wherever primary users do no harm, so it is
excused only while such frames fail over twice as often as clear ones: then most are not the
method's doing.
"""

from collections.abc import Iterable, Mapping

from msgspec import structs

from cogradio.engine.vocabulary import FrameResult, Report

_CLEAR, _MISSED, _INTERRUPTED = range(3)
_UNKNOWN = -1, _CLEAR
_MEMORY = 200  # frames of each kind
_LEAST_FRAMES = 10
_LONGEST_WAIT = 256  # slots; a later result is taken as it comes


class Blame:
    """Decides whether a lost frame counts against its method or was due to a primary user."""

    def __init__(self) -> None:
        self._kinds: dict[int, tuple[int, int]] = {}  # by slot: a frame's channel, and its kind
        self._frames, self._losses = [0] * 3, [0.1] * 3  # by kind: a count, and a running mean
        # The newest slot's results, whose kind the next reading will tell.
        self._held: list[FrameResult] = []
        self._passed_on: list[FrameResult] = []

    @property
    def clear_loss_rate(self) -> float:
        return self._losses[_CLEAR]

    def vet(self, report: Report, beliefs: Mapping[int, float]) -> list[FrameResult]:
        """The results to learn from now, with excused losses as faults.

        `beliefs` is P(idle) of the channels just sensed. A loss may be held for one more reading.
        """
        slot = report.slot
        kinds = self._kinds
        kinds.pop(slot - _LONGEST_WAIT, None)
        channel, kind = kinds.get(slot - 1, _UNKNOWN)
        if kind == _CLEAR and beliefs.get(channel, 1.0) < 0.5:
            kinds[slot - 1] = channel, _INTERRUPTED
        is_missed = report.used is not None and beliefs.get(report.used.channel, 1.0) < 0.5
        if report.used is not None:
            kinds[slot] = report.used.channel, _MISSED if is_missed else _CLEAR
        vetted = self.release(())
        for result in report.results:
            if result.slot < slot:
                vetted.append(self._judge(result))
            elif result.outcome != "ack" and (is_missed or self._harms(_INTERRUPTED)):
                self._held.append(result)
            else:
                self._passed_on.append(result)
                vetted.append(result)
        return vetted

    def release(self, results: Iterable[FrameResult]) -> list[FrameResult]:
        """The last slot's held losses, and these results."""
        for result in self._passed_on:
            self._judge(result)
        due = (*self._held, *results)
        self._held = []
        self._passed_on = []
        return list(map(self._judge, due))

    def _judge(self, result: FrameResult) -> FrameResult:
        if result.outcome == "fault":
            return result
        (_, kind) = self._kinds.get(result.slot, _UNKNOWN)
        is_lost = result.outcome != "ack"
        self._frames[kind] = min(self._frames[kind] + 1, _MEMORY)
        self._losses[kind] += (is_lost - self._losses[kind]) / (self._frames[kind] + 1)
        return structs.replace(result, outcome="fault") if is_lost and self._harms(kind) else result

    def _harms(self, kind: int) -> bool:
        frames = min(self._frames[kind], self._frames[_CLEAR])
        return frames >= _LEAST_FRAMES and (
            self._losses[kind] > 2 * self._losses[_CLEAR] + 1 / frames**0.5
        )
