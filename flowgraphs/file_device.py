"""The `file` device: it hears one recording and sends into another, on one timeline."""

import numpy as np

from cogradio.flowgraphs.modem.numerology import TAIL_SAMPLES
from cogradio.flowgraphs.node.clock import SampleClock
from cogradio.flowgraphs.node.device import Answer, Order, Turn
from cogradio.flowgraphs.recording import RecordingReader, RecordingWriter
from cogradio.flowgraphs.settings import RadioSetup


class FileDevice:
    def __init__(self, setup: RadioSetup, clock: SampleClock) -> None:
        self._transmit, receive = setup.antennas
        self.antennas: tuple[int, ...] = (receive,)
        self.exhausted = False
        self._clock = clock
        self._reader = setup.source and RecordingReader(setup.source)
        self._writer = setup.sink and RecordingWriter(
            setup.sink, self._transmit, setup.sample_rate, setup.channels_hz[0]
        )

    def obey(self, order: Order) -> tuple[int, np.ndarray] | None:
        if isinstance(order, Answer):
            return None
        if self._writer:
            sent = np.zeros((self._transmit, order.duration), np.complex64)
            if isinstance(order, Turn) and order.burst is not None:
                sent[:, : order.burst.shape[1]] = order.burst
            self._writer.write(sent)
        self._clock.wait_until(order.start + order.duration)
        if not self._reader:
            return 0, np.zeros((*self.antennas, order.duration), np.complex64)
        # A last frame may need a little silence after it, so that is heard before the end is told.
        self.exhausted = self._reader.remaining + TAIL_SAMPLES <= order.duration
        return 0, self._reader.read(order.duration)

    def truth(self) -> None:
        return None
