"""Transmitter, air and receiver together."""

import itertools

import numpy as np
import pytest
from scipy.special import erfc
from support import CLEAN, success_rate, transmit

from cogradio.flowgraphs.modem.formats import MCS, Format, offered_methods
from cogradio.flowgraphs.modem.header import DataHeader, FeedbackHeader
from cogradio.flowgraphs.modem.numerology import (
    FEEDBACK_SAMPLES,
    MAX_CARRIER_OFFSET,
    TAIL_SAMPLES,
    TX_RMS,
)
from cogradio.flowgraphs.modem.receiver import Receiver
from cogradio.flowgraphs.modem.transmitter import data_frame, feedback_frame
from cogradio.flowgraphs.sim.propagation import noise
from cogradio.lab.bench.modem.sensitivity import beside_genie

OFFSET = "scenario.offset_ppm=20"
AWGN = "scenario.fading=awgn"


def frame(name, payload, antennas=1):
    return data_frame(DataHeader(1, 2, 3, 0, *Format.named(name), len(payload)), payload, antennas)


@pytest.mark.parametrize("method", offered_methods(2, 2), ids=lambda method: method.name)
def test_no_frame_of_1000_is_lost_on_a_clean_channel(method):
    assert success_rate(method.name, 1000, *CLEAN, OFFSET) == 1


@pytest.mark.parametrize("antennas", ["1x1", "1x2", "2x1"])
def test_smaller_radios_at_the_lowest_sample_rate_and_a_slow_clock(antennas):
    settings = (f"radio.antennas={antennas}", "radio.sample_rate=1M", "scenario.offset_ppm=-30")
    for method in offered_methods(int(antennas[0]), int(antennas[2])):
        _, *steered = transmit(method.name, 20, *CLEAN, *settings)  # the first has no beam yet
        assert all(got.payload == sent for sent, got in steered), method.name


@pytest.mark.parametrize("length", [0, 1, 1500, 8191])
def test_any_length_is_carried(length):
    assert success_rate("stbc-256qam-3/4", 20, *CLEAN, OFFSET, length=length) == 1


@pytest.mark.parametrize(
    ("mode", "gain_db"), [("siso", 0), ("beamforming", 3.01), ("stbc", 3.01), ("vblast", 0)]
)
@pytest.mark.parametrize(("points", "snr_db"), [(4, 9), (16, 16), (64, 22), (256, 28)])
def test_uncoded_error_rates_are_within_half_a_decibel_of_theory(mode, gain_db, points, snr_db):
    def gray_qam(decibels):
        tail = erfc(np.sqrt(1.5 * 10 ** (decibels / 10) / (points - 1))) / 2
        return 4 * (1 - points**-0.5) / np.log2(points) * tail

    name = f"{mode}-{'qpsk' if points == 4 else f'{points}qam'}-uncoded"
    antennas = "radio.antennas=" + ("1x1" if mode == "siso" else "2x2")
    wrong = [
        np.unpackbits(np.frombuffer(sent, np.uint8) ^ np.frombuffer(got.payload, np.uint8)).mean()
        for sent, got in transmit(
            name, 150, AWGN, OFFSET, antennas, f"scenario.snr_db={snr_db - gain_db}"
        )
    ]
    assert gray_qam(snr_db + 0.1) < np.mean(wrong) < gray_qam(snr_db - 0.5)


def test_each_mcs_earns_its_place():
    """Each has an SNR at which it works and the next faster one does not."""
    names = [f"siso-{modulation}-{code}" for modulation, code in MCS]
    snr_db = -5.0

    def rate(name):
        return success_rate(name, 150, AWGN, "radio.antennas=1x1", f"scenario.snr_db={snr_db}")

    for name, faster in itertools.pairwise(names):
        assert Format.named(name).rate < Format.named(faster).rate
        while (works := rate(name)) < 0.75:
            snr_db += 0.25
        assert rate(faster) < works - 0.1, name


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("beamforming-qpsk-1/8", (AWGN, "scenario.snr_db=-6")),
        ("stbc-qpsk-1/8", (AWGN, "scenario.snr_db=-6")),
        ("siso-qpsk-1/8", (AWGN, "scenario.snr_db=-3", "radio.antennas=1x1")),
        (
            "beamforming-qpsk-1/8",
            ("scenario.snr_db=-5", "scenario.delay_spread_s=200ns", "scenario.doppler_hz=0"),
        ),
    ],
)
def test_at_the_edge_of_coverage_the_header_outlasts_the_payload(name, settings):
    frames = [got for _, got in transmit(name, 1000, OFFSET, *settings)]
    unheard, corrupt = frames.count(None), sum(not got.intact for got in frames if got)
    assert unheard <= corrupt
    assert unheard < 30


def test_measurements_are_those_of_the_channel(tmp_path):
    response = 10 * np.array([[1, 0.8j], [0.3, 0.9j]])
    np.savez(tmp_path / "h.npz", t=[0], h=np.tile(response, (1, 30, 1, 1)))
    gram = response.conj().T @ response
    weak, strong = np.linalg.eigvalsh(gram)
    streams = 1 / np.diag(np.linalg.inv(np.eye(2) + gram / 2)).real
    expected = [
        np.mean(abs(response) ** 2),
        strong / weak,
        strong,
        (weak + strong) / 2,
        np.sqrt(streams.prod()) - 1,
    ]
    for name in ("vblast-qpsk-1/2", "beamforming-qpsk-1/2"):
        measured = [
            got.quality[:5] for _, got in transmit(name, 30, f"scenario.trace={tmp_path / 'h.npz'}")
        ]
        assert np.mean(measured, axis=0) == pytest.approx(10 * np.log10(expected), abs=0.4)


def test_the_fed_back_beam_gains_three_decibels_on_a_keyhole_with_a_cyclic_shift(tmp_path):
    shift = np.exp(2j * np.pi * 2 * np.linspace(-26, 26, 30) / 64 + 1j)
    response = np.stack([np.ones(30), shift], axis=1)[np.newaxis, :, np.newaxis, :].repeat(
        2, axis=2
    )
    np.savez(tmp_path / "h.npz", t=[0], h=response * 10 ** (4 / 20))
    trace = f"scenario.trace={tmp_path / 'h.npz'}"
    assert success_rate("beamforming-16qam-1/2", 100, trace) > 0.9
    assert success_rate("stbc-16qam-1/2", 100, trace) < 0.1


def test_phase_noise_is_followed():
    rng = np.random.default_rng(0)
    stream = np.tile(np.pad(frame("siso-16qam-3/4", rng.bytes(850)), ((0, 0), (0, 400))), 100)
    wander = np.exp(1j * rng.normal(0, 0.004, stream.shape).cumsum(axis=1))
    frames = Receiver(1).push(stream * wander + noise(1, stream.shape[1], TX_RMS**2 / 300, rng))
    assert sum(got.intact for got in frames) == 100


def test_how_the_stream_is_cut_changes_nothing():
    rng = np.random.default_rng(0)
    feedback = feedback_frame(FeedbackHeader(2, 1, 3, 0, 0xBEEF, 1, 2, 3, 4, 5, 6), 1)
    bursts = [
        feedback if n % 3 else frame("siso-qpsk-1/2", rng.bytes(rng.integers(900)))
        for n in range(90)
    ]
    stream = np.hstack([np.pad(burst, ((0, 0), (0, rng.choice([0, 7, 3000])))) for burst in bursts])
    stream = np.pad(stream, ((0, 0), (0, TAIL_SAMPLES)))
    stream += noise(1, stream.shape[1], TX_RMS**2 / 2.5, rng)
    whole, receiver = Receiver(1).push(stream), Receiver(1)
    pieces = np.split(stream, np.sort(rng.integers(stream.shape[1], size=2000)), axis=1)
    assert [got for piece in pieces for got in receiver.push(piece)] == whole
    assert len(whole) == 90


@pytest.mark.parametrize("junk", [0, 1, np.nan, np.inf, 1e30])
def test_junk_is_no_frame_and_does_not_hide_the_next(junk):
    rng, receiver = np.random.default_rng(0), Receiver(1)
    burst = frame("siso-16qam-1/2", b"still here" * 20)
    for spoiled in (slice(0, None), slice(200, 260), slice(800, 810), slice(1700, 1900)):
        damaged = burst.copy()
        damaged[:, spoiled] = junk
        assert all(
            got.payload == b"still here" * 20 for got in receiver.push(damaged) if got.intact
        )
    assert not receiver.push(noise(1, 10**6, 1.0, rng))
    (got,) = receiver.push(np.pad(burst, ((0, 0), (500, TAIL_SAMPLES))))
    assert got.payload == b"still here" * 20


def test_frames_have_their_size_power_and_headroom_even_for_a_payload_of_zeros():
    for method in offered_methods(2, 2):
        burst = frame(method.name, bytes(Format.named(method.name).standard_length), 2)
        assert 4 * FEEDBACK_SAMPLES <= burst.shape[1] < 5500
        assert np.linalg.norm(burst) / np.sqrt(burst.shape[1]) == pytest.approx(TX_RMS, rel=0.03)
        assert abs(burst).max() < 1


def test_frames_that_cannot_be_sent_are_refused():
    with pytest.raises(ValueError, match="two transmit antennas"):
        frame("vblast-qpsk-1/2", b"x")
    with pytest.raises(ValueError, match="a frame holds 256"):
        frame("siso-qpsk-1/8", bytes(1500))


@pytest.mark.parametrize(
    ("name", "projection"),
    [
        ("siso-qpsk-1/3", -1.35 - 10.875j),
        ("beamforming-16qam-3/5", -4.626 - 9.808j),
        ("stbc-64qam-5/6", -2.495 - 0.444j),
        ("vblast-256qam-7/8", -5.16 - 3.887j),
        ("vblast-64qam-uncoded", -4.658 - 5.053j),
    ],
)
def test_the_waveform_is_the_one_that_released_nodes_speak(name, projection):
    samples = frame(name, bytes(range(256)), 2).ravel()
    chirp = np.exp(1j * np.arange(samples.size) ** 2.0)
    assert samples @ chirp == pytest.approx(projection, abs=0.002)


@pytest.mark.parametrize("name", ["siso-qpsk-1/8", "beamforming-qpsk-1/8", "vblast-64qam-3/4"])
def test_sensitivity_is_near_that_of_a_receiver_told_the_channel(name):
    row = beside_genie(Format.named(name), "rayleigh", 100)
    assert -0.3 < row.ours - row.peer < 1.5


@pytest.mark.parametrize("offset", np.linspace(-MAX_CARRIER_OFFSET, MAX_CARRIER_OFFSET, 13))
def test_any_carrier_offset_within_the_limit_is_followed(offset):
    stream = np.tile(np.pad(frame("siso-qpsk-1/4", b"turning"), ((0, 0), (0, 407))), 30)
    stream = stream * np.exp(2j * np.pi * offset * np.arange(stream.size))
    hiss = noise(1, stream.size, TX_RMS**2 / 2, np.random.default_rng(0))
    assert [got.payload for got in Receiver(1).push(stream + hiss)] == [b"turning"] * 30
