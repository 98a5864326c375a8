"""Samples as the two views that bursts are sought in: a spectrogram, and power over time."""

from collections.abc import Iterator

import numpy as np

from cogradio.engine.jit import kernel
from cogradio.flowgraphs.recording import IqFile
from cogradio.flowgraphs.sensing.periodogram import Periodogram

CELL = 16  # samples in one value of the envelope
BLOCKS = 2  # in a row: Hann windows that overlap by half weigh all samples nearly alike
_CHUNK = 2**18
_TINY = np.float32(1e-28)
_ABSURD = np.float32(1e24)  # a power above this would overflow, and counts as no reading


class Spectra:
    def __init__(self, file: IqFile, size: int) -> None:
        self.file, self.size = file, size
        self._periodogram = Periodogram(np.hanning(size + 1)[:-1])

    def of(self, samples: np.ndarray, dc: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Power [row, bin] and the envelope, as means over antennas, without their DC offsets.

        The first and last quarter of a row's worth of `samples` is margin, and in neither.
        """
        half, margin = self.size // 2, self.size // 4 // CELL
        views = []
        for antenna, offset in zip(samples, dc, strict=True):
            clean = np.empty(len(antenna), np.complex64)
            parts = np.ascontiguousarray(antenna).view(np.float32)
            envelope = _clean(parts, np.full(CELL, offset).view(np.float32), clean.view(np.float32))
            power = self._periodogram.rows(clean[:-half], 1)
            power += self._periodogram.rows(clean[half:], 1)
            views.append((power, envelope[margin:-margin]))
        power, envelope = (sum(view[1:], view[0]) for view in zip(*views, strict=True))
        power *= 1 / (BLOCKS * len(samples))
        return power, envelope / np.float32(len(samples))

    def stream(
        self, start: int, stop: int, dc: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Each chunk's first sample, spectrogram and envelope. It only ever reads forward."""
        quarter, chunk = self.size // 4, max(_CHUNK, 64 * self.size)
        samples = self.file.read(start, min(quarter, stop - start))
        samples = np.pad(samples, ((0, 0), (quarter, quarter - samples.shape[1])))
        for first in range(start, stop, chunk):
            length = min(chunk, -(-(stop - first) // self.size) * self.size)
            new = self.file.read(first + quarter, min(length, stop - first - quarter))
            padding = np.zeros((len(new), length - new.shape[1]), np.complex64)
            samples = np.hstack([samples[:, -2 * quarter :], new, padding])
            yield first, *self.of(samples, dc)


@kernel
def _clean(parts: np.ndarray, dc: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """Take DC from interleaved I and Q. Cells of zeros or with a NaN become silence."""
    envelope = np.empty(len(parts) // (2 * CELL), np.float32)
    for cell in range(len(envelope)):
        source, target = parts[2 * CELL * cell :], clean[2 * CELL * cell :]
        raw = power = np.float32(0)
        for n in range(len(dc)):
            value = source[n] - dc[n]
            target[n] = value
            raw += source[n] * source[n]
            power += value * value
        power = max(power, _TINY)
        if not 0 < raw < _ABSURD:
            power = np.float32(0)
            for n in range(len(dc)):
                target[n] = 0
        envelope[cell] = power / CELL
    return envelope
