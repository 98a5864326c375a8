"""Multipath Rayleigh fading between two antenna arrays."""

import math

import numpy as np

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
        self._mixing = np.kron(*(_correlating(antennas, correlation) for antennas in shape))
        self._shape = shape

    def taps(self, time_s: float) -> np.ndarray:
        """The impulse response [receive antenna, transmit antenna, delay]."""
        turns = self._speeds * time_s + self._phases
        angles = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
        paths = (np.cos(angles).sum(axis=2) + 1j * np.sin(angles).sum(axis=2)) * self._amplitudes
        return (self._mixing @ paths).reshape(*self._shape, -1)


def delay_profile(spread: float) -> np.ndarray:
    """Tap powers that fall geometrically, sum to one, and have this RMS delay."""
    if spread < 1e-3:
        return np.ones(1)
    ratio = ((math.sqrt(1 + 4 * spread**2) - 1) / (2 * spread)) ** 2  # √q / (1 − q) = spread
    powers = ratio ** np.arange(1 + math.ceil(math.log(_PROFILE_DEPTH) / math.log(ratio)))
    return powers / powers.sum()


def _correlating(antennas: int, correlation: float) -> np.ndarray:
    distances = abs(np.subtract.outer(range(antennas), range(antennas)))
    values, vectors = np.linalg.eigh(correlation**distances)
    return vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
