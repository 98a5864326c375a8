"""A node that only listens: a live survey of the band."""

from cogradio.engine.vocabulary import Report
from cogradio.flowgraphs.devices.transceiver import Transceiver
from cogradio.flowgraphs.mac.grant_queue import GrantQueue
from cogradio.flowgraphs.mac.notices import Notices
from cogradio.flowgraphs.mac.receive_chain import ReceiveChain
from cogradio.flowgraphs.mac.settings import MacSettings


class Monitor:
    """Runs a receive-only node, which senses the granted channels and reports their energy."""

    def __init__(
        self,
        settings: MacSettings,
        radio: Transceiver,
        receive_chain: ReceiveChain,
        grants: GrantQueue,
    ) -> None:
        self._radio = radio
        self._receive_chain = receive_chain
        self._grants = grants
        self._rate = settings.device.sample_rate
        self._slot = settings.timing.slot
        self._notices = Notices()

    def set_channels(self, settings: MacSettings) -> None:
        """Only its receive chain knows of them."""

    def settle(self) -> tuple[()]:
        return ()

    def run_slot(self) -> None:
        receive_chain = self._receive_chain
        start = self._receive_chain.time
        grant = self._grants.take(start / self._rate)
        readings = receive_chain.sense(grant)[0] if grant else ()
        receive_chain.skip_to(start + self._slot)
        for _, fault in self._radio.faults():
            self._notices.add(f"the radio reports a fault: {fault}")
        if grant:
            time_s = start / self._rate
            duration_s = (receive_chain.time - start) / self._rate
            self._grants.report(
                Report(grant.slot, time_s, duration_s, readings, notices=self._notices.take())
            )
