"""A transceiver and its one node, which has a thread of its own for as long as the radio lives."""

import contextlib
import threading
from collections.abc import Callable
from concurrent import futures

from msgspec import structs

from cogradio.engine.errors import RadioError
from cogradio.engine.vocabulary import FrameResult, Grant, Report
from cogradio.flowgraphs.air.shared import SharedAir
from cogradio.flowgraphs.blocks.devices import open_transceiver
from cogradio.flowgraphs.errands import Errands, Result
from cogradio.flowgraphs.hardware.guard import TransmitGuard
from cogradio.flowgraphs.peer.desk import Desk
from cogradio.flowgraphs.peer.listener import Closing, Listener
from cogradio.flowgraphs.peer.node import PeerNode
from cogradio.flowgraphs.peer.traffic import Traffic
from cogradio.flowgraphs.peer.watcher import Watcher
from cogradio.flowgraphs.settings import RadioSetup


class PeerStation:
    def __init__(self, setup: RadioSetup, report: Callable[[Report], None]) -> None:
        self.capabilities = setup.capabilities
        self._desk, self._closing = Desk(report, waits=not setup.realtime), threading.Event()
        self._failure: BaseException | None = None
        self._errands = Errands()
        with contextlib.ExitStack() as stack:
            traffic = stack.enter_context(contextlib.closing(Traffic(setup)))
            air = None if setup.profile.is_hardware else SharedAir(setup)
            radio = TransmitGuard(air, setup) if air else open_transceiver(setup)
            stack.callback(radio.close)
            self._listener = Listener(radio, setup, self._closing)
            self._node = (
                PeerNode(setup, radio, self._listener, self._desk, traffic)
                if setup.transmit
                else Watcher(setup, radio, self._listener, self._desk)
            )
            self._tunables = (self._listener, self._node, *([air] if air else ()))
            self._thread = threading.Thread(target=self._run, args=(stack.pop_all(),), daemon=True)
        self._thread.start()

    @property
    def time_s(self) -> float:
        return self._listener.time / self.capabilities.sample_rate

    def resume(self) -> None:
        """Its clock has never stopped."""

    def set_channels(self, setup: RadioSetup) -> None:
        """Returns when the node has taken them up, between two slots. No grant may be waiting."""

        def change() -> None:
            self._desk.hush()  # the lease's channels were the old ones
            for part in self._tunables:
                part.set_channels(setup)

        self._between_slots(change)
        self.capabilities = structs.replace(self.capabilities, channels_hz=setup.channels_hz)

    def hush(self) -> None:
        self._desk.hush()

    def heartbeat(self) -> None:
        self._desk.deadline.renew()

    def submit(self, grant: Grant) -> None:
        self._desk.submit(grant)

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

    def _between_slots(self, errand: Callable[[], Result]) -> Result:
        answer = self._errands.post(errand)
        while not futures.wait([answer], 0.1).done:
            if not self._thread.is_alive():
                raise self._failure or RadioError("the radio is closing")
        return answer.result()

    def _run(self, resources: contextlib.ExitStack) -> None:
        try:
            with resources, contextlib.suppress(Closing):
                while True:
                    self._node.run_slot()
                    self._errands.run()
        except Exception as error:
            self._failure = error
