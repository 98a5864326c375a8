"""Interleaving and Gray-coded square QAM, both ways.

A symbol's bits are laid out [stream, level, bin, axis], where level 0 is the sign and each further
level halves the distance. The interleaver spreads neighbouring code bits over distant carriers,
both streams and all levels.
"""

import itertools

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import (
    LANES,
    load,
    load_bits,
    partwise,
    rectify,
    spread,
    store,
    store_soft,
)
from cogradio.flowgraphs.modem.gathering import gather
from cogradio.flowgraphs.modem.numerology import BINS, DATA_BINS, DATA_CARRIERS

_PLANE = 2 * BINS
_MAX_LEVELS = 4
_CARRIER_STRIDE = 13  # coprime to 48, and near a quarter of the band
_TYPICAL_SOFT = 24.0  # of the nearest points on an average carrier; 127 is the most


def _interleavers() -> tuple[np.ndarray, np.ndarray]:
    """By streams and levels: the place of each code bit of a symbol, and the bit at each place."""
    places, bits = np.zeros((2, 2, _MAX_LEVELS, 2 * _MAX_LEVELS * _PLANE), np.uint16)
    for streams, levels in itertools.product((1, 2), range(1, _MAX_LEVELS + 1)):
        planes = streams * levels
        n = np.arange(2 * DATA_CARRIERS * planes)
        step = n % DATA_CARRIERS
        lap = n // DATA_CARRIERS
        plane = (step + lap) % planes
        carrier = step * _CARRIER_STRIDE % DATA_CARRIERS
        stream = plane % streams
        level = plane // streams
        axis = lap // planes
        place = (stream * levels + level) * _PLANE + 2 * DATA_BINS[carrier] + axis
        places[streams - 1, levels - 1, n] = place
        bits[streams - 1, levels - 1, place] = n
    return places, bits


_PLACES, _BITS_AT = _interleavers()
# Multiplies odd-integer coordinates to give unit mean power.
UNIT_SCALE = np.array([np.sqrt(1.5 / (4**n - 1)) for n in range(1, _MAX_LEVELS + 1)], np.float32)
_IS_DATA = np.isin(np.arange(BINS), DATA_BINS) * np.complex64(1 + 1j)


@kernel
def bits_per_symbol(streams: int, modulation: int) -> int:
    return 2 * DATA_CARRIERS * streams * (modulation + 1)


@kernel
def map_bits(bits: np.ndarray, streams: int, modulation: int) -> np.ndarray:
    """QAM points [stream, symbol, bin] of unit power, and zeros off the data carriers."""
    levels = modulation + 1
    width = bits_per_symbol(streams, modulation)
    symbols = len(bits) // width
    points = np.empty((streams, symbols, BINS), np.complex64)
    size = streams * levels * _PLANE
    planes = np.empty(symbols * size, np.uint8)
    gather(bits, width, _BITS_AT[streams - 1, modulation, :size], planes)
    for symbol in range(symbols):
        for stream in range(streams):
            for n in range(0, BINS, LANES):
                point = spread(0)
                half = load(_IS_DATA, n) * UNIT_SCALE[modulation]
                for level in range(levels - 1, -1, -1):
                    at = symbol * size + (stream * levels + level) * _PLANE + 2 * n
                    point = partwise(load_bits(planes, at), half - point)
                    half = half + half
                store(points, (stream, symbol, n), point)
    return points


@kernel
def demap(points: np.ndarray, snr: np.ndarray, modulation: int) -> np.ndarray:
    """Deinterleaved int8 soft bits, from equalised points and each [stream, bin]'s SNR.

    The soft bits are Tosato and Bisaglia's piecewise-linear log-likelihood ratios.
    """
    streams, symbols, _ = points.shape
    levels = modulation + 1
    width = bits_per_symbol(streams, modulation)
    unit = UNIT_SCALE[modulation]

    # The geometric mean keeps a weak stream from rounding to nothing beside a strong one.
    typical = 1.0
    for stream in range(streams):
        typical *= snr[stream].sum() / DATA_CARRIERS
    typical = max(typical ** (1 / streams), snr.max() / 64)
    # Noise spreads the points of a weak signal far beyond their grid.
    gain = _TYPICAL_SOFT / (unit * np.sqrt(typical * (typical + 0.5 / unit**2)))
    weights = np.empty((streams, BINS), np.complex64)
    for stream in range(streams):
        for n in range(BINS):
            weights[stream, n] = snr[stream, n] * gain * (1 + 1j)

    size = streams * levels * _PLANE
    planes = np.empty(symbols * size, np.int8)
    for symbol in range(symbols):
        for stream in range(streams):
            for n in range(0, BINS, LANES):
                distance = load(points, (stream, symbol, n))
                weight = load(weights, (stream, n))
                boundary = spread(unit * (1 << modulation) * (1 + 1j))
                for level in range(levels):
                    at = symbol * size + (stream * levels + level) * _PLANE + 2 * n
                    store_soft(planes, at, partwise(distance, weight))
                    distance = boundary - rectify(distance)
                    boundary = boundary * np.float32(0.5)
    soft = np.empty(symbols * width, np.uint8)
    gather(planes.view(np.uint8), size, _PLACES[streams - 1, modulation, :width], soft)
    return soft.view(np.int8)
