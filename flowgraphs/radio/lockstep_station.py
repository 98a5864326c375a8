"""A device and its nodes, put together from a setup."""

import math
from collections import deque
from collections.abc import Callable

from msgspec import structs

from cogradio.engine.vocabulary import FrameResult, Grant, Report
from cogradio.flowgraphs.devices.clock import SampleClock, WallClock
from cogradio.flowgraphs.mac.deadline import SILENCE_S, DaemonDeadline
from cogradio.flowgraphs.mac.lockstep.device import TURN_SAMPLES, Order, SimulatedDevice
from cogradio.flowgraphs.mac.lockstep.node import Node
from cogradio.flowgraphs.mac.lockstep.open_loop import OpenLoopNode
from cogradio.flowgraphs.radio.setup import RadioSetup
from cogradio.flowgraphs.sim.file_device import FileDevice
from cogradio.flowgraphs.sim.loopback import Loopback
from cogradio.flowgraphs.sim.reporting import FaultyReporting

_NEAR_ADDRESS = 1
_FAR_ADDRESS = 2


class LockstepStation:
    """A `loopback` or `file` radio, which runs one grant's slot at a time."""

    def __init__(self, setup: RadioSetup, report: Callable[[Report], None]) -> None:
        self.capabilities = setup.capabilities
        self.clock = (
            WallClock(setup.device.sample_rate, setup.profile.buffer_s)
            if setup.realtime
            else SampleClock()
        )
        self.device: SimulatedDevice
        self.nodes: list[Node]
        if setup.profile.traits.uses_recordings:
            self.device = FileDevice(setup.device, self.clock, setup.source, setup.sink)
            self.nodes = [
                OpenLoopNode(
                    setup.mac,
                    self.clock,
                    _NEAR_ADDRESS,
                    _FAR_ADDRESS,
                    reads=setup.source is not None,
                    writes=setup.sink is not None,
                )
            ]
        else:
            near, far = setup.device.antennas
            self.device = Loopback(setup.sim, self.clock, setup.sink)
            self.nodes = [
                Node(setup.mac, self.clock, _NEAR_ADDRESS, _FAR_ADDRESS, (near, near)),
                Node(setup.mac, self.clock, _FAR_ADDRESS, _NEAR_ADDRESS, (far, far)),
            ]
        self._orders: deque[Order] = deque()
        for node in self.nodes:
            node.order = self._orders.append
        self._reporting = FaultyReporting(setup.scenario, setup.seed)
        self.nodes[0].report = self._end_slot
        self._report = report
        self._waiting: deque[Grant] = deque()
        self._is_in_slot = False
        self._slot_s = min(TURN_SAMPLES / setup.device.sample_rate, SILENCE_S / 2)
        self._deadline = DaemonDeadline() if setup.realtime else None

    @property
    def time_s(self) -> float:
        return self.nodes[0].time_s

    def resume(self) -> None:
        """A new session begins."""
        self.clock.resume()

    def set_channels(self, setup: RadioSetup) -> None:
        """Between slots."""
        assert isinstance(self.device, Loopback)  # a recording's channel cannot change
        self.device.set_channels(setup.sim)
        for node in self.nodes:
            node.set_channels(setup.mac)
        self.capabilities = structs.replace(self.capabilities, channels_hz=setup.device.channels_hz)

    def hush(self) -> None:
        self._waiting = deque(Grant.silent(each.slot, each.expires_s) for each in self._waiting)

    def heartbeat(self) -> None:
        if self._deadline:
            self._deadline.renew()

    def submit(self, grant: Grant) -> None:
        self.heartbeat()
        self._waiting.append(grant)

    def step(self) -> bool:
        """Begin a slot, or carry out the oldest order by plain calls; False if neither is due."""
        if self._waiting and not self._is_in_slot:
            self._begin_slot(self._waiting.popleft())
        elif not self._orders:
            return False
        elif delivery := self.device.obey(self._orders.popleft()):
            node, samples = delivery
            self.nodes[node].hear(list(samples))
        return True

    def close(self) -> None:
        """Nothing runs between calls."""

    def settle(self) -> tuple[FrameResult, ...]:
        return (*self._reporting.release(), *self.nodes[0].settle())

    def _begin_slot(self, grant: Grant) -> None:
        if self._deadline and self._deadline.remaining_s < self._slot_s:
            grant = structs.replace(grant, expires_s=-math.inf)
        self._is_in_slot = True
        for far in self.nodes[1:]:
            far.renew_lease(grant)
        self.nodes[0].submit(grant)

    def _end_slot(self, bare: Report) -> None:
        report = structs.replace(
            bare,
            results=self._reporting.end_slot(bare.results),
            truth=self.device.truth(),
            last=self.device.exhausted,
        )
        self._is_in_slot = False
        self._report(report)
