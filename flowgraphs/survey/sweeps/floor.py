"""The noise in a file of sweeps.

A reading that averages k periodograms of noise is Gamma-distributed with shape k. The files do not
give k reliably, so it is measured from how the readings scatter.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtri, gammainccinv, gammaincinv

from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.survey.findings import in_decibels

# A stretch has one floor. It is wider than most signals, so that some of it is idle.
_STRETCH_BINS = 128
_STRETCH_HZ = 20e6
_QUIET_BINS = 0.2  # the share of a stretch that must be idle at times
_QUIET_SWEEPS = 0.05  # and the share of the time
_TAIL = (0.02, 0.08)  # quantiles that are noise even in a busy channel
_CLUSTER = 0.99  # the share of the noise that its level is taken from
_SHAPES = np.geomspace(1e4, 1, 60)
_JUMP_RATIOS = fdtri(2 * _SHAPES, 2 * _SHAPES, 0.75)
_TAIL_RATIOS = gammaincinv(_SHAPES, _TAIL[1]) / gammaincinv(_SHAPES, _TAIL[0])
_FALSE_ALARM = 0.01  # for a whole file
_NOISE_ERROR = 1.2
_LEAST_RATIO = power_ratio(6)  # a sweep's floor ripples by some dB with each hop


class Floor(NamedTuple):
    """What noise alone gives in each bin."""

    noise: np.ndarray  # its mean power
    shape: float  # k
    ratio: float  # a reading is busy above so many times the noise


def measure_floor(levels: np.ndarray, step_hz: float, readings: int) -> Floor:
    """`levels` are dB [sweep, bin], NaN where unread, from a file of so many `readings`."""
    bins = np.arange(levels.shape[1])
    count = max(1, int(len(bins) // max(_STRETCH_BINS, _STRETCH_HZ / step_hz)))
    middles = []
    stretches = []
    for part in np.array_split(bins, count):
        cells = levels[:, part[0] : part[-1] + 1]
        if not np.isnan(cells).all():
            middles.append(part.mean())
            stretches.append(cells)
    ordered = [np.sort(cells[~np.isnan(cells)]) for cells in stretches]
    tail_shapes = [_shape_of_tail(each) for each in ordered]
    # Signals add to the jumps and ripple adds to the tail, so the smaller scatter is the noise's.
    shape = max(_shape_of_jumps(levels), float(np.median(tail_shapes)))
    medians = [
        _lowest_cluster(each, _quiet_reading(cells), min(shape, tail_shape))
        for cells, each, tail_shape in zip(stretches, ordered, tail_shapes, strict=True)
    ]
    noise = 10 ** (np.interp(bins, middles, medians) / 10)
    noise *= shape / gammaincinv(shape, _CLUSTER / 2)
    ratio = gammainccinv(shape, _FALSE_ALARM / readings) / shape
    return Floor(noise, shape, max(_LEAST_RATIO, _NOISE_ERROR * ratio))


def _shape_of_jumps(levels: np.ndarray) -> float:
    """k from the median change between readings, whose ratio follows F(2k, 2k)."""
    # A window makes adjacent bins alike, so a lone sweep is compared two bins apart.
    jumps = np.diff(levels, axis=0) if len(levels) > 2 else levels[:, 2:] - levels[:, :-2]
    jumps = abs(jumps[~np.isnan(jumps)])
    if not len(jumps):
        return float(_SHAPES[0])
    return _shape(np.median(jumps), _JUMP_RATIOS, 2 / len(jumps) ** 0.5)


def _shape_of_tail(ordered: np.ndarray) -> float:
    """k from the distance between two low quantiles."""
    low, high = (int(share * len(ordered)) for share in _TAIL)
    if not low:
        return 1
    return _shape(ordered[high] - ordered[low], _TAIL_RATIOS, 15 / len(ordered) ** 0.5)


def _shape(spread_db: float, ratios: np.ndarray, margin: float) -> float:
    """`ratios` are the spreads of `_SHAPES`. Too large a k gives false alarms, hence `margin`."""
    return float(np.interp(spread_db * (1 + margin), in_decibels(ratios), _SHAPES))


def _quiet_reading(cells: np.ndarray) -> float:
    """A low reading of one of the quieter bins. A notch or one faulty sweep lies below it."""
    counts = (~np.isnan(cells)).sum(axis=0)
    read = np.flatnonzero(counts)
    ranks = np.minimum(np.ceil(_QUIET_SWEEPS * counts[read]), (counts[read] - 1) // 2)
    lows = np.sort(cells, axis=0)[ranks.astype(int), read]
    return float(np.sort(lows)[int(_QUIET_BINS * len(lows))])


def _lowest_cluster(ordered: np.ndarray, start_db: float, shape: float) -> float:
    """The median of the readings that noise about `start_db` can explain."""
    start, middle, top = in_decibels(gammaincinv(shape, [_QUIET_SWEEPS, _CLUSTER / 2, _CLUSTER]))
    median = start_db + middle - start
    for _ in range(3):
        median = ordered[ordered.searchsorted(np.float32(median + top - middle), "right") // 2]
    return float(median)
