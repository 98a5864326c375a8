import re

import numpy as np
import pytest
from scipy import signal

from cogradio.flowgraphs.modem.diagnosis import diagnose
from cogradio.flowgraphs.modem.formats import Format
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.numerology import TX_RMS
from cogradio.flowgraphs.modem.transmitter import data_frame

RATE = 2e6
LINKS = [(1, 30), (1, 3), (2, 15), (2, 0)]  # antennas and SNR in dB


def frames(antennas, seed=0):
    """Four frames through a channel with an echo, without noise."""
    rng = np.random.default_rng(seed)
    form = Format.named("siso-qpsk-1/2" if antennas == 1 else "stbc-qpsk-1/2")
    bursts = [
        data_frame(DataHeader(1, 2, n, 0, *form, 250), rng.bytes(250), antennas) for n in range(4)
    ]
    sent = np.hstack([np.pad(burst, ((0, 0), (900, 1100))) for burst in bursts])
    mixed = np.array([[1, 1], [1j, -1j]])[:antennas, :antennas] @ sent
    return signal.lfilter([0.95, 0, 0.3j], 1, mixed)


def noisy(samples, snr_db, seed=0):
    noise = np.random.default_rng(seed).normal(size=(*samples.shape, 2)) @ [1, 1j]
    return (samples + noise * TX_RMS * 10 ** (-snr_db / 20) / np.sqrt(2)).astype(np.complex64)


def shifted(samples, cycles):
    return samples * np.exp(2j * np.pi * cycles * np.arange(samples.shape[1]))


def swapped(samples):
    return samples.imag + 1j * samples.real


def findings(samples):
    return dict(diagnose([samples], RATE))


def figure(message):
    return float(re.search(r"[-+]?\d[\d.]*", message)[0])


@pytest.mark.parametrize(("antennas", "snr_db"), LINKS)
def test_frames_that_decode_have_no_fault(antennas, snr_db):
    assert findings(noisy(shifted(frames(antennas), 0.025), snr_db)) == {}


@pytest.mark.parametrize(("antennas", "snr_db"), LINKS)
def test_swapped_i_and_q(antennas, snr_db):
    samples = swapped(shifted(frames(antennas), 0.02))
    assert list(findings(noisy(samples, snr_db))) == ["iq_swapped"]


@pytest.mark.parametrize(("antennas", "snr_db"), LINKS)
@pytest.mark.parametrize("cycles", [0.035, -1 / 16, 3 / 32, -0.41])
def test_a_carrier_offset_is_measured(antennas, snr_db, cycles):
    found = findings(noisy(shifted(frames(antennas), cycles), snr_db))
    assert list(found) == ["carrier_offset"]
    assert figure(found["carrier_offset"]) == pytest.approx(cycles * RATE / 1e3, abs=1)


@pytest.mark.parametrize(("antennas", "snr_db"), LINKS)
@pytest.mark.parametrize(("up", "down"), [(5, 6), (128, 125), (6, 5), (2, 1), (10, 1)])
def test_another_sample_rate_is_measured(antennas, snr_db, up, down):
    samples = signal.resample_poly(frames(antennas), up, down, axis=1)
    found = findings(noisy(samples, snr_db)[:, : 2**17])
    assert list(found) == ["sample_rate"]
    assert figure(found["sample_rate"]) == pytest.approx(RATE / 1e6 * down / up, rel=0.007)


def test_three_faults_at_once():
    samples = swapped(shifted(signal.resample_poly(frames(1), 4, 1, axis=1), 0.25))
    found = findings(noisy(samples, 15))
    assert list(found) == ["iq_swapped", "carrier_offset", "sample_rate"]
    assert figure(found["carrier_offset"]) == pytest.approx(500, abs=1)


def test_a_dc_offset():
    assert list(findings(noisy(shifted(frames(1), 0.01) + 2, 20))) == ["dc_offset"]


@pytest.mark.parametrize("antennas", [1, 2])
def test_frames_under_a_signal_that_overloads_the_receiver(antennas):
    clean = frames(antennas)
    overloaded = noisy(clean + shifted(np.full(clean.shape, 5), 0.4613), 20)
    clipped = np.clip(overloaded.view(np.float32), -1, 127 / 128).view(np.complex64)
    assert list(findings(clipped)) == ["clipping"]


@pytest.mark.parametrize("antennas", [1, 2])
@pytest.mark.parametrize("count", [1300, 30_000])
def test_noise_alone(antennas, count):
    noise = noisy(np.zeros((antennas, count)), 0)
    coarse = np.round(noise * 8) / 128  # a few steps of an 8-bit converter
    for samples in (noise, noise * np.float32(1e25), noise + 0.5, coarse):
        assert list(findings(samples)) == ["noise"]


def foreign_signals():
    rng = np.random.default_rng(0)
    bits = rng.choice([-1, 1], 3000).repeat(10)
    yield "tone", shifted(np.ones((1, 30_000)), 1 / 16)
    yield "bpsk", bits[np.newaxis]
    yield "fsk", np.exp(0.3j * np.cumsum(bits))[np.newaxis]
    # Bursts with the numerology of 802.11a, which is also the modem's.
    tones = np.pad(rng.choice([-1, 1], (60, 52)), ((0, 0), (6, 6)))
    tones[:2, np.arange(64) % 4 > 0] = 0
    symbols = np.fft.ifft(np.fft.ifftshift(tones, axes=1), norm="ortho")
    burst = np.hstack([symbols[:, -16:], symbols]).ravel()
    yield "ofdm", np.tile(np.pad(burst, 3000), (1, 3))


@pytest.mark.parametrize("snr_db", [10, 40])
@pytest.mark.parametrize("name", dict(foreign_signals()))
def test_a_foreign_signal_is_blamed_on_no_fault(name, snr_db):
    samples = noisy(TX_RMS * dict(foreign_signals())[name], snr_db)
    assert list(findings(samples)) == ["other_signal"]


@pytest.mark.parametrize("snr_db", range(-12, -3))
def test_weak_frames_are_blamed_on_no_fault(snr_db):
    found = findings(noisy(shifted(frames(1), 0.01), snr_db, seed=-snr_db))
    assert set(found) <= {"weak_frames", "noise"}


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros((1, 5000)), "no_signal"),
        (np.full((2, 5000), np.nan), "not_finite"),
        (np.ones((1, 100)), "too_short"),
    ],
)
def test_samples_that_are_no_reception(samples, cause):
    assert list(findings(samples)) == [cause]
