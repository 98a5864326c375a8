"""The real gr-uhd and UHD, on the stand-in."""

import time

import numpy as np
import pytest
from standins.remote import device_for, frames, gaps, opened, payloads_in, until

RATE = 500_000  # slow enough for a busy machine
AHEAD_S = 0.2


def usrp(standins, name="a", profile="usrp-b210", **radio):
    node = standins.node(name, "usrp", keep_samples=True)
    return node, opened(node, device_for(profile, sample_rate=RATE, **radio))


def exchange(sender, listener, frequency_hz, burst):
    listener.begin("listen", 2 * AHEAD_S + 0.1)
    start = sender.send_in(AHEAD_S, frequency_hz, burst)
    return start, sender.listen(AHEAD_S + 0.1), listener.finish()


def test_frames_cross_both_ways_on_time_and_only_on_the_tuned_frequency(standins):
    payloads, burst = frames(4, 2)
    payloads_in([(0, burst)])  # compiles the receiver before any clock runs
    (node, a), (_, b) = usrp(standins, tx_gain=3.25), usrp(standins, "b")
    assert not payloads_in(exchange(b, a, 905e6, burst)[2])
    a.tune(905e6)
    assert payloads_in(exchange(b, a, 905e6, burst)[2]) == payloads

    b.tune(920e6)
    start, echo, heard = exchange(a, b, 920e6, burst)
    assert payloads_in(heard) == payloads
    assert gaps(echo) == [(start, start + burst.shape[1] + 64)]
    assert max(piece.samples.shape[1] for piece in heard) <= 4096
    assert a.faults() == b.faults() == []

    sent, zero = node.transmitted(), node.calls("set_time")[-1]["zero"]
    assert {(each["hz"], each["gain_db"]) for each in sent} == {(920e6, 3.25)}
    assert sent[0]["start"] - zero == pytest.approx(start / RATE, abs=1.1 / RATE)
    for antenna in range(2):
        samples = np.concatenate(
            [node.samples(each) for each in sent if each["antenna"] == antenna]
        )
        assert np.array_equal(samples[: burst.shape[1]], burst[antenna])
    assert (node.values("rx_lo")[-1], node.values("tx_lo")[-1]) == (905e6 + RATE, 920e6 + RATE)
    assert node.calls("start_rx")[0]["timed"]
    assert not node.calls("timed_command")

    a.close()
    assert node.values("tx_gain")[-2:] == [0, 0]
    assert node.calls()[-1]["call"] == "close"


def test_settings_reach_the_device_and_retunes_wait(standins):
    settings = {"antenna": "rx2", "clock_source": "external", "ppm": 2, "rx_gain": 20}
    node, a = usrp(standins, profile="usrp-x310", antennas="1x2", tx_gain=10, **settings)
    assert "dboard_clock_rate=20e6" in node.calls("open")[0]["args"]
    assert (node.values("rx_antenna"), node.values("clock_source")) == (["RX2"] * 2, ["external"])
    assert (node.values("rx_gain"), node.values("tx_gain")) == ([20, 20], [10, 0])
    assert [each["channels"] for each in node.calls("rx_stream", "tx_stream")] == [2, 2]

    settled = node.calls("set_time")[-1]["zero"] + a.tune(910e6) / RATE
    retune = node.calls("rx_lo")[-2]
    assert retune["value"] == pytest.approx(910e6 - 1820 + RATE, abs=0.1)
    assert settled > retune["time"] + 0.002 + 0.0009  # until it locks, and the profile's guard

    # The second burst's retune must not overtake the first, nor the third inherit a time.
    burst = frames(1, 1)[1]
    first = a.send_in(AHEAD_S, 910e6, burst)
    starts = [first, first + RATE // 4, first + RATE // 3]
    a.send(starts[1], 920e6, burst)
    a.send(starts[2], 920e6, burst)
    a.listen(0.4)
    sent, zero = node.transmitted(), node.calls("set_time")[-1]["zero"]
    assert {each["antenna"] for each in sent} == {0}
    assert [(each["start"] - zero) * RATE for each in sent] == pytest.approx(starts, abs=1.1)
    assert [round(each["hz"] / 1e6) for each in sent] == [910, 920, 920]
    assert node.calls("tx_lo")[-2]["time"] > sent[0]["end"]


def test_every_kind_of_fault_is_reported_with_its_time(standins):
    burst = frames(1, 2)[1]
    node, a = usrp(standins)
    for injected, fault in (
        ("underflow", "underflow"),
        ("late", "late burst"),
        ("lost_packet", "lost packet"),
    ):
        node.inject(injected)
        start = a.send_in(0.1, 915e6, burst)
        assert until(lambda: a.listen(0.1) and a.faults()) == [(start, fault)]
    count = len(node.transmitted())
    start = a.send_in(-0.001, 915e6, burst)
    a.send_in(0.1, 930e6, burst)
    assert {fault.partition(":")[0] for _, fault in a.faults()} == {"late burst", "refused"}

    for _ in range(2):  # gr-uhd's own message would tell of one at most
        heard = a.listen(0.01)
        node.inject("overflow")
        ((lost, _),) = gaps(heard + a.listen(0.15))
        assert a.faults() == [(lost, "overflow")]
    assert len(node.transmitted()) == count


@pytest.mark.parametrize("fault", ["stall", "jam", "unlock"])
def test_a_device_that_fails_is_opened_again_as_it_was(standins, fault):
    burst = frames(1, 2)[1]
    node, a = usrp(standins)
    a.set_rx_gain(30)
    before = until(lambda: a.listen(0.05))
    node.inject(fault)
    a.tune(910e6)

    def has_stalled():
        if fault == "jam":
            a.send_in(0.05, 910e6, burst)
        a.listen(0.2)
        return any(what.startswith("stall") for _, what in a.faults())

    until(has_stalled)
    node.clear(fault)
    until(lambda: len(node.calls("start_rx")) > 1)
    after = until(lambda: a.listen(0.2))
    assert after[-1].start > before[-1].start
    assert node.calls("open", "close")[1]["call"] == "close"
    assert (node.values("rx_gain")[-1], node.values("rx_lo")[-1]) == (30, 910e6 + RATE)
    expected = time.monotonic() + AHEAD_S
    a.send_in(AHEAD_S, 910e6, burst)
    a.listen(AHEAD_S)
    assert node.transmitted()[-1]["start"] == pytest.approx(expected, abs=0.1)


def test_a_listener_has_no_transmitter_and_idling_turns_one_down(standins):
    node, a = usrp(standins, transmit=False, allowed_bands=[], oversampling=2)
    until(lambda: a.listen(0.1))
    settled = a.tune(100e6, True)
    first, second, *_ = until(lambda: a.listen(0.3))
    assert first.start >= settled
    assert second.start - first.start == first.samples.shape[1] / 2
    assert not node.calls("tx_stream", "tx_lo", "tx_gain")
    a.close()
    a.idle(device_for("usrp-b210", tx_gain=60))
    assert set(node.values("tx_gain")) == {0}
    assert node.calls("end_of_burst")
    assert not node.calls("transmit")
