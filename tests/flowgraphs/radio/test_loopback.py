"""The cycle on the whole radio, in one process."""

import numpy as np
import pytest
from support import CLEAN, THREE_CHANNELS, Recorder, plan, simulate

from cogradio.engine.vocabulary import Choice, Grant
from cogradio.flowgraphs.devices import clock
from cogradio.flowgraphs.mac.lockstep.device import TURN_SAMPLES, Answer, Turn
from cogradio.flowgraphs.radio.direct import DirectRadio


def fixed(method):
    return "link.policy=fixed", f"link.method={method}"


def spy_on_orders(radio, change=lambda order: order):
    orders, obey = [], radio.station.device.obey
    radio.station.device.obey = lambda order: orders.append(order) or obey(change(order))
    return orders


def test_frames_carry_the_callers_bytes():
    radio, delivered = DirectRadio(plan(*CLEAN).setup), []
    near, far = radio.station.nodes
    messages = [b"", b"first", bytes(range(60))]
    near.payload, far.deliver = (lambda _, queue=list(messages): queue.pop(0)), delivered.append
    assert simulate(3, radio=radio)["outcomes"]["ack"] == 3
    assert delivered == messages


def test_rota_follows_steps_in_snr(tmp_path):
    step_s = 700 * TURN_SAMPLES / 5e6
    (tmp_path / "steps.csv").write_text(f"time_s,snr_db\n0,25\n{step_s},8\n{2 * step_s},25\n")
    figures = simulate(2100, "link.policy=rota", f"scenario.trace={tmp_path / 'steps.csv'}")

    def best_fixed(snr_db):
        radio, best = ("scenario.fading=awgn", f"scenario.snr_db={snr_db}"), 0
        for method in sorted(plan().setup.capabilities.methods, key=lambda method: -method.rate):
            if method.rate > best and simulate(4, *radio, *fixed(method.name))["psr"]:
                best = max(best, simulate(100, *radio, *fixed(method.name))["spectral_efficiency"])
        return best

    assert figures["psr"] >= 0.89
    assert figures["spectral_efficiency"] >= 0.85 * (2 * best_fixed(25) + best_fixed(8)) / 3


@pytest.mark.parametrize(("p01", "p11"), [(0.2, 0.8), (0.8, 0.2)])
def test_whittle_uses_more_idle_slots_than_a_random_choice(p01, p11):
    channels = (
        "radio.profile=model",
        THREE_CHANNELS[0],
        "scenario.primaries=[" + f"{{p01: {p01}, p11: {p11}}}," * 3 + "]",
    )
    whittle, random = (
        simulate(5000, *channels, *fixed("stbc-qpsk-1/2"), f"spectrum.policy={policy}")[
            "idle_slots_used"
        ]
        for policy in ("whittle", "random")
    )
    assert whittle >= 1.25 * random


def test_collisions_with_the_weakest_protected_primary_stay_at_the_limit():
    primary = "scenario.primaries=[{p01: 0.3, p11: 0.3, snr_db: -5}]"
    figures = simulate(
        4000,
        primary,
        "spectrum.collision_limit=0.1",
        "daemon.grants_in_flight=4",
        *fixed("stbc-qpsk-1/2"),
    )
    assert figures["collision_rate"] == pytest.approx(0.1, abs=0.018)


def test_the_first_idle_channel_is_used_and_never_a_busy_one():
    seen = Recorder()
    simulate(200, *THREE_CHANNELS, "spectrum.channels_per_slot=2", observers=[seen])
    for report in seen.reports:
        idle = [reading.channel for reading in report.readings if reading.idle]
        assert len(report.readings) == 2
        assert (report.used and report.used.channel) == (idle[0] if idle else None)


def test_a_primary_user_really_interferes():
    jammer = "scenario.primaries=[{p01: 0, p11: 0, snr_db: 30}]"
    assert simulate(20, *CLEAN, *fixed("vblast-256qam-7/8"), jammer)["outcomes"]["nack"] == 20


def test_a_later_bitmap_makes_up_for_lost_feedback():
    radio = DirectRadio(plan(*CLEAN).setup)
    lost = iter([True, True, False, *[True] * 6, False, True])
    spy_on_orders(
        radio,
        lambda order: Answer(order.heard) if isinstance(order, Answer) and next(lost) else order,
    )
    seen = Recorder()
    simulate(11, radio=radio, observers=[seen])
    assert [result.slot for result in seen.results] == list(range(11))
    assert [result.outcome for result in seen.results] == ["ack"] * 3 + ["timeout"] * 3 + [
        "ack"
    ] * 4 + ["timeout"]


def test_frame_ids_wrap_around():
    assert simulate(4200, *CLEAN, *fixed("stbc-qpsk-1/8"))["psr"] == 1


def test_an_expired_grant_sends_nothing():
    radio = DirectRadio(plan().setup)
    orders = spy_on_orders(radio)
    radio.submit(Grant(0, -1.0, (Choice(0, 0),)))
    assert [result.outcome for result in radio.next_report().results] == ["fault"]
    assert not radio.station.step()
    assert not orders


def test_a_node_without_a_lease_does_not_answer():
    radio = DirectRadio(plan(*CLEAN).setup)
    orders = spy_on_orders(radio)
    radio.station.nodes[0].submit(Grant(0, 1.0, (Choice(0, 0),)))
    radio.next_report()
    assert [type(order) for order in orders if order.burst is not None] == [Turn]


def test_less_power_gives_less_snr():
    radio = DirectRadio(plan("scenario.fading=awgn", "scenario.snr_db=25").setup)
    radio.submit(Grant(0, 1.0, (Choice(0, 0),), power_db=-10))
    assert radio.next_report().results[0].measurements.snr_db == pytest.approx(15, abs=1)


def test_a_stalled_host_costs_one_fault_and_the_air_time(monkeypatch):
    class Time:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    monkeypatch.setattr(clock, "time", wall := Time())
    stall = Recorder()
    stall.on_report = lambda report: wall.sleep(0.1 * (report.slot == 20))
    figures = simulate(50, *CLEAN, "radio.realtime=true", observers=[stall])
    assert figures["outcomes"] == {"ack": 49, "nack": 0, "timeout": 0, "fault": 1}
    assert figures["radio_time_s"] == pytest.approx(wall.now, abs=1e-4)
    assert np.isclose(wall.now, 0.1 + 49 * TURN_SAMPLES / 5e6, atol=0.002)
