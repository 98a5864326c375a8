"""MIMO channel estimation: least squares on known symbols, then smoothing across carriers.

Channels are indexed [receive antenna, stream, bin]. With its mean delay taken out, a channel is
close to a polynomial in frequency. The smoother keeps as many orthogonal polynomials as lower the
expected error (Mallows' Cp): one on a flat channel in deep noise, all 52 on a rich and clean one.
"""

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, conj, load, partwise, spread, store, total
from cogradio.flowgraphs.modem.fft import phasors
from cogradio.flowgraphs.modem.numerology import (
    BINS,
    CARRIER_OF_BIN,
    OCCUPIED,
    OCCUPIED_BINS,
    TRAINING,
)

_ORDERS = 56  # 52, rounded up to whole lanes
_NOISE_ORDERS = 16  # the highest ones: no echo within the cyclic prefix reaches them
_POLYNOMIALS = np.zeros((_ORDERS, BINS), np.float32)
_POLYNOMIALS[:OCCUPIED, OCCUPIED_BINS] = np.linalg.qr(
    np.polynomial.legendre.legvander(CARRIER_OF_BIN[OCCUPIED_BINS] / 26, OCCUPIED - 1)
)[0].T
# Each value stands in both parts, ready for `partwise`.
_BY_ORDER = (_POLYNOMIALS * (1 + 1j)).astype(np.complex64)
_BY_BIN = np.ascontiguousarray(_BY_ORDER.T)
_IS_OCCUPIED = np.isin(np.arange(BINS), OCCUPIED_BINS) * np.complex64(1 + 1j)


@kernel
def smooth(channel: np.ndarray, delay: float) -> tuple[float, float]:
    """Denoise an estimate in place; returns its error variance before and after."""
    antennas, streams, _ = channel.shape
    turn = 2 * np.pi * delay / BINS
    ramp = phasors(np.exp(-1j * turn * (BINS // 2)), turn, BINS)
    weights = np.empty((antennas, streams, _ORDERS), np.complex64)
    energy = np.zeros(_ORDERS, np.complex64)
    level = np.empty(BINS, np.complex64)
    for antenna in range(antennas):
        for stream in range(streams):
            for n in range(0, BINS, LANES):
                store(level, n, load(channel, (antenna, stream, n)) * load(ramp, n))
            for order in range(0, _ORDERS, LANES):
                sums = spread(0)
                for n in range(OCCUPIED_BINS[0], OCCUPIED_BINS[-1] + 1):
                    sums = sums + partwise(load(_BY_BIN, (n, order)), spread(level[n]))
                store(weights, (antenna, stream, order), sums)
                store(energy, order, load(energy, order) + partwise(sums, sums))

    noise = 0.0
    for order in range(OCCUPIED - _NOISE_ORDERS, OCCUPIED):
        noise += (energy[order].real + energy[order].imag) / _NOISE_ORDERS
    kept = 1
    gain = 0.0
    best_gain = 0.0
    for order in range(1, OCCUPIED):
        gain += energy[order].real + energy[order].imag - 2 * noise
        if gain > best_gain:
            kept = order + 1
            best_gain = gain

    for antenna in range(antennas):
        for stream in range(streams):
            for n in range(0, BINS, LANES):
                sums = spread(0)
                for order in range(kept):
                    weight = spread(weights[antenna, stream, order])
                    sums = sums + partwise(load(_BY_ORDER, (order, n)), weight)
                store(channel, (antenna, stream, n), sums * conj(load(ramp, n)))
    noise /= antennas * streams
    return noise, noise * kept / OCCUPIED


@kernel
def from_training(grid: np.ndarray, first: int) -> np.ndarray:
    """The raw estimate from the two training or sounding symbols at `first`."""
    channel = np.empty((len(grid), 2, BINS), np.complex64)
    for antenna in range(len(grid)):
        for stream in range(2):
            for n in range(0, BINS, LANES):
                heard = load(grid, (antenna, first + stream, n))
                store(channel, (antenna, stream, n), heard * conj(load(TRAINING, (stream, n))))
    return channel


@kernel
def from_known(grid: np.ndarray, sent: np.ndarray) -> tuple[np.ndarray, float]:
    """The raw estimate and the noise power, from the training symbols and a decoded header.

    Their two streams are orthogonal on every carrier, so least squares is a correlation.
    """
    antennas = len(grid)
    symbols = sent.shape[1]
    channel = np.empty((antennas, 2, BINS), np.complex64)
    residue = spread(0)
    for antenna in range(antennas):
        for n in range(0, BINS, LANES):
            first = spread(0)
            second = spread(0)
            for symbol in range(symbols):
                heard = load(grid, (antenna, symbol, n))
                first = first + heard * conj(load(sent, (0, symbol, n)))
                second = second + heard * conj(load(sent, (1, symbol, n)))
            first = first * np.float32(2 / symbols)
            second = second * np.float32(2 / symbols)
            store(channel, (antenna, 0, n), first)
            store(channel, (antenna, 1, n), second)
            for symbol in range(symbols):
                expected = load(sent, (0, symbol, n)) * first + load(sent, (1, symbol, n)) * second
                error = partwise(load(grid, (antenna, symbol, n)) - expected, load(_IS_OCCUPIED, n))
                residue = residue + partwise(error, error)
    energy = total(residue)
    return channel, (energy.real + energy.imag) / (antennas * OCCUPIED * (symbols - 2))


@kernel
def merge_streams(channel: np.ndarray) -> np.ndarray:
    """One estimate from two, where both streams went the same way."""
    merged = np.empty((len(channel), 1, BINS), np.complex64)
    for antenna in range(len(channel)):
        for n in range(0, BINS, LANES):
            both = load(channel, (antenna, 0, n)) + load(channel, (antenna, 1, n))
            store(merged, (antenna, 0, n), both * np.float32(0.5))
    return merged


@kernel
def mean_power(channel: np.ndarray) -> float:
    """Of a stream on an occupied carrier, summed over the receive antennas."""
    flat = channel.ravel()
    squares = spread(0)
    for n in range(0, len(flat), LANES):
        squares = squares + partwise(load(flat, n), load(flat, n))
    energy = total(squares)
    return (energy.real + energy.imag) / (channel.shape[1] * OCCUPIED)


@kernel
def gram(channel: np.ndarray) -> np.ndarray:
    """HᴴH on each bin, as rows: stream 0's power, the last stream's, and the corner between."""
    last = channel.shape[1] - 1
    rows = np.zeros((3, BINS), np.complex64)
    for antenna in range(len(channel)):
        for n in range(0, BINS, LANES):
            first = load(channel, (antenna, 0, n))
            second = load(channel, (antenna, last, n))
            store(rows, (0, n), load(rows, (0, n)) + first * conj(first))
            store(rows, (1, n), load(rows, (1, n)) + second * conj(second))
            store(rows, (2, n), load(rows, (2, n)) + second * conj(first))
    return rows
