import zlib

import numpy as np
import pytest

from cogradio.flowgraphs.modem import header
from cogradio.flowgraphs.modem.fec import coding, viterbi
from cogradio.flowgraphs.modem.fft import transform
from cogradio.flowgraphs.modem.formats import CODE_RATES, CODES, offered_methods
from cogradio.flowgraphs.modem.mapping import demap, map_bits
from cogradio.lab.bench.peers.gr_fec import StockDecoder


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def signs(octets):
    return 2.0 * viterbi.encode(octets) - 1


def test_fft_agrees_with_numpy(rng):
    values = rng.normal(size=128).astype(np.float32).view(np.complex64)
    expected = np.fft.fft(values)
    transform(values)
    assert values == pytest.approx(expected, abs=1e-4)


def test_crc_agrees_with_zlib(rng):
    for length in (*range(10), 1500):
        octets = rng.integers(256, size=length, dtype=np.uint8)
        assert coding.crc32(octets) == zlib.crc32(octets)


@pytest.mark.parametrize("octets", [1, 2])
def test_viterbi_finds_what_brute_force_finds(rng, octets):
    every_message = np.arange(256**octets, dtype=f"<u{octets}").view(np.uint8).reshape(-1, octets)
    codewords = np.array([signs(message) for message in every_message])
    for _ in range(50):
        soft = rng.integers(-viterbi.MAX_SOFT, viterbi.MAX_SOFT, codewords.shape[1], np.int16)
        assert signs(viterbi.decode(soft)) @ soft == (codewords @ soft).max()


def test_metrics_do_not_overflow_on_the_largest_soft_bits(rng):
    for message in (np.zeros(999, np.uint8), rng.integers(256, size=999, dtype=np.uint8)):
        soft = (viterbi.MAX_SOFT * signs(message)).astype(np.int16)
        soft[::17] *= -1
        assert (viterbi.decode(soft) == message).all()


@pytest.mark.parametrize(("eb_n0_db", "least_agreement"), [(6, 1.0), (3, 0.995)])
def test_viterbi_agrees_with_gr_fec(rng, eb_n0_db, least_agreement):
    stock, agreement, our_errors, stock_errors = StockDecoder(8000), [], 0, 0
    for _ in range(30):
        message = rng.integers(256, size=1000, dtype=np.uint8)
        noisy = signs(message) + rng.normal(0, 10 ** (-eb_n0_db / 20), len(stock.soft))
        soft = np.clip(48 * noisy, -127, 127).astype(np.int16)
        stock.soft[:] = soft + 128
        stock.decode()
        ours, truth = (
            np.unpackbits(octets, bitorder="little") for octets in (viterbi.decode(soft), message)
        )
        agreement.append(np.mean(ours == stock.bits))
        our_errors += np.sum(ours != truth)
        stock_errors += np.sum(stock.bits != truth)
    assert np.mean(agreement) >= least_agreement
    assert our_errors <= stock_errors


@pytest.mark.parametrize("code", range(len(CODES)))
def test_each_code_has_its_rate_and_round_trips(rng, code):
    assert coding.coded_bits(5000, code) == pytest.approx(8 * 5000 / CODE_RATES[code], rel=2e-3)
    for length in (0, 1, 2, 3, 77):
        block = coding.with_check(rng.bytes(length))
        bits = np.empty(coding.coded_bits(length, code), np.uint8)
        coding.encode_block(block, code, bits)
        decoded = coding.decode_block((100 * bits.astype(np.int8) - 50), code, length)
        assert (decoded == block).all()
        assert coding.is_intact(decoded)
        decoded[rng.integers(len(decoded))] ^= 4
        assert not coding.is_intact(decoded)


@pytest.mark.parametrize("streams", [1, 2])
@pytest.mark.parametrize("modulation", range(4))
def test_mapping_has_unit_power_and_round_trips(rng, streams, modulation):
    bits = rng.integers(2, size=96 * streams * (modulation + 1) * 200, dtype=np.uint8)
    points = map_bits(bits, streams, modulation)
    assert np.mean(abs(points[points != 0]) ** 2) == pytest.approx(1, abs=0.02)
    assert len(np.unique(points[points != 0].round(4))) == 4 ** (modulation + 1)
    assert ((demap(points, np.full((streams, 64), 1e3, np.float32), modulation) > 0) == bits).all()


def test_the_header_layout_is_fixed():
    fields = header.DataHeader(0x12, 0x34, 0xABC, 0x56, mode=3, modulation=1, code=7, length=1500)
    assert header.pack(fields).hex() == "2141c3ab5677dc0500"
    assert header.unpack(header.DataHeader, header.pack(fields)) == fields
    with pytest.raises(ValueError, match="length"):
        header.pack(fields._replace(length=8192))


def test_radios_offer_the_methods_that_their_antennas_allow():
    counts = [len(offered_methods(*antennas)) for antennas in ((1, 1), (1, 2), (2, 1), (2, 2))]
    assert counts == [22, 22, 44, 66]
    rates = [method.rate for method in offered_methods(2, 2)]
    assert (min(rates), max(rates)) == (0.25, 16)


def test_the_encoder_is_the_convolution_with_133_and_171(rng):
    message = rng.integers(256, size=100, dtype=np.uint8)
    bits = np.unpackbits(message, bitorder="little")
    taps = ([1, 0, 1, 1, 0, 1, 1], [1, 1, 1, 1, 0, 0, 1])
    expected = np.transpose([np.convolve(bits, each) % 2 for each in taps]).ravel()
    assert (viterbi.encode(message) == expected).all()
