"""Where the socket's thread leaves grants for the node's, and how long the last one is good for."""

import threading
from collections import deque
from collections.abc import Callable

from cogradio.engine.vocabulary import Grant, Report
from cogradio.flowgraphs.mac.deadline import DaemonDeadline
from cogradio.flowgraphs.mac.feedback import unsent
from cogradio.flowgraphs.mac.lockstep.node import LEASE_S

_LOCKSTEP_S = 0.2  # how long a simulated air stands still for a daemon


class GrantQueue:
    """Passes grants from the socket's thread to the node's, and reports those that expire."""

    def __init__(self, report: Callable[[Report], None], waits: bool) -> None:
        self.report = report
        self.deadline = DaemonDeadline()
        self._grants: deque[Grant] = deque()
        self._arrival = threading.Condition()
        self._waits = waits
        self._last: Grant | None = None
        self._lease_s = 0.0
        self._is_attended = False

    def submit(self, grant: Grant) -> None:
        self.deadline.renew()
        with self._arrival:
            self._grants.append(grant)
            self._is_attended = True
            self._arrival.notify()

    def hush(self) -> None:
        """Nothing more is sent, on the lease or on the grants that wait."""
        with self._arrival:
            self._grants = deque(Grant.silent(each.slot, each.expires_s) for each in self._grants)
            self._last = None

    def peek(self) -> Grant | None:
        with self._arrival:
            if self._waits and self._is_attended:
                self._is_attended = self._arrival.wait_for(lambda: bool(self._grants), _LOCKSTEP_S)
            return self._grants[0] if self._grants else None

    def take(self, time_s: float) -> Grant | None:
        """The grant for a slot that begins now. Expired ones are reported as faults on the way."""
        while grant := self.peek():
            with self._arrival:
                grant = self._grants.popleft()  # it may have been hushed since
                if time_s <= grant.expires_s:
                    self._last = grant
                    self._lease_s = time_s + LEASE_S
                    return grant
            self.report(Report(grant.slot, time_s, 0.0, results=(unsent(grant, time_s),)))
        return None

    def lease(self, time_s: float) -> Grant | None:
        """The last grant, for as long as control frames may still go out on its terms."""
        if time_s >= self._lease_s:
            self._last = None
        return self._last
