"""What each stream sends in each symbol of a frame. The receiver uses it to rebuild a header."""

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, conj, load, store
from cogradio.flowgraphs.modem.fec.coding import coded_bits, encode_block
from cogradio.flowgraphs.modem.formats import CHECK_BYTES, QPSK, STBC, VBLAST
from cogradio.flowgraphs.modem.mapping import bits_per_symbol, map_bits
from cogradio.flowgraphs.modem.numerology import (
    BINS,
    PILOT_BINS,
    PILOTS,
    TRAINING,
    TRAINING_SYMBOLS,
)

_ROOT_HALF = np.float32(np.sqrt(0.5))


@kernel
def streams_of(mode: int) -> int:
    return 2 if mode == VBLAST else 1


@kernel
def symbols_needed(length: int, mode: int, modulation: int, code: int) -> int:
    """Always an even number, for Alamouti's pairs."""
    pair = 2 * bits_per_symbol(streams_of(mode), modulation)
    return 2 * ((coded_bits(length, code) + pair - 1) // pair)


@kernel
def place_block(
    grid: np.ndarray, first: int, block: np.ndarray, mode: int, modulation: int, code: int
) -> None:
    """Write a coded block and its pilots into a zeroed `grid`, from symbol `first` on."""
    streams = streams_of(mode)
    symbols = symbols_needed(len(block) - CHECK_BYTES, mode, modulation, code)
    bits = np.empty(symbols * bits_per_symbol(streams, modulation), np.uint8)
    encode_block(block, code, bits)
    points = map_bits(bits, streams, modulation)
    for symbol in range(symbols):
        at = first + symbol
        for n in range(0, BINS, LANES):
            point = load(points, (0, symbol, n))
            if mode == VBLAST:
                store(grid, (0, at, n), point * _ROOT_HALF)
                store(grid, (1, at, n), load(points, (1, symbol, n)) * _ROOT_HALF)
            elif mode != STBC:
                store(grid, (0, at, n), point)
            elif symbol % 2 == 0:
                store(grid, (0, at, n), point * _ROOT_HALF)
                store(grid, (1, at + 1, n), conj(point) * _ROOT_HALF)
            else:
                store(grid, (1, at - 1, n), point * _ROOT_HALF)
                store(grid, (0, at, n), conj(point) * -_ROOT_HALF)
        for pilot in range(len(PILOT_BINS)):
            grid[at % 2, at, PILOT_BINS[pilot]] = PILOTS[at, pilot]


@kernel
def place_training(grid: np.ndarray, first: int) -> None:
    for stream in range(2):
        for n in range(0, BINS, LANES):
            store(grid, (stream, first + stream, n), load(TRAINING, (stream, n)))


@kernel
def headed_grid(header: np.ndarray, code: int, symbols: int) -> np.ndarray:
    """A grid of `symbols` that begins with the training symbols and a header."""
    grid = np.zeros((2, symbols, BINS), np.complex64)
    place_training(grid, 0)
    place_block(grid, TRAINING_SYMBOLS, header, STBC, QPSK, code)
    return grid
