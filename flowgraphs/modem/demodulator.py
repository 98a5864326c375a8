"""One frame, from a detected sync field to its payload."""

from typing import NamedTuple

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.flowgraphs.modem import header, sync, timing, tracking
from cogradio.flowgraphs.modem.fec.coding import decode_block, is_intact
from cogradio.flowgraphs.modem.fft import demodulate_symbols
from cogradio.flowgraphs.modem.formats import BEAMFORMING, CODES, QPSK, SISO, STBC
from cogradio.flowgraphs.modem.framing import headed_grid, symbols_needed
from cogradio.flowgraphs.modem.mapping import demap
from cogradio.flowgraphs.modem.mimo import estimation
from cogradio.flowgraphs.modem.mimo.equaliser import detect_alamouti, detect_linear
from cogradio.flowgraphs.modem.mimo.quality import Quality, measure
from cogradio.flowgraphs.modem.numerology import (
    DATA_HEADER_SYMBOLS,
    FEEDBACK_HEADER_SYMBOLS,
    MAX_PAYLOAD_SYMBOLS,
    PAYLOAD_START,
    PREFIX,
    SOUNDING_SYMBOLS,
    SYMBOL,
    SYNC_PERIOD,
    SYNC_PERIODS,
    SYNC_SAMPLES,
    TRAINING_SYMBOLS,
)

_CODE_COUNT = len(CODES)
_TRAINING_ORIGIN = (TRAINING_SYMBOLS - 1) / 2
_HEADER_ORIGIN = (PAYLOAD_START - 1) / 2
_LEAST_NOISE = 1e-20  # a noiseless recording must not divide by zero

_HEADER_KINDS = (
    (header.DATA_CODE, header.DATA_OCTETS, DATA_HEADER_SYMBOLS, header.DATA_LEAD),
    (header.FEEDBACK_CODE, header.FEEDBACK_OCTETS, FEEDBACK_HEADER_SYMBOLS, header.FEEDBACK_LEAD),
)
_HEADER_RETRIES = 2
_HOPELESS_SNR = (
    0.16  # −8 dB over all antennas: no header survives, and most false alarms fall short
)


class Lock(NamedTuple):
    """Where and at what frequency a frame is."""

    start: int
    delay: float  # of the mean path, in samples after the start of an FFT window
    offset: float  # radians per sample


class Layout(NamedTuple):
    """What a data header says about the rest of its frame."""

    mode: int
    modulation: int
    code: int
    length: int
    payload_symbols: int
    symbols: int


@kernel
def acquire(samples: np.ndarray, peak: int) -> Lock:
    rough_offset = sync.carrier_offset(samples, peak, SYNC_PERIODS)
    exact_start = timing.frame_start(samples, peak, rough_offset)
    start = round(exact_start)
    # Leave out the edges of the sync field, which its neighbours' echoes reach.
    settled = start + SYNC_PERIOD - sync.WINDOW_ADVANCE
    offset = sync.carrier_offset(samples, settled, SYNC_PERIODS - 1)
    return Lock(start, exact_start - start + sync.WINDOW_ADVANCE, offset)


@kernel
def _fill(samples: np.ndarray, lock: Lock, grid: np.ndarray, first: int, stop: int) -> None:
    window = lock.start + SYNC_SAMPLES + PREFIX - sync.WINDOW_ADVANCE
    demodulate_symbols(samples, window, lock.offset, grid, first, stop)


@kernel
def _field(octets: np.ndarray, place: tuple[int, int]) -> int:
    shift, mask = place
    word = 0
    for n in range(3):
        word |= int(np.int64(octets[shift // 8 + n])) << 8 * n
    return (word >> shift % 8) & mask


@kernel
def read_header(
    samples: np.ndarray, lock: Lock, grid: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """A header's block (empty if it is unreadable), then the channel, noise and rate so far.

    The two kinds differ in length and code rate, so the one whose CRC holds is the one sent.
    """
    stop = PAYLOAD_START
    _fill(samples, lock, grid, 0, stop)
    channel = estimation.from_training(grid, 0)
    noise = max(estimation.smooth(channel, lock.delay)[0], _LEAST_NOISE)
    if not estimation.mean_power(channel) > _HOPELESS_SNR * noise:
        return np.empty(0, np.uint8), channel, noise, 0.0
    pilots = tracking.pilot_products(grid, channel, TRAINING_SYMBOLS + FEEDBACK_HEADER_SYMBOLS)
    rate, _ = tracking.fit_drift(pilots, tracking.PILOT_CARRIERS, _TRAINING_ORIGIN, noise)
    tracking.undo_drift(grid, 0, stop, _TRAINING_ORIGIN, rate, 0.0)
    soft = _header_soft_bits(grid, channel, noise)
    for retries in (0, _HEADER_RETRIES):
        for code, length, symbols, lead in _HEADER_KINDS:
            block = decode_block(soft, code, length)
            for _ in range(retries):
                # A wrong header is mostly right, and trains the channel estimate for another try.
                better, _ = estimation.from_known(
                    grid, headed_grid(block, code, TRAINING_SYMBOLS + symbols)
                )
                estimation.smooth(better, lock.delay)
                block = decode_block(_header_soft_bits(grid, better, noise), code, length)
                if is_intact(block):
                    break
            if is_intact(block) and _field(block, header.LEAD_FIELD) == lead:
                return block, channel, noise, rate
    return np.empty(0, np.uint8), channel, noise, rate


@kernel
def _header_soft_bits(grid: np.ndarray, channel: np.ndarray, noise: float) -> np.ndarray:
    first = TRAINING_SYMBOLS
    symbols = DATA_HEADER_SYMBOLS
    points, snr = detect_alamouti(grid, first, symbols, channel, noise)
    return demap(points, snr, QPSK)


@kernel
def read_layout(octets: np.ndarray) -> Layout:
    """A frame that this receiver cannot decode has no symbols."""
    mode = _field(octets, header.MODE_FIELD)
    modulation = _field(octets, header.MODULATION_FIELD)
    code = _field(octets, header.CODE_FIELD)
    length = _field(octets, header.LENGTH_FIELD)
    if code < _CODE_COUNT:
        payload = symbols_needed(length, mode, modulation, code)
        if payload <= MAX_PAYLOAD_SYMBOLS:
            sounding = SOUNDING_SYMBOLS if mode == BEAMFORMING else 0
            return Layout(
                mode, modulation, code, length, payload, PAYLOAD_START + payload + sounding
            )
    return Layout(mode, modulation, code, length, 0, 0)


@kernel
def frame_end(lock: Lock, symbols: int) -> int:
    return lock.start + SYNC_SAMPLES + symbols * SYMBOL


@kernel
def read_payload(
    samples: np.ndarray,
    lock: Lock,
    grid: np.ndarray,
    header_state: tuple[np.ndarray, np.ndarray, float, float],
    layout: Layout,
) -> tuple[np.ndarray, bool, Quality]:
    """The payload, whether its CRC holds, and the channel's quality."""
    octets, channel, noise, first_rate = header_state
    first = PAYLOAD_START

    # The decoded header is fourteen more training symbols.
    sent = headed_grid(octets, header.DATA_CODE, first)
    known = tracking.known_products(grid, channel, sent)
    rate, slope = tracking.fit_drift(known, tracking.GROUP_CARRIERS, _TRAINING_ORIGIN, noise)
    tracking.undo_drift(grid, 0, first, _TRAINING_ORIGIN, rate, slope)
    channel, noise = estimation.from_known(grid, sent)
    noise = max(noise, _LEAST_NOISE)
    if layout.mode in (SISO, BEAMFORMING):
        channel = estimation.merge_streams(channel)
    _, error = estimation.smooth(channel, lock.delay)

    _fill(samples, lock, grid, first, layout.symbols)
    stop = first + layout.payload_symbols
    tracking.undo_drift(grid, first, layout.symbols, _TRAINING_ORIGIN, first_rate + rate, slope)
    pilots = tracking.pilot_products(grid, channel, stop)
    rate, slope = tracking.fit_drift(pilots, tracking.PILOT_CARRIERS, _HEADER_ORIGIN, noise)
    tracking.undo_drift(grid, first, layout.symbols, _HEADER_ORIGIN, rate, slope)
    tracking.undo_wander(grid, first, tracking.wander(pilots))

    if layout.mode == STBC:
        points, snr = detect_alamouti(grid, first, layout.payload_symbols, channel, noise)
    else:
        points, snr = detect_linear(grid, first, layout.payload_symbols, channel, noise)
    block = decode_block(demap(points, snr, layout.modulation), layout.code, layout.length)

    if layout.mode == BEAMFORMING:
        channel = estimation.from_training(grid, stop)
        _, error = estimation.smooth(channel, lock.delay)
    return block[: layout.length], is_intact(block), measure(channel, noise, error)
