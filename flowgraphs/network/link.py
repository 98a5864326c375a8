"""Packets over frames that may be lost, but are never reordered.

Packets of 0 to 65,535 octets arrive in order and at most once. A frame costs 4 octets, and 6 more
for each packet that it touches (see `segments`). An octet is sent at most 1 + `retries` times;
then its packet is given up, and the peer is told to stop waiting for it.

The node's part: settle every token, acknowledge only frames that reached `take`, and `reset`
whenever a session begins.

>>> here, there = PacketLink(), PacketLink()
>>> here.offer(b"cut in two")
True
>>> [there.take(here.fill(room=16)[1]) for _ in range(2)]
[[], [b'cut in two']]
"""

from collections.abc import Callable

from cogradio.flowgraphs.network.counters import LinkCounters
from cogradio.flowgraphs.network.reassembly import Reassembler
from cogradio.flowgraphs.network.sender import Sender
from cogradio.flowgraphs.network.settings import DEFAULT_RETRIES


class PacketLink:
    """Carries packets over lossy frames, in order, with segmentation and limited retries."""

    def __init__(self, retries: int = DEFAULT_RETRIES) -> None:
        self.counters = LinkCounters()
        self._sender = Sender(retries, self.counters)
        self._reassembler = Reassembler(self.counters)

    @property
    def pending(self) -> int:
        """The room that one frame would need for all that waits; 0 if there is nothing to say."""
        return self._sender.pending

    def offer(self, packet: bytes) -> bool:
        """Queue a packet, unless it is too long or the window is full."""
        return self._sender.offer(packet)

    def top_up(self, read: Callable[[], bytes | None], octets: int) -> None:
        """Read from a port until `octets` are pending, and leave the rest with the kernel.

        With the room of the next burst as `octets`, a packet waits here for about one turn,
        whatever the link's rate.
        """
        sender = self._sender
        while sender.pending < octets and not sender.full and (packet := read()) is not None:
            sender.offer(packet)

    def fill(self, room: int) -> tuple[int, bytes]:
        """A token for `settle`, and the body of the next frame: at most `room` octets."""
        return self._sender.fill(room)

    def settle(self, token: int, acked: bool) -> None:
        """A frame's fate, in any order. Tokens already settled, or from before a reset, pass."""
        self._sender.settle(token, acked)

    def take(self, body: bytes) -> list[bytes]:
        """The packets that a frame from the peer completes or releases."""
        return self._reassembler.take(body)

    def reset(self) -> None:
        """Start afresh with a new session, keeping only the packets not yet begun."""
        self._sender.reset()
        self._reassembler = Reassembler(self.counters)
