"""The transmitter as a block: PDUs in, tagged bursts out."""

from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pmt

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.grc import messages
from cogradio.flowgraphs.grc.block import Block, checked_antennas
from cogradio.flowgraphs.grc.messages import Pmt, field
from cogradio.flowgraphs.modem.formats import SISO, Format, offered_methods
from cogradio.flowgraphs.modem.header import FRAME_IDS, DataHeader
from cogradio.flowgraphs.modem.mimo.beam import DEFAULT_BEAM
from cogradio.flowgraphs.modem.numerology import TAIL_SAMPLES
from cogradio.flowgraphs.modem.transmitter import data_frame

MOST_QUEUED = 8192  # PDUs, as in GNU Radio's own message queues
PADDING = TAIL_SAMPLES + 192  # filters on the way hold back the last few samples
_BEAMS = 2**12


class _Frame(NamedTuple):
    header: DataHeader
    payload: bytes
    power_db: float
    tags: Pmt


class Transmitter(Block):
    """A PDU's own `method`, `frame_id` and `power_db` hold for its frame alone."""

    def __init__(
        self,
        antennas: int = 1,
        method: str = "siso-qpsk-1/2",
        source: int = 1,
        destination: int = 2,
        padding: int = PADDING,
        length_tag: str = "packet_len",
    ) -> None:
        super().__init__("transmitter", 0, [np.complex64] * checked_antennas(antennas))
        if not 0 <= padding <= 2**20:
            raise InputError(f"padding: from 0 to {2**20} samples, not {padding}")
        self._antennas = antennas
        self._source = source
        self._destination = destination
        self._padding = padding
        self._length_tag = pmt.intern(length_tag)
        self._frame_id = 0
        self._power_db = 0.0
        self._beam = DEFAULT_BEAM
        self._queue: deque[_Frame] = deque()
        self._frame: _Frame | None = None  # the last that was begun
        self._burst: np.ndarray = np.empty((antennas, 0), np.complex64)  # what is left of it
        self._zeros = 0  # that follow it
        self.set_method(method)
        # This checks the addresses, and compiles the kernels before the flowgraph's clock runs.
        data_frame(self._header(0, self._format, b"\0"), b"\0", antennas)
        self.accept("pdus", self._enqueue)
        self.accept("method", self._follow)
        self.accept("beam", self._steer)

    def set_method(self, method: str) -> None:
        self._format = _format_named(method, self._antennas)

    def start(self) -> bool:
        # After `unlock`, the start of a half-written burst is gone, and its tags with it.
        if self._frame and self._burst.size:
            self._queue.appendleft(self._frame)
        self._burst = self._burst[:, :0]
        self._zeros = 0
        return True

    def general_work(self, _inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> int:
        done = 0
        room = len(outputs[0])
        while done < room:
            if count := min(self._burst.shape[1], room - done):
                for antenna, output in enumerate(outputs):
                    output[done : done + count] = self._burst[antenna, :count]
                self._burst = self._burst[:, count:]
            elif count := min(self._zeros, room - done):
                for output in outputs:
                    output[done : done + count] = 0
                self._zeros -= count
            elif self._queue:
                self._begin(self._queue.popleft(), self.gateway.nitems_written(0) + done)
            else:
                break
            done += count
        return done

    def _enqueue(self, pdu: Pmt) -> None:
        fields, payload = messages.split_pdu(pdu)
        if len(self._queue) >= MOST_QUEUED:
            raise InputError(f"{MOST_QUEUED} PDUs are waiting; they come faster than they can go")
        form, power_db = self._choice(fields)
        frame_id = self._frame_id
        if (given := field(fields, "frame_id")) is not None:
            frame_id = messages.whole_number(given, "frame_id", 2**53) % FRAME_IDS
        self._frame_id = (frame_id + 1) % FRAME_IDS
        self._queue.append(_Frame(self._header(frame_id, form, payload), payload, power_db, fields))

    def _header(self, frame_id: int, form: Format, payload: bytes) -> DataHeader:
        return DataHeader(self._source, self._destination, frame_id, 0, *form, len(payload))

    def _follow(self, message: Pmt) -> None:
        if pmt.is_symbol(message):
            self.set_method(pmt.symbol_to_string(message))
        elif field(fields := messages.metadata(message), "method") is not None:
            self._format, self._power_db = self._choice(fields)
        else:
            raise InputError(f"expected a method's name, not {messages.shown(message)}")

    def _steer(self, message: Pmt) -> None:
        beam = field(messages.metadata(message), "beam")
        self._beam = messages.whole_number(message if beam is None else beam, "beam", _BEAMS - 1)

    def _choice(self, fields: Pmt) -> tuple[Format, float]:
        form = self._format
        power_db = self._power_db
        if (method := field(fields, "method")) is not None:
            form = _format_named(pmt.write_string(method), self._antennas)
        if (power := field(fields, "power_db")) is not None:
            power_db = messages.number(power, "power_db", -100, 0)
        return form, power_db

    def _begin(self, frame: _Frame, offset: int) -> None:
        try:
            self._burst = data_frame(frame.header, frame.payload, self._antennas, self._beam)
        except ValueError as error:
            self.warn("length", f"dropped a PDU: {error}")
            return
        if frame.power_db:
            self._burst *= power_ratio(frame.power_db / 2)
        self._frame = frame
        self._zeros = self._padding
        tags = [(self._length_tag, pmt.from_long(self._burst.shape[1] + self._padding))]
        tags += [
            (key, value)
            for key, value in messages.entries(frame.tags)
            if not pmt.eq(key, self._length_tag)
        ]
        for antenna in range(self._antennas):
            for key, value in tags:
                self.gateway.add_item_tag(antenna, offset, key, value)


@cache
def _format_named(name: str, antennas: int) -> Format:
    try:
        form = Format.named(name.strip().lower())
    except ValueError:
        offered = (method.name for method in offered_methods(antennas, 2))
        raise InputError(f"there is no method {name!r:.60}{nearest(name, offered)}") from None
    if antennas == 1 and form.mode != SISO:
        raise InputError(f"{name} needs two transmit antennas")
    return form
