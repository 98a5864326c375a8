"""From a channel to each method's chance, with no samples.

A frame's fate follows from its exponential effective SNR, −β ln(mean exp(−SNR/β)) over the carriers
and streams after detection, through a logistic curve. β and the curve are measured on the modem.
"""

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.flowgraphs.modem.fft import transform
from cogradio.flowgraphs.modem.formats import BEAMFORMING, MODES, SISO, STBC, VBLAST
from cogradio.flowgraphs.modem.mimo.beam import beam_weights
from cogradio.flowgraphs.modem.mimo.equaliser import mmse_snr
from cogradio.flowgraphs.modem.mimo.estimation import gram
from cogradio.flowgraphs.modem.numerology import BINS, DATA_BINS, OCCUPIED

_CARRIERS = len(DATA_BINS)
_MODE_COUNT = len(MODES)


@kernel
def response(taps: np.ndarray) -> np.ndarray:
    """The channel [receive, transmit, bin] of an impulse response."""
    receivers, transmitters, delays = taps.shape
    channel = np.zeros((receivers, transmitters, BINS), np.complex64)
    for receiver in range(receivers):
        for transmitter in range(transmitters):
            path = channel[receiver, transmitter]
            for delay in range(delays):
                path[delay % BINS] += taps[receiver, transmitter, delay] * (1 - 2 * (delay % 2))
            transform(path)
    return channel


@kernel
def detected_snrs(channel: np.ndarray, beam: int, noise: float, distortion: float) -> np.ndarray:
    """[mode, carrier of each stream] after detection. Modes with one stream list it twice."""
    rows = gram(channel)
    weights = beam_weights(beam)
    stbc_shares = np.empty(_CARRIERS)  # of the distortion: half on an orthogonal channel
    snrs = np.empty((_MODE_COUNT, 2 * _CARRIERS), np.float32)
    for count, n in enumerate(DATA_BINS):
        first = rows[0, n].real
        second = rows[1, n].real
        corner = rows[2, n]
        share = weights[0, n].real
        overlap = corner.real**2 + corner.imag**2
        steered = (
            first * share**2 + second * (1 - share**2) + 2 * share * (corner * weights[1, n]).real
        )
        stbc_shares[count] = (first**2 + second**2 + 2 * overlap) / ((first + second) ** 2 + 1e-30)
        for stream, (own, other) in enumerate(((first, second), (second, first))):
            at = count + stream * _CARRIERS
            snrs[SISO, at] = first / noise
            snrs[BEAMFORMING, at] = max(steered, 0) / noise
            snrs[STBC, at] = (first + second) / (2 * noise)
            snrs[VBLAST, at] = mmse_snr(own, other, overlap, noise)
    for mode in range(_MODE_COUNT if distortion else 0):
        # The decoder cannot see distortion, so it trusts strong carriers more than they deserve.
        misjudged = np.mean(snrs[mode] ** 2) / np.mean(snrs[mode]) ** 2
        floor = distortion * OCCUPIED / BINS * misjudged
        for at in range(2 * _CARRIERS):
            share = stbc_shares[at % _CARRIERS] if mode == STBC else 1.0
            snrs[mode, at] /= 1 + snrs[mode, at] * floor * share
    return snrs


@kernel
def effective_snr_db(snrs: np.ndarray, lowest: float, beta: float) -> float:
    """`lowest` is the least of `snrs`; counting from it keeps the sum from underflowing."""
    step = np.float32(1 / (256 * beta))
    total = np.float32(0)
    for n in range(len(snrs)):
        # exp(−x) as the 256th power of a short series, which runs in SIMD lanes.
        x = min((snrs[n] - np.float32(lowest)) * step, np.float32(0.1))
        term = np.float32(1) - x + np.float32(0.5) * x * x
        for _ in range(8):
            term *= term
        total += term
    return 10 * np.log10(max(lowest - beta * np.log(total / len(snrs)), 1e-6))


@kernel
def margins(snrs: np.ndarray, modes: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Each method's log odds of success; `curves` has rows of β, threshold and width."""
    odds = np.empty(len(modes))
    mode = -1
    lowest = 0.0
    row = snrs[0]
    for method in range(len(modes)):
        if modes[method] != mode:
            mode = modes[method]
            row = snrs[mode] if mode == VBLAST else snrs[mode, :_CARRIERS]
            lowest = row.min()
        beta, threshold_db, width_db = curves[method]
        odds[method] = (effective_snr_db(row, lowest, beta) - threshold_db) / width_db
    return odds
