"""The whole radio in the caller's thread: the same nodes and air, with no scheduler or socket."""

from collections import deque

from cogradio.engine.vocabulary import FrameResult, Grant, Report
from cogradio.flowgraphs.radio.lockstep_station import LockstepStation
from cogradio.flowgraphs.radio.setup import RadioSetup


class DirectRadio:
    """Runs a simulated radio in the caller's thread, with no GNU Radio scheduler or socket."""

    start_s = 0.0

    def __init__(self, setup: RadioSetup) -> None:
        self._reports: deque[Report] = deque()
        self.station = LockstepStation(setup, self._reports.append)
        self.capabilities = self.station.capabilities

    def submit(self, grant: Grant) -> None:
        self.station.submit(grant)

    def next_report(self) -> Report:
        while not self._reports and self.station.step():
            pass
        return self._reports.popleft()

    def settle(self) -> tuple[FrameResult, ...]:
        return self.station.settle()
