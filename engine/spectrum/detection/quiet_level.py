"""The quietest level in one channel's readings, of which any may hold a primary user.

A reading is the quiet level, a weak signal at a learned height above it, or anything stronger. A
Kalman filter takes it in as far as it is likely to be the first. The level may thus creep up but
never steps up, and a CUSUM test steps it down as soon as something quieter shows. Whenever it has
risen, it is checked against a fit to the latest readings.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.engine.spectrum.detection.level_fit import (
    Fit,
    Window,
    fit_level,
    fit_width,
    has_steps,
    normal_density,
    store_reading,
)

_OWN_DRIFT, _SHARED_DRIFT = 3e-6, 3e-5  # dB² a slot
_UNMODELLED = 0.05**2  # dB²
_STRONG_DENSITY = 1 / 30  # per dB
_SHARE_GAIN = 1 / 15
_HEIGHT_GAIN = 1 / 100
_LEAST_SHARES = 0.001, 0.06, 0.02  # so that a newcomer is taken for a signal at once
_FIT_TOLERANCE = 0.25  # of a reading's standard deviation
_FIRST_FIT = 16  # readings
_FIT_INTERVAL = 256  # readings; the interval between fits doubles up to this
_SELDOM = 0.3  # a share of quiet readings
_QUIETER_SHARE, _MOST_SUSPICION, _ALARM = 0.05, 5.0, 24.0  # assumed; from one reading; in all
_MOST_SIGNAL_ODDS = 8.0  # log odds of a signal, from one reading
_SURE_SIGNAL_ODDS = 12.0  # more than that, so that a lone impulse is no primary user
_DEPARTURE_DECAY = 1 - 1 / 5000  # for each reading, so that chance cannot add up over days

Level = Any  # a record of these fields; the drift that all channels share uses the first five
_FIELDS = [
    ("level_db", float),  # a channel's is relative to the shared one
    ("variance", float),  # as a Kalman filter knows it
    ("rate", float),  # at which that grows
    ("most", float),  # and how far
    ("slot", int),
    ("weak_db", float),
    ("shares", float, 3),  # of readings: quiet, weak, strong
    ("readings", int),
    ("quiet_readings", float),
    ("signal_odds", float),  # log odds that the latest readings hold a signal
    ("was_busy", bool),
    ("departures", float),  # recent signals that came and went
    ("is_floor", bool),
    ("rise_db", float),  # since it was last fitted
    ("shared_rise_db", float),  # the part of that which went to the shared drift
    ("fitted_readings", int),  # `readings` at that time
    ("suspicion", float),  # that this level is a signal
    ("suspect_db", float),  # and the quieter one that says so
]


class Scale(NamedTuple):
    """Gives the noise floor filter a reading's variance and the weakest signal's height."""

    noise: float  # a reading's variance, dB²
    gap_db: float  # from the quiet level to the weakest signal

    @property
    def most_error_db(self) -> float:
        """Less sure than this, the filter could slide from the one to the other."""
        return self.gap_db / 4


def unknown_levels(count: int, level_db: float, scale: Scale) -> np.ndarray:
    levels = np.zeros(count, np.dtype(_FIELDS, align=True))
    levels["level_db"] = level_db
    levels["rate"] = _OWN_DRIFT
    levels["variance"] = levels["most"] = scale.most_error_db**2
    levels["weak_db"] = scale.gap_db
    levels["shares"] = (0.5, 0.25, 0.25)
    return levels


def shared_drift(level_db: float, scale: Scale) -> np.ndarray:
    """An array of one."""
    drift = unknown_levels(1, level_db, scale)
    drift["variance"] = 0
    drift["rate"] = _SHARED_DRIFT
    return drift


@kernel
def variance_in(drift: Level, slot: int) -> float:
    return min(drift.variance + drift.rate * max(slot - drift.slot, 0), drift.most)


@kernel
def is_refuted(level: Level) -> bool:
    return level.suspicion > _ALARM


@kernel
def take_reading(
    level: Level,
    window: Window,
    shared: Level,
    slot: int,
    energy_db: float,
    noise: float,
    gap_db: float,
    search_noise: float,
) -> float:
    """Returns P(quiet) by this reading alone, from even odds. Only a floor moves `shared`.

    A reading has the variance `noise`, and at most `search_noise` while there is no floor.
    """
    _advance(shared, slot)
    _advance(level, slot)
    reading_db = energy_db - shared.level_db
    store_reading(window, reading_db)
    excess_db = reading_db - level.level_db
    variance = noise + level.variance + shared.variance * level.is_floor
    width = math.sqrt(variance + _UNMODELLED)

    bounded_db = max(excess_db, -gap_db - 8 * width)
    if_quiet = normal_density(bounded_db, width)
    if_weak = normal_density(bounded_db - level.weak_db, width)
    if_strong = _STRONG_DENSITY * math.erfc((gap_db + width - excess_db) / width / 2**0.5) / 2
    weak_share = _share(level, 1)
    strong_share = _share(level, 2)
    quiet = _share(level, 0) * if_quiet
    weak = weak_share * if_weak
    strong = strong_share * if_strong
    total = quiet + weak + strong + 1e-300
    _suspect(level, reading_db, normal_density(max(excess_db + gap_db, 0), width) / total)
    _count(level, (quiet / total, weak / total, strong / total))
    if excess_db > -4 * width:  # else it is a quieter level, or a glitch
        level.quiet_readings += quiet / total
        rise_db = _correct(level, excess_db, quiet / total / variance)
        if level.is_floor:
            drift_db = _correct(shared, excess_db, quiet / total / variance)
            window.own_drift_db += drift_db
            level.shared_rise_db += drift_db
            rise_db += drift_db
        level.rise_db += rise_db
        _follow_weak(level, weak / total * (excess_db - level.weak_db), rise_db, width, gap_db)
    if _is_due_for_fit(level, noise, gap_db):
        _check_by_fit(level, window, shared, noise, gap_db)
    if_signal = (weak + strong) / (weak_share + strong_share)
    signal_odds = math.log((if_signal + 1e-300) / (if_quiet + 1e-300))
    _count_departures(level, window, signal_odds, search_noise)
    return if_quiet / (if_quiet + if_signal + 1e-300)


@kernel
def step_down(level: Level, window: Window, noise: float, gap_db: float) -> None:
    """A level that has proved to be a signal starts again from the quieter one that showed it."""
    fit = fit_level(window, level.suspect_db, noise, gap_db)
    _adopt(level, fit, noise)
    level.is_floor = False
    level.suspicion = 0.0
    level.weak_db = gap_db


@kernel
def _is_due_for_fit(level: Level, noise: float, gap_db: float) -> bool:
    if level.readings < _FIRST_FIT:
        return False
    interval = min(level.fitted_readings, _FIT_INTERVAL)
    is_stale = not level.is_floor and level.readings >= level.fitted_readings + interval
    return is_stale or level.rise_db > _FIT_TOLERANCE * fit_width(noise, gap_db)


@kernel
def _check_by_fit(level: Level, window: Window, shared: Level, noise: float, gap_db: float) -> None:
    """A floor is only ever lowered by this. It takes back what it added to the shared drift."""
    fit = fit_level(window, level.level_db, noise, gap_db)
    error_db = level.level_db - fit.level_db
    tolerance_db = _FIT_TOLERANCE * fit_width(noise, gap_db)
    if not level.is_floor:
        if abs(error_db) > tolerance_db:
            _adopt(level, fit, noise)
    elif error_db > tolerance_db + math.sqrt(noise / (fit.quiet + 1)):  # the fit errs too
        # No more than that: the other channels' readings would seem lower, and so their fits.
        shared_error_db = min(error_db, max(level.shared_rise_db, 0.0))
        shared.level_db -= shared_error_db
        window.own_drift_db -= shared_error_db
        level.level_db -= error_db - shared_error_db
        _adopt_shares(level, fit)
    level.rise_db = 0.0
    level.shared_rise_db = 0.0
    level.fitted_readings = level.readings


@kernel
def _adopt(level: Level, fit: Fit, noise: float) -> None:
    if abs(fit.level_db - level.level_db) > math.sqrt(noise + _UNMODELLED):
        level.departures = 0.0  # they were from another level
        level.suspicion = 0.0
    level.level_db = fit.level_db
    level.variance = min(2 * noise / (fit.quiet + 1), level.most)
    level.quiet_readings = fit.quiet
    level.rise_db = 0.0
    _adopt_shares(level, fit)


@kernel
def _adopt_shares(level: Level, fit: Fit) -> None:
    level.shares[0] = fit.quiet / fit.readings
    level.shares[1] = fit.weak / fit.readings
    level.shares[2] = 1 - level.shares[0] - level.shares[1]


@kernel
def _advance(drift: Level, slot: int) -> None:
    drift.variance, drift.slot = variance_in(drift, slot), max(slot, drift.slot)


@kernel
def _correct(drift: Level, excess_db: float, weight: float) -> float:
    """`weight` is the reading's credit over its whole variance. Returns the change."""
    gain = weight * drift.variance
    drift.level_db += gain * excess_db
    drift.variance *= 1 - gain
    return gain * excess_db


@kernel
def _share(level: Level, kind: int) -> float:
    return max(level.shares[kind], _LEAST_SHARES[kind])


@kernel
def _count(level: Level, parts: tuple[float, float, float]) -> None:
    level.readings += 1
    gain = max(_SHARE_GAIN, 1 / (level.readings + 1))
    for kind, part in enumerate(parts):
        level.shares[kind] += gain * (part - level.shares[kind])


@kernel
def _count_departures(level: Level, window: Window, signal_odds: float, noise: float) -> None:
    """A CUSUM test finds a signal, and the next reading that looks quiet is its departure."""
    level.departures *= _DEPARTURE_DECAY
    level.signal_odds = max(level.signal_odds + min(signal_odds, _MOST_SIGNAL_ODDS), 0.0)
    if level.signal_odds > _SURE_SIGNAL_ODDS:
        level.was_busy = True
        level.signal_odds = 0.0
    elif level.was_busy and signal_odds < 0:
        level.was_busy = False
        # A steady signal that drifts ahead of the level also reads now busy and now quiet.
        if has_steps(window, noise + _UNMODELLED):
            level.departures += 1


@kernel
def _follow_weak(
    level: Level, surprise_db: float, rise_db: float, width: float, gap_db: float
) -> None:
    """Where a weak signal hides the level, the level must stay under it, and fall with it."""
    hidden = max(1 - level.shares[0] / _SELDOM, 0) * level.shares[1]
    weak_db = level.weak_db + _HEIGHT_GAIN * surprise_db - hidden * rise_db
    least_db = gap_db - width / 10
    level.level_db -= hidden * max(least_db - weak_db, 0)
    level.weak_db = min(max(weak_db, least_db), gap_db + 3 * width)


@kernel
def _suspect(level: Level, reading_db: float, odds: float) -> None:
    added = min(math.log1p(_QUIETER_SHARE * (odds - 1)), _MOST_SUSPICION)
    level.suspicion = max(level.suspicion + added, 0.0)
    if added > 0:
        level.suspect_db += (reading_db - level.suspect_db) * added / level.suspicion
