import numpy as np
import pytest
from scipy import ndimage, signal

from cogradio.flowgraphs.iq.file import IqFile
from cogradio.flowgraphs.survey.cells import CLEAR
from cogradio.flowgraphs.survey.regions import label_regions
from cogradio.flowgraphs.survey.spectra import CELL, Spectra


@pytest.mark.parametrize("busy", [0, 0.1, 0.4, 0.9])
def test_regions_are_scipys(busy):
    states = np.uint8(CLEAR * (np.random.default_rng(0).random((70, 45)) < busy))
    expected, _ = ndimage.label(states, np.ones((3, 3)))
    labels, boxes = label_regions(states)
    assert (labels == expected).all()
    assert boxes == [(r.start, r.stop, b.start, b.stop) for r, b in ndimage.find_objects(expected)]


@pytest.mark.parametrize("antennas", [1, 2])
def test_spectra_are_scipys_whichever_chunks_are_skipped(tmp_path, antennas):
    size, count, path = 128, 2**19 + 1280, tmp_path / "x"
    parts = np.random.default_rng(0).standard_normal((count, 2 * antennas), np.float32)
    parts.tofile(path)
    samples, dc = parts.view(np.complex64).T, np.zeros(antennas, np.complex64)
    padded = np.pad(samples, ((0, 0), (size // 4, size // 4)))
    options = {"detrend": False, "return_onesided": False}
    *_, power = signal.spectrogram(padded, 1, "hann", size, size // 2, **options)
    rows = np.fft.fftshift(power.reshape(antennas, size, -1, 2).mean(axis=(0, 3)), axes=0).T
    cells = (abs(samples) ** 2).reshape(antennas, -1, CELL).mean(axis=(0, 2))
    with path.open("rb") as stream:
        spectra = Spectra(IqFile(path, stream, parts.nbytes, parts.dtype, antennas=antennas), size)
        for first in (0, 2**18, 2**19, 2**18, 0, 2**19):
            power, envelope = spectra.at(first, range(count), dc)
            assert np.allclose(power, rows[first // size :][: 2**18 // size], atol=1e-3)
            assert np.allclose(envelope, cells[first // CELL :][: 2**18 // CELL], atol=1e-3)
