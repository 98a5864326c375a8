"""The quietest level in one channel's readings, of which any may hold a primary user.

A reading is the quiet level, a weak signal at a learned height above it, or anything stronger. A
Kalman filter takes it in as far as it is likely to be the first. The level may thus creep up but
never steps up, and a CUSUM test steps it down as soon as something quieter shows.
"""

import math
from typing import NamedTuple

_OWN_DRIFT = 3e-6  # dB² a slot
_UNMODELLED = 0.05**2  # dB²
_STRONG_DENSITY = 1 / 30  # per dB
_SHARE_GAIN, _HEIGHT_GAIN = 1 / 15, 1 / 100
_LEAST_SHARES = 0.001, 0.06, 0.02  # so that a newcomer is taken for a signal at once
_SELDOM = 0.3  # a share of quiet readings
_QUIETER_SHARE, _MOST_SUSPICION, _ALARM = 0.05, 5.0, 24.0  # assumed; from one reading; in all


class Drift:
    """A level that wanders, as a Kalman filter knows it."""

    def __init__(self, level_db: float, variance: float, rate: float, most: float) -> None:
        self.level_db, self.variance = level_db, variance
        self._rate, self._most, self._slot = rate, most, 0

    def variance_in(self, slot: int) -> float:
        return min(self.variance + self._rate * max(slot - self._slot, 0), self._most)

    def advance(self, slot: int) -> None:
        self.variance, self._slot = self.variance_in(slot), max(slot, self._slot)

    def correct(self, excess_db: float, weight: float) -> float:
        """`weight` is the reading's credit over its whole variance. Returns the change."""
        gain = weight * self.variance
        self.level_db += gain * excess_db
        self.variance *= 1 - gain
        return gain * excess_db


class Scale(NamedTuple):
    noise: float  # a reading's variance, dB²
    gap_db: float  # from the quiet level to the weakest signal

    @property
    def most_error_db(self) -> float:
        """Less sure than this, the filter could slide from the one to the other."""
        return self.gap_db / 4


class QuietLevel:
    """Its levels are relative to the drift that all channels share."""

    def __init__(self, level_db: float, scale: Scale) -> None:
        self.scale, most = scale, scale.most_error_db**2
        self.own = Drift(level_db, most, _OWN_DRIFT, most)
        self.quiet_readings, self.returns = 0.0, 0  # the second counts signals that came and went
        self.is_floor = False
        self.quieter_db: float | None = None  # a level that has shown that this one is a signal
        self._weak_db = scale.gap_db
        self._shares = [0.5, 0.25, 0.25]  # of readings: quiet, weak, strong
        self._readings, self._was_busy = 0, False
        self._suspicion = self._suspect_db = 0.0

    @property
    def highest_db(self) -> float:
        return self.own.level_db + 2 * self.own.variance**0.5

    def record(self, slot: int, level_db: float, shared: Drift) -> float:
        """Returns P(quiet) by this reading alone, from even odds. Only a floor moves `shared`."""
        own, (noise, gap_db) = self.own, self.scale
        own.advance(slot)
        excess_db = level_db - own.level_db
        variance = noise + own.variance + shared.variance * self.is_floor
        width = math.sqrt(variance + _UNMODELLED)

        bounded_db = max(excess_db, -gap_db - 8 * width)
        if_quiet, if_weak = _normal(bounded_db, width), _normal(bounded_db - self._weak_db, width)
        if_strong = _STRONG_DENSITY * math.erfc((gap_db + width - excess_db) / width / 2**0.5) / 2
        quiet_share, weak_share, strong_share = map(max, self._shares, _LEAST_SHARES)
        quiet, weak, strong = quiet_share * if_quiet, weak_share * if_weak, strong_share * if_strong
        total = quiet + weak + strong + 1e-300
        self._suspect(level_db, _normal(max(excess_db + gap_db, 0), width) / total)
        self._count(quiet / total, weak / total, strong / total)
        if excess_db > -4 * width:  # else it is a quieter level, or a glitch
            self.quiet_readings += quiet / total
            rise_db = own.correct(excess_db, quiet / total / variance)
            if self.is_floor:
                rise_db += shared.correct(excess_db, quiet / total / variance)
            self._follow_weak(weak / total * (excess_db - self._weak_db), rise_db, width)
        return if_quiet / (if_quiet + (weak + strong) / (weak_share + strong_share) + 1e-300)

    def _count(self, *parts: float) -> None:
        self._readings += 1
        gain = max(_SHARE_GAIN, 1 / (self._readings + 1))
        for n, part in enumerate(parts):
            self._shares[n] += gain * (part - self._shares[n])
        self.returns += self._was_busy and parts[0] > 0.5
        self._was_busy = parts[0] < 0.01 or (self._was_busy and parts[0] <= 0.5)

    def _follow_weak(self, surprise_db: float, rise_db: float, width: float) -> None:
        """Where a weak signal hides the level, the level must stay under it, and fall with it."""
        hidden = max(1 - self._shares[0] / _SELDOM, 0) * self._shares[1]
        weak_db = self._weak_db + _HEIGHT_GAIN * surprise_db - hidden * rise_db
        least_db = self.scale.gap_db - width / 10
        self.own.level_db -= hidden * max(least_db - weak_db, 0)
        self._weak_db = min(max(weak_db, least_db), self.scale.gap_db + 3 * width)

    def _suspect(self, level_db: float, odds: float) -> None:
        added = min(math.log1p(_QUIETER_SHARE * (odds - 1)), _MOST_SUSPICION)
        self._suspicion = max(self._suspicion + added, 0.0)
        if added > 0:
            self._suspect_db += (level_db - self._suspect_db) * added / self._suspicion
        if self._suspicion > _ALARM:
            self.quieter_db = self._suspect_db


def _normal(deviation: float, width: float) -> float:
    return math.exp(-0.5 * (deviation / width) ** 2) / (width * math.sqrt(2 * math.pi))
