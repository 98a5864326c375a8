"""What the air does to samples: multipath, the two clocks' offset, and noise."""

import numpy as np
from scipy.special import ndtri

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, load, spread, store, times_j

_SINC_TAPS = 12
_SINC_PHASES = 2048
_DISTANCES = (
    np.arange(_SINC_TAPS) - (_SINC_TAPS // 2 - 1) - np.arange(_SINC_PHASES)[:, None] / _SINC_PHASES
)
_SINCS = (
    np.sinc(_DISTANCES) * np.i0(3 * np.sqrt(1 - (2 * _DISTANCES / _SINC_TAPS) ** 2)) / np.i0(3)
).astype(np.float32)
_BLOCK = 4 * LANES

# Gaussian samples by table look-up take a sixth of the time that NumPy's generator does.
_QUANTILES = ndtri((np.arange(2**16) + 0.5) / 2**16)
_QUANTILES = (_QUANTILES / _QUANTILES.std() / np.sqrt(2)).astype(np.float32)


def noise(antennas: int, count: int, power: float, rng: np.random.Generator) -> np.ndarray:
    draws = rng.bit_generator.random_raw((antennas * count + 1) // 2).view(np.uint16)
    return _look_up(draws, _QUANTILES, power**0.5)[: antennas * count].reshape(antennas, count)


@kernel
def _look_up(draws: np.ndarray, table: np.ndarray, amplitude: float) -> np.ndarray:
    parts = np.empty(len(draws), np.float32)
    for n in range(len(draws)):
        parts[n] = table[draws[n]] * np.float32(amplitude)
    return parts.view(np.complex64)


@kernel
def _convolve(burst: np.ndarray, taps: np.ndarray, margin: int) -> np.ndarray:
    """The burst through the MIMO channel, with `margin` zeros or more on both sides."""
    receivers, transmitters, delays = taps.shape
    length = burst.shape[1] + delays + 2 * margin
    padded = np.zeros((transmitters, delays + length + _BLOCK), np.complex64)
    for antenna in range(transmitters):
        row = padded[antenna, delays + margin :]
        for n in range(burst.shape[1]):
            row[n] = burst[antenna, n]
    heard = np.empty((receivers, length + 2 * LANES), np.complex64)
    for receiver in range(receivers):
        for n in range(0, length, 2 * LANES):
            # Real and imaginary parts of the taps are summed apart, and joined once.
            a = b = c = d = spread(0)
            for antenna in range(transmitters):
                for delay in range(delays):
                    tap = taps[receiver, antenna, delay]
                    at = delays + n - delay
                    first = load(padded, (antenna, at))
                    second = load(padded, (antenna, at + LANES))
                    a, b = a + first * tap.real, b + first * tap.imag
                    c = c + second * tap.real
                    d = d + second * tap.imag
            store(heard, (receiver, n), a + times_j(b))
            store(heard, (receiver, n + LANES), c + times_j(d))
    return heard


@kernel
def add_burst(
    samples: np.ndarray,
    burst: np.ndarray,
    taps: np.ndarray,
    arrival: float,
    clock_offset: float,
    carrier_offset: float,
    phase: float,
) -> None:
    """Add to `samples` a burst that arrives at a fractional position.

    The sender's clock is fast by the fraction `clock_offset`, and its carrier is high by
    `carrier_offset` radians per sample. What falls outside `samples` is lost.
    """
    margin = 2 * _BLOCK
    faded = _convolve(burst, taps, margin)
    first = max(int(arrival) - _SINC_TAPS, 0)
    stop = min(
        int(arrival + (burst.shape[1] + taps.shape[2]) / (1 + clock_offset)) + _SINC_TAPS,
        samples.shape[1],
    )
    ramp = np.exp(1j * carrier_offset * np.arange(_BLOCK)).astype(np.complex64)
    step = np.exp(1j * carrier_offset * _BLOCK)
    block = np.empty(_BLOCK, np.complex64)
    for antenna in range(len(samples)):
        turn = np.exp(1j * phase)
        for start in range(first, stop, _BLOCK):
            # Over one block the delay moves by under 1/300 sample, so one interpolator serves.
            source = margin + (start - arrival) * (1 + clock_offset)
            weights = int((source - int(source)) * _SINC_PHASES)
            a = b = c = d = spread(0)
            for n in range(_SINC_TAPS):
                at = int(source) - (_SINC_TAPS // 2 - 1) + n
                weight = _SINCS[weights, n]
                a = a + load(faded, (antenna, at)) * weight
                b = b + load(faded, (antenna, at + LANES)) * weight
                c = c + load(faded, (antenna, at + 2 * LANES)) * weight
                d = d + load(faded, (antenna, at + 3 * LANES)) * weight
            for n, part in enumerate((a, b, c, d)):
                store(block, n * LANES, part * load(ramp, n * LANES) * turn)
            row = samples[antenna, start:stop]
            for n in range(min(_BLOCK, len(row))):
                row[n] += block[n]
            turn *= step
