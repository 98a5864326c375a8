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
        self.set_channels(setup)

    def set_channels(self, setup: RadioSetup) -> None:
        self._plan = setup.band_plan

    def settle(self) -> tuple[()]:
        return ()

    def run_slot(self) -> None:
        listener, start = self._listener, self._listener.time
        grant, energies_db = self._desk.take(start / self._rate), dict[int, float]()
        for look, channels in self._plan.looks(grant.sensed) if grant else ():
            assert grant
            heard = listener.look(look, channels, grant.sensing_samples)
            energies_db.update(zip(channels, heard, strict=True))
        listener.skip_to(start + self._slot)
        for _, fault in self._radio.faults():
            self._notices.add(f"the radio reports a fault: {fault}")
        if grant:
            readings, _ = grant.follow(energies_db)
            time_s, duration_s = start / self._rate, (listener.time - start) / self._rate
            self._desk.report(
                Report(grant.slot, time_s, duration_s, readings, notices=self._notices.take())
            )
