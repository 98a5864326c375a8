"""Two `cogradio run`s through the real drivers, on stand-ins that exchange samples."""

import json
import os
import signal
import subprocess
import time

import numpy as np
import zmq
from msgspec import msgpack
from standins import LEVELS_DB
from support import COGRADIO, wait_for

from cogradio.hw_profiles.profile import SHIPPED

RATE = 500_000
# Slower than the real radios, so that a busy machine keeps up.
SLOW = {
    "usrp": (
        "usrp-b210",
        {"latency_s: 12 ms": "latency_s: 60 ms", "round_s: 1 ms": "round_s: 5 ms"},
    ),
    "hackrf": (
        "hackrf-one",
        {
            "[8 MHz": "[2 MHz",
            "latency_s: 180": "latency_s: 550",
            "turnaround_s: 50": "turnaround_s: 200",
            "110 ms": "440 ms",
            "burst_s: 300": "burst_s: 100",
        },
    ),
}


class Host:
    def __init__(self, standins, folder, kind, address, apart=False, **sections):
        name, changes = SLOW[kind]
        text = SHIPPED[name].read_text()
        for old, new in changes.items():
            assert old in text
            text = text.replace(old, new)
        (folder / "slow.yaml").write_text(text)
        radio = {
            "profile": "slow.yaml",
            "address": address,
            "sample_rate": RATE,
            "allowed_bands": [[900e6, 930e6]],
            "tx_gain": 3,
            "noise_floor_db": LEVELS_DB[kind][1],
        }
        self.config, self.log = folder / f"{address}.yaml", folder / f"{address}.jsonl"
        self.config.write_text(json.dumps({"radio": radio, "traffic": "saturate", **sections}))
        self.device = standins.node("ab"[address - 1], kind)
        self.endpoint = f"ipc://{folder}/radio"
        command = ["run", self.config, "--log", self.log]
        if apart:
            command = ["radio", self.config, "--set", f"radio.endpoint={self.endpoint}"]
        self.process = self.device.start([*COGRADIO, *command], stderr=subprocess.PIPE, text=True)

    def acked(self):
        assert self.process.poll() is None, self.process.stderr.read()
        lines = self.log.read_text().split("\n")[1:-1] if self.log.exists() else []
        return [line for line in map(json.loads, lines) if line["outcome"] == "ack"]

    def is_silent_from(self, moment):
        time.sleep(max(moment + 0.5 - time.monotonic(), 0))
        return max(buffer["end"] for buffer in self.device.transmitted()) < moment


def test_two_usrps_hop_and_fall_silent_however_their_daemons_end(standins, tmp_path):
    spectrum = {"channels": [905e6, 920e6], "primary_idle_time": 10, "policy": "random"}
    leader, follower = hosts = [
        Host(standins, tmp_path, "usrp", n, spectrum=spectrum) for n in (1, 2)
    ]
    wait_for(lambda: all({line["channel"] for line in each.acked()} == {0, 1} for each in hosts))
    assert all(line["method"].split("-")[0] != "siso" for line in leader.acked())

    leader.process.send_signal(signal.SIGTERM)
    assert leader.process.wait() == 0
    assert leader.is_silent_from(time.monotonic() + 0.2)
    follower.process.kill()
    assert follower.is_silent_from(time.monotonic() + 1)

    ours, theirs = (each.device.transmitted() for each in hosts)
    for sent in (ours, theirs):
        assert {(each["antenna"], each["hz"]) for each in sent} == {
            (antenna, hertz) for antenna in (0, 1) for hertz in (905e6, 920e6)
        }
        assert max(each["gain_db"] for each in sent) == 3
        assert max(each["peak"] for each in sent) < 1
    # Once linked they take turns: no buffer of one overlaps one of the other's.
    starts, ends = np.array([(each["start"], each["end"]) for each in ours]).T
    late = [each for each in theirs if each["start"] > starts[len(starts) // 2]]
    assert late
    assert not any(((starts < each["end"]) & (each["start"] < ends)).any() for each in late)


def test_two_hackrfs_carry_bursts_to_one_acknowledgement(standins, tmp_path):
    leader, follower = hosts = [Host(standins, tmp_path, "hackrf", n) for n in (1, 2)]
    wait_for(
        lambda: (
            follower.acked()
            and len(leader.acked()) > len({line["slot"] for line in leader.acked()})
        )
    )

    wait_for(lambda: leader.device.calls("start_tx", "stop_tx")[-1]["call"] == "start_tx")
    leader.process.send_signal(signal.SIGHUP)
    follower.process.kill()
    assert follower.is_silent_from(time.monotonic() + 1)
    leader.process.wait()
    for each in hosts:
        assert each.device.calls("start_tx", "stop_tx")[-1]["call"] == "stop_tx"
        assert {(b["hz"], b["gain_db"]) for b in each.device.transmitted()} == {(915e6 + RATE, 3)}
        assert set(each.device.values("amp")) == {0}


def test_the_device_is_opened_and_idled_after_its_radio_process_is_killed(standins, tmp_path):
    host = Host(standins, tmp_path, "hackrf", 1)
    wait_for(lambda: host.acked() or host.device.calls("start_tx"))
    killed = host.device.calls("start_tx")[0]["pid"]
    os.kill(killed, signal.SIGKILL)
    wait_for(lambda: any(call["pid"] != killed for call in host.device.calls("close")))


def test_out_of_band_expired_and_malformed_grants_send_not_one_sample(standins, tmp_path):
    host = Host(standins, tmp_path, "usrp", 1, apart=True)
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger, socket.rcvtimeo = 0, 200_000
        socket.connect(host.endpoint)

        def ask(message):
            socket.send(message if isinstance(message, bytes) else msgpack.encode(message))
            return msgpack.decode(socket.recv())

        def grant(choice=(), **fields):
            choices = [{"channel": 0, "method": 0, **dict(choice)}]
            return {"type": "grant", "slot": 0, "expires_s": 1e9, "choices": choices, **fields}

        assert ask(grant())["type"] == "refusal"
        assert ask({"type": "hello", "version": 1})["type"] == "welcome"
        for bad in (
            grant({"channel": 1}),
            grant({"channel": -1}),
            grant({"method": 66}),
            grant({"threshold_db": 0.0}),
            grant(power_db=10.0),
            grant(choices=[]),
            grant(thresholds_db=[0.0, 0.0]),
            msgpack.encode(grant())[:-3],
            b"",
        ):
            assert ask(bad)["type"] == "refusal"
        for expires_s in (-1.0, float("nan")):
            assert ask(grant(expires_s=expires_s))["results"][0]["outcome"] == "fault"
        time.sleep(0.5)
        assert not host.device.calls("transmit")

        while not host.device.transmitted():  # whereas a good grant does reach the device
            assert ask(grant())["type"] == "report"
