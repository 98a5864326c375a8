"""Between the modem's sample rate and a device's, which is a whole multiple of it.

With `shifted`, the channel lies one modem rate below the device's centre. That shift repeats with
the filter's phases, so it costs one constant for each of them, and the taps stay real.
"""

from functools import cache

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, load, spread, store

TAPS = 24  # of each phase: flat over the carriers, and 60 dB down from 0.59 of the modem's rate
DELAY = TAPS // 2  # in modem samples


def interpolate(samples: np.ndarray, factor: int, shifted: bool = False) -> np.ndarray:
    """[antenna, time] at `factor` times the rate. It starts DELAY early, and ends as much later."""
    antennas = len(samples)
    count = samples.shape[1] + TAPS
    padded = np.zeros((antennas, count + TAPS + LANES), np.complex64)
    padded[:, TAPS - 1 : count - 1] = samples
    output = np.empty((antennas, count + LANES, factor), np.complex64)
    _interpolate(padded, _phases(factor)[:, ::-1].copy(), _turns(factor, -shifted), output, count)
    return output.reshape(antennas, -1)[:, : count * factor]


class Decimator:
    """A stream in pieces, each with its time. A gap starts the filter afresh."""

    def __init__(self, antennas: int, factor: int, shifted: bool = False) -> None:
        self._factor = factor
        self._taps = _phases(factor)
        self._turns = _turns(factor, shifted) / np.float32(factor)
        self._start = 0
        self._held: np.ndarray = np.empty((antennas, 0), np.complex64)

    def push(self, start: int, samples: np.ndarray) -> tuple[int, np.ndarray]:
        """`start` counts the device's samples, and the time returned the modem's."""
        if start == self._start + self._held.shape[1]:
            start = self._start
            samples = np.concatenate((self._held, samples), axis=1)
        skipped = min(-start % self._factor, samples.shape[1])
        start = start + skipped
        samples = np.ascontiguousarray(samples[:, skipped:])
        count = max(samples.shape[1] // self._factor - TAPS + 1, 0)
        output = np.zeros((len(samples), count + LANES), np.complex64)
        if count:
            _decimate(samples, self._taps, self._turns, output, count)
        used = count * self._factor
        self._start = start + used
        self._held = samples[:, used:]
        return start // self._factor + DELAY, output[:, :count]


def load_kernels() -> None:
    Decimator(1, 2).push(0, interpolate(np.zeros((1, TAPS), np.complex64), 2))


@cache
def _phases(factor: int) -> np.ndarray:
    """A Kaiser-windowed sinc, as [phase, tap]."""
    length = TAPS * factor
    taps = np.sinc(np.arange(length) / factor - DELAY) * np.kaiser(length + 1, 6.0)[:-1]
    return np.ascontiguousarray(taps.reshape(TAPS, factor).T, np.float32)


def _turns(factor: int, direction: int) -> np.ndarray:
    return np.exp(2j * np.pi * direction * np.arange(factor) / factor).astype(np.complex64)


@kernel
def _interpolate(
    padded: np.ndarray, taps: np.ndarray, turns: np.ndarray, output: np.ndarray, count: int
) -> None:
    eight = np.empty(LANES, np.complex64)
    for antenna in range(len(padded)):
        for n in range(0, count, LANES):
            for phase in range(len(turns)):
                total = spread(0.0)
                for k in range(TAPS):
                    total = total + load(padded, (antenna, n + k)) * taps[phase, k]
                store(eight, 0, total * turns[phase])
                for lane in range(LANES):
                    output[antenna, n + lane, phase] = eight[lane]


@kernel
def _decimate(
    samples: np.ndarray, taps: np.ndarray, turns: np.ndarray, output: np.ndarray, count: int
) -> None:
    factor = len(turns)
    branch = np.zeros(count + TAPS + LANES, np.complex64)
    for antenna in range(len(samples)):
        for phase in range(factor):
            for n in range(count + TAPS - 1):
                branch[n] = samples[antenna, n * factor + phase]
            for n in range(0, count, LANES):
                total = spread(0.0)
                for k in range(TAPS):
                    total = total + load(branch, n + k) * taps[phase, k]
                store(output, (antenna, n), load(output, (antenna, n)) + total * turns[phase])
