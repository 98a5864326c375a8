"""The `file` device: it hears one recording and sends into another, on one timeline."""

from pathlib import Path

import numpy as np

from cogradio.flowgraphs.devices.clock import SampleClock
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.iq.recording import RecordingReader, RecordingWriter
from cogradio.flowgraphs.mac.lockstep.device import Answer, Order, Turn
from cogradio.flowgraphs.modem.numerology import TAIL_SAMPLES


class FileDevice:
    """Stands in for a radio by receiving from one SigMF recording and sending into another."""

    def __init__(
        self, settings: DeviceSettings, clock: SampleClock, source: Path | None, sink: Path | None
    ) -> None:
        self._transmit, receive = settings.antennas
        self.antennas: tuple[int, ...] = (receive,)
        self.exhausted = False
        self._clock = clock
        self._reader = source and RecordingReader(source)
        self._writer = sink and RecordingWriter(
            sink, self._transmit, settings.sample_rate, settings.channels_hz[0]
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
