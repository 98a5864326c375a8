"""What two radios on a shared air tell each other: their bursts, and how far time may run."""

import contextlib
from pathlib import Path

import msgspec
import zmq
from msgspec import Struct

from cogradio.flowgraphs.host.endpoints import bound, resolve_endpoint


class Note(Struct, array_like=True):
    """Tells the other simulated radio of a burst, or of how far its clock may advance."""

    time: int
    silent_until: int  # no burst that is still to be told of starts before this
    leaves: bool = False
    start: int = 0
    frequency_hz: float = 0.0
    antennas: int = 0
    samples: bytes = b""


def air_endpoint(air: Path, address: int) -> str:
    return resolve_endpoint(f"ipc://{air}.{address}", Path(), "radio.air")


class Wire:
    """Each node binds a socket named for its address, so either may come and go."""

    def __init__(self, air: Path, address: int) -> None:
        with contextlib.ExitStack() as stack:
            context = stack.enter_context(zmq.Context())
            self._inward = stack.enter_context(context.socket(zmq.PULL))
            self._outward = stack.enter_context(context.socket(zmq.PUSH))
            self._outward.immediate = 1
            self._outward.linger = 100
            self._outward.reconnect_ivl = 10
            stack.enter_context(bound(self._inward, air_endpoint(air, address)))
            self._outward.connect(air_endpoint(air, 3 - address))
            self.close = stack.pop_all().close
        self._decode = msgspec.msgpack.Decoder(Note).decode

    def tell(self, note: Note) -> None:
        with contextlib.suppress(zmq.Again):  # nobody is there
            self._outward.send(msgspec.msgpack.encode(note), zmq.DONTWAIT)

    def next_note(self, timeout_s: float) -> Note | None:
        if not self._inward.poll(int(1000 * timeout_s)):
            return None
        return self._decode(self._inward.recv())
