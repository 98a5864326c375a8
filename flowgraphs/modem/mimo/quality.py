"""What a receiver says about the channel: SNR, eigen-spread, each mode's effective SNR, a beam.

An effective SNR is that of the flat channel with the same capacity: exp(mean ln(1 + SNR)) − 1,
over the carriers and streams after detection.
"""

from typing import NamedTuple

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.flowgraphs.modem.mimo.beam import DEFAULT_BEAM, beam_weights, best_beam
from cogradio.flowgraphs.modem.mimo.equaliser import mmse_snr
from cogradio.flowgraphs.modem.mimo.estimation import gram
from cogradio.flowgraphs.modem.numerology import OCCUPIED, OCCUPIED_BINS

_FLOOR = 1e-6
_CARRIERS_PER_LOGARITHM = 13  # the product of so many SNRs cannot overflow


class Quality(NamedTuple):
    """Holds what a receiver measured on a frame: SNRs, eigen-spread and the best beam."""

    snr_db: float  # mean, per receive antenna and occupied carrier
    eigen_spread_db: float
    single_snr_db: float  # one stream: on `beam`, if there are two antennas
    stbc_snr_db: float
    vblast_snr_db: float
    beam: int


@kernel
def _decibels(ratio: float) -> float:
    return 10 * np.log10(max(ratio, _FLOOR))


@kernel
def measure(channel: np.ndarray, noise: float, error: float) -> Quality:
    """Judge an estimate [receive antenna, transmit antenna, bin] whose error variance is known."""
    receivers, transmitters, _ = channel.shape
    rows = gram(channel)
    bias = receivers * error
    first_power = rows[0].sum().real
    second_power = rows[1].sum().real
    beam = best_beam(first_power, second_power, rows[2]) if transmitters == 2 else DEFAULT_BEAM
    weights = beam_weights(beam)

    logarithms = np.zeros(4)
    products = np.ones(4)
    for count, n in enumerate(OCCUPIED_BINS):
        first = max(rows[0, n].real - bias, 0.0)
        second = max(rows[1, n].real - bias, 0.0)
        if transmitters == 1:
            products[0] *= 1 + first / noise
        else:
            corner = np.complex128(rows[2, n])
            overlap = float(min(corner.real**2 + corner.imag**2, first * second))
            share = weights[0, n].real
            pull = (rows[2, n] * weights[1, n]).real
            steered = first * share**2 + second * (1 - share**2) + 2 * share * pull
            mean = (first + second) / 2
            gap = np.sqrt((first - second) ** 2 / 4 + overlap)
            products[0] *= 1 + max(steered, 0.0) / noise
            products[1] *= 1 + mean / noise
            products[2] *= np.sqrt(
                (1 + mmse_snr(first, second, overlap, noise))
                * (1 + mmse_snr(second, first, overlap, noise))
            )
            products[3] *= (mean + gap + error) / (max(mean - gap, _FLOOR * mean) + error)
        if (count + 1) % _CARRIERS_PER_LOGARITHM == 0:
            for kind in range(4):
                logarithms[kind] += np.log(products[kind]) / OCCUPIED
                products[kind] = 1

    power = (first_power + second_power) / (2 * receivers * OCCUPIED) - error
    return Quality(
        _decibels(power / noise),
        _decibels(np.exp(logarithms[3])),
        _decibels(np.expm1(logarithms[0])),
        _decibels(np.expm1(logarithms[1])),
        _decibels(np.expm1(logarithms[2])),
        beam,
    )
