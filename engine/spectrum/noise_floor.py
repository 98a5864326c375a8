"""Which channels' quiet levels are the noise floor, and not a signal that never pauses.

A level is the floor only if it is found under a ceiling: just above the radio's figure, or the
quietest other floor. From then on it is followed wherever it drifts, and the drift is shared. Where
the figure is rough, something must bear the level out as well. Until then the lowest possible floor
stands in, which costs throughput and no collisions.
"""

import copy
import math
from collections.abc import Sequence

from scipy.special import digamma, polygamma

from cogradio.engine.spectrum.quiet_level import Drift, QuietLevel, Scale
from cogradio.engine.vocabulary import Capabilities

_DB = 10 / math.log(10)
_SHARED_DRIFT = 3e-5  # dB² a slot
_ROUGH_DB = 1.0  # a figure with a larger error has not been measured
_FIRST_READINGS = 12  # of every channel, before a rough figure is improved on
_QUIET_READINGS = 20
_RETURNS = 3
_LOUD_EVIDENCE = 0.01  # P(idle) of a reading whose quiet level is above the ceiling


class NoiseFloor:
    def __init__(
        self, radio: Capabilities, terms: float, busy_db: float, spread_db: float | None
    ) -> None:
        """A reading averages `terms` powers, and the weakest primary user adds `busy_db` to it.

        No channel's floor is more than `spread_db` above another's.
        """
        self._bias_db = _DB * float(digamma(terms) - math.log(terms))
        noise = _DB**2 * float(polygamma(1, terms))
        self.scale = Scale(noise, gap_db=min(busy_db, max(5 * noise**0.5, 1.2)))
        self._spread_db = busy_db / 2 if spread_db is None else spread_db
        error_db, count = radio.noise_floor_error_db, len(radio.channels_hz)
        is_rough = self._is_rough = error_db > _ROUGH_DB
        self._error_db, self._lowest_db = error_db, radio.noise_floor_db - error_db
        self._shared = Drift(radio.noise_floor_db, 0.0, _SHARED_DRIFT, self.scale.most_error_db**2)
        # These two, like the channels' levels, are relative to what is shared.
        self._top_db = error_db if is_rough else min(error_db + 0.2, busy_db / 2)
        self._quietest_db: float | None = None
        self._levels = [QuietLevel(self._top_db, self.scale) for _ in range(count)]
        self.is_borne_out = not is_rough
        self.unsurveyed = dict.fromkeys(range(count * is_rough), _FIRST_READINGS)

    @property
    def quietest_db(self) -> float | None:
        """The lowest level that could be a floor, borne out or not."""
        return None if self._quietest_db is None else self._shared.level_db + self._quietest_db

    def level_db(self, channel: int) -> float:
        """The floor; until it has been found, the lowest that it could be."""
        if self._quietest_db is None or self.unsurveyed or not self.is_borne_out:
            return self._lowest_db
        level = self._levels[channel]
        least_db = max(self._quietest_db - self._spread_db, -self._error_db)
        return self._shared.level_db + (level.own.level_db if level.is_floor else least_db)

    def error_db(self, slot: int, channel: int) -> float:
        """A standard deviation, at most `scale.most_error_db`."""
        level = self._levels[channel]
        variance = self._shared.variance_in(slot) + level.own.variance_in(slot) * level.is_floor
        return min(variance**0.5, self.scale.most_error_db)

    def record(self, slot: int, channel: int, energy_db: float) -> float:
        """Returns P(idle) by this reading alone, from even odds."""
        if channel in self.unsurveyed:
            self.unsurveyed[channel] -= 1
            if not self.unsurveyed[channel]:
                del self.unsurveyed[channel]
        if not self._lowest_db - 30 < energy_db < 200:
            return 0.5  # NaN, or a device that gives zeros
        level, shared = self._levels[channel], self._shared
        shared.advance(slot)
        idle = level.record(slot, energy_db - self._bias_db - shared.level_db, shared)
        if level.quieter_db is not None:
            # The readings that showed it were the lowest, and a search must come from above.
            self._seek(channel, level.quieter_db + self.scale.noise**0.5)
            self._reconcile()
            return 0.5
        if not level.is_floor and level.quiet_readings >= _QUIET_READINGS:
            if level.highest_db > self._ceiling_db():
                return min(idle, _LOUD_EVIDENCE)
            level.is_floor = True
            self._reconcile()
        if level.is_floor and not self.is_borne_out:
            # Two steady signals are seldom as strong as each other, and noise outlasts any.
            floors = sum(each.is_floor for each in self._levels)
            self.is_borne_out = floors > 1 or level.returns >= _RETURNS
        return idle

    def take_over(self, other: "NoiseFloor", formers: Sequence[int | None]) -> None:
        """Go on from another design's findings, given the number that each channel had there."""
        self._shared.level_db = other._shared.level_db
        self._shared.variance = other._shared.variance
        self.is_borne_out = other.is_borne_out
        for channel, former in enumerate(formers):
            if former is not None and former not in other.unsurveyed:
                self._levels[channel] = copy.deepcopy(other._levels[former])
                self._levels[channel].scale = self.scale
                self.unsurveyed.pop(channel, None)
        self._reconcile()

    def _ceiling_db(self) -> float:
        return min(self._top_db, min(level.highest_db for level in self._levels) + self._spread_db)

    def _reconcile(self) -> None:
        """A level that the others show to be a signal is sought again."""
        ceiling_db = self._ceiling_db()
        for channel, level in enumerate(self._levels):
            if level.own.level_db > ceiling_db:
                self._seek(channel, ceiling_db)
        floors = [level.own.level_db for level in self._levels if level.is_floor]
        self._quietest_db = min(floors, default=None)

    def _seek(self, channel: int, level_db: float) -> None:
        self._levels[channel] = QuietLevel(level_db, self.scale)
        if self._is_rough and not any(level.is_floor for level in self._levels):
            self.is_borne_out = False
