"""The bridge's slots. Each grant lets one frame through, whose outcome follows when it may.

A slot ends as its frame leaves, so the modem never waits for feedback. If no frame comes, the slot
ends unused, which keeps the daemon's decisions fresh and shows it that the flowgraph is alive.
"""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import Any, NamedTuple

from cogradio.engine.vocabulary import (
    Capabilities,
    FrameResult,
    Grant,
    Measurements,
    Outcome,
    Report,
)
from cogradio.flowgraphs.mac.deadline import DaemonDeadline

MOST_WAITING = 4096  # frames without a decision
MOST_OPEN = 4096  # frames without an outcome; the engine remembers no more decisions than that
_IDLE_S = 0.05
_SETTLING_S = 2.0  # a daemon waits 3 s for its answer
_UNMEASURED = Measurements()


class GateSettings(NamedTuple):
    """Sets the timeouts, frame numbering and pacing of the bridge's slots."""

    timeout_s: float  # for feedback
    max_wait_s: float  # for a decision
    frame_ids: int  # they count up to this, and begin again
    self_paced: bool  # decide unasked, whenever no frame awaits feedback


class FrameGrant(NamedTuple):
    """Permits one frame to be sent, and gives its id, method and transmit power."""

    frame_id: int
    method: int
    power_db: float


class _Waiting(NamedTuple):
    frame: Any
    octets: int
    since_s: float


class _Open(NamedTuple):
    slot: int
    sent_s: float
    method: int
    octets: int
    measured: Measurements


class Gate:
    """Any thread may call it. `release` and `drop` are handed back the frames that were offered."""

    def __init__(
        self,
        capabilities: Capabilities,
        rules: GateSettings,
        release: Callable[[Any, FrameGrant], None],
        drop: Callable[[Any], None],
        report: Callable[[Report], None],
    ) -> None:
        self.capabilities = capabilities
        self._rules = rules
        self._release = release
        self._drop = drop
        self._report = report
        self._grants: deque[Grant] = deque()
        self._waiting: deque[_Waiting] = deque()
        self._open = OrderedDict[int, _Open]()  # by frame id, oldest first
        self._results: list[FrameResult] = []
        self._measured = _UNMEASURED  # for the next frame
        self._origin_s = time.monotonic()
        self._slot_start_s = 0.0
        self._next_id = 0
        self._hushed = 0  # so many of the oldest grants
        self._is_closed = False
        self._deadline = DaemonDeadline()
        self._lock = threading.Condition()

    @property
    def time_s(self) -> float:
        return time.monotonic() - self._origin_s

    def offer(self, frame: Any, octets: int) -> None:
        with self._lock:
            self._waiting.append(_Waiting(frame, octets, self.time_s))
            self._advance()

    def withdraw(self) -> list[Any]:
        """Take back the frames that still wait."""
        with self._lock:
            waiting = self._waiting
            self._waiting = deque()
            return [each.frame for each in waiting]

    def conclude(self, frame_id: int | None, outcome: Outcome, measured: Measurements) -> bool:
        """Of that frame, or else of the oldest. False if no such frame awaits feedback."""
        with self._lock:
            frame_id = next(iter(self._open), -1) if frame_id is None else frame_id
            if frame_id not in self._open:
                return False
            self._close(frame_id, outcome, measured)
            self._lock.notify()
            self._advance()
            return True

    def measure(self, measured: Measurements) -> None:
        """A reading of no frame in particular goes with the one on the air, or with the next."""
        with self._lock:
            if self._open:
                newest = next(reversed(self._open))
                self._open[newest] = self._open[newest]._replace(measured=measured)
            else:
                self._measured = measured

    def resume(self) -> None:
        self._slot_start_s = self.time_s

    def heartbeat(self) -> None:
        self._deadline.renew()

    def submit(self, grant: Grant) -> None:
        self._deadline.renew()
        with self._lock:
            self._grants.append(grant)

    def step(self) -> bool:
        with self._lock:
            self._advance()
        return False

    def hush(self) -> None:
        with self._lock:
            self._hushed = len(self._grants)

    def settle(self) -> tuple[FrameResult, ...]:
        """A frame that is not yet overdue at the end has no outcome: it may well have arrived."""
        with self._lock:
            timeout_s = min(self._rules.timeout_s, _SETTLING_S)
            self._lock.wait_for(lambda: self._is_closed or not self._open, timeout_s)
            self._expire(self.time_s)
            self._open.clear()
            return self._take_results()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._lock.notify()

    def _advance(self) -> None:
        if self._is_closed:
            return
        now_s = self.time_s
        self._expire(now_s)
        while self._grants:
            grant = self._grants[0]
            # The bridge cannot sense, and a muted daemon's grants demand that it does.
            is_allowed = not (self._hushed or grant.sensed)
            is_live = now_s <= grant.expires_s and self._deadline.remaining_s > 0
            has_frame = self._waiting or (self._rules.self_paced and not self._open)
            is_used = bool(is_allowed and is_live and has_frame)
            if is_live and not is_used and now_s < self._slot_start_s + _IDLE_S:
                break
            self._grants.popleft()
            self._hushed = max(self._hushed - 1, 0)
            if is_used:
                self._send(grant, now_s)
            start_s = self._slot_start_s
            self._slot_start_s = now_s
            used = grant.choices[0] if is_used else None
            self._report(
                Report(grant.slot, start_s, now_s - start_s, (), used, self._take_results())
            )

    def _send(self, grant: Grant, now_s: float) -> None:
        frame, octets, _ = self._waiting.popleft() if self._waiting else (None, 0, 0)
        frame_id = self._next_id
        self._next_id = (self._next_id + 1) % self._rules.frame_ids
        if frame_id in self._open:
            self._close(frame_id, "timeout")
        method = grant.choices[0].method
        measured = self._measured
        self._measured = _UNMEASURED
        self._open[frame_id] = _Open(grant.slot, now_s, method, octets, measured)
        self._release(frame, FrameGrant(frame_id, method, grant.power_db))

    def _expire(self, now_s: float) -> None:
        waiting = self._waiting
        rules = self._rules
        while waiting and (
            len(waiting) > MOST_WAITING or waiting[0].since_s + rules.max_wait_s < now_s
        ):
            self._drop(waiting.popleft().frame)
        while self._open:
            frame_id, oldest = next(iter(self._open.items()))
            if len(self._open) < MOST_OPEN and now_s < oldest.sent_s + rules.timeout_s:
                break
            self._close(frame_id, "timeout")

    def _close(self, frame_id: int, outcome: Outcome, own: Measurements = _UNMEASURED) -> None:
        slot, sent_s, method, octets, measured = self._open.pop(frame_id)
        measured = measured if own == _UNMEASURED else own
        self._results.append(
            FrameResult(slot, sent_s, frame_id, 0, method, octets, outcome, measured)
        )

    def _take_results(self) -> tuple[FrameResult, ...]:
        results = self._results
        self._results = []
        return tuple(results)
