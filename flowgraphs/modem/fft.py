"""The 64-point FFT, as 8 × 8 in SIMD lanes, and the OFDM symbols built on it.

A library FFT cannot be called from a kernel, and one call would cost more than a frame's worth of
these.
"""

from typing import Any

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, conj, load, partwise, store, times_j, transpose
from cogradio.flowgraphs.modem.numerology import BINS, OCCUPIED, PREFIX, SYMBOL, TX_RMS

_TWIDDLES = np.exp(-2j * np.pi * np.outer(range(8), range(8)) / BINS).astype(np.complex64)
_ROOT_HALF = np.float32(np.sqrt(0.5))
_CENTRING = (-1.0) ** np.arange(LANES)  # in time, moves DC to bin 32
# With `partwise`, it also conjugates: an inverse DFT is a DFT between two conjugations.
_TX_SCALE = ((1 - 1j) * _CENTRING * TX_RMS / np.sqrt(OCCUPIED)).astype(np.complex64)


@kernel
def dft4(a: Any, b: Any, c: Any, d: Any) -> Any:
    turned = times_j(b - d)
    return (a + c) + (b + d), (a - c) - turned, (a + c) - (b + d), (a - c) + turned


@kernel
def _dft8(x: Any) -> Any:
    e0, e1, e2, e3 = dft4(x[0], x[2], x[4], x[6])
    o0, o1, o2, o3 = dft4(x[1], x[3], x[5], x[7])
    o1 = (o1 - times_j(o1)) * _ROOT_HALF
    o2 = times_j(o2)
    o3 = (o3 + times_j(o3)) * _ROOT_HALF
    return e0 + o0, e1 + o1, e2 - o2, e3 - o3, e0 - o0, e1 - o1, e2 + o2, e3 + o3


@kernel
def dft64(values: np.ndarray, at: int) -> Any:
    """The DFT of 64 values from `at` on, as eight rows of lanes."""
    x = _dft8((
        load(values, at), load(values, at + 8), load(values, at + 16), load(values, at + 24),
        load(values, at + 32), load(values, at + 40), load(values, at + 48), load(values, at + 56),
    ))  # fmt: skip
    w = _TWIDDLES
    x = (
        x[0], x[1] * load(w, (1, 0)), x[2] * load(w, (2, 0)), x[3] * load(w, (3, 0)),
        x[4] * load(w, (4, 0)), x[5] * load(w, (5, 0)), x[6] * load(w, (6, 0)),
        x[7] * load(w, (7, 0)),
    )  # fmt: skip
    return _dft8(transpose(x))


@kernel
def transform(work: np.ndarray) -> None:
    """The DFT of 64 values, in place."""
    x = dft64(work, 0)
    for row in range(8):
        store(work, LANES * row, x[row])


@kernel
def phasors(first: complex, radians_per_step: float, count: int) -> np.ndarray:
    """first × exp(j × radians_per_step × n)."""
    step = np.exp(1j * radians_per_step)
    stride = 1 + 0j
    values = np.empty(count + LANES, np.complex64)
    for n in range(LANES):
        values[n] = stride
        stride *= step
    ramp = load(values, 0)
    value = first + 0j
    for n in range(0, count, LANES):
        store(values, n, ramp * value)
        value *= stride
    return values[:count]


@kernel
def modulate_symbols(grid: np.ndarray, samples: np.ndarray, start: int) -> None:
    """Write each symbol of `grid`, with its cyclic prefix, from `start` on."""
    work = np.empty(BINS, np.complex64)
    for antenna in range(len(samples)):
        for symbol in range(grid.shape[1]):
            for n in range(0, BINS, LANES):
                store(work, n, conj(load(grid, (antenna, symbol, n))))
            rows = dft64(work, 0)
            body = start + symbol * SYMBOL + PREFIX
            for n in range(0, BINS, LANES):
                value = partwise(rows[n // LANES], load(_TX_SCALE, 0))
                store(samples, (antenna, body + n), value)
                if n >= BINS - PREFIX:
                    store(samples, (antenna, body + n - BINS), value)


@kernel
def demodulate_symbols(
    samples: np.ndarray, window: int, offset: float, grid: np.ndarray, first: int, stop: int
) -> None:
    """Fill symbols first..stop of `grid`, removing a carrier offset in radians per sample.

    `window` is where the FFT of symbol 0 starts.
    """
    ramp = phasors(1.0, np.pi - offset, BINS)
    turns = phasors(np.exp(-1j * offset * SYMBOL * first), -offset * SYMBOL, stop - first)
    work = np.empty(BINS, np.complex64)
    for antenna in range(len(samples)):
        for symbol in range(first, stop):
            body = window + symbol * SYMBOL
            for n in range(0, BINS, LANES):
                store(work, n, load(samples, (antenna, body + n)) * load(ramp, n))
            rows = dft64(work, 0)
            turn = turns[symbol - first]
            for n in range(0, BINS, LANES):
                store(grid, (antenna, symbol, n), rows[n // LANES] * turn)
