"""Which channels' quiet levels are the noise floor, and not a signal that never pauses.

A level is the floor only if it is found under a ceiling: just above the radio's figure, or the
quietest other floor. From then on it is followed wherever it drifts, and the drift is shared. Where
the figure is rough, something must bear the level out as well. Until then the lowest possible floor
stands in, which costs throughput and no collisions.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import digamma, polygamma

from cogradio.engine.bundle import Bundle, bundled
from cogradio.engine.jit import kernel
from cogradio.engine.spectrum.quiet_level import (
    Scale,
    is_refuted,
    shared_drift,
    take_reading,
    unknown_levels,
    variance_in,
)
from cogradio.engine.vocabulary import Capabilities

_DB = 10 / math.log(10)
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
        bias_db = _DB * float(digamma(terms) - math.log(terms))
        noise = _DB**2 * float(polygamma(1, terms))
        self.scale = Scale(noise, gap_db=min(busy_db, max(5 * noise**0.5, 1.2)))
        self._spread_db = busy_db / 2 if spread_db is None else spread_db
        error_db, count = radio.noise_floor_error_db, len(radio.channels_hz)
        is_rough = self._is_rough = error_db > _ROUGH_DB
        self._error_db, self._lowest_db = error_db, radio.noise_floor_db - error_db
        self._shared = shared_drift(radio.noise_floor_db, self.scale)
        # These two, like the channels' levels, are relative to what is shared.
        self._top_db = error_db if is_rough else min(error_db + 0.2, busy_db / 2)
        self._quietest_db: float | None = None
        self._levels = unknown_levels(count, self._top_db, self.scale)
        self._levels_db, self._is_floor = self._levels["level_db"], self._levels["is_floor"]
        self._shared_db = self._shared["level_db"]
        self._bundle = bundled(self._levels, self._shared, (bias_db, *self.scale))
        self.is_borne_out = not is_rough
        self.unsurveyed = dict.fromkeys(range(count * is_rough), _FIRST_READINGS)

    @property
    def quietest_db(self) -> float | None:
        """The lowest level that could be a floor, borne out or not."""
        return None if self._quietest_db is None else self._shared_db.item() + self._quietest_db

    def level_db(self, channel: int) -> float:
        """The floor; until it has been found, the lowest that it could be."""
        if self._quietest_db is None or self.unsurveyed or not self.is_borne_out:
            return self._lowest_db
        shared_db = self._shared_db.item()
        if self._is_floor[channel]:
            return shared_db + self._levels_db.item(channel)
        return shared_db + max(self._quietest_db - self._spread_db, -self._error_db)

    def error_db(self, slot: int, channel: int) -> float:
        """A standard deviation, at most `scale.most_error_db`."""
        return min(_variance(self._bundle, slot, channel) ** 0.5, self.scale.most_error_db)

    def record(self, slot: int, channel: int, energy_db: float) -> float:
        """Returns P(idle) by this reading alone, from even odds."""
        if channel in self.unsurveyed:
            self.unsurveyed[channel] -= 1
            if not self.unsurveyed[channel]:
                del self.unsurveyed[channel]
        if not self._lowest_db - 30 < energy_db < 200:
            return 0.5  # NaN, or a device that gives zeros
        idle, is_signal, may_be_floor = _record(self._bundle, slot, channel, float(energy_db))
        if is_signal:
            # The readings that showed it were the lowest, and a search must come from above.
            self._seek([channel], self._levels["suspect_db"][channel] + self.scale.noise**0.5)
            self._reconcile()
            return 0.5
        if may_be_floor:
            if self._highest_db()[channel] > self._ceiling_db():
                return min(idle, _LOUD_EVIDENCE)
            self._is_floor[channel] = True
            self._reconcile()
        if not self.is_borne_out and self._is_floor[channel]:
            # Two steady signals are seldom as strong as each other, and noise outlasts any.
            has_company = self._is_floor.sum() > 1
            self.is_borne_out = bool(has_company or self._levels["returns"][channel] >= _RETURNS)
        return idle

    def take_over(self, other: "NoiseFloor", formers: Sequence[int | None]) -> None:
        """Go on from another design's findings, given the number that each channel had there."""
        for field in ("level_db", "variance"):
            self._shared[field] = other._shared[field]
        self.is_borne_out = other.is_borne_out
        for channel, former in enumerate(formers):
            if former is not None and former not in other.unsurveyed:
                self._levels[channel] = other._levels[former]
                self.unsurveyed.pop(channel, None)
        self._reconcile()

    def _highest_db(self) -> np.ndarray:
        return self._levels_db + 2 * np.sqrt(self._levels["variance"])

    def _ceiling_db(self) -> float:
        return min(self._top_db, float(self._highest_db().min()) + self._spread_db)

    def _reconcile(self) -> None:
        """A level that the others show to be a signal is sought again."""
        ceiling_db = self._ceiling_db()
        if signals := np.flatnonzero(self._levels_db > ceiling_db).tolist():
            self._seek(signals, ceiling_db)
        self._quietest_db = min(self._levels_db[self._is_floor].tolist(), default=None)

    def _seek(self, channels: list[int], level_db: float) -> None:
        self._levels[channels] = unknown_levels(1, level_db, self.scale)
        if self._is_rough and not self._is_floor.any():
            self.is_borne_out = False


@kernel
def _record(bundle: Bundle, slot: int, channel: int, energy_db: float) -> tuple[float, bool, bool]:
    """P(idle); whether the level has proved to be a signal; and whether it is due to be judged."""
    levels, shared, (bias_db, noise, gap_db) = bundle.arrays
    level = levels[channel]
    idle = take_reading(level, shared[0], slot, energy_db - bias_db, noise, gap_db)
    return idle, is_refuted(level), not level.is_floor and level.quiet_readings >= _QUIET_READINGS


@kernel
def _variance(bundle: Bundle, slot: int, channel: int) -> float:
    level, shared = bundle.arrays[0][channel], bundle.arrays[1][0]
    return variance_in(shared, slot) + variance_in(level, slot) * level.is_floor
