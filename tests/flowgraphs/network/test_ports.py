import os
import select
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.network.keys import create_key, read_key
from cogradio.flowgraphs.network.ports import UdpPort
from cogradio.flowgraphs.network.settings import PayloadSettings


@pytest.fixture
def user():
    with socket.socket(type=socket.SOCK_DGRAM) as user:
        user.bind(("127.0.0.1", 0))
        user.settimeout(10)
        yield user


def test_udp_answers_the_last_sender(user):
    with closing(UdpPort(0)) as port:
        assert port.address[0] == "127.0.0.1" and port.read() is None
        port.write(b"for nobody")
        for packet in b"", bytes(65507):
            user.sendto(packet, port.address)
            select.select([port], [], [], 10)
            assert port.read() == packet
        port.write(b"answer")
        assert user.recv(100) == b"answer"
        assert (port.counters.read, port.counters.written, port.counters.dropped) == (2, 1, 1)


def test_udp_forwards_and_names_a_port_in_use(user):
    taken = user.getsockname()[1]
    with closing(UdpPort(0, forward=taken)) as port:
        port.write(b"unasked")
        assert user.recv(100) == b"unasked"
    with pytest.raises(InputError, match=f"{taken}: Address already in use"):
        UdpPort(taken)


def test_tun_in_a_namespace_of_its_own():
    unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    probe = [*unshare, "ip", "tuntap", "add", "probe", "mode", "tun"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("cannot make a TUN interface in a network namespace")
    script = Path(__file__).with_name("tun_checks.py")
    done = subprocess.run([*unshare, sys.executable, script], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()


def test_a_key_is_private_new_and_never_overwritten(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    create_key(first)
    create_key(second)
    key = read_key(first)
    assert first.stat().st_mode & 0o777 == 0o600 and key != read_key(second)
    with pytest.raises(InputError, match="exists; remove it first"):
        create_key(first)
    second.write_text(f"\ufeff {key.hex().upper()}\r\n\r\n", "utf-8")
    assert read_key(first) == read_key(second) == key


@pytest.mark.parametrize(
    ("text", "mode", "cause"),
    [("c0de" * 16, 0o644, "chmod 600"), ("c0de" * 15, 0o600, "64 hex"), ("c0de?", 0o600, "64 hex")],
)
def test_a_bad_key_file_is_named_but_not_quoted(tmp_path, text, mode, cause):
    path = tmp_path / "key"
    with pytest.raises(InputError, match="No such file"):
        read_key(path)
    path.write_text(text)
    path.chmod(mode)
    with pytest.raises(InputError, match=cause) as raised:
        read_key(path)
    assert "c0de" not in str(raised.value).replace(str(path), "")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "either tun or udp_port"),
        ({"tun": "cog0", "udp_port": 5000}, "not both"),
        ({"tun": "a name with spaces"}, "1 to 15"),
        ({"tun": "cog0", "address": "10.9.0.1"}, "like 10.9.0.1/24"),
        ({"tun": "cog0", "address": "10.9.0.256/24"}, "like 10.9.0.1/24"),
        ({"tun": "cog0", "udp_forward": 5000}, "goes with udp_port"),
        ({"udp_port": 5000, "address": "10.9.0.1/24"}, "go with tun"),
        ({"udp_port": 5000, "udp_forward": 5000}, "every packet back"),
    ],
)
def test_settings_that_cannot_work(given, cause):
    with pytest.raises(InputError, match=cause):
        PayloadSettings(Path("key"), **given)
