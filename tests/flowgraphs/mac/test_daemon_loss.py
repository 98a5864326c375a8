"""A radio falls silent within a second of losing its daemon, however many grants wait."""

import itertools
import math
import re
import signal

import msgspec
import pytest
import zmq
from support import plan, sets

from cogradio.engine.errors import InputError
from cogradio.engine.vocabulary import Choice, Grant
from cogradio.hw_profiles.profile import SHIPPED, load_profile

TIMES = ("latency_s", "turnaround_s", "settling_s", "burst_s")


def air_with(folder, **times):
    text = SHIPPED["air"].read_text()
    for key, seconds in times.items():
        text = re.sub(f"{key}: .*", f"{key}: {seconds}", text)
    (path := folder / "own.yaml").write_text(text)
    return f"radio.profile={path}"


@pytest.mark.parametrize("timing", ["air", "usrp-b210", "hackrf-one"])
def test_no_burst_ends_later_than_a_second_after_the_last_grant(node, bursts, timing):
    profile = load_profile(timing, node.folder)
    own = air_with(node.folder, **{key: getattr(profile, key) for key in TIMES})
    alone = node(1, own, "radio.realtime=true")
    while not bursts:
        alone.submit(Grant(0, math.inf, (Choice(0, 0),)))
        alone.next_report()
    for slot in range(64):
        alone.submit(Grant(slot, math.inf, (Choice(0, 0),)))
    lost_s = alone.station.time_s
    alone.wait(2.5)
    _, start_s, length_s, _ = bursts[-1]
    # The node's time lags its device's by the piece of samples that it is reading.
    assert start_s + length_s + profile.turnaround_s < lost_s + 1 + 0.02


def test_a_radio_too_slow_to_fall_silent_in_time_is_refused(tmp_path):
    with pytest.raises(InputError, match="could not fall silent"):
        plan(air_with(tmp_path, latency_s=0.9), "radio.air=air", "radio.address=1")


@pytest.mark.parametrize("profile", ["air", "loopback"])
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
def test_a_radio_that_runs_apart_drops_a_full_queue(node, start, profile, ending):
    (config := node.folder / "link.yaml").write_text(
        f"radio: {{profile: {profile}, realtime: true, endpoint: ipc://control,"
        " publish: ipc://stream}\ndaemon: {grants_in_flight: 64}"
    )
    if profile == "air":
        own = sets("radio.air=air", "radio.address=1", "radio.sample_rate=1M")
        node(2, "radio.realtime=true").run()
    else:
        own = sets("radio.sample_rate=100k")  # 64 slots then last nearly 5 s
    with zmq.Context() as context, context.socket(zmq.SUB) as listener:
        listener.linger = 0
        listener.subscribe(b"outcome")
        listener.connect(f"ipc://{node.folder}/stream")

        def sent_s(timeout_s):
            """The radio times of the frames that are reported, until there is a pause."""
            while listener.poll(1000 * timeout_s):
                frame = msgspec.msgpack.decode(listener.recv_multipart()[1])
                if frame["outcome"] != "fault":
                    yield frame["time_s"]

        start("radio", config, *own)
        daemon = start("run", config, *own)
        earlier_s = list(itertools.islice(sent_s(200), 20))
        daemon.send_signal(ending)
        lost_s = max([*earlier_s, *sent_s(0)])
        later_s = list(sent_s(1.5))
    # A frame is reported a slot or two after it is sent, so the daemon ended that much later.
    assert max(later_s, default=lost_s) < lost_s + 1 + 0.2


def test_a_deep_queue_is_sent_to_its_end_while_the_daemon_lives(node, start):
    (config := node.folder / "link.yaml").write_text(
        "radio: {profile: air, air: air, address: 1, sample_rate: 1M, realtime: true}\n"
        "daemon: {grants_in_flight: 64}"
    )
    node(2, "radio.realtime=true").run()
    log = node.folder / "log"
    assert start("run", config, "--slots", 64, "--log", log).wait() == 0
    lines = [msgspec.json.decode(line) for line in log.read_bytes().splitlines()[1:]]
    assert any(line["outcome"] == "ack" and line["slot"] > 55 for line in lines)
