"""A transceiver and its one node, which has a thread of its own for as long as the radio lives."""

import contextlib
import threading
from collections.abc import Callable
from concurrent import futures

from msgspec import structs

from cogradio.engine.errors import RadioError
from cogradio.engine.vocabulary import FrameResult, Grant, Report
from cogradio.flowgraphs.devices.drivers.opening import open_transceiver
from cogradio.flowgraphs.devices.guard import TransmitGuard
from cogradio.flowgraphs.host.call_queue import CallQueue, Result
from cogradio.flowgraphs.mac.grant_queue import GrantQueue
from cogradio.flowgraphs.mac.monitor import Monitor
from cogradio.flowgraphs.mac.node import PeerNode
from cogradio.flowgraphs.mac.receive_chain import Closing, ReceiveChain
from cogradio.flowgraphs.mac.traffic import Traffic
from cogradio.flowgraphs.radio.setup import RadioSetup
from cogradio.flowgraphs.sim.shared_air import SharedAir


class PeerStation:
    """Opens a transceiver, and runs its peer or receive-only node on a thread of its own."""

    def __init__(self, setup: RadioSetup, report: Callable[[Report], None]) -> None:
        self.capabilities = setup.capabilities
        self._grants = GrantQueue(report, waits=not setup.realtime)
        self._closing = threading.Event()
        self._failure: BaseException | None = None
        self._calls = CallQueue()
        mac = setup.mac
        with contextlib.ExitStack() as stack:
            traffic = stack.enter_context(contextlib.closing(Traffic(mac)))
            air = self._air = None if setup.profile.traits.is_hardware else _join_air(setup)
            radio = TransmitGuard(air, setup.device) if air else open_transceiver(setup.device)
            stack.callback(radio.close)
            self._receive_chain = ReceiveChain(radio, mac, self._closing)
            self._node = (
                PeerNode(mac, radio, self._receive_chain, self._grants, traffic)
                if setup.device.transmit
                else Monitor(mac, radio, self._receive_chain, self._grants)
            )
            self._thread = threading.Thread(target=self._run, args=(stack.pop_all(),), daemon=True)
        self._thread.start()

    @property
    def time_s(self) -> float:
        return self._receive_chain.time / self.capabilities.sample_rate

    def resume(self) -> None:
        """Its clock has never stopped."""

    def set_channels(self, setup: RadioSetup) -> None:
        """Returns when the node has taken them up, between two slots. No grant may be waiting."""

        def change() -> None:
            self._grants.hush()  # the lease's channels were the old ones
            self._receive_chain.set_channels(setup.mac)
            self._node.set_channels(setup.mac)
            if self._air:
                self._air.set_channels(setup.sim)

        self._between_slots(change)
        self.capabilities = structs.replace(self.capabilities, channels_hz=setup.device.channels_hz)

    def hush(self) -> None:
        self._grants.hush()

    def heartbeat(self) -> None:
        self._grants.deadline.renew()

    def submit(self, grant: Grant) -> None:
        self._grants.submit(grant)

    def step(self) -> bool:
        """There is nothing for the caller's thread to do, but to learn of a failure."""
        if self._failure:
            raise self._failure
        return False

    def settle(self) -> tuple[FrameResult, ...]:
        """The slot under way may still bring feedback; frames that it leaves open are faults."""
        return self._between_slots(self._node.settle)

    def close(self) -> None:
        self._closing.set()
        self._thread.join(2)

    def _between_slots(self, job: Callable[[], Result]) -> Result:
        answer = self._calls.post(job)
        while not futures.wait([answer], 0.1).done:
            if not self._thread.is_alive():
                raise self._failure or RadioError("the radio is closing")
        return answer.result()

    def _run(self, resources: contextlib.ExitStack) -> None:
        try:
            with resources, contextlib.suppress(Closing):
                while True:
                    self._node.run_slot()
                    self._calls.run()
        except Exception as error:
            self._failure = error


def _join_air(setup: RadioSetup) -> SharedAir:
    assert setup.air
    address = setup.address or 2  # a node that only listens needs none of its own
    return SharedAir(setup.sim, setup.air, address, setup.timing.slot, setup.realtime)
