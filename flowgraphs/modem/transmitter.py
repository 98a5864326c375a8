"""Frames to samples.

Every frame is built as two streams. With Alamouti and V-BLAST each has its own antenna. Otherwise
both go out on the same beam, or the one antenna, so the sync field and the header gain as much
from the beam as the payload does, and the receiver need not know which beam was used.
"""

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, load, store
from cogradio.flowgraphs.modem import header as headers
from cogradio.flowgraphs.modem.fec.coding import with_check
from cogradio.flowgraphs.modem.fft import modulate_symbols
from cogradio.flowgraphs.modem.formats import BEAMFORMING, SISO, STBC
from cogradio.flowgraphs.modem.framing import (
    headed_grid,
    place_block,
    place_training,
    symbols_needed,
)
from cogradio.flowgraphs.modem.header import DataHeader, FeedbackHeader
from cogradio.flowgraphs.modem.mimo.beam import DEFAULT_BEAM, beam_weights
from cogradio.flowgraphs.modem.numerology import (
    BINS,
    FEEDBACK_HEADER_SYMBOLS,
    MAX_PAYLOAD_SYMBOLS,
    PAYLOAD_START,
    SOUNDING_SYMBOLS,
    SYMBOL,
    SYNC,
    SYNC_SAMPLES,
    TRAINING_SYMBOLS,
)


def data_frame(
    header: DataHeader, payload: bytes, antennas: int, beam: int = DEFAULT_BEAM
) -> np.ndarray:
    """The samples [antenna, time] of a data frame."""
    if len(payload) != header.length:
        raise ValueError(f"the header promises {header.length} octets, not {len(payload)}")
    if antennas == 1 and header.mode != SISO:
        raise ValueError(f"{header.format.name} needs two transmit antennas")
    form = header.mode, header.modulation, header.code
    samples = _data_frame(headers.pack(header), bytes(payload), *form, antennas, beam)
    if not samples.size:
        raise ValueError(
            f"{len(payload)} octets at {header.format.name} take"
            f" {symbols_needed(len(payload), *form)} symbols; a frame holds {MAX_PAYLOAD_SYMBOLS}"
        )
    return samples


def feedback_frame(header: FeedbackHeader, antennas: int) -> np.ndarray:
    return _feedback_frame(headers.pack(header), antennas)


@kernel
def _data_frame(
    header: bytes, payload: bytes, mode: int, modulation: int, code: int, antennas: int, beam: int
) -> np.ndarray:
    """No samples, if the payload does not fit."""
    symbols = symbols_needed(len(payload), mode, modulation, code)
    if symbols > MAX_PAYLOAD_SYMBOLS:
        return np.empty((antennas, 0), np.complex64)
    sounding = SOUNDING_SYMBOLS if mode == BEAMFORMING else 0
    grid = headed_grid(with_check(header), headers.DATA_CODE, PAYLOAD_START + symbols + sounding)
    place_block(grid, PAYLOAD_START, with_check(payload), mode, modulation, code)
    return _radiate(grid, mode, beam, antennas)


@kernel
def _feedback_frame(header: bytes, antennas: int) -> np.ndarray:
    symbols = TRAINING_SYMBOLS + FEEDBACK_HEADER_SYMBOLS
    grid = headed_grid(with_check(header), headers.FEEDBACK_CODE, symbols)
    return _radiate(grid, STBC if antennas == 2 else SISO, DEFAULT_BEAM, antennas)


@kernel
def _steer(grid: np.ndarray, mode: int, beam: int) -> None:
    """Turn streams into antennas, in place."""
    if mode == BEAMFORMING:
        weights = beam_weights(beam)
        for symbol in range(grid.shape[1]):
            for n in range(0, BINS, LANES):
                both = load(grid, (0, symbol, n)) + load(grid, (1, symbol, n))
                for antenna in range(2):
                    store(grid, (antenna, symbol, n), both * load(weights, (antenna, n)))
    elif mode == SISO:
        for symbol in range(grid.shape[1]):
            for n in range(0, BINS, LANES):
                store(grid, (0, symbol, n), load(grid, (0, symbol, n)) + load(grid, (1, symbol, n)))


@kernel
def _radiate(grid: np.ndarray, mode: int, beam: int, antennas: int) -> np.ndarray:
    sync = np.empty((2, SYNC_SAMPLES // SYMBOL, BINS), np.complex64)
    for stream in range(2):
        for symbol in range(sync.shape[1]):
            for n in range(0, BINS, LANES):
                store(sync, (stream, symbol, n), load(SYNC, (stream, n)))
    _steer(sync, mode, beam)
    _steer(grid, mode, beam)
    if mode == BEAMFORMING:
        place_training(grid, grid.shape[1] - SOUNDING_SYMBOLS)
    samples = np.empty((antennas, SYNC_SAMPLES + grid.shape[1] * SYMBOL), np.complex64)
    driven = samples[:1] if mode == SISO else samples
    modulate_symbols(sync, driven, 0)
    modulate_symbols(grid, driven, SYNC_SAMPLES)
    samples[len(driven) :] = 0
    return samples
