"""Undoing the MIMO channel.

Each detector returns unbiased points [stream, symbol, bin] and their SNR [stream, bin].
"""

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, conj, load, spread, store
from cogradio.flowgraphs.modem.mimo.estimation import gram
from cogradio.flowgraphs.modem.numerology import BINS, DATA_BINS

_TINY = 1e-30


@kernel
def mmse_snr(own: float, other: float, overlap: float, noise: float) -> float:
    """One of two streams' SNR after MMSE detection, from HᴴH with the power shared equally."""
    return max(own - overlap / (other + 2 * noise), _TINY) / (2 * noise)


@kernel
def detect_linear(
    grid: np.ndarray, first: int, symbols: int, channel: np.ndarray, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """Maximal-ratio combining for one stream, and MMSE for two.

    V-BLAST's streams share one code, so they are detected side by side and weighted by their SNR:
    cancelling one stream's hard decisions would hand its errors to the other as certainties.
    """
    antennas, streams, _ = channel.shape
    rows = gram(channel)
    filters = np.zeros((streams, antennas, BINS), np.complex64)
    snr = np.zeros((streams, BINS), np.float32)
    for stream in range(streams):
        for n in DATA_BINS:
            own = rows[stream, n].real + _TINY
            other = rows[1 - stream, n].real
            if streams == 1:
                leak = 0j
                gain = 1 / own
                snr[stream, n] = own / noise
            else:
                cross = rows[2, n] if stream == 0 else rows[2, n].conjugate()
                leak = cross * (1 / (other + 2 * noise))
                snr[stream, n] = mmse_snr(own, other, cross.real**2 + cross.imag**2, noise)
                gain = np.sqrt(2) / (2 * noise * snr[stream, n])
            for antenna in range(antennas):
                wanted = channel[antenna, stream, n].conjugate()
                unwanted = channel[antenna, streams - 1 - stream, n].conjugate()
                filters[stream, antenna, n] = (wanted - leak * unwanted) * gain

    points = np.empty((streams, symbols, BINS), np.complex64)
    for stream in range(streams):
        for symbol in range(symbols):
            for n in range(0, BINS, LANES):
                point = spread(0)
                for antenna in range(antennas):
                    heard = load(grid, (antenna, first + symbol, n))
                    point = point + heard * load(filters, (stream, antenna, n))
                store(points, (stream, symbol, n), point)
    return points, snr


@kernel
def detect_alamouti(
    grid: np.ndarray, first: int, symbols: int, channel: np.ndarray, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    rows = gram(channel)
    gains = np.zeros(BINS, np.complex64)
    snr = np.zeros((1, BINS), np.float32)
    for n in DATA_BINS:
        power = rows[0, n].real + rows[1, n].real + _TINY
        gains[n] = np.sqrt(2) / power
        snr[0, n] = power / (2 * noise)

    points = np.empty((1, symbols, BINS), np.complex64)
    for symbol in range(0, symbols, 2):
        for n in range(0, BINS, LANES):
            even, odd = spread(0), spread(0)
            for antenna in range(len(grid)):
                h0 = load(channel, (antenna, 0, n))
                h1 = load(channel, (antenna, 1, n))
                early = load(grid, (antenna, first + symbol, n))
                late = conj(load(grid, (antenna, first + symbol + 1, n)))
                even = even + early * conj(h0) + late * h1
                odd = odd + early * conj(h1) - late * h0
            store(points, (0, symbol, n), even * load(gains, n))
            store(points, (0, symbol + 1, n), odd * load(gains, n))
    return points, snr
