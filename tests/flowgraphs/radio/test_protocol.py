"""A radio process, spoken to with plain pyzmq and MessagePack."""

import stat

import msgspec
import pytest
import zmq
from support import THREE_CHANNELS, cogradio, cogradio_json, read_log, sets


@pytest.fixture
def context():
    context = zmq.Context()
    context.rcvtimeo, context.linger = 200_000, 0
    yield context
    context.destroy()


def test_a_subscriber_hears_what_the_log_holds(config, tmp_path, context):
    listener = context.socket(zmq.SUB)
    listener.subscribe(b"")
    listener.connect(f"ipc://{tmp_path}/stream")
    settings = sets(*THREE_CHANNELS, "radio.publish=ipc://stream", "scenario.snr_db=-3")
    cogradio("run", config, "--slots", 200, "--log", tmp_path / "log", *settings)
    heard = []
    while listener.poll(300):
        topic, body = listener.recv_multipart()
        heard.append((topic.decode(), msgspec.msgpack.decode(body)))

    def on(topic, *keys):
        return [tuple(message[key] for key in keys) for name, message in heard if name == topic]

    _, lines = read_log(tmp_path / "log")
    assert [message["seq"] for _, message in heard] == list(range(len(heard)))
    assert [line["slot"] for line in lines] == list(range(200))
    assert on("outcome", "slot", "method", "outcome") == [
        (x["slot"], x["method"], x["outcome"]) for x in lines if x["method"]
    ]
    assert on("snr", "slot", "snr_db") == [
        (x["slot"], x["snr_db"]) for x in lines if x["snr_db"] is not None
    ]
    assert on("energy", "slot", "energy_db") == [
        (x["slot"], x["readings"][0]["energy_db"]) for x in lines
    ]


def test_a_radio_refuses_bad_requests_and_serves_one_daemon_after_another(
    config, tmp_path, start, context
):
    endpoint = sets("radio.endpoint=ipc://control")
    radio = start("radio", config, *endpoint)
    assert "ready" in radio.stderr.readline()
    assert stat.S_IMODE((tmp_path / "control").stat().st_mode) == 0o600
    assert "in use" in cogradio("radio", config, *endpoint, status=2).stderr

    daemon = context.socket(zmq.DEALER)
    daemon.connect(f"ipc://{tmp_path}/control")

    def ask(message):
        daemon.send(message if isinstance(message, bytes) else msgspec.msgpack.encode(message))
        return msgspec.msgpack.decode(daemon.recv())

    grant = {"type": "grant", "slot": 0, "expires_s": 9.0, "choices": [{"channel": 0, "method": 0}]}
    assert "hello first" in ask(grant)["reason"]
    assert "protocol 1" in ask({"type": "hello", "version": 99})["reason"]
    assert len(ask({"type": "hello", "version": 1})["capabilities"]["methods"]) == 66
    for bad in (
        b"\xc1",
        b"\x81\xa4type\xa2\xff\xfe",
        grant | {"choices": []},
        grant | {"power_db": 3.0},
        grant | {"choices": [{"channel": 0, "method": 66}]},
        grant | {"choices": [{"channel": -1, "method": 0}]},
        grant | {"choices": [{"channel": 0, "method": 0, "threshold_db": 0.0}]},
    ):
        assert ask(bad)["type"] == "refusal"
    assert ask(grant | {"expires_s": float("nan")})["results"][0]["outcome"] == "fault"
    assert ask(grant)["results"][0]["outcome"] == "ack"
    assert "another daemon" in cogradio("run", config, "--slots", 5, *endpoint, status=1).stderr

    daemon.close()
    assert cogradio_json("run", config, "--slots", 20, *endpoint)["frames"] == 20
    assert (
        "channels"
        in cogradio("run", config, *endpoint, *sets("radio.frequency=2.4G"), status=2).stderr
    )
    radio.terminate()
    assert radio.wait(20) == 0
    assert not list(tmp_path.glob("control*"))
