"""A device and its nodes, put together from a setup."""

from collections import deque
from collections.abc import Callable

from msgspec import structs

from cogradio.engine.vocabulary import FrameResult, Grant, Report
from cogradio.flowgraphs.air.loopback import Loopback
from cogradio.flowgraphs.air.reporting import FaultyReporting
from cogradio.flowgraphs.file_device import FileDevice
from cogradio.flowgraphs.node.clock import SampleClock, WallClock
from cogradio.flowgraphs.node.device import Order, SimulatedDevice
from cogradio.flowgraphs.node.node import Node
from cogradio.flowgraphs.node.open_loop import OpenLoopNode
from cogradio.flowgraphs.settings import RadioSetup

_NEAR_ADDRESS, _FAR_ADDRESS = 1, 2


class Station:
    def __init__(self, setup: RadioSetup, report: Callable[[Report], None]) -> None:
        self.capabilities = setup.capabilities
        self.clock = (
            WallClock(setup.sample_rate, setup.profile.buffer_s)
            if setup.realtime
            else SampleClock()
        )
        self.device: SimulatedDevice
        self.nodes: list[Node]
        if setup.profile.driver == "file":
            self.device = FileDevice(setup, self.clock)
            self.nodes = [OpenLoopNode(setup, self.clock, _NEAR_ADDRESS, _FAR_ADDRESS)]
        else:
            near, far = setup.antennas
            self.device = Loopback(setup, self.clock)
            self.nodes = [
                Node(setup, self.clock, _NEAR_ADDRESS, _FAR_ADDRESS, (near, near)),
                Node(setup, self.clock, _FAR_ADDRESS, _NEAR_ADDRESS, (far, far)),
            ]
        self._orders: deque[Order] = deque()
        for node in self.nodes:
            node.order = self._orders.append
        self._reporting = FaultyReporting(setup.scenario, setup.seed)
        self.nodes[0].report = lambda bare: report(
            structs.replace(
                bare,
                results=self._reporting.end_slot(bare.results),
                truth=self.device.truth(),
                last=self.device.exhausted,
            )
        )

    @property
    def time_s(self) -> float:
        return self.nodes[0].time_s

    def resume(self) -> None:
        """A new session begins."""
        self.clock.resume()

    def set_channels(self, setup: RadioSetup) -> None:
        """Between slots."""
        assert isinstance(self.device, Loopback)  # a recording's channel cannot change
        self.device.set_channels(setup)
        for node in self.nodes:
            node.set_channels(setup)
        self.capabilities = structs.replace(self.capabilities, channels_hz=setup.channels_hz)

    def hush(self) -> None:
        """Every grant has run before the next message is read, and nothing is sent unprompted."""

    def heartbeat(self) -> None:
        """It keeps no grant waiting, so it has no deadline to renew."""

    def submit(self, grant: Grant) -> None:
        for far in self.nodes[1:]:
            far.renew_lease(grant)
        self.nodes[0].submit(grant)

    def step(self) -> bool:
        """Carry out the oldest order by plain calls; False if there is none."""
        if not self._orders:
            return False
        if delivery := self.device.obey(self._orders.popleft()):
            listener, samples = delivery
            self.nodes[listener].hear(list(samples))
        return True

    def close(self) -> None:
        """Nothing runs between calls."""

    def settle(self) -> tuple[FrameResult, ...]:
        return (*self._reporting.release(), *self.nodes[0].settle())
