"""Where a detected frame begins, from the match of its training symbols."""

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, conj, load, partwise, spread, store, times_j
from cogradio.flowgraphs.modem.fft import phasors
from cogradio.flowgraphs.modem.numerology import BINS, PREFIX, SYMBOL, SYNC_SAMPLES, TRAINING

_TIMING_REACH = 48
_TIMING_LAGS = 2 * _TIMING_REACH
_PATH_REACH = 12
_TRAINING_WAVES = np.fft.ifft(np.fft.ifftshift(TRAINING, axes=1)).astype(np.complex64, order="C")
LOOK_BEHIND = _TIMING_REACH + 2 * _PATH_REACH
LOOK_AHEAD = _TIMING_REACH + _PATH_REACH


@kernel
def frame_start(samples: np.ndarray, peak: int, offset: float) -> float:
    """Where the frame begins on its mean path, to a fraction of a sample."""
    first = peak - _TIMING_REACH
    ramp = phasors(1.0, offset, BINS)
    taps = np.empty(BINS, np.complex64)
    energies = np.zeros(_TIMING_LAGS, np.complex64)
    for stream in range(2):
        for n in range(0, BINS, LANES):
            store(taps, n, conj(load(_TRAINING_WAVES, (stream, n)) * load(ramp, n)))
        body = first + SYNC_SAMPLES + stream * SYMBOL + PREFIX
        for antenna in range(len(samples)):
            for lag in range(0, _TIMING_LAGS, 2 * LANES):
                # Real and imaginary parts of the taps are summed apart, and joined once.
                a = b = c = d = spread(0)
                for n in range(BINS):
                    at = body + lag + n
                    tap = taps[n]
                    near, far = load(samples, (antenna, at)), load(samples, (antenna, at + LANES))
                    a, b = a + near * tap.real, b + near * tap.imag
                    c = c + far * tap.real
                    d = d + far * tap.imag
                for at, match in ((lag, a + times_j(b)), (lag + LANES, c + times_j(d))):
                    store(energies, at, load(energies, at) + partwise(match, match))

    strongest = 0
    floor = 0.0
    profile = np.empty(_TIMING_LAGS)
    for lag in range(_TIMING_LAGS):
        profile[lag] = energies[lag].real + energies[lag].imag
        floor += 1.5 * profile[lag] / _TIMING_LAGS
        if profile[lag] > profile[strongest]:
            strongest = lag
    weight = 0.0
    moment = 0.0
    for lag in range(
        max(strongest - _PATH_REACH, 0), min(strongest + _PATH_REACH + 1, _TIMING_LAGS)
    ):
        excess = max(profile[lag] - floor, 0.0) ** 2
        weight = weight + excess
        moment = moment + excess * lag
    return first + (moment / weight if 0 < weight < np.inf else strongest)
