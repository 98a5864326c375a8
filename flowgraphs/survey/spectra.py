"""Samples as the two views that bursts are sought in: a spectrogram, and power over time."""

from typing import Any

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, load, partwise, spread, store, total
from cogradio.flowgraphs.iq.file import IqFile
from cogradio.flowgraphs.sensing.periodogram import Periodogram

CELL = 2 * LANES  # samples in one value of the envelope
BLOCKS = 2  # in a row: Hann windows that overlap by half weigh all samples nearly alike
_CHUNK = 2**18  # samples that are searched together
_PIECE = 2**16  # and that are transformed together, within the cache
_TINY = np.float32(1e-28)
ABSURD = np.float32(1e24)  # a power above this would overflow, and counts as no reading


class Spectra:
    """Computes the spectrogram and power envelope of an IQ file, a chunk at a time."""

    def __init__(self, file: IqFile, size: int) -> None:
        self.file = file
        self.size = size
        self.chunk = max(_CHUNK, 64 * size)  # samples
        self._periodogram = Periodogram(np.hanning(size + 1)[:-1])
        self._piece = max(_PIECE, size)
        self._samples = np.zeros((file.antennas, self._piece + size // 2), np.complex64)
        self._read_to = -1

    def of(self, samples: np.ndarray, dc: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Power [row, bin] and the envelope, as means over antennas, without their DC offsets.

        The first and last quarter of a row's worth of `samples` is margin, and in neither.
        """
        blocks, envelope = _blocks(samples, dc, self.size)
        return self._periodogram.rows(blocks, BLOCKS * len(samples)), envelope

    def at(self, first: int, span: range, dc: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same of the chunk from sample `first` on, with silence outside `span`."""
        count = min(self.chunk, -(-(span.stop - first) // self.size) * self.size)
        pieces = range(first, first + count, self._piece)
        views = [self.of(self._with_margins(start, span), dc) for start in pieces]
        power, envelope = map(np.concatenate, zip(*views, strict=True))
        return power[: count // self.size], envelope[: count // CELL]

    def _with_margins(self, start: int, span: range) -> np.ndarray:
        """The overlap is kept, not read again: an archive would have to be unpacked anew."""
        samples = self._samples
        origin = start - self.size // 4
        kept = self.size // 2
        if start == span.start:
            kept = self.size // 4
            samples[:, :kept] = 0
        elif origin + kept == self._read_to:
            samples[:, :kept] = samples[:, -kept:]
        else:
            kept = 0
        inside = min(span.stop - origin, samples.shape[1])
        self.file.read_into(origin + kept, samples[:, kept:inside])
        samples[:, inside:], self._read_to = 0, origin + samples.shape[1]
        return samples


@kernel
def _blocks(samples: np.ndarray, dc: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's overlapping blocks without DC, one after another, and the envelope.

    Cells of zeros or with a NaN become silence.
    """
    antennas = len(samples)
    rows = samples.shape[1] // size
    cells = size // CELL
    blocks = np.empty(rows * antennas * BLOCKS * size, np.complex64)
    envelope = np.zeros(rows * cells + cells // 2, np.float32)
    for antenna in range(antennas):
        for half in range(2 * rows + 1):
            # Half a block ends one block and begins the next. The outer ones have only one place.
            before, after = max(half - 1, 0), min(half, 2 * rows - 1)
            ends = _place(before, half - before, antenna, antennas, size)
            begins = _place(after, half - after, antenna, antennas, size)
            for n in range(0, size // 2, CELL):
                at = half * (size // 2) + n
                early = load(samples, (antenna, at))
                late = load(samples, (antenna, at + LANES))
                raw = _energy(early, late)
                early = early - dc[antenna]
                late = late - dc[antenna]
                if 0 < raw < ABSURD:
                    envelope[at // CELL] += max(_energy(early, late), _TINY)
                else:
                    early = late = spread(0)
                for place in (ends + n, begins + n):
                    store(blocks, place, early)
                    store(blocks, place + LANES, late)
    for cell in range(len(envelope)):
        envelope[cell] /= np.float32(CELL * antennas)
    return blocks, envelope[cells // 4 : -(cells // 4)]


@kernel
def _place(block: int, half: int, antenna: int, antennas: int, size: int) -> int:
    row, second = divmod(block, BLOCKS)
    return ((row * antennas + antenna) * BLOCKS + second) * size + half * (size // 2)


@kernel
def _energy(early: Any, late: Any) -> float:
    squares = total(partwise(early, early) + partwise(late, late))
    return squares.real + squares.imag
