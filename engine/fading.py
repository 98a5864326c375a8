"""Multipath Rayleigh fading between two antenna arrays."""

import math

import numpy as np

from cogradio.engine.simd.jit import kernel

_SCATTERERS = 32
_PROFILE_DEPTH = 1e-3  # taps 30 dB below the first are left out


class RayleighFading:
    """Clarke's model as a sum of sinusoids, with an exponential delay profile.

    Each path has unit mean power and the autocorrelation J₀(2π · doppler · τ). Neighbouring
    antennas at each end correlate by `correlation` (the Kronecker model). The channel is a function
    of time alone, so runs that look at different moments still share one channel.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        doppler_hz: float,
        correlation: float,
        delay_spread: float,
        rng: np.random.Generator,
    ) -> None:
        """`shape` is (receive, transmit) antennas, and `delay_spread` is RMS, in samples."""
        self._amplitudes = np.sqrt(delay_profile(delay_spread) / _SCATTERERS)
        size = (shape[0] * shape[1], len(self._amplitudes), _SCATTERERS)
        angles = np.pi * (np.arange(_SCATTERERS) + rng.random(size)) / _SCATTERERS
        self._speeds = doppler_hz * np.cos(angles)
        self._phases = rng.random(size)
        self._mixing = np.kron(*(correlating(antennas, correlation) for antennas in shape)).reshape(
            *shape, -1
        )

    def taps(self, time_s: float, amplitude: float = 1.0) -> np.ndarray:
        """The impulse response [receive antenna, transmit antenna, delay]."""
        return _sum_paths(
            self._speeds, self._phases, self._amplitudes, self._mixing, time_s, amplitude
        )


@kernel
def _cosine(turns: float) -> np.float32:
    """cos(2π × turns) within 1e-5, by a series that runs in SIMD lanes."""
    x = np.float32(2 * np.pi * (0.25 - abs(turns - np.rint(turns))))
    term = total = x
    for n in range(2, 10, 2):
        term *= -x * x * np.float32(1 / (n * (n + 1)))
        total += term
    return total


@kernel
def _sum_paths(
    speeds: np.ndarray,
    phases: np.ndarray,
    amplitudes: np.ndarray,
    mixing: np.ndarray,
    time_s: float,
    gain: float,
) -> np.ndarray:
    receivers, transmitters, paths = mixing.shape
    taps = np.zeros((receivers, transmitters, len(amplitudes)), np.complex64)
    for path in range(paths):
        for delay in range(len(amplitudes)):
            real = imaginary = np.float32(0)
            for n in range(speeds.shape[2]):
                turns = speeds[path, delay, n] * time_s + phases[path, delay, n]
                real += _cosine(turns)
                imaginary += _cosine(turns - 0.25)
            value = complex(real, imaginary) * (amplitudes[delay] * gain)
            for receiver in range(receivers):
                for transmitter in range(transmitters):
                    taps[receiver, transmitter, delay] += (
                        mixing[receiver, transmitter, path] * value
                    )
    return taps


def delay_profile(spread: float) -> np.ndarray:
    """Tap powers that fall geometrically, sum to one, and have this RMS delay."""
    if spread < 1e-3:
        return np.ones(1)
    ratio = ((math.sqrt(1 + 4 * spread**2) - 1) / (2 * spread)) ** 2  # √q / (1 − q) = spread
    powers = ratio ** np.arange(1 + math.ceil(math.log(_PROFILE_DEPTH) / math.log(ratio)))
    return powers / powers.sum()


def correlating(antennas: int, correlation: float) -> np.ndarray:
    """The square root of an array's correlation matrix."""
    distances = abs(np.subtract.outer(range(antennas), range(antennas)))
    values, vectors = np.linalg.eigh(correlation**distances)
    return vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
