import numpy as np
import pytest
from scipy.special import j0

from cogradio.engine.fading import RayleighFading, delay_profile


@pytest.fixture(scope="module")
def gains():
    fading = RayleighFading((2, 2), 10, 0.5, 0, np.random.default_rng(0))
    return np.array([fading.taps(n / 100)[..., 0] for n in range(30_000)])


def test_power_is_exponential_with_unit_mean(gains):
    power = abs(gains) ** 2
    assert power.mean() == pytest.approx(1, abs=0.03)
    assert np.mean(power < 0.1) == pytest.approx(1 - np.exp(-0.1), abs=0.008)


@pytest.mark.parametrize("lag", [1, 2, 4, 6, 10])
def test_autocorrelation_is_clarkes(gains, lag):
    measured = np.mean(gains[lag:] * gains[:-lag].conj())
    assert measured == pytest.approx(j0(2 * np.pi * 10 * lag / 100), abs=0.04)


def test_antennas_correlate_as_kronecker_says(gains):
    measured = np.mean(gains * gains[:, :1, :1].conj(), axis=0)
    assert measured == pytest.approx(np.array([[1, 0.5], [0.5, 0.25]]), abs=0.05)


@pytest.mark.parametrize("spread", [0.2, 1, 4])
def test_the_delay_profile_has_the_rms_asked_for(spread):
    powers = delay_profile(spread)
    delays = np.arange(len(powers))
    assert np.sqrt(powers @ delays**2 - (powers @ delays) ** 2) == pytest.approx(spread, rel=0.03)
