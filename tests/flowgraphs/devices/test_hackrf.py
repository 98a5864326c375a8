"""The real gr-soapy and SoapyHackRF, on the stand-in for libhackrf."""

import numpy as np
import pytest
from standins.remote import device_for, frames, gaps, opened, payloads_in, until

from cogradio.hw_profiles.profile import SHIPPED

RATE = 500_000
AHEAD_S = 0.6
TURNAROUND_S = 0.2


@pytest.fixture
def hackrf(standins, tmp_path):
    """At a quarter of the speed, so that a busy machine keeps up."""
    text = SHIPPED["hackrf-one"].read_text().replace("[8 MHz", "[2 MHz")
    text = text.replace("turnaround_s: 50", "turnaround_s: 200").replace("110 ms", "440 ms")
    (profile := tmp_path / "slow.yaml").write_text(text)

    def hackrf(name="a", **radio):
        node = standins.node(name, "hackrf", keep_samples=True)
        return node, opened(node, device_for(profile, sample_rate=RATE, **radio))

    return hackrf


def test_frames_cross_both_ways_whole_and_on_their_own_frequency(hackrf):
    payloads, burst = frames(12, 1)
    payloads_in([(0, burst)])  # compiles the receiver before any clock runs
    (node, a), (other, b) = hackrf(tx_gain=30), hackrf("b", amplifier=True)
    b.set_rx_gain(18)
    b.tune(920e6)
    b.begin("listen", AHEAD_S + 0.4)
    start = a.send_in(AHEAD_S, 920e6, burst)
    a.listen(AHEAD_S - 0.1)
    settled = a.tune(905e6)  # would move the running transmitter
    echo = a.listen(0.5)
    assert payloads_in(b.finish()) == payloads
    assert start + burst.shape[1] < echo[0].start <= settled
    assert not gaps(echo)

    sent = node.transmitted()
    assert {(each["hz"], each["gain_db"]) for each in sent} == {(920e6 + RATE, 30)}
    samples = np.concatenate([node.samples(each) for each in sent])
    on_air = sent[0]["start"] + np.flatnonzero(abs(samples) > 0.05)[0] / (4 * RATE)
    assert on_air == pytest.approx(a.zero() + start / RATE, abs=TURNAROUND_S / 4)
    keyed, released = (each["time"] for each in node.calls("start_tx", "stop_tx"))
    assert 0 < released - on_air - burst.shape[1] / RATE < TURNAROUND_S
    assert not [each for each in node.calls("frequency") if keyed < each["time"] < released]
    assert set(node.values("amp")) == set(node.values("bias")) == {0}

    a.set_rx_gain(40)
    a.begin("listen", AHEAD_S + 0.2)
    b.send_in(AHEAD_S, 905e6, burst[:, : burst.shape[1] // 12])  # far less than one transfer
    b.listen(AHEAD_S + 0.2)
    assert payloads_in(a.finish()) == payloads[:1]
    assert {each["gain_db"] for each in other.transmitted()} == {11}
    assert other.values("amp")[-1] == 0  # off again for the receiver
    assert a.faults() == b.faults() == []


def test_late_bursts_are_dropped_and_closing_ends_one_at_once(hackrf):
    burst = frames(1, 1)[1]
    node, a = hackrf()
    start = a.send_in(0.05, 915e6, burst)
    assert until(lambda: a.listen(0.1) and a.faults()) == [(start, "late burst")]
    assert not node.calls("start_tx")

    start = a.send_in(AHEAD_S, 915e6, np.tile(burst, 200))
    end = a.zero() + (start + 200 * burst.shape[1]) / RATE
    until(node.transmitted)
    a.close()
    assert [each["call"] for each in node.calls()[-2:]] == ["stop_tx", "close"]
    assert node.calls()[-1]["time"] < end - 1

    a.idle(device_for("hackrf-one", tx_gain=40))
    assert (len(node.calls("start_tx")), len(node.calls("close"))) == (1, 2)
    assert node.values("tx_vga")[-1] == 0


def test_an_overflow_and_an_unplugging_are_faults_and_time_goes_on(hackrf):
    node, a = hackrf(ppm=10)
    assert node.values("frequency")[-1] == pytest.approx((915e6 + RATE) / 1.00001, abs=1)
    until(lambda: a.listen(0.1))
    node.inject("overflow")
    assert {what for _, what in until(lambda: a.listen(0.1) and a.faults())} == {"overflow"}
    before, zero = until(lambda: a.listen(0.2)), a.zero()

    node.inject("vanish")
    until(lambda: not a.listen(0.1) and any("stall" in what for _, what in a.faults()))
    start = a.send_in(AHEAD_S, 915e6, frames(1, 1)[1])
    assert a.faults() == [(start, "no device")]
    searches = len(node.calls("find"))
    until(lambda: not a.listen(0.05) and len(node.calls("find")) > searches)
    node.clear("vanish")
    assert until(lambda: a.listen(0.1))[0].start > before[-1].start
    assert a.zero() == pytest.approx(zero, abs=0.05)
    assert not node.calls("start_tx")


def test_wide_samples_are_centred_and_have_no_spike(hackrf):
    node, a = hackrf(transmit=False)
    settled = a.tune(100e6, True)
    first, second, *_ = until(lambda: a.listen(0.3))
    assert node.values("frequency")[-1] == 100e6
    assert first.start >= settled
    assert first.samples.shape[1] == 4 * (second.start - first.start)
    assert abs(first.samples.mean()) < 1e-3


def test_every_gain_splits_into_stages_that_the_device_has():
    pytest.importorskip("gnuradio.soapy")
    from cogradio.flowgraphs.devices.drivers.hackrf import split_gain

    for gain in range(0, 103, 2):
        lna, vga = split_gain(gain)
        assert (lna + vga, lna in range(0, 41, 8), vga in range(0, 63, 2)) == (gain, True, True)
