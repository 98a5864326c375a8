"""What goes into data frames: the user's packets and, if asked for, filler. An octet says which."""

import numpy as np
from msgspec import structs

from cogradio.flowgraphs.mac.settings import MacSettings
from cogradio.flowgraphs.network.keys import read_key
from cogradio.flowgraphs.network.link import PacketLink
from cogradio.flowgraphs.network.ports import open_port
from cogradio.flowgraphs.network.session import NO_KEY

_FILLER = b"\0"
_PACKETS = b"\1"


class Traffic:
    """Fills data frames with user packets or filler, and delivers the packets received."""

    def __init__(self, settings: MacSettings) -> None:
        payloads = settings.payloads
        self.key = read_key(payloads.key_file) if payloads else NO_KEY
        self._link = PacketLink(payloads.retries) if payloads else PacketLink()
        self._port = open_port(payloads) if payloads else None
        self._saturates = settings.traffic == "saturate"
        self._rng = np.random.default_rng([settings.seed, settings.address or 0])
        self._tokens: dict[int, int] = {}  # by frame id
        self._appetite = 0  # octets to take from the port, which is about a burst's worth

    @property
    def counters(self) -> dict[str, int]:
        stages = {"port": self._port.counters, "link": self._link.counters} if self._port else {}
        return {
            f"{stage}.{name}": count
            for stage, counters in stages.items()
            for name, count in structs.asdict(counters).items()
        }

    def frames_waiting(self, room: int, most: int) -> int:
        self._appetite = room * most
        self._top_up()
        return most if self._saturates else min(-(-self._link.pending // (room - 1)), most)

    def fill(self, frame_id: int, room: int) -> bytes | None:
        if self._link.pending:
            self._tokens[frame_id], body = self._link.fill(room - 1)
            return _PACKETS + body
        return _FILLER + self._rng.bytes(room - 1) if self._saturates else None

    def settle(self, frame_id: int, acked: bool) -> None:
        if frame_id in self._tokens:
            self._link.settle(self._tokens.pop(frame_id), acked)

    def take(self, body: bytes) -> None:
        if self._port and body[:1] == _PACKETS:
            for packet in self._link.take(body[1:]):
                self._port.write(packet)
                self._top_up()  # TCP answers at once, and the kernel's queue is short

    def reset(self) -> None:
        self._link.reset()

    def close(self) -> None:
        if self._port:
            self._port.close()

    def _top_up(self) -> None:
        if self._port:
            self._link.top_up(self._port.read, self._appetite)
