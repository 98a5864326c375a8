"""Against simulated symbols."""

import numpy as np
import pytest

from cogradio.engine import error_bounds

SYMBOLS = 100_000


def gaussian(rng, *shape):
    return rng.normal(size=(*shape, 2)) @ [1, 1j] / np.sqrt(2)


def square(points):
    side = np.arange(points**0.5) * 2 - points**0.5 + 1
    grid = np.add.outer(side, 1j * side).ravel()
    return grid / np.sqrt(np.mean(abs(grid) ** 2))


def error_rate(constellation, snrs, rng):
    sent = rng.integers(len(constellation), size=SYMBOLS)
    heard = constellation[sent] + gaussian(rng, SYMBOLS) / np.sqrt(snrs)
    return np.mean(abs(heard[:, None] - constellation).argmin(axis=1) != sent)


def test_psk_and_qam_on_awgn_with_array_and_coding_gain():
    rng = np.random.default_rng(0)
    circle = np.exp(2j * np.pi * np.arange(8) / 8)
    assert error_bounds.psk_error(8, 4, gain=2, tx=2, rx=4) == pytest.approx(
        error_rate(circle, 16, rng), rel=0.05
    )
    assert error_bounds.qam_error(16, 10, gain=3) == pytest.approx(
        error_rate(square(16), 30, rng), rel=0.05
    )


def test_the_bound_for_32_qam_holds_for_the_cross():
    cross = np.array([point for point in square(36) if abs(point) < 0.99 * abs(square(36)).max()])
    measured = error_rate(cross / np.sqrt(np.mean(abs(cross) ** 2)), 80, np.random.default_rng(0))
    assert measured < error_bounds.qam_error(32, 80) < 2 * measured


@pytest.mark.parametrize(("tx", "rx"), [(1, 2), (2, 2), (4, 4)])
def test_the_diversity_bounds_hold_on_rayleigh_fading(tx, rx):
    rng, snr = np.random.default_rng(0), 24 / rx
    gains = (abs(gaussian(rng, SYMBOLS, tx * rx)) ** 2).sum(axis=1) / tx
    measured = error_rate(square(16), error_bounds.stbc_rate(tx) * snr * gains, rng)
    assert measured < error_bounds.stbc_error(16, snr, np.eye(tx * rx), tx) < 10 * measured


def test_the_vblast_bound_holds_for_zero_forcing():
    rng = np.random.default_rng(0)
    channel = gaussian(rng, 4, 3)
    weakest = 10 / 3 / np.diag(np.linalg.inv(channel.conj().T @ channel)).real.max()
    assert 0 < error_rate(square(4), weakest, rng) < error_bounds.vblast_error(4, 10, channel) < 1
    with pytest.raises(ValueError, match="receive antennas"):
        error_bounds.vblast_error(4, 10, channel.T)
