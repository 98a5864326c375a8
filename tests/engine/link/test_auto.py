"""`auto` on the model radio."""

import numpy as np
import pytest
from msgspec import structs
from support import Recorder, plan, simulate

from cogradio.engine.link.knowledge.forecast import Forecast
from cogradio.flowgraphs.mac.lockstep.device import TURN_SAMPLES
from cogradio.flowgraphs.radio.model import ModelRadio
from cogradio.lab.compare.trial import run_trial

MODEL, NO_FLOOR = "radio.profile=model", "link.theta_min=0"
SLOT_S = TURN_SAMPLES / 5e6


def snr_steps(tmp_path, slots, *levels):
    rows = "".join(f"{n * slots * SLOT_S},{level}\n" for n, level in enumerate(levels))
    (tmp_path / "snr.csv").write_text(f"time_s,snr_db\n{rows}")
    return f"scenario.trace={tmp_path / 'snr.csv'}"


@pytest.mark.parametrize(
    "fault",
    [
        "snr_bias_db=5",
        "snr_bias_db=-5",
        "broken=[64qam-2/3, 16qam-3/4]",
        "absurd_snr=0.2",
        "feedback_loss=0.3",
        "feedback_jitter=3",
    ],
)
def test_a_faulty_radio_costs_little(fault):
    assert simulate(3000, MODEL, NO_FLOOR, f"scenario.{fault}")["fraction_of_oracle"] > 0.94


@pytest.mark.parametrize(
    "fault", ["snr_bias_db=-5", "snr_bias_db=5", "broken=[64qam-3/5, 64qam-2/3, 64qam-3/4]"]
)
def test_methods_faster_than_a_broken_one_are_still_used(fault):
    settings = ("scenario.fading=awgn", "scenario.snr_db=21", "scenario.broken=[64qam-2/3]")
    assert (
        simulate(4000, MODEL, *settings, f"scenario.{fault}")["methods"]["vblast-64qam-5/6"] > 1500
    )


def test_distortion_rules_out_256_qam_at_any_snr():
    used = simulate(
        1000, MODEL, "scenario.fading=awgn", "scenario.snr_db=50", "scenario.distortion_db=-15"
    )["methods"]
    assert sum(count for name, count in used.items() if "256qam" in name) < 30


@pytest.mark.parametrize("shift_db", [-6, 6])
def test_a_change_in_the_radio_is_noticed(shift_db):
    class Drifting(ModelRadio):
        def next_report(self):
            if self._now == 1500 * TURN_SAMPLES:
                self._reporting.__init__(
                    structs.replace(plan().setup.scenario, snr_bias_db=shift_db), 0
                )
            return super().next_report()

    seen = Recorder()
    simulate(2500, MODEL, radio=Drifting(plan(MODEL).setup), observers=[seen])
    rates = [method.rate for method in plan().setup.capabilities.methods]
    returned = sum(
        rates[result.method] for result in seen.results[2000:] if result.outcome == "ack"
    )
    assert returned > 0.9 * sum(report.truth.best_return for report in seen.reports[2000:])


@pytest.mark.parametrize("theta_min", [0.8, 0.9, 0.97, 0.99])
def test_theta_min_holds_where_seeking_return_alone_would_break_it(theta_min):
    hard = (MODEL, "radio.antennas=1x2", "scenario.doppler_hz=300", "scenario.snr_db=12")
    assert run_trial(plan(*hard, NO_FLOOR), 2000)["psr"] < 0.9
    figures = run_trial(plan(*hard, f"link.theta_min={theta_min}"), 6000)
    assert figures["psr"] >= theta_min - 0.005
    assert figures["windows_below"] <= 0.01


@pytest.mark.parametrize("depth_db", [-7, -30])
def test_out_of_reach_it_uses_the_sturdiest_says_so_and_recovers(tmp_path, depth_db):
    seen, notices = Recorder(), []
    simulate(
        1500,
        MODEL,
        snr_steps(tmp_path, 500, 20, depth_db, 20),
        observers=[seen],
        notify=notices.append,
    )
    methods = plan().setup.capabilities.methods
    assert {methods[result.method].order for result in seen.results[600:1000]} == {0}
    assert np.mean([methods[result.method].rate for result in seen.results[1020:]]) > 8
    assert [
        "no method can hold" in notices[0],
        "within reach again" in notices[1],
    ] == [True] * 2
    assert len(notices) == 2


@pytest.mark.parametrize("horizon", [1, 5])
def test_the_forecast_of_an_autoregression_is_near_the_closed_form(horizon):
    rng, forecast, memory = np.random.default_rng(0), Forecast(1), 0.8
    series = [0.0]
    for _ in range(6000):
        series.append(memory * series[-1] + rng.normal())
    errors, variances = [], []
    for slot in range(5000):
        forecast.record(slot, [20 + series[slot], 12.0])
        mean, variance = forecast.predict(slot + horizon)[0][0]
        errors.append(20 + series[slot + horizon] - mean)
        variances.append(variance)
    least = (1 - memory ** (2 * horizon)) / (1 - memory**2)
    assert np.mean(np.square(errors[1000:])) == pytest.approx(least, rel=0.12)
    assert np.mean(variances[1000:]) == pytest.approx(least, rel=0.15)


def test_the_forecast_stays_sane_on_gaps_and_reordering():
    rng, forecast = np.random.default_rng(0), Forecast(2)
    slots = np.cumsum(rng.choice([1, 1, 1, 2, 9, 70, 300], 3000))
    for slot in slots[np.argsort(slots + rng.uniform(0, 90, len(slots)))].tolist():
        forecast.record(slot, rng.normal([20, 10, 12], 0.5).tolist())
        expected, _, _ = forecast.predict(forecast.newest + int(rng.integers(1, 99)))
        assert expected[:, 0] == pytest.approx([20, 10, 12], abs=3)
