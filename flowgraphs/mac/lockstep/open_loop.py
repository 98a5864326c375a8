"""A node on recordings, where nobody answers."""

from collections.abc import Generator

from cogradio.engine.vocabulary import Choice, FrameResult, Grant
from cogradio.flowgraphs.devices.clock import SampleClock
from cogradio.flowgraphs.mac.feedback import SentFrame, measurements
from cogradio.flowgraphs.mac.lockstep.device import TURN_SAMPLES, Turn
from cogradio.flowgraphs.mac.lockstep.node import Node
from cogradio.flowgraphs.mac.settings import MacSettings
from cogradio.flowgraphs.modem.formats import SISO, offered_modes
from cogradio.flowgraphs.modem.receiver import DataFrame


class OpenLoopNode(Node):
    """Reports the recorded frames by their CRC. Without an input, each sent one times out."""

    def __init__(
        self,
        settings: MacSettings,
        clock: SampleClock,
        address: int,
        peer: int,
        *,
        reads: bool,
        writes: bool,
    ) -> None:
        super().__init__(settings, clock, address, peer, settings.device.antennas)
        self._reads = reads
        self._writes = writes
        self._receive_antennas = settings.device.antennas[1]

    def _take_turn(
        self, grant: Grant, start_s: float, choice: Choice | None
    ) -> Generator[Turn, None, tuple[Choice | None, list[FrameResult]]]:
        sent = burst = None
        if choice and self._writes:
            sent, burst = self._compose(grant, start_s, choice)
        yield Turn(self._now, 0, TURN_SAMPLES, burst)
        if sent and not self._reads:
            return choice, [sent.result("timeout")]
        return None, [
            self._judge(frame, grant.slot, start_s)
            for frame in self._frames
            if isinstance(frame, DataFrame) and frame.header.format in self._formats
        ]

    def _judge(self, frame: DataFrame, slot: int, time_s: float) -> FrameResult:
        header = frame.header
        if frame.intact:
            self.deliver(frame.payload)
        heard = SentFrame(
            slot, time_s, header.frame_id, 0, self._formats.index(header.format), header.length
        )
        modes = offered_modes(1 if header.mode == SISO else 2, self._receive_antennas)
        return heard.result(
            "ack" if frame.intact else "nack",
            measurements(self._acknowledger.answer(frame).levels, modes),
        )
