"""The detector's design against Gaussian samples, and the things that must not fool it."""

import numpy as np
import pytest
from scipy import signal, stats
from support import plan

from cogradio.engine.errors import InputError
from cogradio.engine.spectrum.detection.design import DetectorDesign, chance_below
from cogradio.flowgraphs.sensing.band_plan import BandPlan
from cogradio.flowgraphs.sensing.detector import EnergyDetector

THREE = (905e6, 910e6, 915e6)


def design(*overrides):
    config, setup = plan("spectrum.policy=whittle", *overrides)
    return DetectorDesign(config.spectrum, setup.capabilities), setup


def white(*shape, seed=0):
    parts = np.random.default_rng(seed).standard_normal((*shape, 2), np.float32)
    return parts.view(np.complex64)[..., 0] * np.float32(0.5**0.5)


@pytest.mark.parametrize("oversampling", [1, 4])
@pytest.mark.parametrize("error_db", [0, 0.2])
def test_both_error_rates_are_as_designed(oversampling, error_db):
    made, setup = design(
        f"radio.oversampling={oversampling}", f"spectrum.noise_uncertainty_db={error_db}"
    )
    detector, looks = (
        EnergyDetector(setup.device.band_plan),
        white(10_000, 2, made.samples * oversampling),
    )
    readings = np.array([detector.read_db(look, [0])[0] for look in looks])
    readings += np.random.default_rng(1).normal(0, error_db, len(readings))
    assert np.mean(readings + made.busy_db < made.rule.margin_db) == pytest.approx(0.05, abs=0.006)
    assert np.mean(readings > made.rule.margin_db) == pytest.approx(made.false_alarm, abs=0.008)
    assert made.false_alarm <= 0.1


def test_with_a_known_floor_the_threshold_is_chi_squares_quantile():
    made, _ = design("spectrum.noise_uncertainty_db=0", "spectrum.collision_limit=0.01")
    degrees = 2 * 2 * 52 * made.samples / 64
    expected = (1 + 10**-0.5) * stats.chi2.ppf(0.01, degrees) / degrees
    assert made.rule.margin_db == pytest.approx(10 * np.log10(expected), abs=1e-4)


@pytest.mark.parametrize("terms", [1, 52, 1e3, 2e6])
@pytest.mark.parametrize("chance", [1e-9, 1e-3, 0.05, 0.5, 0.999])
def test_the_law_of_a_reading_is_gammas(terms, chance):
    margin_db = 10 * np.log10(stats.gamma.ppf(chance, terms) / terms)
    assert chance_below(margin_db, terms, 0) == pytest.approx(chance, rel=1e-4, abs=0)


def test_a_demand_behind_the_snr_wall_is_refused_and_the_wall_is_named():
    with pytest.raises(InputError, match=r"no sensing time .* below -11\.6 dB"):
        design("spectrum.protect_snr_db=-12")
    assert design("spectrum.protect_snr_db=-11.4")[0].samples > 10_000


def test_only_a_fixed_time_that_is_too_short_makes_access_cautious():
    assert design("spectrum.sensing_time=1 ms")[0].rule.access == 1
    short, _ = design("spectrum.sensing_time=13 us", "spectrum.collision_limit=0.01")
    assert short.rule.access < 0.2
    assert short.false_alarm == pytest.approx(0.1, abs=1e-3)


@pytest.mark.parametrize("oversampling", [1, 4])
def test_a_dc_spike_changes_no_reading(oversampling):
    detector, noise = EnergyDetector(BandPlan(THREE, 5e6, oversampling)), white(2, 4096)
    assert detector.read_db(noise + 100, [1]) == pytest.approx(
        detector.read_db(noise, [1]), abs=0.01
    )


@pytest.mark.parametrize("oversampling", [1, 4])
def test_the_filters_roll_off_is_left_out(oversampling):
    detector, noise = EnergyDetector(BandPlan(THREE, 5e6, oversampling)), white(1, 2**18)
    filtered = signal.lfilter(signal.firwin(101, 0.9), 1, noise).astype(np.complex64)
    assert 10 * np.log10(np.mean(abs(filtered) ** 2)) < -0.4
    assert detector.read_db(filtered, [0, 1, 2]) == pytest.approx([0] * 3, abs=0.1)


def test_a_strong_neighbour_in_the_same_look_does_not_leak():
    bands, noise = BandPlan(THREE, 5e6, 4), white(1, 2**16)
    assert bands.centres_hz == [910e6]
    is_inside = abs(np.fft.fftfreq(2**16, 1 / 20e6) - 5e6) < 2.07e6
    neighbour = np.fft.ifft(100 * white(1, 2**16, seed=1) * is_inside, norm="ortho")
    readings = EnergyDetector(bands).read_db((noise + neighbour).astype(np.complex64), [0, 1, 2])
    assert readings == pytest.approx([0, 0, 40], abs=0.2)


def test_every_channel_lies_in_the_flat_part_of_its_look():
    rng = np.random.default_rng(0)
    for oversampling in (1, 2, 4, 8, 16):
        channels = rng.uniform(900e6, 930e6, 40)
        bands = BandPlan(channels, 1e6, oversampling)
        offsets = abs(channels - np.array(bands.centres_hz)[bands.look_of])
        assert offsets.max() <= max(0.4e6 * oversampling - 26e6 / 64, 0)
        assert len(bands.centres_hz) <= (40 if oversampling == 1 else 1 + 75 / oversampling)
