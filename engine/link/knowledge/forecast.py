"""Volatile knowledge: where one channel's SNR is going.

For each horizon in use, recursive least squares learns the coming change of each series (every
mode's SNR, then the eigen-spread) from the last values and slower averages of them all. So the
forecast smooths a still channel, extrapolates a walking one, and falls back on the mean of one that
moves too fast. Its own errors give its variance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogradio.engine.link.knowledge.jumps import chance_of_return, is_jump, no_jumps, record_errors
from cogradio.engine.link.knowledge.predictors import HORIZONS, foresee, train, untrained
from cogradio.engine.link.knowledge.readings import TYPICAL_SPREAD_DB, UNKNOWN_DB
from cogradio.engine.simd.bundle import Bundle, bundled
from cogradio.engine.simd.jit import Arrays, kernel

_UNKNOWN_VARIANCE = 100.0
_LAGS = 10
_AVERAGES = (16, 28, 64)  # slots
_FEATURES_PER_SERIES = _LAGS + len(_AVERAGES)
_NEAREST_HORIZON = abs(np.subtract.outer(np.arange(65), HORIZONS)).argmin(axis=1)
_IN_USE_FOR = 200  # slots after a horizon was last asked for
_RING = 128
_LEVEL_LIFE_S, _HABIT_LIFE_S = 10.0, 3600.0  # over a downtime: of the SNR, and of how it moves


class _Past(NamedTuple):
    """The first three are rings, by slot."""

    values: np.ndarray  # less the jumps, with gaps interpolated
    measured_in: np.ndarray  # the slot that a row was last measured in
    features: np.ndarray
    asked_at: np.ndarray  # by horizon
    jumps: np.ndarray


class Forecast:
    """Predicts one channel's SNR in each mode, and its eigen-spread, by recursive least squares."""

    def __init__(self, modes: int) -> None:
        series = modes + 1
        features = (modes + 1) * _FEATURES_PER_SERIES
        self.newest = -1  # the slot of the newest measurement
        self.snr_volatility_db = 0.3  # how far the channel strays from its recent mean
        past = _Past(
            values=np.zeros((_RING, series)),
            measured_in=np.full(_RING, -1),
            features=np.zeros((_RING, features)),
            asked_at=np.full(len(HORIZONS), -_IN_USE_FOR),
            jumps=no_jumps(),
        )
        self._predictors = untrained(series, features)
        self._bundle = bundled(tuple(past), self._predictors)
        self._level = np.array([(UNKNOWN_DB, _UNKNOWN_VARIANCE)] * modes + [(TYPICAL_SPREAD_DB, 0)])

    def record(self, slot: int, values: Sequence[float]) -> None:
        measured = np.array(values, float)
        self.snr_volatility_db = _record(
            self._bundle, slot, self.newest, measured, self.snr_volatility_db
        )
        if slot > self.newest:
            self.newest = slot

    def predict(self, slot: int) -> tuple[np.ndarray, float, float]:
        """Each series' (mean, variance) in dB; then the jump that would undo the last, and the
        chance that it comes first."""
        expected = self._level.copy()
        if self.newest < 0:
            return expected, 0.0, 0.0
        jump_db, chance = _predict(self._bundle, slot, self.newest, expected)
        return expected, jump_db, chance

    def lasting(self) -> dict[str, np.ndarray]:
        """How the channel moves, and where it was last."""
        if self.newest >= 0:
            _expect(self._bundle, self.newest, 0, self._level)
        names = "weights", "covariances", "errors"
        return dict(zip(names, self._predictors, strict=True), level=self._level)

    def age(self, downtime_s: float) -> None:
        """Relax towards a new forecast. Raises `ValueError` if this is not one at all."""
        _, covariances, errors = self._predictors
        variances = errors, self._level[:, 1], np.linalg.eigvalsh(covariances) + 1e-6
        if any(each.min() < 0 for each in variances):
            raise ValueError("its forecast has a negative variance")
        new = Forecast(len(self._level) - 1).lasting()
        for key, array in self.lasting().items():
            kept = np.exp(-downtime_s / (_LEVEL_LIFE_S if key == "level" else _HABIT_LIFE_S))
            array += (1 - kept) * (new[key] - array)


@kernel
def _horizon(ahead: int) -> int:
    return _NEAREST_HORIZON[min(max(ahead, 0), len(_NEAREST_HORIZON) - 1)]


@kernel
def _expect(bundle: Bundle, newest: int, horizon: int, expected: np.ndarray) -> None:
    past = _Past(*bundle.arrays[0])
    predictors = bundle.arrays[1]
    row = newest % _RING
    for series in range(len(expected)):
        change, expected[series, 1] = foresee(predictors, horizon, series, past.features[row])
        level_db = past.jumps[0].level_db * (series < len(expected) - 1)
        expected[series, 0] = past.values[row, series] + change + level_db


@kernel
def _predict(bundle: Bundle, slot: int, newest: int, expected: np.ndarray) -> tuple[float, float]:
    past = _Past(*bundle.arrays[0])
    horizon = _horizon(slot - newest)
    past.asked_at[horizon] = slot
    _expect(bundle, newest, horizon, expected)
    return -past.jumps[0].last_db, chance_of_return(past.jumps[0], slot - newest)


@kernel
def _record(
    bundle: Bundle, slot: int, newest: int, measured: np.ndarray, snr_volatility_db: float
) -> float:
    """Returns the new SNR volatility."""
    past = _Past(*bundle.arrays[0])
    predictors = bundle.arrays[1]
    modes = len(measured) - 1
    if newest < 0:
        for series in range(len(measured)):
            past.values[:, series] = measured[series]
    elif slot <= newest - _AVERAGES[-1]:
        return snr_volatility_db
    else:
        expected = np.empty((len(measured), 2))
        _expect(bundle, newest, _horizon(slot - newest), expected)
        errors_db = measured[:modes] - expected[:modes, 0]
        if slot > newest:
            record_errors(past.jumps[0], slot - newest, errors_db)
        elif is_jump(past.jumps[0], errors_db):
            return snr_volatility_db  # late news from before a jump
    for mode in range(modes):
        measured[mode] -= past.jumps[0].level_db
    _train_all(slot, newest, measured, past, predictors)
    _enter(slot, newest, measured, past)
    return snr_volatility_db + (_describe(past, slot) - snr_volatility_db) / 100


@kernel
def _train_all(
    slot: int, newest: int, measured: np.ndarray, past: _Past, predictors: Arrays
) -> None:
    for horizon in range(len(HORIZONS)):
        if horizon and slot - past.asked_at[horizon] >= _IN_USE_FOR:
            continue
        origin = slot - HORIZONS[horizon]
        is_first_to_span = newest > origin or horizon == len(HORIZONS) - 1
        if horizon and HORIZONS[horizon - 1] < slot - newest and is_first_to_span:
            origin = newest  # a gap that falls between two horizons, or beyond the last
        # A long horizon's errors change little from slot to slot, so some of them will do.
        is_due = origin == newest or (slot + horizon) % min(1 + horizon // 2, 3) == 0
        row = origin % _RING
        if is_due and origin >= 0 and past.measured_in[row] == origin:
            train(predictors, horizon, past.features[row], measured - past.values[row])


@kernel
def _enter(slot: int, newest: int, measured: np.ndarray, past: _Past) -> None:
    """Put it in the ring, and bridge the gaps on either side."""
    values = past.values
    measured_in = past.measured_in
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


@kernel
def _interpolate(values: np.ndarray, early: int, late: int) -> None:
    for series in range(values.shape[1]):
        start, end = values[early % _RING, series], values[late % _RING, series]
        for slot in range(max(early + 1, late - _RING + 1), late):
            values[slot % _RING, series] = start + (end - start) * (slot - early) / (late - early)


@kernel
def _describe(past: _Past, slot: int) -> float:
    """Work out a slot's features; returns how far a series is from its slowest mean, up to 2 dB."""
    values = past.values
    features = past.features[slot % _RING]
    farthest = 0.0
    for series in range(values.shape[1]):
        at = series * _FEATURES_PER_SERIES
        total = 0.0
        age = 0
        now = values[slot % _RING, series]
        for lag in range(_LAGS):
            features[at + lag] = values[(slot - lag - 1) & (_RING - 1), series] - now
        for average, span in enumerate(_AVERAGES):
            while age < span:
                age += 1
                total += values[(slot - age) & (_RING - 1), series] - now
            features[at + _LAGS + average] = total / span
        farthest = max(farthest, abs(total) / _AVERAGES[-1])
    return min(farthest, 2.0)
