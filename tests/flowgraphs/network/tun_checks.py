"""Run by test_ports.py, as root of an empty network namespace."""

import os
import select
import socket
import subprocess
import sys
from contextlib import closing

import pytest

from cogradio.engine.errors import InputError, RadioError
from cogradio.flowgraphs.network.tun import TunPort


def ip(words):
    return subprocess.check_output(["ip", *words.split()], text=True)


def echo_through(port, far_address):
    with socket.socket(type=socket.SOCK_DGRAM) as user:
        user.settimeout(10)
        user.sendto(b"hello", (far_address, 7))
        packet = b""
        while not packet.endswith(b"hello"):
            assert select.select([port], [], [], 10)[0]
            packet = port.read()
        # Swapping the addresses and the ports leaves both checksums right.
        swapped = packet[16:20] + packet[12:16] + packet[22:24] + packet[20:22]
        port.write(packet[:12] + swapped + packet[24:])
        assert user.recv(100) == b"hello"


def with_rights():
    with closing(TunPort("cog0", "10.9.0.1/24", mtu=1400)) as port:
        shown = ip("address show cog0")
        assert "mtu 1400" in shown and "qlen 100" in shown and "inet6" not in shown, shown
        assert port.read() is None
        echo_through(port, "10.9.0.2")
        port.write(b"\0 is not IP")
        assert (port.counters.written, port.counters.dropped) == (1, 1)
        with pytest.raises(InputError, match="another program"):
            TunPort("cog0")
        ip("link delete cog0")
        with pytest.raises(RadioError, match="gone"):
            port.read()
    with pytest.raises(InputError, match="address: needed"):
        TunPort("cog0")
    with pytest.raises(InputError, match="as a TUN"):
        TunPort("lo")

    ip(f"tuntap add mine mode tun user {os.getuid()}")
    ip("address add 10.8.0.1/24 dev mine")
    ip("link set mine up")
    drop_rights = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    subprocess.run([*drop_rights, sys.executable, __file__, "unprivileged"], check=True)


def without_rights():
    for name in "cog0", "mine":
        with pytest.raises(InputError, match=f"ip address add 10.7.0.1/24 dev {name}"):
            TunPort(name, "10.7.0.1/24")
    for address in "10.8.0.1/24", None:
        with closing(TunPort("mine", address)) as port:
            echo_through(port, "10.8.0.2")


if __name__ == "__main__":
    assert not ip("route show default"), "needs a namespace of its own"
    without_rights() if sys.argv[1:] else with_rights()
