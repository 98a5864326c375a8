"""A node that only listens: a live survey of the band."""

from cogradio.engine.vocabulary import Report
from cogradio.flowgraphs.node.transceiver import Transceiver
from cogradio.flowgraphs.peer.desk import Desk
from cogradio.flowgraphs.peer.listener import Listener
from cogradio.flowgraphs.peer.notices import Notices
from cogradio.flowgraphs.settings import RadioSetup


class Watcher:
    def __init__(
        self, setup: RadioSetup, radio: Transceiver, listener: Listener, desk: Desk
    ) -> None:
        self._radio, self._listener, self._desk = radio, listener, desk
        self._rate, self._slot, self._notices = setup.sample_rate, setup.grid.slot, Notices()

    def set_channels(self, setup: RadioSetup) -> None:
        """Only its listener knows of them."""

    def settle(self) -> tuple[()]:
        return ()

    def run_slot(self) -> None:
        listener, start = self._listener, self._listener.time
        grant = self._desk.take(start / self._rate)
        readings = listener.sense(grant)[0] if grant else ()
        listener.skip_to(start + self._slot)
        for _, fault in self._radio.faults():
            self._notices.add(f"the radio reports a fault: {fault}")
        if grant:
            time_s, duration_s = start / self._rate, (listener.time - start) / self._rate
            self._desk.report(
                Report(grant.slot, time_s, duration_s, readings, notices=self._notices.take())
            )
