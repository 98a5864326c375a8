"""The quiet level that best explains a window of one channel's readings.

The Kalman filter of `quiet_level` looks at one reading at a time. While it is still unsure, a weak
signal that seldom pauses can draw it up to a level between the noise and the signal. This fit tries
every level near the filter's, so it cannot stop half-way.

For each level, the readings are a normal mixture of that level and of signals at any height from
the weakest up. Expectation maximisation finds the mixture's shares.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cogradio.engine.simd.jit import kernel

_GLITCH_DENSITY = 1e-4  # per dB, of a reading that nothing explains
_WINDOW_READINGS = 256
_STEP_READINGS = 24  # few enough for a drift to be a straight line
_STEP_DEVIATIONS = 4.0
_ITERATIONS = 12
_FEWEST_QUIET = 2.5  # readings, to fit a level to
# Noise is also well explained as a signal over a lower floor, so the lower must be clearly better.
_LOWER_LEVEL_COST = 5.0  # in log likelihood, for each gap down

Window = Any  # a record of these fields
_FIELDS = [
    ("readings_db", float, _WINDOW_READINGS),  # a ring
    ("count", int),  # of all that have gone into it
    # What this channel has added to the shared drift. It is not taken out of the readings, or a
    # level that slides would take them along.
    ("own_drift_db", float),
]


class Fit(NamedTuple):
    """A quiet level, and how many of the readings it and the weak signals account for."""

    level_db: float
    quiet: float  # 0 if no level fits
    weak: float
    readings: int


def empty_windows(count: int) -> np.ndarray:
    return np.zeros(count, np.dtype(_FIELDS, align=True))


@kernel
def store_reading(window: Window, reading_db: float) -> None:
    window.readings_db[window.count % _WINDOW_READINGS] = reading_db + window.own_drift_db
    window.count += 1


@kernel
def has_steps(window: Window, noise: float) -> bool:
    """Whether the latest readings scatter about a straight line by more than their variance allows.

    It is a χ² test, with Wilson and Hilferty's approximation of the quantile.
    """
    count = min(window.count, _STEP_READINGS)
    if count < 4:
        return False
    readings_db = window.readings_db[
        np.arange(window.count - count, window.count) % _WINDOW_READINGS
    ]
    times = np.arange(count) - (count - 1) / 2
    slope = (times * readings_db).sum() / (times**2).sum()
    residuals = readings_db - readings_db.mean() - slope * times
    freedom = count - 2
    spread = 2 / (9 * freedom)
    quantile = freedom * (1 - spread + _STEP_DEVIATIONS * math.sqrt(spread)) ** 3
    return (residuals**2).sum() > quantile * noise


@kernel
def fit_width(noise: float, gap_db: float) -> float:
    """A reading's standard deviation, or more where so fine a fit would only cost time."""
    return max(math.sqrt(noise), gap_db / 6)


@kernel
def fit_level(window: Window, near_db: float, noise: float, gap_db: float) -> Fit:
    """A reading has the variance `noise`, and a signal adds `gap_db` or more to it."""
    width = fit_width(noise, gap_db)
    strong_db = near_db + gap_db + 3 * width  # what is above says nothing of the level
    all_db = window.readings_db[: window.count] - window.own_drift_db
    readings_db = all_db[all_db < strong_db]
    means_db = np.arange(near_db - 2 * width, strong_db + width, width)
    best = Fit(near_db, 0.0, 0.0, len(all_db))
    best_score = -math.inf
    for level_db in np.arange(near_db - gap_db - width, near_db + gap_db, width / 5):
        components_db = np.maximum(means_db, level_db + gap_db)
        components_db[0] = level_db
        counts, likelihood = _mixture(_densities(readings_db, components_db, width))
        score = likelihood + _LOWER_LEVEL_COST * level_db / gap_db
        if score > best_score and counts[0] > _FEWEST_QUIET:
            best = Fit(level_db, counts[0], counts[1:].sum(), len(all_db))
            best_score = score
    return best


@kernel
def _densities(readings_db: np.ndarray, means_db: np.ndarray, width: float) -> np.ndarray:
    """[reading, component]."""
    densities = np.empty((len(readings_db), len(means_db)))
    for n, reading_db in enumerate(readings_db):
        for component, mean_db in enumerate(means_db):
            densities[n, component] = normal_density(reading_db - mean_db, width)
    return densities


@kernel
def _mixture(densities: np.ndarray) -> tuple[np.ndarray, float]:
    """How many readings each component most likely has, and the log likelihood."""
    readings, components = densities.shape
    shares = np.full(components, 1 / components)
    totals = np.empty(readings)
    counts = np.zeros(components)
    for _ in range(_ITERATIONS):
        counts[:] = 0
        for n in range(readings):
            totals[n] = _GLITCH_DENSITY
            for component in range(components):
                totals[n] += shares[component] * densities[n, component]
            for component in range(components):
                counts[component] += shares[component] * densities[n, component] / totals[n]
        shares = counts / max(counts.sum(), 1e-300)
    return counts, np.log(totals).sum()


@kernel
def normal_density(deviation: float, width: float) -> float:
    return math.exp(-0.5 * (deviation / width) ** 2) / (width * math.sqrt(2 * math.pi))
