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
_MEMORY = 200  # frames of each kind
_LEAST_FRAMES = 10
_LONGEST_WAIT = 256  # slots; a later result is taken as it comes


class Blame:
    def __init__(self) -> None:
        self._kinds: dict[int, tuple[int, int]] = {}  # by slot: a frame's channel, and its kind
        self._frames, self._losses = [0] * 3, [0.1] * 3  # by kind: a count, and a running mean
        self._newest: list[tuple[FrameResult, bool]] = []  # and whether it has been passed on

    @property
    def clear_loss_rate(self) -> float:
        return self._losses[_CLEAR]

    def vet(self, report: Report, beliefs: Mapping[int, float]) -> list[FrameResult]:
        """The results to learn from now, with excused losses as faults.

        `beliefs` is P(idle) of the channels just sensed. A loss may be held for one more reading.
        """
        self._kinds.pop(report.slot - _LONGEST_WAIT, None)
        channel, kind = self._kinds.get(report.slot - 1, (-1, _CLEAR))
        if kind == _CLEAR and beliefs.get(channel, 1.0) < 0.5:
            self._kinds[report.slot - 1] = channel, _INTERRUPTED
        if report.used is not None:
            channel = report.used.channel
            self._kinds[report.slot] = channel, _MISSED if beliefs.get(channel, 1) < 0.5 else _CLEAR
        vetted = self.release(result for result in report.results if result.slot < report.slot)
        for result in report.results:
            if result.slot >= report.slot:
                waits = result.outcome != "ack" and (
                    self._harms(_INTERRUPTED) or self._kinds.get(result.slot, (0, 0))[1] == _MISSED
                )
                self._newest.append((result, not waits))
                vetted += [] if waits else [result]
        return vetted

    def release(self, results: Iterable[FrameResult]) -> list[FrameResult]:
        """Judge what was held, and these results of earlier slots."""
        due, self._newest = [*self._newest, *((result, False) for result in results)], []
        verdicts = [(self._judge(result), is_passed_on) for result, is_passed_on in due]
        return [verdict for verdict, is_passed_on in verdicts if not is_passed_on]

    def _judge(self, result: FrameResult) -> FrameResult:
        _, kind = self._kinds.get(result.slot, (0, _CLEAR))
        if result.outcome == "fault":
            return result
        is_lost = result.outcome != "ack"
        self._frames[kind] = min(self._frames[kind] + 1, _MEMORY)
        self._losses[kind] += (is_lost - self._losses[kind]) / (self._frames[kind] + 1)
        return structs.replace(result, outcome="fault") if is_lost and self._harms(kind) else result

    def _harms(self, kind: int) -> bool:
        frames = min(self._frames[kind], self._frames[_CLEAR])
        return frames >= _LEAST_FRAMES and (
            self._losses[kind] > 2 * self._losses[_CLEAR] + 1 / frames**0.5
        )
