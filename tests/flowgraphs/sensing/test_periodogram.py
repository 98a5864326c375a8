import numpy as np
import pytest

from cogradio.flowgraphs.sensing.periodogram import Periodogram


@pytest.mark.parametrize("size", [64, 128, 256, 512, 1024, 4096])
def test_it_agrees_with_numpys_fft(size):
    rng, taper = np.random.default_rng(size), np.hanning(size)
    samples = rng.standard_normal(2 * (6 * size + 17), np.float32).view(np.complex64)
    blocks = samples[: 6 * size].reshape(2, 3, size) * taper / np.linalg.norm(taper)
    expected = np.fft.fftshift((abs(np.fft.fft(blocks)) ** 2).mean(axis=1), axes=1)
    assert Periodogram(taper).rows(samples, 3) == pytest.approx(expected, rel=1e-3)
