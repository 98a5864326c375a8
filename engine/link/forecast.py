"""Volatile knowledge: where one channel's SNR is going.

For each horizon in use, recursive least squares learns the coming change of each series (every
mode's SNR, then the eigen-spread) from the last values and slower averages of them all. So the
forecast smooths a still channel, extrapolates a walking one, and falls back on the mean of one that
moves too fast. Its own errors give its variance.
"""

import operator
from typing import NamedTuple

import numpy as np

from cogradio.engine.jit import Arrays, kernel
from cogradio.engine.link.jumps import Jumps
from cogradio.engine.link.thresholds import TYPICAL_SPREAD_DB

UNKNOWN_DB, _UNKNOWN_VARIANCE = 15.0, 100.0
_LAGS = 10
_AVERAGES = np.array([16, 28, 64])  # slots
_FEATURES_PER_SERIES = _LAGS + len(_AVERAGES)
_HORIZONS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 40, 64])
_NEAREST_HORIZON = abs(np.subtract.outer(np.arange(65), _HORIZONS)).argmin(axis=1).tolist()
_IN_USE_FOR = 200  # slots after a horizon was last asked for
_RING = 128
_WEIGHT_VARIANCE = 0.01  # the prior, whose mean says that nothing will change
_WEIGHT_RETENTION, _ERROR_RETENTION = 1 - 1 / 3000, 1 - 1 / 50
_LEAST_VARIANCE, _FIRST_VARIANCE = 0.02, 0.3
_LEVEL_LIFE_S, _HABIT_LIFE_S = 10.0, 3600.0  # over a downtime: of the SNR, and of how it moves


class _Past(NamedTuple):
    """Rings, by slot."""

    values: np.ndarray  # less the jumps, with gaps interpolated
    measured_in: np.ndarray  # the slot that a row was last measured in
    features: np.ndarray


class _Predictors(NamedTuple):
    """By horizon."""

    weights: np.ndarray
    covariances: np.ndarray
    errors: np.ndarray  # for each series, a sum of squares and its weight
    asked_at: np.ndarray


class Forecast:
    def __init__(self, modes: int) -> None:
        series, horizons = modes + 1, len(_HORIZONS)
        features = series * _FEATURES_PER_SERIES
        self.newest = -1  # the slot of the newest measurement
        self.jumps = Jumps()
        self._expected: dict[int, np.ndarray] = {}  # by horizon, until the next measurement
        self.restlessness_db = 0.3  # how far the channel strays from its recent mean
        self._past = _Past(
            np.zeros((_RING, series)), np.full(_RING, -1), np.zeros((_RING, features))
        )
        self._predictors = _Predictors(
            np.zeros((horizons, series, features)),
            np.tile(_WEIGHT_VARIANCE * np.eye(features), (horizons, 1, 1)),
            np.zeros((horizons, series, 2)),
            np.full(horizons, -_IN_USE_FOR),
        )
        self._arrays = tuple(self._past), tuple(self._predictors)  # plain tuples dispatch faster
        self._unknown = np.array(
            [(UNKNOWN_DB, _UNKNOWN_VARIANCE)] * modes + [(TYPICAL_SPREAD_DB, 0.0)]
        )

    def record(self, slot: int, values: list[float]) -> None:
        if self.newest < 0:
            self._past.values[:] = values
        elif slot <= self.newest - _AVERAGES[-1]:
            return
        else:
            expected = self._expect(self._horizon(slot))[:-1, 0].tolist()
            errors = list(map(operator.sub, values, expected))
            if slot > self.newest:
                self.jumps.record(slot - self.newest, errors)
            elif self.jumps.is_jump(errors):
                return  # late news from before a jump
        measured, level_db = np.array(values, float), self.jumps.level_db
        strayed_db = _record(slot, self.newest, measured, level_db, *self._arrays)
        self.newest = max(self.newest, slot)
        self._expected.clear()
        self.restlessness_db += (strayed_db - self.restlessness_db) / 100

    def predict(self, slot: int) -> np.ndarray:
        """Each series' (mean, variance) in dB, if no jump comes first."""
        if self.newest < 0:
            return self._unknown
        horizon = self._horizon(slot)
        self._predictors.asked_at[horizon] = slot
        return self._expect(horizon)

    def lasting(self) -> dict[str, np.ndarray]:
        """How the channel moves, and where it was last."""
        if self.newest >= 0:
            self._unknown[:] = self._expect(0)
        weights, covariances, errors, _ = self._predictors
        return {
            "weights": weights,
            "covariances": covariances,
            "errors": errors,
            "level": self._unknown,
        }

    def age(self, downtime_s: float) -> None:
        """Relax towards a new forecast. Raises `ValueError` if this is not one at all."""
        _, covariances, errors, _ = self._predictors
        if (
            min(
                errors.min(),
                self._unknown[:, 1].min(),
                np.linalg.eigvalsh(covariances).min() + 1e-6,
            )
            < 0
        ):
            raise ValueError("its forecast has a negative variance")
        new = Forecast(len(self._unknown) - 1).lasting()
        for key, array in self.lasting().items():
            kept = np.exp(-downtime_s / (_LEVEL_LIFE_S if key == "level" else _HABIT_LIFE_S))
            array += (1 - kept) * (new[key] - array)

    def _horizon(self, slot: int) -> int:
        ahead = slot - self.newest
        return _NEAREST_HORIZON[0 if ahead < 0 else ahead if ahead < 64 else 64]

    def _expect(self, horizon: int) -> np.ndarray:
        if horizon not in self._expected:
            row, level_db = self.newest % _RING, self.jumps.level_db
            self._expected[horizon] = _predict(row, horizon, level_db, *self._arrays)
        return self._expected[horizon]


@kernel
def _variance(errors: np.ndarray, horizon: int, series: int) -> float:
    prior = _FIRST_VARIANCE * min(_HORIZONS[horizon], 12)
    return max(
        (errors[horizon, series, 0] + prior) / (errors[horizon, series, 1] + 1), _LEAST_VARIANCE
    )


@kernel
def _change(weights: np.ndarray, features: np.ndarray) -> float:
    change = 0.0
    for n in range(len(features)):
        change += weights[n] * features[n]
    return min(max(change, -20.0), 20.0)


@kernel
def _predict(
    row: int, horizon: int, level_db: float, rings: Arrays, by_horizon: Arrays
) -> np.ndarray:
    past, predictors = _Past(*rings), _Predictors(*by_horizon)
    forecast = np.empty((past.values.shape[1], 2))
    for series in range(len(forecast)):
        change = _change(predictors.weights[horizon, series], past.features[row])
        forecast[series, 0] = (
            past.values[row, series] + change + level_db * (series < len(forecast) - 1)
        )
        forecast[series, 1] = _variance(predictors.errors, horizon, series)
    return forecast


@kernel
def _train(
    horizon: int, features: np.ndarray, changes: np.ndarray, predictors: _Predictors
) -> None:
    weights, covariance, errors = (
        predictors.weights[horizon],
        predictors.covariances[horizon],
        predictors.errors,
    )
    size, modes, noise = len(features), len(changes) - 1, 0.0
    for series in range(len(changes)):
        changes[series] -= _change(weights[series], features)
        square, variance = changes[series] ** 2, _variance(errors, horizon, series)
        noise += max(variance, square / 4) / modes * (series < modes)  # an outlier counts less
        errors[horizon, series, 0] = _ERROR_RETENTION * errors[horizon, series, 0] + min(
            square, 12 * variance
        )
        errors[horizon, series, 1] = _ERROR_RETENTION * errors[horizon, series, 1] + 1

    gain, spread, trace = np.empty(size), noise, 0.0
    for row in range(size):
        product = 0.0
        for n in range(size):
            product += covariance[row, n] * features[n]
        gain[row] = product
        spread += product * features[row]
        trace += covariance[row, row]
    for series in range(len(changes)):
        step = changes[series] / spread
        for n in range(size):
            weights[series, n] += gain[n] * step
    # Forgetting stops at the prior, or a still channel would leave the weights free to run wild.
    growth = 1 / _WEIGHT_RETENTION if trace < size * _WEIGHT_VARIANCE else 1.0
    gain /= np.sqrt(spread)
    for row in range(size):
        step = gain[row]
        for n in range(size):
            covariance[row, n] = (covariance[row, n] - step * gain[n]) * growth


@kernel
def _interpolate(values: np.ndarray, early: int, late: int) -> None:
    for series in range(values.shape[1]):
        start, end = values[early % _RING, series], values[late % _RING, series]
        for slot in range(max(early + 1, late - _RING + 1), late):
            values[slot % _RING, series] = start + (end - start) * (slot - early) / (late - early)


@kernel
def _describe(past: _Past, slot: int) -> float:
    """Work out a slot's features; returns how far a series is from its slowest mean, up to 2 dB."""
    values, features, farthest = past.values, past.features[slot % _RING], 0.0
    for series in range(values.shape[1]):
        at, total, average = series * _FEATURES_PER_SERIES, 0.0, 0
        for age in range(1, _AVERAGES[-1] + 1):
            step = values[(slot - age) & (_RING - 1), series] - values[slot & (_RING - 1), series]
            total += step
            if age <= _LAGS:
                features[at + age - 1] = step
            elif age == _AVERAGES[average]:
                features[at + _LAGS + average] = total / age
                average += 1
        farthest = max(farthest, abs(total) / _AVERAGES[-1])
    return min(farthest, 2.0)


@kernel
def _record(
    slot: int,
    newest: int,
    measured: np.ndarray,
    level_db: float,
    rings: Arrays,
    by_horizon: Arrays,
) -> float:
    past, predictors = _Past(*rings), _Predictors(*by_horizon)
    values, measured_in, features = past
    for mode in range(len(measured) - 1):
        measured[mode] -= level_db
    for horizon in range(len(_HORIZONS)):
        origin = slot - _HORIZONS[horizon]
        if (
            horizon
            and _HORIZONS[horizon - 1] < slot - newest
            and (newest > origin or horizon == len(_HORIZONS) - 1)
        ):
            origin = newest  # a gap that falls between two horizons, or beyond the last
        in_use = horizon == 0 or slot - predictors.asked_at[horizon] < _IN_USE_FOR
        # A long horizon's errors change little from slot to slot, so some of them will do.
        is_due = origin == newest or (slot + horizon) % min(1 + horizon // 2, 3) == 0
        if in_use and is_due and origin >= 0 and measured_in[origin % _RING] == origin:
            _train(horizon, features[origin % _RING], measured - values[origin % _RING], predictors)

    before = min(slot - 1, newest)
    while before > max(slot - _AVERAGES[-1], 0) and measured_in[before % _RING] != before:
        before -= 1
    for series in range(len(measured)):
        values[slot % _RING, series] = measured[series]
    measured_in[slot % _RING] = slot
    if before >= 0:
        _interpolate(values, before, slot)
    if slot < newest:
        after = slot + 1
        while after < newest and measured_in[after % _RING] != after:
            after += 1
        _interpolate(values, slot, after)
        _describe(past, newest)
    return _describe(past, slot)
