"""Logs of the two CSI tools, written here bit by bit."""

import contextlib
import struct
import sys

import numpy as np
import pytest
from support import shared_file

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.sim.traces.reader import read_trace

pytest.importorskip("csiread")

MATRIX = np.array([[40, 30j], [-30, 40j]])  # [rx, tx]
UNIT_MATRIX = MATRIX / np.sqrt(np.mean(abs(MATRIX) ** 2))


def packed(fields):
    """(value, bits) pairs, from the least significant bit."""
    number = 0
    used = 0
    for value, bits in fields:
        number |= int(value) % 2**bits << used
        used += bits
    return number.to_bytes(-(-used // 8), "little")


def intel(clock_us, matrix=MATRIX, selection=0b100100):
    """A packet at −74 dBm in all, over noise at −94 dBm."""
    tone = [(0, 3), *((part, 8) for h in matrix.flat for part in (h.real, h.imag))]
    csi = packed(tone * 30)
    levels = (30, 0, 0, -94, 60)  # three RSSIs, the noise and the AGC
    header = struct.pack("<I4xBB3BbBBH2x", clock_us, *matrix.shape, *levels, selection, len(csi))
    return struct.pack(">HB", 1 + len(header) + len(csi), 0xBB) + header + csi


def atheros(clock_us, matrix=MATRIX, order=">", tones=56):
    """A packet with an RSSI of 23 dB."""
    csi = packed([(part, 10) for h in matrix.flat for part in (h.imag, h.real)] * tones)
    header = struct.pack(f"{order}QH6xBBBB3xH", clock_us, len(csi), tones, *matrix.shape, 23, 10)
    return struct.pack(f"{order}H", len(header) + len(csi) + 10) + header + csi + bytes(10)


@pytest.fixture
def read(tmp_path):
    def read(*records, antennas=(2, 2)):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.dat"
        path.write_bytes(b"".join(records))
        return read_trace(path, antennas)

    return read


def snr_db(trace):
    return 10 * np.log10(np.mean(abs(trace.rows) ** 2, axis=(1, 2, 3)))


def test_an_intel_log_is_scaled_to_its_snr(read):
    frame = struct.pack(">HB", 25, 0xC1) + bytes(24)
    trace = read(frame, intel(0), frame, intel(1000))
    # Each of two antennas has half of the 20 dB. Quantisation adds 8% to the noise.
    expected = UNIT_MATRIX * np.sqrt(100 / 2 / 1.08)
    np.testing.assert_allclose(trace.rows, np.broadcast_to(expected, (2, 30, 2, 2)), rtol=1e-3)


@pytest.mark.parametrize(("mark", "order"), [(b"", ">"), (b"", "<"), (b"\xff", ">"), (b"\0", "<")])
def test_an_atheros_log_is_scaled_to_its_snr(read, mark, order):
    trace = read(mark, atheros(0, order=order), atheros(1000, order=order))
    expected = UNIT_MATRIX * np.sqrt(10**2.3 / 2)
    np.testing.assert_allclose(trace.rows, np.broadcast_to(expected, (2, 56, 2, 2)), rtol=1e-3)


@pytest.mark.parametrize("record", [intel, atheros])
def test_time_goes_on_when_the_clock_wraps_or_is_set_back(read, record):
    trace = read(*map(record, [2**32 - 1500, 2**32 - 500, 500, 1500, 7, 3007]))
    assert list(trace.times) == pytest.approx([0, 0.001, 0.002, 0.003, 0.004, 0.007])


@pytest.mark.parametrize("record", [intel, atheros])
def test_packets_with_too_few_antennas_are_skipped(read, record):
    one_stream = MATRIX[:, :1]
    log = [record(0), record(1000, one_stream), record(2000, np.full((3, 3), 9)), record(3000)]
    assert list(read(*log).times) == [0, 0.002, 0.003]
    assert read(*log, antennas=(1, 2)).rows.shape[::3] == (4, 1)
    with pytest.raises(InputError, match="mostly a 1x2 channel: 1 of its 21 packets"):
        read(record(0), *[record(1000, one_stream)] * 20)


def test_the_commoner_bandwidth_is_kept(read):
    trace = read(atheros(0), atheros(1000, tones=114), atheros(3000, tones=114))
    assert trace.rows.shape == (2, 114, 2, 2)


@pytest.mark.parametrize(
    "record", [intel(0, selection=0b011000), intel(0, np.insert(MATRIX, 1, 1, axis=0))]
)
def test_an_absent_or_unconnected_receive_antenna_is_passed_over(read, record):
    (response, *_) = read(record).rows[0]
    np.testing.assert_allclose(response / response[0, 0], MATRIX / 40, rtol=1e-5)


@pytest.mark.parametrize("record", [intel, atheros])
def test_a_cut_log_is_read_and_a_damaged_one_is_refused(read, record):
    assert len(read(record(0), record(1), record(2)[:-9]).times) == 2
    for damage in (bytes(40), b"\xff" * 70_000, record(1)[:100]):
        with pytest.raises(InputError, match="damaged at byte"):
            read(record(0), damage, record(2), record(3))


def test_an_antenna_that_no_card_has_is_refused(read):
    with pytest.raises(InputError, match=f"damaged at byte {len(intel(0))}"):
        read(intel(0), intel(1, selection=0b1100))


@pytest.mark.parametrize("record", [intel, atheros])
def test_no_wrong_header_byte_crashes_the_reader(read, record):
    for place in range(27):
        for value in (0, 3, 127, 255):
            spoilt = bytearray(record(1))
            spoilt[place] = value
            with contextlib.suppress(InputError):
                assert np.isfinite(read(record(0), spoilt, record(2)).rows).all()


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "csiread", None)
    with pytest.raises(InputError, match="pip install csiread"):
        read(intel(0))


def test_a_real_intel_log_is_like_the_converted_one_from_the_same_site():
    trace = read_trace(shared_file("data/csi_intel5300_raw.dat"), (2, 2))
    converted = read_trace(shared_file("data/csi_intel5300_outdoor_fading.npz"), (2, 2))
    assert trace.rows.shape == (8012, 30, 2, 2)
    assert np.median(snr_db(trace)) == pytest.approx(np.median(snr_db(converted)), abs=1)


def test_a_real_atheros_log_has_its_published_figures():
    trace = read_trace(shared_file("data/csi_atheros_raw.dat"), (2, 2))
    assert trace.rows.shape == (1017, 56, 2, 2)
    assert trace.times[-1] == pytest.approx(125, abs=0.5)
    assert np.median(snr_db(trace)) == pytest.approx(39.8, abs=0.5)  # an RSSI is a whole number
