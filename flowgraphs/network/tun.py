"""A TUN interface, which carries bare IP packets.

Making one takes CAP_NET_ADMIN, and it vanishes on closing. One that an administrator has made
for this user needs no rights, since only what differs from the config is changed.
"""

import contextlib
import errno
import fcntl
import ipaddress
import os
import socket
import struct

from cogradio.engine.errors import InputError, RadioError
from cogradio.flowgraphs.network.counters import PortCounters
from cogradio.flowgraphs.network.segments import MAX_PACKET

# From linux/if_tun.h and linux/if.h.
_TUNSETIFF, _IFF_TUN, _IFF_NO_PI, _IFF_UP = 0x400454CA, 0x0001, 0x1000, 0x1
_IFREQ = struct.Struct("16sH22x")
_NO_LINK_LOCAL = {"attrs": [("AF_INET6", {"attrs": [("IFLA_INET6_ADDR_GEN_MODE", 1)]})]}

QUEUE_PACKETS = 100  # the kernel's 500 would be six seconds of delay at 1 Mbit/s


class TunPort:
    """Exchanges IP packets with the host's network stack through a Linux TUN interface."""

    def __init__(self, name: str, address: str | None = None, mtu: int | None = None) -> None:
        self.counters = PortCounters()
        self._name = name
        is_new = name not in dict(socket.if_nameindex()).values()
        if is_new and address is None:
            raise InputError(f"payloads.address: needed, since there is no interface {name} yet")
        try:
            with contextlib.ExitStack() as on_failure:
                self._descriptor = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
                on_failure.callback(self.close)
                request = _IFREQ.pack(name.encode(), _IFF_TUN | _IFF_NO_PI)
                fcntl.ioctl(self._descriptor, _TUNSETIFF, request)
                _configure(name, address, mtu, is_new)
                on_failure.pop_all()
        except OSError as error:
            raise InputError(f"payloads.tun: {_explain(error, name, address, mtu)}") from None

    def read(self) -> bytes | None:
        try:
            packet = os.read(self._descriptor, MAX_PACKET)
        except BlockingIOError:
            return None
        except OSError as error:
            raise RadioError(f"the interface {self._name} is gone: {error.strerror}") from None
        self.counters.read += 1
        return packet

    def write(self, packet: bytes) -> None:
        try:
            os.write(self._descriptor, packet)
            self.counters.written += 1
        except OSError:  # not IP, or the interface is down
            self.counters.dropped += 1

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1


def _configure(name: str, address: str | None, mtu: int | None, is_new: bool) -> None:
    from pyroute2 import IPRoute, NetlinkError

    index = socket.if_nametoindex(name)
    try:
        with IPRoute() as kernel:
            (link,) = kernel.get_links(index)
            if is_new:
                kernel.link("set", index=index, txqlen=QUEUE_PACKETS)
                # A link-local address would put router solicitations on the air, unasked.
                with contextlib.suppress(NetlinkError):  # a kernel without IPv6
                    kernel.link("set", index=index, IFLA_AF_SPEC=_NO_LINK_LOCAL)
            if mtu not in (None, link.get_attr("IFLA_MTU")):
                kernel.link("set", index=index, mtu=mtu)
            if address is not None:
                wanted = ipaddress.ip_interface(address)
                host = str(wanted.ip)
                prefix = wanted.network.prefixlen
                present = [
                    (entry.get_attr("IFA_ADDRESS"), entry["prefixlen"])
                    for entry in kernel.get_addr(index=index)
                ]
                if (host, prefix) not in present:
                    kernel.addr("add", index=index, address=host, prefixlen=prefix)
            if not link["flags"] & _IFF_UP:
                kernel.link("set", index=index, state="up")
    except NetlinkError as error:
        raise OSError(error.code, os.strerror(error.code)) from None


def _explain(error: OSError, name: str, address: str | None, mtu: int | None) -> str:
    if error.filename:
        return f"cannot open {error.filename}: {error.strerror}; payloads.udp_port needs no TUN"
    if error.errno == errno.EBUSY:
        return f"another program is using {name}"
    if error.errno == errno.EPERM:
        steps = [
            f"ip tuntap add {name} mode tun user {os.getuid()}",
            *([f"ip address add {address} dev {name}"] if address else []),
            f"ip link set {name} up txqueuelen {QUEUE_PACKETS}" + (f" mtu {mtu}" if mtu else ""),
        ]
        return f"no right to set up {name}; use payloads.udp_port, or as root: {'; '.join(steps)}"
    return f"cannot set up {name} as a TUN interface: {error.strerror}"
