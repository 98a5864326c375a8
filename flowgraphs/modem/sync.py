"""Finding a frame in a stream: detection, carrier offset and timing.

The sync field repeats every 16 samples. Schmidl and Cox correlate at one lag, which needs about
0 dB. Here all nine lags are added coherently for each candidate offset, which amounts to measuring
the energy on the field's twelve tones, whatever the multipath has done to them.
"""

import numpy as np

from cogradio.engine.jit import kernel
from cogradio.engine.lanes import LANES, conj, load, partwise, spread, store, times_j, total
from cogradio.flowgraphs.modem.fft import phasors
from cogradio.flowgraphs.modem.numerology import (
    BINS,
    PREFIX,
    SYMBOL,
    SYNC_PERIOD,
    SYNC_PERIODS,
    SYNC_SAMPLES,
    TRAINING,
)

_HOP = 2 * SYNC_PERIOD
_PATIENCE = 3 * _HOP  # a peak stands once this many samples have brought no higher one
_ROWS, _COLUMNS = 16, 2 * LANES  # of products: periods in a ring, and lags
_IN_WINDOW = np.tri(SYNC_PERIODS, _COLUMNS, dtype=np.complex64) * (1 + 1j)  # [period, lag]
_CANDIDATES = 16  # offsets from zero up, each of which also stands for its negative
_CANDIDATE_STEP = np.pi / _CANDIDATES  # radians per period
_STEERING = np.exp(
    1j * _CANDIDATE_STEP * np.outer(range(SYNC_PERIODS), range(_CANDIDATES))
).astype(np.complex64)
# Periodic share of the energy, by antennas. Noise alone has 0.1, and passes in one window of 300.
_THRESHOLDS = np.array([0.21, 0.17])

_TIMING_REACH = 48
_TIMING_LAGS = 2 * _TIMING_REACH
_PATH_REACH = 12
_TRAINING_WAVES = np.fft.ifft(np.fft.ifftshift(TRAINING, axes=1)).astype(np.complex64, order="C")

WINDOW_ADVANCE = 6  # FFTs start this early, so echoes from 6 samples before to 10 after are safe
LOOK_BEHIND = _TIMING_REACH + 2 * _PATH_REACH  # how far before a peak the timing may read
LOOK_AHEAD = _TIMING_REACH + _PATH_REACH
RETRY_STEP = 2 * _HOP


@kernel
def _correlate(samples: np.ndarray, start: int, period: int, products: np.ndarray) -> None:
    """Multiply one period's conjugate by itself and by each period before it."""
    at, row = start + period * SYNC_PERIOD, period & (_ROWS - 1)
    store(products, (row, 0), spread(0))
    store(products, (row, LANES), spread(0))
    for antenna in range(len(samples)):
        front, back = conj(load(samples, (antenna, at))), conj(load(samples, (antenna, at + LANES)))
        for lag in range(min(period + 1, SYNC_PERIODS)):
            early = at - lag * SYNC_PERIOD
            sums = load(samples, (antenna, early)) * front
            sums = sums + load(samples, (antenna, early + LANES)) * back
            products[row, lag] += total(sums)


@kernel
def _sum_window(products: np.ndarray, first: int, periods: int, lags: np.ndarray) -> None:
    """The autocorrelation, at each whole number of periods, of the window from period `first`."""
    for lag in range(0, _COLUMNS, LANES):
        sums = spread(0)
        for period in range(lag, periods):
            row = load(products, ((first + period) & (_ROWS - 1), lag))
            sums = sums + partwise(row, load(_IN_WINDOW, (period, lag)))
        store(lags, lag, conj(sums))


@kernel
def _score(lags: np.ndarray, scores: np.ndarray) -> float:
    """The largest share of the energy that repeats at any offset.

    A candidate's score is its real part plus its imaginary one, and its negative's the difference.
    """
    for n in range(0, _CANDIDATES, LANES):
        sums = spread(0)
        for lag in range(1, SYNC_PERIODS):
            sums = sums + partwise(load(_STEERING, (lag, n)), spread(lags[lag]))
        store(scores, n, sums)
    best = np.float32(0)
    for n in range(_CANDIDATES):
        best = max(best, scores[n].real + abs(scores[n].imag))
    return (lags[0].real + 2 * best) / (SYNC_PERIODS * lags[0].real)


@kernel
def find_sync(samples: np.ndarray, start: int, end: int) -> tuple[bool, int]:
    """Whether a sync field begins near the returned position; if not, where to go on from."""
    lags, scores = np.empty(_COLUMNS, np.complex64), np.empty(_CANDIDATES, np.complex64)
    products = np.empty((_ROWS, _COLUMNS), np.complex64)
    correlated, highest, peak, at = 0, _THRESHOLDS[len(samples) - 1], -1, start
    while at + SYNC_SAMPLES <= end:
        first = (at - start) // SYNC_PERIOD
        while correlated < first + SYNC_PERIODS:
            _correlate(samples, start, correlated, products)
            correlated += 1
        _sum_window(products, first, SYNC_PERIODS, lags)
        share = _score(lags, scores)
        if share > highest:
            highest, peak = share, at
        elif peak >= 0 and at - peak >= _PATIENCE:
            return True, peak
        at += _HOP
    return False, peak if peak >= 0 else at


@kernel
def carrier_offset(samples: np.ndarray, start: int, periods: int) -> float:
    """The offset in radians per sample, by maximum likelihood over `periods` of the sync field."""
    lags, scores = np.empty(_COLUMNS, np.complex64), np.empty(_CANDIDATES, np.complex64)
    products = np.empty((_ROWS, _COLUMNS), np.complex64)
    for period in range(periods):
        _correlate(samples, start, period, products)
    _sum_window(products, 0, periods, lags)
    _score(lags, scores)
    best, angle = np.float32(0), 0.0
    for n in range(_CANDIDATES):
        if scores[n].real + abs(scores[n].imag) > best:
            best = scores[n].real + abs(scores[n].imag)
            angle = np.copysign(n * _CANDIDATE_STEP, scores[n].imag)
    for _ in range(2):  # Newton's method
        step, turn, slope, curvature = np.exp(-1j * angle), 1 + 0j, 0.0, 0.0
        for lag in range(1, periods):
            turn *= step
            slope += lag * (lags[lag] * turn).imag
            curvature += lag * lag * (lags[lag] * turn).real
        if curvature > 0:
            angle += slope / curvature
    return ((angle + np.pi) % (2 * np.pi) - np.pi) / SYNC_PERIOD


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
                    at, tap = body + lag + n, taps[n]
                    near, far = load(samples, (antenna, at)), load(samples, (antenna, at + LANES))
                    a, b = a + near * tap.real, b + near * tap.imag
                    c, d = c + far * tap.real, d + far * tap.imag
                for at, match in ((lag, a + times_j(b)), (lag + LANES, c + times_j(d))):
                    store(energies, at, load(energies, at) + partwise(match, match))

    strongest, floor = 0, 0.0
    profile = np.empty(_TIMING_LAGS)
    for lag in range(_TIMING_LAGS):
        profile[lag] = energies[lag].real + energies[lag].imag
        floor += 1.5 * profile[lag] / _TIMING_LAGS
        if profile[lag] > profile[strongest]:
            strongest = lag
    weight, moment = 0.0, 0.0
    for lag in range(
        max(strongest - _PATH_REACH, 0), min(strongest + _PATH_REACH + 1, _TIMING_LAGS)
    ):
        excess = max(profile[lag] - floor, 0.0) ** 2
        weight, moment = weight + excess, moment + excess * lag
    return first + (moment / weight if 0 < weight < np.inf else strongest)
