"""Power in each frequency bin, averaged over blocks of samples (Bartlett's method)."""

import numpy as np

from cogradio.engine.jit import kernel
from cogradio.engine.lanes import LANES, load, partwise, spread, store
from cogradio.flowgraphs.modem.fft import dft64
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
        halves = [size >> stage for stage in range(1, (size // BINS).bit_length())]
        self._twiddles = np.zeros(size, np.complex64)
        for half in halves:
            self._twiddles[half : 2 * half] = np.exp(-1j * np.pi * np.arange(half) / half)
        # Each halving leaves the even bins in front of the odd ones.
        bins = np.arange(size)[np.newaxis]
        for half in halves:
            bins = bins.reshape(-1, half, 2).transpose(0, 2, 1).reshape(-1, half)
        self._places = (bins.ravel() + size // 2) % size

    def rows(self, samples: np.ndarray, blocks_per_row: int) -> np.ndarray:
        """[row, bin], of one antenna's complex64 samples. Those past the last row are left out."""
        return _rows(
            np.ascontiguousarray(samples), self._taper, self._twiddles, self._places, blocks_per_row
        )


@kernel
def _rows(
    samples: np.ndarray, taper: np.ndarray, twiddles: np.ndarray, places: np.ndarray, blocks: int
) -> np.ndarray:
    size = len(taper)
    rows = np.empty((len(samples) // (size * blocks), size), np.float32)
    work, squares = np.empty(size, np.complex64), np.empty(size, np.complex64)
    for row in range(len(rows)):
        for n in range(0, size, LANES):
            store(squares, n, spread(0))
        for start in range(row * blocks * size, (row + 1) * blocks * size, size):
            for n in range(0, size, LANES):
                store(work, n, partwise(load(samples, start + n), load(taper, n)))
            half = size // 2
            while half >= BINS:  # decimate in frequency, down to transforms of 64 points
                for first in range(0, size, 2 * half):
                    for n in range(first, first + half, LANES):
                        early, late = load(work, n), load(work, n + half)
                        store(work, n, early + late)
                        store(work, n + half, (early - late) * load(twiddles, n - first + half))
                half //= 2
            for first in range(0, size, BINS):
                bins = dft64(work, first)
                for n in range(LANES):
                    at = first + LANES * n
                    store(squares, at, load(squares, at) + partwise(bins[n], bins[n]))
        for n in range(size):
            rows[row, places[n]] = (squares[n].real + squares[n].imag) / np.float32(blocks)
    return rows
