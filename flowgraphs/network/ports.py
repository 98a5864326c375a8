"""Where packets enter and leave the host. No call blocks, and unread packets wait in the kernel.

A UDP port carries each datagram's contents, and is bound to 127.0.0.1 alone.
"""

import socket
from typing import Protocol

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.network.counters import PortCounters
from cogradio.flowgraphs.network.segments import MAX_PACKET
from cogradio.flowgraphs.network.settings import PayloadSettings
from cogradio.flowgraphs.network.tun import TunPort

LOCALHOST = "127.0.0.1"


class Port(Protocol):
    """Defines a non-blocking interface, such as TUN or UDP, for the host's packets."""

    counters: PortCounters

    def read(self) -> bytes | None:
        """The next packet for the air, if there is one."""

    def write(self, packet: bytes) -> None:
        """Hand over a packet from the air, or count it as dropped."""

    def fileno(self) -> int: ...

    def close(self) -> None: ...


class UdpPort:
    """Packets from the air go to the port `forward`, or else to whoever last sent one."""

    def __init__(self, port: int, forward: int | None = None) -> None:
        self.counters = PortCounters()
        self._forward = None if forward is None else (LOCALHOST, forward)
        self._last_sender: tuple[str, int] | None = None
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        try:
            self._socket.bind((LOCALHOST, port))
        except OSError as error:
            self.close()
            raise InputError(
                f"payloads.udp_port: cannot listen on {LOCALHOST}:{port}: {error.strerror}"
            ) from None
        self.address: tuple[str, int] = self._socket.getsockname()

    def read(self) -> bytes | None:
        try:
            packet, self._last_sender = self._socket.recvfrom(MAX_PACKET)
        except BlockingIOError:
            return None
        self.counters.read += 1
        return packet

    def write(self, packet: bytes) -> None:
        destination = self._forward or self._last_sender
        if destination is None:
            self.counters.dropped += 1
            return
        try:
            self._socket.sendto(packet, destination)
            self.counters.written += 1
        except OSError:
            self.counters.dropped += 1

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()


def open_port(settings: PayloadSettings) -> Port:
    if settings.tun is not None:
        return TunPort(settings.tun, settings.address, settings.mtu)
    assert settings.udp_port is not None
    return UdpPort(settings.udp_port, settings.udp_forward)
