"""The transmit beam, in twelve bits.

On carrier k the antennas are weighted (cos a, sin a · exp(j(φ + 2πkd/64))). The delay d follows a
channel whose best phase turns across the band, yet keeps the beamformed channel smooth, which the
receiver's channel estimate relies on.
"""

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, conj, load, spread, store, total
from cogradio.flowgraphs.modem.numerology import BINS, CARRIER_OF_BIN

_SPLITS = 8
_PHASES = 32
_DELAYS = 16
_SPLIT_STEP = np.pi / 2 / _SPLITS
_DELAY_RAMPS = np.exp(
    2j * np.pi * np.outer((np.arange(_DELAYS) - _DELAYS // 2) / 2, CARRIER_OF_BIN) / BINS
).astype(np.complex64)

# Before any feedback: half the power on each antenna, two samples apart so that no null is wide.
DEFAULT_BEAM = _SPLITS // 2 + _SPLITS * _PHASES * (_DELAYS // 2 + 4)


@kernel
def beam_weights(beam: int) -> np.ndarray:
    """Weights [antenna, bin] of unit norm."""
    split = (beam % _SPLITS + 0.5) * _SPLIT_STEP
    phase = 2 * np.pi * (beam // _SPLITS % _PHASES) / _PHASES
    delay = beam // (_SPLITS * _PHASES) % _DELAYS
    first = np.cos(split)
    second = np.sin(split) * np.exp(1j * phase)
    weights = np.empty((2, BINS), np.complex64)
    for n in range(0, BINS, LANES):
        store(weights, (0, n), spread(first))
        store(weights, (1, n), load(_DELAY_RAMPS, (delay, n)) * second)
    return weights


@kernel
def best_beam(first_power: float, second_power: float, cross: np.ndarray) -> int:
    """The beam that delivers most power, given HᴴH: its diagonal's sums and its corner by bin."""
    delay = 0
    strongest = 0j
    for candidate in range(_DELAYS):
        sums = spread(0)
        for n in range(0, BINS, LANES):
            sums = sums + conj(load(cross, n) * load(_DELAY_RAMPS, (candidate, n)))
        value = total(sums)
        if value.real**2 + value.imag**2 > strongest.real**2 + strongest.imag**2:
            delay = candidate
            strongest = value
    angle = np.arctan2(2 * abs(strongest), first_power - second_power) / 2
    split = min(int(angle / _SPLIT_STEP), _SPLITS - 1) if angle > 0 else 0
    phase = round(np.angle(strongest) / (2 * np.pi) * _PHASES) % _PHASES
    return split + _SPLITS * (phase + _PHASES * delay)
