"""Two nodes on the shared air, in one process."""

import itertools
import json
import math
import socket

import numpy as np
import pytest

from cogradio.engine.vocabulary import Choice, Grant
from cogradio.flowgraphs.network.keys import create_key

STILL = ("scenario.fading=awgn",)
CHANNELS = "spectrum.channels=[905M, 910M, 915M]"
FREE = {"p01": 1, "p11": 1}


def primaries(*users):
    return CHANNELS, f"scenario.primaries={json.dumps(users)}"


def linked(node, *overrides):
    pair = [node(address, *overrides).run() for address in (2, 1)][::-1]
    for each in pair:
        each.until(each.is_linked)
    return pair


def test_both_send_data_and_never_at_once(node, bursts):
    leader, follower = linked(node, *STILL)
    leader.wait(3)
    for each in (leader, follower):
        figures = each.score.figures()
        assert figures["psr"] > 0.8
        assert figures["goodput_bps"] > 4e5
    in_order = sorted(burst[1:3] for burst in bursts if burst[1] > 1)
    assert all(start + length < then for (start, length), (then, _) in itertools.pairwise(in_order))


def test_they_hop_together_and_keep_off_busy_channels(node, bursts):
    leader, follower = linked(
        node, *STILL, *primaries(*[{"p01": 0.1, "p11": 0.9, "snr_db": 20}] * 3)
    )
    leader.wait(10)
    for address, each in enumerate((leader, follower), start=1):
        figures = each.score.figures()
        assert figures["psr"] > 0.8
        starts_s = np.array([start_s for sender, start_s, *_ in bursts if sender == address])
        for report in each.seen.reports[20:]:
            if not all(reading.idle for reading in report.readings):
                assert not ((report.time_s < starts_s) & (starts_s < report.time_s + 0.05)).any()
    assert len({result.channel for result in leader.seen.results if result.outcome == "ack"}) == 3
    assert len(set(leader.acks_s())) > 0.4 * len(leader.seen.reports)


def test_a_jammed_channel_is_left_within_two_seconds(node):
    jammer = {"p01": 0, "p11": 0, "snr_db": 30, "first_slot": 60}
    others = jammer | {"first_slot": 0, "last_slot": 60}
    leader, _ = linked(node, *STILL, *primaries(jammer, others, jammer | {"first_slot": 0}))
    jammed_s = 61 * leader.capabilities.slot_s
    leader.until(lambda: leader.station.time_s > jammed_s + 2.5)
    acked = [result for result in leader.seen.results if result.outcome == "ack"]
    assert {result.channel for result in acked if result.time_s < jammed_s - 0.1} == {0}
    assert min(result.time_s for result in acked if result.channel == 1) < jammed_s + 2


@pytest.mark.parametrize("address", [1, 2])
def test_they_meet_again_within_two_seconds_of_a_restart(node, address):
    overrides = *STILL, *primaries(FREE, FREE, FREE)
    pair = linked(node, *overrides)
    gone, stays = pair.pop(address - 1), pair[0]
    gone.close()
    stays.until(lambda: not stays.is_linked())
    back = node(address, *overrides).run()
    returned_s = stays.station.time_s
    assert back.until(lambda: back.acks_s() and max(stays.acks_s()) > returned_s) < returned_s + 2


def test_an_idle_link_sends_only_rare_beacons(node, bursts):
    leader, follower = linked(node, *STILL, "traffic=payloads")
    bursts.clear()
    leader.wait(5)
    assert leader.is_linked()
    assert follower.is_linked()
    assert not leader.seen.results
    assert sum(seconds for _, _, seconds, _ in bursts) < 0.025 * 5


def test_the_duty_cycle_holds_with_feedback_counted(node, bursts):
    leader, _ = linked(node, *STILL, "radio.max_duty_cycle=0.1")
    leader.wait(4)
    assert leader.acks_s()
    for address in (1, 2):
        own = [(start, start + length) for sender, start, length, _ in bursts if sender == address]
        on_s = [sum(max(min(off, end) - max(on, end - 1), 0) for on, off in own) for _, end in own]
        assert 0.05 < max(on_s) <= 0.1 + 1e-6


def test_the_gain_comes_down_from_clipping(node):
    leader, _ = linked(node, *STILL, "scenario.snr_db=45", "radio.rx_gain=auto")
    leader.wait(2)
    assert leader.seen.reports[-1].peering.rx_gain_db < 5
    assert max(result.measurements.snr_db or 0 for result in leader.seen.results) > 33


def test_the_gain_goes_up_for_a_weak_signal(node):
    leader, _ = linked(node, *STILL, "scenario.snr_db=5")
    assert leader.seen.reports[-1].peering.rx_gain_db == pytest.approx(18, abs=3)


def test_bad_grants_send_not_one_sample(node, bursts):
    other = node(2, *STILL, "traffic=payloads", "radio.realtime=true").run()  # calls for an answer
    alone = node(1, *STILL, "radio.realtime=true")
    for slot, expires_s in enumerate((-1.0, math.nan, alone.start_s - 0.01)):
        alone.submit(Grant(slot, expires_s, (Choice(0, 0),)))
        assert [result.outcome for result in alone.next_report().results] == ["fault"]
    alone.submit(Grant(3, math.inf, (Choice(0, 0, math.nan),), sensing_samples=64))
    assert alone.next_report().used is None
    other.wait(0.5)
    assert {sender for sender, *_ in bursts} == {2}


def test_a_node_falls_silent_when_its_lease_ends(node, bursts):
    leader, follower = linked(node, *STILL)
    follower.stop_daemon()
    stopped_s = follower.station.time_s
    leader.until(lambda: not leader.is_linked())
    assert max(start_s for sender, start_s, *_ in bursts if sender == 2) < stopped_s + 1.1


def test_other_channels_or_another_key_are_named(node):
    for name in "ab":
        create_key(node.folder / name)
    keys = [
        f"payloads={{key_file: {node.folder / name}, udp_port: {free_port()}}}" for name in "ab"
    ]
    leader, follower = node(1, *STILL, keys[0]).run(), node(2, *STILL, keys[1]).run()
    follower.until(lambda: "share a key" in str(follower.notices))
    assert not leader.is_linked()
    for each in (leader, follower):
        each.close()
    node(1, *STILL).run()
    follower = node(2, *STILL, "spectrum.channels=[915M, 920M]").run()
    follower.until(lambda: "other channels" in str(follower.notices))


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_datagrams_cross_in_order_and_once_over_a_lossy_link(node):
    create_key(key := node.folder / "key")
    ports = free_port(), free_port()
    with socket.socket(type=socket.SOCK_DGRAM) as user:
        user.bind(("127.0.0.1", 0))
        user.settimeout(60)
        fading = "scenario.doppler_hz=20", "link.theta_min=0"
        for address, port in enumerate(ports, start=1):
            udp = f"udp_port: {port}, udp_forward: {user.getsockname()[1]}"
            # With no floor on the success rate, eight bursts in a row may be lost.
            section = f"{{key_file: {key}, {udp}, retries: 100}}"
            last = node(address, *fading, f"payloads={section}").run()
        rng = np.random.default_rng(0)
        for port in ports:
            sent = [rng.bytes(size) for size in rng.integers(1, 3000, 25)]
            for datagram in sent:
                user.sendto(datagram, ("127.0.0.1", port))
            assert [user.recv(4096) for _ in sent] == sent
    last.until(lambda: last.seen.reports[-1].peering.counters["link.acked"] == 25)
    assert last.seen.reports[-1].peering.counters["link.delivered"] == 25


@pytest.mark.parametrize("oversampling", [1, 16])
def test_a_node_that_only_listens_surveys_the_band(node, bursts, oversampling):
    users = primaries(FREE, {"p01": 0, "p11": 0}, FREE)
    keys = "radio.transmit=false", "spectrum.channels_per_slot=3", "spectrum.false_alarm=0.001"
    node(2, "radio.transmit=false")  # in company, the air need not keep to the clock
    watcher = node(1, *users, *keys, f"radio.oversampling={oversampling}").run()
    watcher.until(lambda: len(watcher.seen.reports) > 40)
    idle = [
        {each.channel for each in report.readings if each.idle} for report in watcher.seen.reports
    ]
    assert idle[30:40].count({0, 2}) >= 9
    assert watcher.score.figures()["read_busy_per_channel"][1] == 1
    assert not bursts


def test_a_duty_cycle_of_one_percent_keeps_the_link_up(node):
    leader, follower = linked(node, *STILL, "radio.max_duty_cycle=0.01", "radio.sample_rate=2M")
    leader.wait(10)
    for each in (leader, follower):
        assert each.notices[-1].endswith("linked to the other node")
        assert len(each.notices) == 1
        assert len(each.acks_s()) >= 5


def test_theta_min_holds_though_a_bursts_frames_fail_together(node):
    leader, follower = linked(node, "scenario.doppler_hz=5")
    leader.wait(25)
    assert min(each.score.figures()["psr"] for each in (leader, follower)) >= 0.89
