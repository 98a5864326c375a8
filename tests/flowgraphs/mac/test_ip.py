"""Two `cogradio run`s in network namespaces of their own, as two hosts."""

import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest
from support import cogradio

from cogradio.lab.bench.harness.pair import linked_pair

RECEIVE = """
import hashlib, socket
server = socket.create_server(("", 5000))
print(flush=True)
print(hashlib.sha256(server.accept()[0].makefile("rb").read()).hexdigest())
"""
SEND = """
import socket, sys
with socket.create_connection((sys.argv[1], 5000)) as link:
    link.sendall(sys.stdin.buffer.read())
"""


def test_a_file_crosses_by_tcp_while_the_channel_fades_and_primaries_force_hops():
    if subprocess.run(["unshare", "-rn", "test", "-w", "/dev/net/tun"]).returncode:
        pytest.skip("needs network namespaces and TUN")
    scenario = {"snr_db": 25, "primaries": [{"p01": 0.1, "p11": 0.9, "snr_db": 20}] * 3}
    file = np.random.default_rng(0).bytes(400_000)
    with linked_pair(spectrum={"channels": [905e6, 910e6, 915e6]}, scenario=scenario) as (a, b):
        server = a.start(sys.executable, "-c", RECEIVE, stdout=subprocess.PIPE, text=True)
        server.stdout.readline()
        b.start(sys.executable, "-c", SEND, a.ip, stdin=subprocess.PIPE).communicate(file, 100)
        assert server.communicate(timeout=100)[0].strip() == hashlib.sha256(file).hexdigest()
        assert a.stop_node()["counters"]["link.delivered_octets"] > len(file)


def test_policies_take_turns_on_a_live_link_and_only_when_asked(tmp_path, node):
    node(2, "scenario.fading=awgn", "traffic=payloads").run()
    radio = {"profile": "air", "air": str(node.folder / "air"), "address": 1, "sample_rate": 1e6}
    config = {"radio": radio, "scenario": {"fading": "awgn"}}
    (path := tmp_path / "live.yaml").write_text(json.dumps(config))
    command = "compare", path, "--policies", "auto,fixed", "--set", "link.method=stbc-qpsk-1/2"
    assert "--on-air" in cogradio(*command, status=2).stderr
    done = cogradio(
        *command, "--on-air", "--seeds", 2, "--slots", 30, "--json", "--plot", tmp_path / "a.png"
    )
    auto, fixed = json.loads(done.stdout)
    assert auto["slots"] == fixed["slots"] == 30
    assert list(fixed["methods"]) == ["stbc-qpsk-1/2"]
    assert auto["goodput_bps"] > 3 * fixed["goodput_bps"] > 0
