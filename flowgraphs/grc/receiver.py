"""The receiver as a block: samples in, PDUs out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cogradio.flowgraphs.grc.block import StreamReader
from cogradio.flowgraphs.grc.messages import make_pdu
from cogradio.flowgraphs.mac.feedback import EFFECTIVE_SNR_OF_MODE
from cogradio.flowgraphs.modem import receiver
from cogradio.flowgraphs.modem.formats import MODES, SISO, VBLAST, offered_modes


class Receiver(StreamReader):
    """Frames leave on `ok` if their CRC holds, and on `fail` if only their header's does."""

    def __init__(self, antennas: int = 1) -> None:
        super().__init__("receiver", antennas)
        self._antennas = antennas
        self._receiver = receiver.Receiver(antennas)
        # Compile the kernels before the flowgraph's clock runs.
        receiver.Receiver(antennas).push(np.zeros((antennas, 1), np.complex64))
        self.offer("ok", "fail")

    def start(self) -> bool:
        # `unlock` leaves a gap in the stream. A frame cut short by it would hide the next one.
        self._receiver.discard()
        return True

    def general_work(self, inputs: Sequence[np.ndarray], _outputs: Sequence[np.ndarray]) -> int:
        count = min(map(len, inputs))
        for frame in self._receiver.push([samples[:count] for samples in inputs]):
            if isinstance(frame, receiver.DataFrame):
                pdu = make_pdu(self._describe(frame), frame.payload)
                self.publish("ok" if frame.intact else "fail", pdu)
        self.gateway.consume_each(count)
        return 0

    def _describe(self, frame: receiver.DataFrame) -> dict[str, Any]:
        header = frame.header
        quality = frame.quality
        modes = offered_modes(1 if header.mode == SISO else 2, self._antennas)
        fields = {
            "frame_id": header.frame_id,
            "method": header.format.name,
            "source": header.source,
            "destination": header.destination,
            "start": frame.start,
            "snr_db": quality.snr_db,
            "effective_snr_db": {
                MODES[mode]: quality[EFFECTIVE_SNR_OF_MODE[mode]] for mode in modes
            },
            "beam": quality.beam,
        }
        if VBLAST in modes:
            fields["eigen_spread_db"] = quality.eigen_spread_db
        return fields
