"""Finding a frame in a stream: detection and carrier offset.

The sync field repeats every 16 samples. Schmidl and Cox correlate at one lag, which needs about
0 dB. Here eight lags are added coherently for each candidate offset, which amounts to measuring
the energy on the field's twelve tones, whatever the multipath has done to them.
"""

from typing import Any

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.simd.lanes import LANES, conj, load, partwise, spread, store, total, totals
from cogradio.flowgraphs.modem import timing
from cogradio.flowgraphs.modem.numerology import SYNC_PERIOD, SYNC_PERIODS, SYNC_SAMPLES

_HOP = 2 * SYNC_PERIOD
_TIMEOUT_SAMPLES = 3 * _HOP  # a peak stands once this many samples have brought no higher one
_ROWS = 16  # periods, in a ring
_LAGS = np.arange(1, LANES + 1)
_IN_WINDOW = np.greater_equal.outer(range(SYNC_PERIODS), _LAGS) * np.complex64(1 + 1j)
# By Cauchy and Schwarz, no score exceeds the root of the lags' powers summed with these weights.
_SPREADS = np.sqrt(SYNC_PERIODS - _LAGS)
_BOUND_WEIGHTS = ((1 + 1j) * _SPREADS.sum() / _SPREADS).astype(np.complex64)
_CANDIDATES = 16  # offsets from zero up, each of which also stands for its negative
_CANDIDATE_STEP = np.pi / _CANDIDATES  # radians per period
_STEERING = np.exp(1j * _CANDIDATE_STEP * np.outer(_LAGS, range(_CANDIDATES))).astype(np.complex64)
# Periodic share of the energy, by antennas. Noise alone has 0.1, and passes in one window of 300.
_THRESHOLDS = np.array([0.21, 0.17])

WINDOW_ADVANCE = 6  # FFTs start this early, so echoes from 6 samples before to 10 after are safe
LOOK_BEHIND = timing.LOOK_BEHIND + LANES * SYNC_PERIOD  # read before a peak
RETRY_STEP = 2 * _HOP


@kernel
def _lagged(samples: np.ndarray, antenna: int, at: int, lag: int, front: Any, back: Any) -> Any:
    early = at - lag * SYNC_PERIOD
    return load(samples, (antenna, early)) * front + load(samples, (antenna, early + LANES)) * back


@kernel
def _correlate(samples: np.ndarray, start: int, period: int, products: np.ndarray) -> None:
    """A row of `products`: one period's conjugate times each of the eight before, and its
    squares."""
    at = start + period * SYNC_PERIOD
    sums = spread(0)
    squares = spread(0)
    for antenna in range(len(samples)):
        x, y = conj(load(samples, (antenna, at))), conj(load(samples, (antenna, at + LANES)))
        squares = squares + partwise(x, x) + partwise(y, y)
        sums = sums + totals((
            _lagged(samples, antenna, at, 1, x, y), _lagged(samples, antenna, at, 2, x, y),
            _lagged(samples, antenna, at, 3, x, y), _lagged(samples, antenna, at, 4, x, y),
            _lagged(samples, antenna, at, 5, x, y), _lagged(samples, antenna, at, 6, x, y),
            _lagged(samples, antenna, at, 7, x, y), _lagged(samples, antenna, at, 8, x, y),
        ))  # fmt: skip
    store(products, (period & (_ROWS - 1), 0), sums)
    store(products, (period & (_ROWS - 1), LANES), squares)


@kernel
def _score(
    products: np.ndarray,
    first: int,
    periods: int,
    floor: float,
    lags: np.ndarray,
    scores: np.ndarray,
) -> float:
    """The largest share of the energy that repeats, at any offset, in the window from `first`.

    Its autocorrelation is left in `lags`. In `scores`, a candidate has the sum of the two parts,
    and its negative their difference. A share that is surely below `floor` is given as zero.
    """
    sums = squares = spread(0)
    for period in range(periods):
        row = (first + period) & (_ROWS - 1)
        sums = sums + partwise(load(products, (row, 0)), load(_IN_WINDOW, (period, 0)))
        squares = squares + load(products, (row, LANES))
    store(lags, 0, conj(sums))
    energy = total(squares)
    bound = total(partwise(partwise(sums, sums), load(_BOUND_WEIGHTS, 0)))
    scale = 2 / (energy.real + energy.imag)
    if 1 + scale * np.sqrt(bound.real + bound.imag) < floor * periods:
        return 0.0
    for n in range(0, _CANDIDATES, LANES):
        sums = spread(0)
        for lag in range(LANES):
            sums = sums + partwise(load(_STEERING, (lag, n)), spread(lags[lag]))
        store(scores, n, sums)
    best = np.float32(0)
    for n in range(_CANDIDATES):
        score = scores[n].real + abs(scores[n].imag)
        best = score if score > best else best  # one instruction, unlike `max`
    return (1 + scale * best) / periods


@kernel
def find_sync(samples: np.ndarray, start: int, end: int) -> tuple[bool, int]:
    """Whether a sync field begins near the returned position; if not, where to go on from."""
    lags = np.empty(LANES, np.complex64)
    scores = np.empty(_CANDIDATES, np.complex64)
    products = np.empty((_ROWS, 2 * LANES), np.complex64)
    correlated = 0
    highest = _THRESHOLDS[len(samples) - 1]
    peak = -1
    at = start
    while at + SYNC_SAMPLES <= end:
        first = (at - start) // SYNC_PERIOD
        while correlated < first + SYNC_PERIODS:
            _correlate(samples, start, correlated, products)
            correlated += 1
        share = _score(products, first, SYNC_PERIODS, highest, lags, scores)
        if share > highest:
            highest = share
            peak = at
        elif peak >= 0 and at - peak >= _TIMEOUT_SAMPLES:
            return True, peak
        at += _HOP
    return False, peak if peak >= 0 else at


@kernel
def carrier_offset(samples: np.ndarray, start: int, periods: int) -> float:
    """The offset in radians per sample, by maximum likelihood over `periods` of the sync field."""
    lags = np.empty(LANES, np.complex64)
    scores = np.empty(_CANDIDATES, np.complex64)
    products = np.empty((_ROWS, 2 * LANES), np.complex64)
    for period in range(periods):
        _correlate(samples, start, period, products)
    _score(products, 0, periods, 0.0, lags, scores)
    best = np.float32(0)
    angle = 0.0
    for n in range(_CANDIDATES):
        if scores[n].real + abs(scores[n].imag) > best:
            best = scores[n].real + abs(scores[n].imag)
            angle = np.copysign(n * _CANDIDATE_STEP, scores[n].imag)
    for _ in range(2):  # Newton's method
        step = np.exp(-1j * angle)
        turn = 1 + 0j
        slope = 0.0
        curvature = 0.0
        for lag, value in enumerate(lags, 1):
            turn *= step
            slope += lag * (value * turn).imag
            curvature += lag * lag * (value * turn).real
        if curvature > 0:
            angle += slope / curvature
    return ((angle + np.pi) % (2 * np.pi) - np.pi) / SYNC_PERIOD
