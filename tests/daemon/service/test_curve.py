"""A radio and its daemon over TCP, on this machine's loopback address."""

import socket
import time

import msgspec
import pytest
import zmq
from support import cogradio, plan, wait_for
from zmq.auth import load_certificate

from cogradio.daemon.cycle import Cycle
from cogradio.daemon.radio.connection import open_radio
from cogradio.engine.errors import InputError
from cogradio.flowgraphs.network.keys import read_key
from cogradio.flowgraphs.transport.protocol import SetChannels
from cogradio.flowgraphs.transport.zmq_auth import create_pairs


def free_addresses():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return [f"tcp://127.0.0.1:{each.getsockname()[1]}" for each in (a, b)]


def test_tcp_needs_keys():
    with pytest.raises(InputError, match="cogradio keys curve"):
        plan("radio.publish=tcp://127.0.0.1:5000")


def test_keys_are_private_and_never_replaced(folder):
    cogradio("keys", "payloads", folder / "key")
    assert len(read_key(folder / "key")) == 32
    secret = create_pairs(folder, ["daemon"])[1]
    before = secret.read_bytes()
    assert "exists" in cogradio("keys", "curve", folder, status=2).stderr
    assert (secret.read_bytes(), secret.stat().st_mode & 0o777) == (before, 0o600)


def test_only_allowed_keys_command_or_listen(folder, start):
    keys, strangers, (control, stream) = folder / "keys", folder / "other", free_addresses()
    cogradio("keys", "curve", keys)
    create_pairs(strangers, ["daemon"])
    (strangers / "radio.key").write_bytes((keys / "radio.key").read_bytes())
    config = folder / "link.yaml"
    config.write_text(
        "radio: {profile: loopback, allowed_bands: [[900M, 930M]], curve_keys: keys,"
        f" endpoint: '{control}', publish: '{stream}'}}"
    )
    radio = start("radio", config)
    assert "ready" in radio.stderr.readline()
    cogradio("keys", "listener", keys, "desk")
    context = zmq.Context()

    def client(kind, address, secret):
        each = context.socket(kind)
        if secret:
            each.curve_serverkey, _ = load_certificate(keys / "radio.key")
            each.curve_publickey, each.curve_secretkey = load_certificate(secret)
        each.connect(address)
        if kind == zmq.SUB:
            each.subscribe(b"")
        else:
            each.send(msgspec.msgpack.encode({"type": "hello", "version": 1}))
        return each

    try:
        guest, stranger = keys / "listener-desk.key_secret", strangers / "daemon.key_secret"
        refused = [client(zmq.DEALER, control, each) for each in (None, stranger, guest)]
        refused += [client(zmq.SUB, stream, each) for each in (None, stranger)]
        listener = client(zmq.SUB, stream, guest)
        outsider = plan(f"radio.endpoint={control}", f"radio.curve_keys={strangers}")
        with pytest.raises(InputError, match="does not allow"), open_radio(outsider):
            pass
        planned = plan(f"radio.endpoint={control}", f"radio.curve_keys={keys}")
        with open_radio(planned) as joined:
            with pytest.raises(InputError, match="allowed_bands"):  # the radio's, not this plan's
                joined.set_channels(SetChannels((2.4e9,)))
            cycle = Cycle(planned.config, joined, 0)
            for _ in range(500):
                cycle.run([], 100)
                if listener.poll(0):
                    break
        assert listener.poll(0)
        assert not any(each.poll(50) for each in refused)
    finally:
        context.destroy(linger=0)
    radio.terminate()
    assert radio.wait(20) == 0


def test_a_wrong_key_for_the_radio_is_reported_once(folder, start):
    control, _ = free_addresses()
    for name in ("own", "other"):
        create_pairs(folder / name, ["radio", "daemon"])
    (config := folder / "link.yaml").write_text(
        f"radio: {{profile: loopback, curve_keys: own, endpoint: '{control}'}}"
    )
    assert "ready" in start("radio", config).stderr.readline()
    daemon = start("run", config, "--set", "radio.curve_keys=other")
    wait_for(lambda: "hung up" in daemon.stderr.readline())
    time.sleep(2)  # several more attempts
    daemon.terminate()
    assert not daemon.stderr.read()
