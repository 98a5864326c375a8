"""Spectrum access in the closed loop, on the model unless a test needs samples."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import CLEAN, Recorder, cogradio, plan, sets, simulate

from cogradio.daemon.cycle import Cycle
from cogradio.flowgraphs.mac.lockstep.device import TURN_SAMPLES
from cogradio.hw_profiles.profile import SHIPPED
from cogradio.lab.compare.comparison import compare
from cogradio.lab.compare.trial import simulated_radio
from cogradio.lab.tables import comparison_text

STURDY = ("link.policy=fixed", "link.method=stbc-qpsk-1/2")
MODEL = ("radio.profile=model", *STURDY)
FREE, JAMMED = {"p01": 1, "p11": 1}, {"p01": 0, "p11": 0}


def band(*users):
    channels = [905e6 + 5e6 * n for n in range(len(users))]
    return f"spectrum.channels={channels}", f"scenario.primaries={json.dumps(users)}"


def profile(folder, name="model", **changes):
    lines = Path(SHIPPED[name]).read_text().splitlines()
    kept = [line for line in lines if line.partition(":")[0] not in changes]
    (folder / "own.yaml").write_text(
        "\n".join([*kept, *map("{0[0]}: {0[1]}".format, changes.items())])
    )
    return f"radio.profile={folder / 'own.yaml'}"


def use(figures):
    return figures["idle_slots_used"] / figures["idle_per_sensed"]


def channels_used(slots, *overrides):
    seen = Recorder()
    simulate(slots, *overrides, observers=[seen])
    return np.array([report.used.channel if report.used else -1 for report in seen.reports])


@pytest.mark.parametrize("user", [{}, {"p01": 0.02, "p11": 0.5}], ids=["half", "nearly-always"])
def test_the_floor_is_tracked_under_the_weakest_primary(user):
    drift = "scenario.noise_drift_db=1"
    figures = simulate(10_000, *MODEL, drift, *band(user | {"snr_db": -5}))
    assert figures["collision_rate"] <= 0.059
    assert use(figures) >= 0.85


@pytest.mark.parametrize("snr_db", [-5, 20])
@pytest.mark.parametrize("first_slot", [0, 1000])
def test_a_long_jammer_does_not_become_the_floor(snr_db, first_slot):
    jammer = JAMMED | {"snr_db": snr_db, "first_slot": first_slot, "last_slot": 6000}
    sent = channels_used(7000, *MODEL, "scenario.noise_drift_db=1", *band(jammer)) == 0
    assert sent[first_slot:6000].mean() <= 0.06
    assert sent[6000:].mean() >= 0.85


def test_the_operator_hears_of_a_band_that_never_clears():
    notices = []
    simulate(1000, *MODEL, *band(JAMMED), notify=notices.append)
    assert len(notices) == 1
    assert "nothing has read idle" in notices[0]


def test_a_channel_is_taken_up_again_when_its_jammer_leaves():
    used = channels_used(5000, *MODEL, *band({}, {}, JAMMED | {"last_slot": 3000}))
    assert np.mean(used[4000:] == 2) > 0.9


@pytest.mark.parametrize("offset_db", [-12, 0, 9])
def test_a_rough_figure_for_the_floor_is_improved_on_before_anything_is_sent(tmp_path, offset_db):
    rough = profile(tmp_path, noise_floor_error_db=15), f"scenario.noise_offset_db={offset_db}"
    users = band(JAMMED | {"snr_db": -3}, {"snr_db": -5}, {"snr_db": 0})
    figures = simulate(6000, *STURDY, *rough, *users)
    assert figures["collision_rate_per_channel"][0] <= 0.05
    assert figures["collision_rate_per_channel"][1] <= 0.075
    assert use(figures) >= 0.85


@pytest.mark.parametrize(
    ("users", "overrides"),
    [
        ([JAMMED | {"snr_db": -7}, {"snr_db": -7}], ["spectrum.protect_snr_db=-7"]),
        ([JAMMED | {"snr_db": -10}], ["spectrum.protect_snr_db=-10"]),
        ([JAMMED | {"snr_db": -5}] * 3, ["scenario.noise_offset_db=-0.3"]),
        ([{"p01": 0.02, "snr_db": -5}] * 3, ["scenario.noise_offset_db=-0.5"]),
    ],
)
def test_a_weak_primary_that_seldom_pauses_is_not_taken_for_the_floor(users, overrides):
    assert simulate(3000, *MODEL, *band(*users), *overrides)["collision_rate"] <= 0.062


@pytest.mark.parametrize(
    ("user", "overrides"),
    [
        ({"p01": 0.02}, ["scenario.noise_offset_db=-0.8"]),
        ({"p01": 0.02}, ["radio.noise_floor_error_db=20"]),
        ({"p01": 0.003, "p11": 0.9}, ["scenario.noise_offset_db=-0.6"]),
        ({"p01": 0.1, "p11": 0.1}, ["scenario.noise_offset_db=-0.5"]),
    ],
)
def test_on_no_seed_does_the_floor_slide_up_to_a_weak_primary(user, overrides):
    users = band(*[user | {"snr_db": -5}] * 3)
    runs = [simulate(1500, *MODEL, *users, *overrides, seed=seed) for seed in range(8)]
    assert max(each["collision_rate"] for each in runs) <= 0.062
    assert np.mean([use(each) for each in runs]) > 0.7


@pytest.mark.parametrize("levels_db", [[15], [10, 30], [15, 15, 15], [-5, -5]])
def test_from_a_rough_figure_a_steady_level_is_not_trusted(tmp_path, levels_db):
    notices, users = [], band(*(JAMMED | {"snr_db": level_db} for level_db in levels_db))
    rough = profile(tmp_path, noise_floor_error_db=20)
    assert not simulate(5000, *STURDY, rough, *users, notify=notices.append)["frames"]
    (notice,) = notices
    level_db = -60 + 10 * np.log10(1 + 10 ** (levels_db[0] / 10))
    advised_db = float(notice.rpartition("radio.noise_floor_db: ")[2])
    assert advised_db == pytest.approx(level_db, abs=0.3)


@pytest.mark.parametrize(("drift_db", "period"), [(2, 2000), (3, 4000), (6, 1500)])
def test_a_steady_level_that_drifts_is_not_taken_for_a_signal_that_pauses(drift_db, period):
    world = f"scenario.noise_drift_db={drift_db}", f"scenario.noise_drift_slots={period}"
    rough = *MODEL, "radio.noise_floor_error_db=20", *band(*[JAMMED | {"snr_db": 15}] * 3)
    assert not any(simulate(6000, *rough, *world, seed=seed)["frames"] for seed in range(3))


def test_many_channels_do_not_talk_each_others_floors_down():
    keys = *MODEL, "spectrum.false_alarm=0.001", *band(*[{"snr_db": 20}] * 8)
    assert min(use(simulate(8000, *keys, seed=seed)) for seed in range(3)) > 0.95


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("snr_db", "offset_db"), [(-5, -1), (-5, -0.8), (-5, -0.6), (-7, -0.8), (-10, -0.4)]
)
def test_a_steady_primary_cannot_hide_in_the_error_of_a_measured_floor(channels, snr_db, offset_db):
    notices, users = [], band(*[JAMMED | {"snr_db": snr_db}] * channels)
    world = f"spectrum.protect_snr_db={snr_db}", f"scenario.noise_offset_db={offset_db}"
    figures = simulate(3000, *MODEL, *users, *world, notify=notices.append)
    assert figures["collision_rate"] <= 0.062  # ζ and three standard errors; it is ζ at −1 dB
    assert "radio.noise_floor_db" in notices[0]


@pytest.mark.parametrize(
    "doubt",
    [
        ("radio.noise_floor_error_db=20", "scenario.noise_offset_db=9"),
        ("scenario.noise_offset_db=0.4",),
        ("spectrum.protect_snr_db=-10", "scenario.noise_offset_db=0"),
    ],
)
def test_the_advice_puts_a_silent_node_on_its_free_channels(doubt):
    notices, free = [], (*MODEL, *band(FREE, FREE), *doubt)
    assert simulate(1000, *free, notify=notices.append)["idle_slots_used"] < 0.6
    floor_db = notices[0].rpartition("radio.noise_floor_db: ")[2].partition(";")[0]
    measured = f"radio.noise_floor_db={floor_db}", "radio.noise_floor_error_db=0.1"
    assert simulate(1000, *free, *measured)["idle_slots_used"] > 0.8


@pytest.mark.parametrize("command", ["run", "compare"])
@pytest.mark.parametrize(("slots", "cause"), [(20, "the run ended"), (500, "never pauses")])
def test_no_silent_run_ends_without_a_word(config, command, slots, cause):
    world = sets("radio.profile=model", "radio.noise_floor_error_db=20", *band(JAMMED, JAMMED))
    once = ("--policies", "whittle", "--seeds", 1) if command == "compare" else ()
    assert cause in cogradio(command, config, "--slots", slots, *world, *once).stderr


def test_the_cautious_rule_holds_the_limit_with_too_short_a_look():
    short = "spectrum.sensing_time=13 us", "spectrum.collision_limit=0.02"
    figures = simulate(10_000, *MODEL, *short, *band({"snr_db": -5}))
    assert 0.01 < figures["collision_rate"] < 0.026


def test_a_channel_is_weighted_by_what_it_carries():
    gains = "scenario.channel_gains_db=[-15, 0]", "scenario.fading=awgn", "radio.profile=model"
    used = channels_used(2000, *gains, *band(FREE, {"p01": 0.7, "p11": 0.7}))
    assert np.mean(used[1000:] == 0) < 0.05


def test_acks_sharpen_an_unsure_belief():
    planned = plan(*MODEL, *CLEAN, *band({"snr_db": -5}))
    cycle = Cycle(planned.config, simulated_radio(planned), 0)
    evidence, record = [], cycle.spectrum.knowledge.record
    cycle.spectrum.knowledge.record = lambda *piece: evidence.append(piece) or record(*piece)
    cycle.run([seen := Recorder()], 200)
    for result in seen.results:
        _, from_ack = (idle for slot, _, idle in evidence if slot == result.slot)
        assert from_ack > 0.6


@pytest.mark.parametrize("radio", ["model", "loopback"])
def test_losses_to_primaries_that_start_in_mid_slot_do_not_slow_the_link(radio):
    steady = f"radio.profile={radio}", "scenario.fading=awgn"
    hit, spared = (
        simulate(1500, *steady, *band({"p11": 0.75, "p01": 0.6, "snr_db": 25, "slotted": slotted}))
        for slotted in (False, True)
    )
    assert spared["mid_slot_collision_rate"] == 0
    assert hit["mid_slot_collision_rate"] == pytest.approx(0.25 * 5440 / TURN_SAMPLES, abs=0.035)
    per_ack = [each["spectral_efficiency"] / each["psr"] for each in (hit, spared)]
    assert per_ack[0] >= 0.85 * per_ack[1]  # about 0.15, if they count


def test_harmless_primaries_excuse_no_loss():
    figures = simulate(6000, "radio.profile=model", "scenario.doppler_hz=80", *band({"snr_db": 10}))
    assert figures["psr"] >= 0.895


def test_channels_in_one_band_are_sensed_at_once_and_apart():
    users = band({"snr_db": 30}, {"snr_db": 0}, {"snr_db": 30})
    seen = Recorder()
    wide = "radio.oversampling=4", "spectrum.channels_per_slot=3", "spectrum.false_alarm=1e-6"
    simulate(200, *STURDY, *wide, *users, observers=[seen])
    planned = plan(*wide, *users)
    one_look = Cycle(planned.config, simulated_radio(planned), 0).spectrum.design.samples
    for report in seen.reports[100:]:
        assert report.duration_s * 5e6 == pytest.approx(TURN_SAMPLES + one_look)
        assert all(each.idle != report.truth.busy[each.channel] for each in report.readings)


def test_samples_from_before_a_retune_are_left_out(tmp_path):
    slow = profile(tmp_path, "loopback", settling_s="50 us"), "spectrum.policy=random"
    figures = simulate(300, *STURDY, *slow, *band(FREE, JAMMED | {"snr_db": 30}))
    assert figures["collision_rate"] == 0
    assert use(figures) >= 0.9


def test_a_recording_serves_as_the_primary_users(tmp_path):
    rng, time_s = np.random.default_rng(0), np.arange(2**21) / 4e6
    samples = 0.01 * rng.standard_normal(2 * len(time_s)).view(complex)
    is_on = time_s % 0.1 < 0.07
    samples += 0.1 * is_on * np.exp(2j * np.pi * (1e6 * time_s + 50 * np.sin(5e3 * time_s)))
    samples.astype(np.complex64).tofile(path := tmp_path / "band_915M_4000k.cf32")
    seen, keys = Recorder(), ("radio.sample_rate=1M", "spectrum.channels=[914M, 916M]")
    simulate(150, *MODEL, *keys, f"scenario.recording={path}", observers=[seen])
    for report in seen.reports:
        phase_s = report.time_s % time_s[-1] % 0.1
        if min(phase_s, abs(phase_s - 0.07), 0.1 - phase_s) > 0.002:
            assert report.truth.busy == (False, phase_s < 0.07)


def test_compare_takes_spectrum_policies(tmp_path):
    (path := tmp_path / "band.yaml").write_text("radio: {profile: model}")
    names = ["whittle", "whittle-told", "round-robin", "myopic", "thompson", "random"]
    rows = compare([path], names, [0], 1500, [*STURDY, *band({}, {}, {}, {})])
    found = {row["policy"]: row["idle_per_sensed"] for row in rows}
    assert min(found[name] for name in names[:4]) > 0.63 > max(found[name] for name in names[4:])
    assert rows[1]["options"]["p11"] == (0.8,) * 4


def test_compare_shows_collisions_in_mid_slot(config):
    def heading(slotted):
        users = band({"slotted": slotted})
        rows = compare([config], ["whittle"], [0], 300, [*MODEL, *users])
        return comparison_text(rows).splitlines()[0]

    assert "mid-slot collisions" in heading(slotted=False)
    assert "mid-slot" not in heading(slotted=True)


def running(*overrides):
    planned = plan(*MODEL, *overrides)
    cycle = Cycle(planned.config, simulated_radio(planned), 0)
    return cycle, planned.config.spectrum, planned.setup.capabilities


def learned_p11(access):
    return access.knowledge.hypotheses(10**4)[..., 2].mean(axis=1)


def test_what_was_learned_stays_with_its_frequency_through_a_change():
    users = band({"p11": 0.9}, {"p11": 0.1, "p01": 0.9})
    cycle, _, _ = running(*users, "spectrum.channels_per_slot=2", "scenario.noise_offset_db=0.3")
    cycle.run([], 1500)
    _, settings, radio = running(
        "spectrum.channels=[910M, 920M, 905M]", "spectrum.collision_limit=0.01"
    )
    before = cycle.spectrum.design.samples
    apply = cycle.spectrum.retune(type(cycle.spectrum.policy), settings, radio)
    assert cycle.spectrum.design.samples == before
    apply()
    assert learned_p11(cycle.spectrum) == pytest.approx([0.1, 0.5, 0.9], abs=0.08)
    assert cycle.spectrum.floor.level_db(2) == pytest.approx(-59.7, abs=0.15)


def test_memory_brings_back_how_channels_behave_and_refuses_damage():
    cycle, _, _ = running(
        *band({"p11": 0.9}, {"p11": 0.1, "p01": 0.9}), "spectrum.channels_per_slot=2"
    )
    cycle.run([], 1500)
    memory, (fresh, _, _) = cycle.spectrum.memory(), running("spectrum.channels=[910M, 905M]")
    with pytest.raises(ValueError, match="posterior"):
        fresh.spectrum.recall(memory | {"posterior": memory["posterior"] * np.nan})
    fresh.spectrum.recall(memory)
    assert learned_p11(fresh.spectrum) == pytest.approx([0.1, 0.9], abs=0.15)
