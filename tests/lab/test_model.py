"""The model radio against the waveform."""

import pytest
from support import THREE_CHANNELS, simulate

from cogradio.daemon.config.plan import load_config
from cogradio.flowgraphs.modem.curves import measured_curves
from cogradio.lab.calibration import measure_curve
from cogradio.lab.compare.comparison import SUITE
from cogradio.lab.compare.trial import run_trial
from cogradio.lab.reference import reference_fraction

MODEL = "radio.profile=model"


@pytest.mark.parametrize("path", SUITE, ids=lambda path: path.stem)
def test_model_and_loopback_agree(path):
    model, loopback = (
        run_trial(load_config(path, [profile], seed=1), 1000)
        for profile in (MODEL, "radio.profile=loopback")
    )
    assert model["spectral_efficiency"] == pytest.approx(loopback["spectral_efficiency"], rel=0.05)
    assert model["fraction_of_oracle"] == pytest.approx(loopback["fraction_of_oracle"], abs=0.05)


def test_they_agree_on_spectrum_access():
    model, loopback = (simulate(1500, *THREE_CHANNELS, *profile) for profile in ([MODEL], []))
    for figure in ("idle_slots_used", "idle_per_sensed", "radio_time_s"):
        assert model[figure] == pytest.approx(loopback[figure], rel=0.05)


@pytest.mark.parametrize("name", ["siso-qpsk-1/8", "beamforming-16qam-3/4", "vblast-256qam-5/6"])
def test_the_shipped_curves_are_this_modems(name):
    fresh, shipped = measure_curve(name, 600, seed=999).offered, measured_curves()[name].offered
    assert fresh.threshold_db == pytest.approx(shipped.threshold_db, abs=0.3)


def test_the_oracle_is_the_best_fixed_method_on_a_steady_channel():
    steady = (MODEL, "scenario.fading=awgn", "scenario.snr_db=21", "link.policy=fixed")
    for mode, share in (("vblast", 1), ("stbc", 0.5)):
        figures = simulate(500, *steady, f"link.method={mode}-64qam-5/6")
        assert figures["fraction_of_oracle"] == pytest.approx(share, abs=0.01)


def test_the_reference_lies_between_auto_and_the_oracle():
    (late,) = (load_config(path, ["link.theta_min=0"]) for path in SUITE if path.stem == "late")
    assert run_trial(late, 1000)["fraction_of_oracle"] < reference_fraction(late, 1000) < 0.97
