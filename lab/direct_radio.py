"""The whole radio in the caller's thread: the same nodes and device, with no scheduler or socket."""

from collections import deque

from cogradio.engine.vocabulary import FrameResult, Grant, Report
from cogradio.flowgraphs.node.device import Order
from cogradio.flowgraphs.settings import RadioSetup
from cogradio.flowgraphs.station import Station


class DirectRadio:
    start_s = 0.0

    def __init__(self, setup: RadioSetup) -> None:
        self._orders: deque[Order] = deque()
        self._reports: deque[Report] = deque()
        self.station = Station(setup, self._reports.append)
        self.capabilities = self.station.capabilities
        for node in self.station.nodes:
            node.order = self._orders.append

    def submit(self, grant: Grant) -> None:
        self.station.submit(grant)

    def next_report(self) -> Report:
        while not self._reports:
            if delivery := self.station.device.obey(self._orders.popleft()):
                node, samples = delivery
                self.station.nodes[node].hear(list(samples))
        return self._reports.popleft()

    def settle(self) -> tuple[FrameResult, ...]:
        return self.station.settle()
