"""Power in each frequency bin, averaged over blocks of samples (Bartlett's method)."""

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, load, partwise, spread, store
from cogradio.flowgraphs.modem.fft import dft4, dft64
from cogradio.flowgraphs.modem.numerology import BINS


class Periodogram:
    """Bins run from the lowest frequency up, and DC is bin `size // 2`.

    White noise reads its mean power per sample in every bin, whatever the taper.
    """

    def __init__(self, taper: np.ndarray) -> None:
        """`taper` weights a block; its length is a power of two, 64 or more."""
        self.size = size = len(taper)
        if size < BINS or size & (size - 1):
            raise ValueError(f"a block is a power of two from {BINS} up, not {size}")
        self._taper = ((1 + 1j) * taper / np.linalg.norm(taper)).astype(np.complex64)
        self._twiddles = np.zeros(2 * size, np.complex64)
        bins = np.arange(size)[np.newaxis]
        while (length := bins.shape[1]) > BINS:
            radix = _radix(length)
            turns = np.outer(range(radix), range(length // radix)) / length
            self._twiddles[length : 2 * length] = np.exp(-2j * np.pi * turns).ravel()
            # Each pass sorts the bins by their remainder.
            bins = (
                bins.reshape(len(bins), -1, radix).transpose(0, 2, 1).reshape(-1, length // radix)
            )
        self._places = ((bins.ravel() + size // 2) % size).astype(np.uint32)

    def rows(self, samples: np.ndarray, blocks_per_row: int) -> np.ndarray:
        """[row, bin], of one antenna's complex64 samples. Those past the last row are left out."""
        return _rows(
            np.ascontiguousarray(samples), self._taper, self._twiddles, self._places, blocks_per_row
        )


@kernel
def _radix(length: int) -> int:
    return 4 if length > 2 * BINS else 2


@kernel
def _decimate(work: np.ndarray, twiddles: np.ndarray, length: int) -> int:
    """Split each transform of `length` points into shorter ones, in frequency. Returns theirs."""
    part = length // _radix(length)
    for first in range(0, len(work), length):
        for n in range(0, part, LANES):
            at = first + n
            turn = length + n
            if _radix(length) == 2:
                early = load(work, at)
                late = load(work, at + part)
                store(work, at, early + late)
                store(work, at + part, (early - late) * load(twiddles, turn + part))
            else:
                x = dft4(
                    load(work, at),
                    load(work, at + part),
                    load(work, at + 2 * part),
                    load(work, at + 3 * part),
                )
                store(work, at, x[0])
                for k in range(1, 4):
                    store(work, at + k * part, x[k] * load(twiddles, turn + k * part))
    return part


@kernel
def _rows(
    samples: np.ndarray, taper: np.ndarray, twiddles: np.ndarray, places: np.ndarray, blocks: int
) -> np.ndarray:
    size = len(taper)
    rows = np.empty((len(samples) // (size * blocks), size), np.float32)
    work = np.empty(size, np.complex64)
    squares = np.empty(size, np.complex64)
    for row in range(len(rows)):
        for n in range(0, size, LANES):
            store(squares, n, spread(0))
        for start in range(row * blocks * size, (row + 1) * blocks * size, size):
            for n in range(0, size, LANES):
                store(work, n, partwise(load(samples, start + n), load(taper, n)))
            length = size
            while length > BINS:
                length = _decimate(work, twiddles, length)
            for first in range(0, size, BINS):
                bins = dft64(work, first)
                for n in range(LANES):
                    at = first + LANES * n
                    store(squares, at, load(squares, at) + partwise(bins[n], bins[n]))
        for n in range(size):
            rows[row, places[n]] = (squares[n].real + squares[n].imag) / np.float32(blocks)
    return rows
